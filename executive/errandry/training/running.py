"""Training a selector, and trying its model before that replaces an earlier one."""

import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from errandry.errors import InputError
from errandry.mission.loader import Mission
from errandry.training import Attempt, TrainerKind, TrainingSpec
from errandry.training.evaluation import reaches_goals
from errandry.training.greedy_curve import CurvePoint, Snapshots
from errandry.training.saving import ModelOutput


@dataclass
class TrainingResult:
    """How training went. `output.path` is where its model is, and `output.reaches_goal` whether that works.

    Attributes:
        greedy: How the greedy policy did as the training went on, if that was asked for.
    """

    output: ModelOutput
    history: list[Attempt] = field(default_factory=list)
    seconds: float = 0.0
    greedy: list[CurvePoint] = field(default_factory=list)

    @property
    def interrupted(self) -> bool:
        """Whether it was cut short. The model so far was saved."""
        return self.output.interrupted

    @property
    def skill_calls(self) -> int:
        """In all attempts."""
        return sum(attempt.skills for attempt in self.history)

    def to_json(self) -> dict[str, Any]:
        """Give it as plain data."""
        history = [
            {"success": each.success, "return": round(each.reward, 6), "skills": each.skills, "seconds": each.seconds}
            for each in self.history
        ]
        totals = {"attempts": len(history), "skill_calls": self.skill_calls, "wall_seconds": self.seconds}
        return {**totals, "interrupted": self.interrupted, "reaches_goal": self.output.reaches_goal, "history": history}


def train(
    mission: Mission,
    selector: str,
    out: str | Path,
    on_attempt: Sequence[Callable[[Attempt], None]] = (),
    evaluate_on: Mission | None = None,
    **how: Any,
) -> TrainingResult:
    """Train a selector and write its model to `out`. `how` holds the fields of `TrainingSpec`.

    Ctrl-C ends the training early, and what was learnt is saved. An earlier model at `out` is replaced only by one that
    is finished and reaches the goal. Any other goes beside it.

    `evaluate_on` is the mission as loaded for the `model` backend. With it, the result has the `greedy` curve, which
    counts in neither the calls nor the seconds.
    """
    if selector not in mission.registry.names("trainer"):
        trainable = ", ".join(mission.registry.names("trainer"))
        raise InputError(f"there is no trainer for the selector '{selector}'; there is for {trainable}")
    kind: TrainerKind = mission.registry.get("trainer", selector)
    kind.check()
    if how.get("records") and not kind.reads_records:
        raise InputError(f"the {selector} selector cannot learn from records; give --selector adaptive")
    training = TrainingResult(ModelOutput(Path(out), kind.is_model, f"a model of the {selector} selector"))
    trainer = kind.make(spec := TrainingSpec(mission, **how))

    def attempts(snapshots: Snapshots | None) -> Generator[None, None, None]:
        began, calls = time.perf_counter(), 0
        for attempt in trainer.attempts():
            training.history.append(attempt)
            training.seconds = time.perf_counter() - began
            for listener in on_attempt:
                listener(attempt)
            if snapshots:
                paused, calls = time.perf_counter(), calls + attempt.skills
                snapshots.offer(calls)
                began += time.perf_counter() - paused
            yield

    def judge(path: Path) -> bool:
        return reaches_goals(mission, selector, path, spec.backend, None if path == Path(out) else Path(out))

    if evaluate_on is None:
        training.output.train(attempts(None), trainer.save, judge)
        return training
    with tempfile.TemporaryDirectory() as folder:
        snapshots = Snapshots(trainer.save, Path(folder), kind.suffix)
        training.output.train(attempts(snapshots), trainer.save, judge)
        if not training.interrupted:
            training.greedy = snapshots.curve(evaluate_on, selector, training.skill_calls, training.output.path)
    return training
