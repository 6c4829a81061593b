"""A race to the mug in PyBullet, for the benchmark and the tests."""

import math
from typing import NamedTuple

from errandry import Failed
from errandry.navigation import BaseLimits
from errandry_learners.stance.rig import GraspRig
from errandry_skills.control.body import Manner
from errandry_skills.fetch import approach, grasp, lift

LIMITS = BaseLimits()
IN_TURN = Manner(overlap=0, braking=5.0)
"""Drive, stop and reach. From a standing base the hand can brake harder; beyond this it gains nothing."""


class Race(NamedTuple):
    """Seconds until the mug was held, and the least in which the base alone could have driven to the same stance."""

    success: bool
    seconds: float
    drive: float


def race(seed, manner=None):
    """Approach and grasp from 2 m. It is a success if the mug is then lifted, with the base touching nothing."""
    try:
        rig = GraspRig(seed)
    except LookupError:
        return None
    with rig:
        rig.robot.body.manner = manner or Manner()
        try:
            rig.run(approach, grasp)
            seconds, distance = rig.robot.time, rig.world.machine.pose.distance(rig.world.building.start)
            rig.run(lift)
        except Failed:
            return Race(False, math.nan, math.nan)
        drive = distance / LIMITS.speed + LIMITS.speed / LIMITS.acceleration
        return Race(rig.world.mug.held and not rig.world.bumps, seconds, drive)
