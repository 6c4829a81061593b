"""What a backend gives a robot's controllers: motors and sensors. Metres, radians and seconds."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from errandry.robot import Clock
from errandry.scene import FloorPlan


class Pose(NamedTuple):
    """A position and an orientation in the world frame, whose z axis points up."""

    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float


class Joints(Protocol):
    """A limb's position-controlled joints. The motors keep to their torque and speed limits."""

    def positions(self) -> Sequence[float]:
        """Read the encoders."""

    def command(self, targets: Sequence[float]) -> None:
        """Set the targets, which hold until the next command."""


class Gripper(Protocol):
    """Two sliding fingers."""

    def opening(self) -> float:
        """The distance between the fingers."""

    def command(self, opening: float) -> None:
        """Drive the fingers towards an opening. They squeeze whatever stops them."""

    def touching(self) -> bool:
        """Whether both fingers are in contact with something."""


class Tracker(Protocol):
    """Noisy sightings of the robot's own `body` and of the things around it."""

    def pose(self, name: str) -> Pose:
        """Where the thing is on this tick."""

    def colour(self, name: str) -> str:
        """The thing's colour."""


@runtime_checkable
class QuadrupedHardware(Clock, Protocol):
    """Four legs of three joints, an arm of four with a gripper, and what the robot knows of its surroundings."""

    legs: Joints
    arm: Joints
    gripper: Gripper
    tracker: Tracker
    floor_plan: FloorPlan
    cubes: Sequence[str]
