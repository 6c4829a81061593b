"""Trying a trained selector greedily, to see whether it reaches a mission's goals."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from errandry.errors import InputError
from errandry.mission.loader import Mission
from errandry.runtime.rehearsal import Rehearsal
from errandry.runtime.run import Run
from errandry.selectors.base import Selector, Stuck

SEEDS = {"model": 30, "bare": 3, "pybullet": 3}
"""How many training seeds are tried on each backend. Any other may be a real robot, and is left alone."""
MAX_SKILLS = 200
"""In an attempt, for a mission that sets no limit of its own."""


def reaches_goals(mission: Mission, selector: str, model: Path, trained_on: str, earlier: Path | None = None) -> bool:
    """Tell whether a model reaches each goal on some seed, and at least half as often as an `earlier` one.

    It is tried on `model`, and then in the simulator that it was trained in, where the declarations may not hold. If it
    reaches some goals, it is excused those that the hand rules, the script or the planner do not reach either.
    """
    backends = [name for name in SEEDS if name in ("model", trained_on)]
    tasks = mission.program().tasks

    def reaches(index: int, name: str, file: Path | None) -> bool:
        return any(any(_attempts(mission, index, name, file, backend)) for backend in backends)

    def successes(index: int, file: Path) -> int:
        return sum(_attempts(mission, index, selector, file, "model"))

    numbers = range(len(tasks))
    if earlier and any(2 * successes(index, model) < successes(index, earlier) for index in numbers):
        return False
    missed = [index for index in numbers if not reaches(index, selector, model)]
    return len(missed) < len(tasks) and not any(reaches(n, tasks[n].untrained_selector, None) for n in missed)


def max_skills(mission: Mission, seed: int) -> float:
    """Give the number of calls after which an attempt is cut short."""
    return MAX_SKILLS if mission.file["limits"]["skills"].data is None else mission.program(seed).max_skills


def _attempts(mission: Mission, index: int, name: str, model: Path | None, backend: str) -> Iterator[bool]:
    """Give the success of a selector at one task, seed by seed. A seed in which the goal holds already is left out."""
    for seed in range(SEEDS[backend]):
        if index < len(mission.program(seed).tasks):
            with closing(Rehearsal(mission, index, backend, seed)) as rehearsal:
                if rehearsal.task.goal.holds(rehearsal.facts):
                    continue
                with suppress(Stuck, InputError):  # a Q-table refuses a seed whose objects are not its own
                    selector = Run(mission, name, backend, seed, model).make_selector(rehearsal.task)
                    _play(rehearsal, selector, max_skills(mission, seed))
                success = rehearsal.task.goal.holds(rehearsal.facts)
            yield success


def _play(rehearsal: Rehearsal, selector: Selector, limit: float) -> None:
    task, calls = rehearsal.task, 0
    selector.begin()
    while calls < limit and not (rehearsal.context.out_of_time or task.goal.holds(rehearsal.facts)):
        choice = selector.choose(rehearsal.context.situation())
        selector.learn(rehearsal.call(choice.request))
        calls += 1
