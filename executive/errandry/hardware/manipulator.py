"""The hardware of the mobile manipulator, in the fetch job and on its rounds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from errandry.hardware import Base, Gripper, Joints, Lidar, Pose
from errandry.navigation import Pose2
from errandry.robot import Clock

if TYPE_CHECKING:
    from errandry.maps import GridMap


class Detector(Protocol):
    """A camera on the base that recognises things within its range, its field of view and its line of sight."""

    reach: float
    field_of_view: float

    def detect(self, name: str) -> Pose | None:
        """The noisy pose of `person` or a named mug in the base's frame, whose origin is on the floor, if seen."""


class Briefing(NamedTuple):
    """What a robot is told, in the frame that it starts in."""

    rooms: Mapping[str, Pose2]
    """Rough coordinates."""
    place: Pose
    """Where the middle of the mug's foot must end. Its yaw points from the surface's free edge into the room."""


class Battery(Protocol):
    """A battery's gauge."""

    @property
    def level(self) -> float:
        """The charge that is left, in per cent."""

    @property
    def charging(self) -> bool:
        """Whether the dock supplies it."""


class Site(NamedTuple):
    """What a robot on its rounds is told, in the frame of its map."""

    map: "GridMap"
    dock: Pose2
    """It starts here, facing this way."""
    stations: Mapping[str, Pose2]
    """The place in front of each room's counter to which it drives."""
    spots: Mapping[tuple[str, str], Pose]
    """By mug and room, where the mug's foot belongs. The yaw points from the counter's free edge into the room."""
    mugs: Mapping[str, str]
    """The room in which each mug starts."""


class MobileManipulatorHardware(Clock, Protocol):
    """A wheeled base with an arm of seven joints, a gripper, a lidar and a detector."""

    base: Base
    arm: Joints
    gripper: Gripper
    lidar: Lidar
    detector: Detector


@runtime_checkable
class ManipulatorHardware(MobileManipulatorHardware, Protocol):
    """The fetch job's robot, which is briefed on one errand."""

    errand: Briefing


@runtime_checkable
class CourierHardware(MobileManipulatorHardware, Protocol):
    """The same robot on its rounds, with a battery and a map."""

    battery: Battery
    site: Site

    def report(self, pose: Pose2) -> None:
        """Tell the site where the robot believes it is."""
