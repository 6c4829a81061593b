"""Training selectors. The trainers come from plugins, through the interface defined here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from errandry.mission.loader import Mission
from errandry.reading.files import readable_by

TRAINING_SEEDS = 10_000
"""Worlds for training have seeds below this, so the seeds above are unseen."""


class Attempt(NamedTuple):
    """One episode of training."""

    success: bool
    reward: float
    skills: int
    seconds: float


@dataclass(frozen=True)
class TrainingSpec:
    """What to train on, and how.

    Attributes:
        attempts: For each `achieve` node. None leaves it to the recipe.
        timed: Charge and discount by each skill's measured duration, not by the call.
        start_from: A model to go on training.
        records: A record, or a folder of them, to learn from in place of attempts.
    """

    mission: Mission
    backend: str = "model"
    seed: int = 0
    attempts: int | None = None
    recipe: str = "default"
    timed: bool = False
    start_from: Path | None = None
    records: Path | None = None


class Trainer(ABC):
    """The training of one model for a mission."""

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
        reads_records: Whether it can learn from a spec's `records`.
        needs_few_calls: Whether a comparison can afford to train it in the simulator where it is scored.
    """

    make: Callable[[TrainingSpec], Trainer]
    suffix: str
    check: Callable[[], None] = lambda: None
    read: Callable[[Path], object] | None = None
    reads_records: bool = False
    needs_few_calls: bool = False

    def is_model(self, path: Path) -> bool:
        """Tell whether a file is one of its models."""
        return readable_by(self.read)(path) if self.read else path.name.endswith(self.suffix)
