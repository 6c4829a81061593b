"""Training a selector. The trainers themselves come from plugins."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from errandry.errors import InputError
from errandry.evaluation import reaches_goals
from errandry.files import readable_by
from errandry.mission.loader import Mission
from errandry.saving import ModelOutput

TRAINING_SEEDS = 10_000
"""Worlds for training have seeds below this, so the seeds above are unseen."""


class Attempt(NamedTuple):
    """One episode of training."""

    success: bool
    reward: float
    skills: int
    seconds: float


@dataclass(frozen=True)
class Lesson:
    """What to train on, and how.

    Attributes:
        attempts: For each `achieve` node. None leaves it to the recipe.
        timed: Charge and discount by each skill's measured duration, not by the call.
        start_from: A model to go on training.
    """

    mission: Mission
    backend: str = "model"
    seed: int = 0
    attempts: int | None = None
    recipe: str = "default"
    timed: bool = False
    start_from: Path | None = None


class Trainer(ABC):
    """Trains one model for a mission."""

    @abstractmethod
    def attempts(self) -> Iterator[Attempt]:
        """Train, giving each attempt as it ends. The model must be fit to save at every `yield`."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the model."""


class TrainerKind(NamedTuple):
    """How to make a selector's trainer, and how the names of its model files end.

    Attributes:
        check: Raises `MissingExtra`.
        read: Raises `InputError` for a file that is not its model. Without it, a model is known by its suffix.
    """

    make: Callable[[Lesson], Trainer]
    suffix: str
    check: Callable[[], None] = lambda: None
    read: Callable[[Path], object] | None = None

    def is_model(self, path: Path) -> bool:
        """Tell whether a file is one of its models."""
        return readable_by(self.read)(path) if self.read else path.name.endswith(self.suffix)


@dataclass
class Training:
    """How training went. `output.path` is where its model is, and `output.reaches_goal` whether that works."""

    output: ModelOutput
    history: list[Attempt] = field(default_factory=list)
    seconds: float = 0.0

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
    mission: Mission, selector: str, out: str | Path, on_attempt: Sequence[Callable[[Attempt], None]] = (), **how: Any
) -> Training:
    """Train a selector and write its model to `out`. `how` holds the fields of `Lesson`.

    Ctrl-C ends the training early, and what was learnt is saved. An earlier model at `out` is replaced only by one that
    is finished and reaches the goal. Any other goes beside it.
    """
    if selector not in mission.registry.names("trainer"):
        trainable = " and ".join(mission.registry.names("trainer"))
        raise InputError(f"there is no trainer for the selector '{selector}'; there is for {trainable}")
    kind: TrainerKind = mission.registry.get("trainer", selector)
    kind.check()
    training = Training(ModelOutput(Path(out), kind.is_model, f"a model of the {selector} selector"))
    trainer = kind.make(lesson := Lesson(mission, **how))

    def attempts() -> Generator[None, None, None]:
        began = time.perf_counter()
        for attempt in trainer.attempts():
            training.history.append(attempt)
            training.seconds = time.perf_counter() - began
            for listener in on_attempt:
                listener(attempt)
            yield

    training.output.train(attempts(), trainer.save, lambda path: reaches_goals(mission, selector, path, lesson.backend))
    return training
