"""A round base on a 2-D floor, for judging navigators without a physics engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Pose2, Reading, Twist
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.sensors import LidarModel, OdometryModel, arc

PERSON_RADIUS = 0.3
_SUBSTEPS = 4
_GAP_MEASURED = 0.2

Person: TypeAlias = Callable[[float], Pose2]
"""Where someone is at each time."""


@dataclass(eq=False)
class Simulator:
    """The base's speeds follow its commands as fast as `limits` allow. It passes through what it touches.

    `gap` is the least room there has been between its rim and anything else (m), up to 0.2.
    """

    floor: Floor
    pose: Pose2
    rng: np.random.Generator
    sensing: Sensing = Sensing()  # noqa: RUF009 (it is frozen)
    limits: BaseLimits = BaseLimits()  # noqa: RUF009 (it is frozen)
    people: Sequence[Person] = ()

    def __post_init__(self) -> None:
        self.time = 0.0
        self.travelled = 0.0
        self.velocity = Twist()
        self.gap = _GAP_MEASURED
        self._lidar = LidarModel(self.sensing, self.rng)
        self._odometry = OdometryModel(self.sensing, self.rng)

    @property
    def touched(self) -> bool:
        """Whether the base has been in contact with anything."""
        return self.gap <= 0

    def read(self) -> Reading:
        """Sense the world as it is now."""
        ranges = self.floor.ranges(self.pose, self._lidar.angles, self._lidar.reach)
        for person in self.people:
            ranges = np.minimum(ranges, _ranges_to_person(self.pose.relative(person(self.time)), self._lidar.angles))
        return Reading(self._odometry.pose, self.velocity, self._lidar.measure(ranges))

    def step(self, command: Twist) -> None:
        """Hold a command for `NAVIGATION_PERIOD`."""
        limits, seconds = self.limits, NAVIGATION_PERIOD / _SUBSTEPS
        for _ in range(_SUBSTEPS):
            self.velocity = Twist(
                _follow(self.velocity.speed, command.speed, limits.speed, limits.acceleration * seconds),
                _follow(self.velocity.turn, command.turn, limits.turn, limits.turn_acceleration * seconds),
            )
            distance, turn = self.velocity.speed * seconds, self.velocity.turn * seconds
            self.pose = self.pose.compose(arc(distance, turn))
            self._odometry.advance(distance, turn)
            self.time += seconds
            self.travelled += abs(distance)
            nearest = self.floor.clearance(self.pose, limits.radius + _GAP_MEASURED)
            for person in self.people:
                nearest = min(nearest, self.pose.distance(person(self.time)) - PERSON_RADIUS)
            self.gap = min(self.gap, nearest - limits.radius)


def _follow(actual: float, wanted: float, most: float, most_change: float) -> float:
    return min(max(wanted, actual - most_change, -most), actual + most_change, most)


def _ranges_to_person(centre: Pose2, angles: NDArray[np.float64]) -> NDArray[np.float64]:
    along = centre.x * np.cos(angles) + centre.y * np.sin(angles)
    half_chord_squared = PERSON_RADIUS**2 - (centre.x**2 + centre.y**2 - along**2)
    return np.where((along > 0) & (half_chord_squared > 0), along - np.sqrt(np.abs(half_chord_squared)), math.inf)
