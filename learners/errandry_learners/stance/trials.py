"""One grasp in PyBullet under a stance policy: the bandit's pull, and the benchmark's episode."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from errandry import Failed
from errandry.navigation import Pose2
from errandry.stance import Outlook, Stance, StancePolicy
from errandry_learners.stance.rig import GraspRig
from errandry_sim.bullet.client import CONTACT_GAP
from errandry_sim.robots.manipulator import UNDERFOOT
from errandry_sim.scenes.building.world import BuildingWorld
from errandry_skills.control.whole_body import manipulability
from errandry_skills.fetch import approach, grasp, lift

DISTANCES = (1.2, 3.0)
"""Metres from the mug at which the robot starts."""
OBLIQUE = 1.3
"""Radians from the normal of the mug's surface."""
LEAD_IN, ASIDE, ERRAND = 36, 1.2, 1.5
"""The most ticks for which the navigator first drives, and the radians and metres to where it drives."""
MAX_SECONDS = 15.0
"""Seconds after which a grasp has failed."""
FAILURE_SECONDS = 3.0
"""The seconds that a failure or a contact costs, about as many as another attempt."""


class GraspTrial(NamedTuple):
    """What came of a grasp. A failure has the figures of the moment at which it failed."""

    outlook: Outlook
    lifted: bool
    touched: bool
    """Whether any part of the robot touched a wall or furniture."""
    seconds: float
    """Until the mug was held."""
    lifting: float
    """Further seconds until it was clear."""
    manipulability: float
    """The arm's, as it took the mug."""
    travel: float
    """Metres that the base drove."""

    @property
    def cost(self) -> float:
        """The seconds that a policy should minimise."""
        return self.seconds + self.lifting + FAILURE_SECONDS * (self.touched + (not self.lifted))


def attempt(seed: int, policy: StancePolicy) -> GraspTrial | None:
    """Approach, grasp and lift from the seed's start, or give None if the seed has no start that shows the mug.

    As in a mission, the base is already on its way somewhere else. The policy has no say in anything before that.
    """
    rng = np.random.default_rng([seed, 2])
    try:
        rig = GraspRig(seed, rng.uniform(*DISTANCES), OBLIQUE, clear=False)
    except LookupError:
        return None
    with rig:
        rig.robot.drive.go(Pose2(0, 0, rng.uniform(-ASIDE, ASIDE)).compose(Pose2(ERRAND, 0)))
        rig.tick(int(rng.integers(LEAD_IN)))
        return None if rig.robot.sightings.mug is None else _GraspMeter(rig, policy).pick_up()


class _GraspMeter:
    def __init__(self, rig: GraspRig, policy: StancePolicy) -> None:
        self._rig, self._policy = rig, policy
        self._began, self._pose = rig.robot.time, rig.world.machine.pose
        self._outlook: Outlook | None = None
        self._travel, self._touched = 0.0, False
        rig.robot.stance, rig.watch = self._choose, self._watch

    def pick_up(self) -> GraspTrial | None:
        robot, world = self._rig.robot, self._rig.world
        grasped = self._succeeds(approach, grasp)
        held_at, travel = robot.time, self._travel
        dexterity = manipulability(np.array(world.machine.arm.positions()))
        lifted = grasped and self._succeeds(lift) and bool(world.truth("holding", ["mug"]))
        seconds = held_at - self._began, robot.time - held_at
        return self._outlook and GraspTrial(self._outlook, lifted, self._touched, *seconds, dexterity, travel)

    def _succeeds(self, *skills: Callable[..., Any]) -> bool:
        try:
            self._rig.run(*skills)
        except Failed:
            return False
        return True

    def _choose(self, outlook: Outlook) -> Stance | None:
        self._outlook = outlook
        return self._policy(outlook)

    def _watch(self) -> None:
        world = self._rig.world
        before, self._pose = self._pose, world.machine.pose
        self._travel += before.distance(self._pose)
        self._touched = self._touched or _touching(world)
        if self._rig.robot.time > self._began + MAX_SECONDS:
            raise Failed("too_slow")


def _touching(world: BuildingWorld) -> bool:
    """Whether the robot touches anything but the floor, the mug and itself."""
    allowed = world.machine.body, world.mug and world.mug.body
    points = world.client.getContactPoints(bodyA=world.machine.body)
    return any(point[2] not in allowed and point[6][2] > UNDERFOOT and point[8] < CONTACT_GAP for point in points)
