"""How a learner's greedy policy does as its training goes on."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from errandry.errors import InputError
from errandry.mission.loader import Mission
from errandry.runtime.execution import Execution
from errandry.runtime.results import Result

SEEDS = range(10)
"""The training seeds that each saved model plays."""
MAX_POINTS = 7
MAX_SKILLS = 1_000
"""In an episode, for a mission that sets no limit of its own."""


class CurvePoint(NamedTuple):
    """How the model that was saved after some skill calls does on the `model` backend.

    Attributes:
        success: The share of episodes that succeeded.
        seconds: Their mean job time, if there are any.
        orders_on_time: The mean number in an episode, if the mission takes orders.
    """

    skill_calls: int
    success: float
    seconds: float | None
    orders_on_time: float | None


class Snapshots:
    """Copies of a model in training, saved each time that its skill calls have doubled.

    They are played only once the training is over, so that playing them cannot change what is learnt.
    """

    def __init__(self, save: Callable[[Path], None], folder: Path, suffix: str) -> None:
        self._save, self._folder, self._suffix = save, folder, suffix
        self._files: dict[int, Path] = {}

    def offer(self, skill_calls: int) -> None:
        """Save the model if a copy is due."""
        if skill_calls >= 2 * max(self._files, default=0) and skill_calls:
            self._files[skill_calls] = self._folder / f"after-{skill_calls}{self._suffix}"
            self._save(self._files[skill_calls])

    def curve(self, mission: Mission, selector: str, skill_calls: int, final: Path) -> list[CurvePoint]:
        """Play a few of the copies, from the first to the `final` model.

        On `model` nothing is discovered, so a mission that discovers objects has no curve.
        """
        if any(skill.discovers for skill in mission.declared.skills.values()):
            return []
        files = sorted({**self._files, skill_calls: final}.items())
        places = sorted({round(step * (len(files) - 1) / (MAX_POINTS - 1)) for step in range(MAX_POINTS)})
        return [_evaluate(mission, selector, *files[place]) for place in places]


def _evaluate(mission: Mission, selector: str, skill_calls: int, model: Path) -> CurvePoint:
    results = [result for seed in SEEDS if (result := _play(mission, selector, model, seed))]
    times = [result.sim_seconds for result in results if result.success]
    on_time = sum(order.outcome == "done" and not order.late for result in results for order in result.orders)
    return CurvePoint(
        skill_calls,
        success=len(times) / len(SEEDS),
        seconds=round(fmean(times), 6) if times else None,
        orders_on_time=on_time / len(SEEDS) if mission.program().takes_orders else None,
    )


def _play(mission: Mission, selector: str, model: Path, seed: int) -> Result | None:
    """Play one episode. It gives None if the selector refuses the model, as it may one that has met too little."""
    try:
        execution = Execution(mission, selector=selector, backend="model", seed=seed, model=model)
        if mission.file["limits"]["skills"].data is None:
            execution.context.max_skills = MAX_SKILLS
        return execution.run()
    except InputError:
        return None
