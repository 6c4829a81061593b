"""Loads and compiles what the fetch skills use later, so that none of it holds up a tick while the robot moves."""

import numpy as np

import errandry_skills.fetch.reaching  # noqa: F401  # The skills import it late, since it needs numba.
from errandry.navigation import Navigator, Pose2, Reading, Scan, Twist
from errandry_skills.fetch.sketch import describe_map

GOALS = (Pose2(2.0, 0.0), Pose2(0.4, 0.0))
"""One far and one near, since a navigator may leave the last stretch to another planner."""
TOLERANCE = 0.05


def warm_up(spare: Navigator, scan: Scan) -> None:
    """Have a navigator that drives nothing steer across an empty floor, as this lidar would see it, and map it."""
    empty = scan._replace(ranges=np.full_like(scan.ranges, scan.reach))
    for goal in GOALS:
        spare.observe(Reading(Pose2(0.0, 0.0), Twist(), empty))
        spare.head_for(goal, TOLERANCE)
        spare.steer()
    if (grid := spare.grid()) is not None:
        describe_map(grid)
