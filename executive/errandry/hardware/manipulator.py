"""The hardware of the fetch job's mobile manipulator."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from errandry.hardware import Base, Gripper, Joints, Lidar, Pose
from errandry.navigation import Pose2
from errandry.robot import Clock


class Detector(Protocol):
    """A camera on the base that recognises things within its range, its field of view and its line of sight."""

    reach: float
    field_of_view: float

    def detect(self, name: str) -> Pose | None:
        """The noisy pose of `mug` or `person` in the base's frame, whose origin is on the floor, if it is seen."""


class Briefing(NamedTuple):
    """What a robot is told, in the frame that it starts in."""

    rooms: Mapping[str, Pose2]
    """Rough coordinates."""
    place: Pose
    """Where the middle of the mug's foot must end. Its yaw points from the surface's free edge into the room."""


@runtime_checkable
class ManipulatorHardware(Clock, Protocol):
    """A wheeled base with an arm of seven joints, a gripper, a lidar and a detector."""

    base: Base
    arm: Joints
    gripper: Gripper
    lidar: Lidar
    detector: Detector
    errand: Briefing
