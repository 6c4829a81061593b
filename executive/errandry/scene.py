"""How a scene is described without physics, and what its simulation offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict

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
    """A world's objects by type name, and the facts that are true at the start, written as `on(mug, table)`."""

    objects: Mapping[str, Sequence[str]]
    facts: Sequence[str]


class Simulation(Protocol):
    """A running scene. Skills get `hardware`; everything else is for the executive."""

    @property
    def hardware(self) -> Clock:
        """The robot's motors and sensors."""

    def step(self) -> None:
        """Advance the world by one control tick."""

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact from the true state, for the referee. None for a predicate that the scene does not know."""

    def measures(self) -> Mapping[str, float]:
        """Give figures from the true state for the run's result, such as a count of collisions."""

    def picture(self, width: int, height: int) -> "NDArray[np.uint8]":
        """Render the scene as RGB, shaped (height, width, 3)."""

    def close(self) -> None:
        """Free the simulator."""


class Scene(BaseModel):
    """A kind of simulated world. A subclass's fields are the options that a mission's `world:` may set."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def files(self) -> list[Path]:
        """List the files that it reads, which a comparison sends to its workers."""
        return [value for _, value in self if isinstance(value, Path)]

    def inventory(self, seed: int) -> Inventory:
        """List the objects and first facts, the hidden ones included. It must not import a physics engine."""
        raise NotImplementedError

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Start the physics, or raise `InputError` if the options are beyond it."""
        raise NotImplementedError
