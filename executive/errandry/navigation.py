"""What a navigator is given and what it answers. Metres, radians and seconds.

A robot's own frame is the one it started in: its odometry, its map and its goals all begin at (0, 0), facing +x.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NAVIGATION_PERIOD = 0.1
"""Seconds between two scans, and between two commands."""


class Planar(Protocol):
    """Anything with a place and a heading on the floor."""

    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def yaw(self) -> float: ...


class Pose2(NamedTuple):
    """A place and a heading on the floor."""

    x: float
    y: float
    yaw: float = 0.0

    def compose(self, local: "Pose2") -> "Pose2":
        """Take a pose in this one's frame to the frame that this one is in."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        yaw = math.remainder(self.yaw + local.yaw, math.tau)
        return Pose2(self.x + cos * local.x - sin * local.y, self.y + sin * local.x + cos * local.y, yaw)

    def relative(self, other: Planar) -> "Pose2":
        """Give another pose as it is seen from this one."""
        cos, sin, dx, dy = math.cos(self.yaw), math.sin(self.yaw), other.x - self.x, other.y - self.y
        return Pose2(cos * dx + sin * dy, cos * dy - sin * dx, math.remainder(other.yaw - self.yaw, math.tau))

    def shifted(self, forward: float, left: float) -> "Pose2":
        """Move by an offset in this pose's frame, keeping the heading."""
        x, y, _ = self.compose(Pose2(forward, left))
        return Pose2(x, y, self.yaw)

    def distance(self, other: Planar) -> float:
        """Measure the straight line between two places."""
        return math.hypot(other.x - self.x, other.y - self.y)


class Anchor(NamedTuple):
    """A pose held relative to a keyframe, so that it moves when the map is corrected."""

    keyframe: int
    offset: Pose2


class Twist(NamedTuple):
    """A differential-drive base's forward speed and turn rate."""

    speed: float = 0.0
    turn: float = 0.0


class Scan(NamedTuple):
    """One sweep of a lidar at the base's centre. A range of `reach` or more is no return."""

    ranges: "NDArray[np.float64]"
    angles: "NDArray[np.float64]"
    reach: float


class Reading(NamedTuple):
    """All that a navigator senses at one moment."""

    odometry: Pose2
    velocity: Twist
    scan: Scan


@dataclass(frozen=True)
class BaseLimits:
    """A round base."""

    radius: float = 0.25
    speed: float = 1.0
    turn: float = 2.0
    acceleration: float = 1.5
    turn_acceleration: float = 5.0


type Progress = Literal["idle", "driving", "arrived", "no_route"]


class Navigator(ABC):
    """A driver of a base to goals in an unmapped place. It observes every reading, also while others drive."""

    progress: Progress = "idle"

    @property
    @abstractmethod
    def pose(self) -> Pose2:
        """Where it believes the robot was at the latest reading."""

    @abstractmethod
    def observe(self, reading: Reading) -> None:
        """Take in a reading."""

    @abstractmethod
    def head_for(self, goal: Pose2 | None, tolerance: float = 0.2) -> None:
        """Set or clear the goal, whose yaw is ignored. If it lies in an obstacle, the nearest free place stands in."""

    @abstractmethod
    def steer(self) -> Twist:
        """Give the command that holds until the next reading, and update `progress`."""

    def grid(self) -> Any:
        """Give the `errandry.maps.GridMap` that it has built, or None if it builds none."""
        return None

    def anchor(self, pose: Pose2 | None = None) -> Anchor:
        """Pin the robot's pose, or that of something it sees now, to the map."""
        return Anchor(0, self.pose if pose is None else pose)

    def resolve(self, anchor: Anchor) -> Pose2:
        """Give a pinned pose with every correction to the map since. Without a map there are none."""
        return anchor.offset


type NavigatorFactory = Callable[[BaseLimits], Navigator]
