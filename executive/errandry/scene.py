"""How a scene is described without physics, and what its simulation offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from errandry.navigation import Pose2
from errandry.robot import Clock

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Area(NamedTuple):
    """A rectangle on the floor, in metres."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @property
    def middle(self) -> Pose2:
        """Its centre."""
        return Pose2((self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2)


@dataclass(frozen=True)
class FloorPlan:
    """The named zones of a scene. Where two overlap, the first wins."""

    zones: Mapping[str, Area]

    def zone_at(self, x: float, y: float) -> str | None:
        """Name the zone that a point lies in."""
        for name, (x_min, y_min, x_max, y_max) in self.zones.items():
            if x_min <= x < x_max and y_min <= y < y_max:
                return name
        return None


@dataclass(frozen=True)
class Inventory:
    """A world's objects by type name, and the facts that are true at the start, written as `on(mug, table)`.

    Its `orders` are written as a mission's are, and come before those.
    """

    objects: Mapping[str, Sequence[str]]
    facts: Sequence[str]
    orders: Sequence[Mapping[str, Any]] = ()


class Shape(NamedTuple):
    """A box or a disc as it is seen from above, about its centre."""

    x: float
    y: float
    yaw: float
    length: float
    width: float
    colour: str
    is_disc: bool = False

    @classmethod
    def of(cls, area: Area, colour: str) -> "Shape":
        """Make the shape of a rectangle on the floor."""
        length, width = area.x_max - area.x_min, area.y_max - area.y_min
        return cls(area.x_min + length / 2, area.y_min + width / 2, 0.0, length, width, colour)

    def rounded(self) -> "Shape":
        """Give it with its pose to the millimetre and the hundredth of a radian."""
        return self._replace(x=round(self.x, 3), y=round(self.y, 3), yaw=round(self.yaw, 2))


class Simulation(ABC):
    """A running scene. Skills get `hardware`; everything else is for the executive.

    Attributes:
        origin: Where the frame of the robot's own estimates lies in the world, if it makes any.
    """

    hardware: Clock
    origin: tuple[float, float, float] | None = None

    @abstractmethod
    def step(self) -> None:
        """Advance the world by one control tick."""

    @abstractmethod
    def picture(self, width: int, height: int) -> "NDArray[np.uint8]":
        """Render the scene as RGB, shaped (height, width, 3)."""

    @abstractmethod
    def close(self) -> None:
        """Free the simulator."""

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact from the true state, for the referee. None for a predicate that the scene does not know."""
        return None

    def measures(self) -> Mapping[str, float]:
        """Give figures from the true state for the run's result, such as a count of collisions."""
        return {}

    def scenery(self) -> Sequence[Shape]:
        """Draw what never moves, for the viewer."""
        return []

    def figures(self) -> Mapping[str, Shape]:
        """Draw what moves, by name. The viewer traces the path of `robot`."""
        return {}

    def take_commands(self) -> bytes:
        """Give what has been done to the physics engine since the last call. The first call starts the log."""
        return b""

    def repeat_commands(self, commands: bytes) -> None:  # noqa: B027
        """Do the same to a freshly built world. A record brings the rest back through this object's attributes."""


class Scene(BaseModel):
    """A kind of simulated world. A subclass's fields are the options that a mission's `world:` may set."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def files(self) -> list[Path]:
        """List the files that it reads, which a comparison sends to its workers."""
        return [value for _, value in self if isinstance(value, Path)]

    def inventory(self, seed: int) -> Inventory:
        """List the objects and first facts, the hidden ones included. It must not import a physics engine."""
        raise NotImplementedError

    def hidden_odds(self, seed: int) -> Mapping[tuple[str, ...], float]:
        """Give the chance of each set of hidden facts in worlds that look like this seed's, for the regret.

        If it gives none, they are counted in the inventories of the training seeds.
        """
        return {}

    def faults(self) -> Mapping[str, Any]:
        """Give the faults that stand in for its physics on the `model` backend, written as a mission's `faults` are.

        They apply to the skills that the mission has, and gives no faults of its own.
        """
        return {}

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Start the physics, or raise `InputError` if the options are beyond it."""
        raise NotImplementedError
