"""What a backend gives a robot's controllers: motors and sensors. Metres, radians and seconds."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from errandry.navigation import BaseLimits, Pose2, Scan, Twist
from errandry.robot import Clock


class Pose(NamedTuple):
    """A position and an orientation in the world frame, whose z axis points up."""

    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float

    @property
    def planar(self) -> Pose2:
        """Its place and heading on the floor."""
        return Pose2(self.x, self.y, self.yaw)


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


class Base(Protocol):
    """A differential-drive base with a lidar."""

    limits: BaseLimits

    def command(self, twist: Twist) -> None:
        """Set the wheels' speeds, which hold until the next command."""

    def odometry(self) -> Pose2:
        """The pose by the wheel encoders, from the start. It drifts."""

    def velocity(self) -> Twist:
        """The speeds by the wheel encoders."""


class Lidar(Protocol):
    """A planar scanner at the base's centre."""

    def scan(self) -> Scan:
        """Sweep once."""


@runtime_checkable
class DescribedHardware(Clock, Protocol):
    """A robot from a URDF, in the `described` scene. A part is one of its links, a body, or `ground`."""

    @property
    def joints(self) -> Sequence[str]:
        """The names of the joints that move."""

    def position(self, joint: str) -> float:
        """Read a joint's encoder."""

    def speed(self, joint: str) -> float:
        """Read how fast a joint moves."""

    def move(self, joint: str, position: float) -> None:
        """Drive a joint to a position and hold it there, within the URDF's limits."""

    def spin(self, joint: str, speed: float) -> None:
        """Drive a joint at a speed, within the URDF's limits."""

    def pose(self, part: str) -> Pose:
        """Where a part's frame is."""

    def contacts(self, part: str) -> set[str]:
        """Name the parts that touch this one."""
