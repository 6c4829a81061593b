"""A round base on a 2-D floor, for judging navigators without a physics engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from errandry.hardware.motion import within_limits
from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Pose2, Reading, Twist
from errandry_sim.buildings.crowd import COLUMNS, PERSON_RADIUS, decide, walk
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.geometry import Reals, to_discs
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.sensors import LidarModel, OdometryModel, arc

SUBSTEPS = 4
GAP_MEASURED = 0.2

type Person = Callable[[float], Pose2]
"""Where someone is at each time."""


@dataclass(eq=False)
class Simulator:
    """A kinematic base, whose speeds follow its commands as fast as `limits` allow. It passes through what it touches.

    `gap` is the least room there has been between its rim and anything else (m), up to 0.2. A subclass may give it
    another body, by overriding `move`, `true_ranges` and `room`.
    """

    substeps: ClassVar[int] = SUBSTEPS

    floor: Floor
    pose: Pose2
    rng: np.random.Generator
    sensing: Sensing = Sensing()  # noqa: RUF009 (it is frozen)
    limits: BaseLimits = BaseLimits()  # noqa: RUF009 (it is frozen)
    people: Sequence[Person] = ()
    crowd: Reals = field(default_factory=lambda: np.empty((0, COLUMNS)))

    def __post_init__(self) -> None:
        self.time = 0.0
        self.travelled = 0.0
        self.velocity = Twist()
        self.gap = GAP_MEASURED
        self.lidar = LidarModel(self.sensing, self.rng)
        self._odometry = OdometryModel(self.sensing, self.rng)

    @property
    def touched(self) -> bool:
        """Whether the base has been in contact with anything."""
        return self.gap <= 0

    def read(self) -> Reading:
        """Sense the world as it is now."""
        return Reading(self._odometry.pose, self.velocity, self.lidar.measure(self.true_ranges()))

    def step(self, command: Twist) -> None:
        """Hold a command for `NAVIGATION_PERIOD`."""
        seconds = NAVIGATION_PERIOD / self.substeps
        if len(self.crowd):
            (x, y, yaw), speed = self.floor.origin.relative(self.pose), self.velocity.speed
            robot = x, y, self.limits.radius, speed * math.cos(yaw), speed * math.sin(yaw)
            decide(self.crowd, self.floor.boxes, self.floor.posts, robot, NAVIGATION_PERIOD)
        for _ in range(self.substeps):
            self.time += seconds
            walk(self.crowd, seconds)
            distance, turn = self.move(command, seconds)
            self._odometry.advance(distance, turn)
            self.travelled += abs(distance)
            self.gap = min(self.gap, self.room())

    def move(self, command: Twist, seconds: float) -> tuple[float, float]:
        """Update `pose` and `velocity` over one substep. Give the distance (m) and turn (rad) of the wheels."""
        self.velocity = within_limits(self.velocity, command, self.limits, seconds)
        distance, turn = self.velocity.speed * seconds, self.velocity.turn * seconds
        self.pose = self.pose.compose(arc(distance, turn))
        return distance, turn

    def true_ranges(self) -> NDArray[np.float64]:
        """Cast the lidar's beams, without noise."""
        return self.floor.ranges(self.pose, self.lidar.angles, self.lidar.reach, self.walkers())

    def room(self) -> float:
        """Measure the room between the base's rim and anything else now (m), up to 0.2."""
        x, y, _ = self.floor.origin.relative(self.pose)
        nearest = self.floor.clearance(self.pose, self.limits.radius + GAP_MEASURED)
        return to_discs(self.walkers(), x, y, nearest) - self.limits.radius

    def walkers(self) -> Reals:
        """Give the people and the crowd as discs, from the floor's corner."""
        scripted = [(*self.floor.origin.relative(person(self.time))[:2], PERSON_RADIUS) for person in self.people]
        return np.concatenate([scripted, self.crowd[:, :3]]) if scripted else self.crowd

    def close(self) -> None:
        """Free what the body holds."""
