"""Where the base may stand to reach a target, judged from the last few scans. Poses are by odometry."""

import math
from collections import deque

import numpy as np

from errandry.navigation import Pose2, Scan
from errandry_skills.control.kinematics import Array

MEMORY = 6
"""Scans. The beams of one are too far apart to find a corner."""
HORIZON = 3.0
"""Metres from the target within which a stance is looked for."""
MARGIN = 0.05
"""Metres between the base and any return. The nearest of many noisy returns adds a few centimetres."""
TURNS = np.linspace(-1, 1, 41) ** 3 * 0.8 + np.linspace(-0.2, 0.2, 41)
"""The courses that are tried, in radians from the last one."""
TURN_COST, SIDELONG_COST = 0.1, 0.15
"""Metres of reach that are worth a radian of turning now, and a radian of the target's bearing at the stance."""
SQUARE = 0.32
"""Radians of that bearing within which the arm reaches on the way, and the base need not turn at the stance."""
ASKEW_COST = 0.1
"""Metres of reach that it is worth to stay within them."""
LOBBY = 0.9
"""Metres from a target at which there is room to line up."""
AROUND = np.linspace(-math.pi, math.pi, 32, endpoint=False)


class Surroundings:
    """The lidar's recent returns."""

    def __init__(self, radius: float) -> None:
        self._clearance = radius + MARGIN
        self._returns: deque[Array] = deque(maxlen=MEMORY)
        self._latest: tuple[Pose2, Scan] | None = None

    def note(self, pose: Pose2, scan: Scan) -> bool:
        """Take in a scan, and say whether it is a new one."""
        if self._latest is not None and scan is self._latest[1]:
            return False
        self._latest = pose, scan
        near = scan.ranges < min(HORIZON + LOBBY, scan.reach)
        self._returns.append(_rays(pose, scan.angles[near] + pose.yaw, scan.ranges[near]))
        return True

    def stance(self, pose: Pose2, target: Pose2, course: float, wanted: float, reach: float) -> Pose2 | None:
        """Find a place that a straight drive leads to, `wanted` from the target if there is room and within `reach`.

        Its yaw is the direction of that drive, which differs little from `course` if nothing is gained by turning.
        """
        if pose.distance(target) > HORIZON:
            return None
        courses = course + TURNS
        along, across = _project(np.vstack([*self._returns, target[:2]]) - pose[:2], courses)
        chord = self._clearance**2 - across[:-1] ** 2
        blocks = (chord > 0) & (along[:-1] > 0)
        free = np.where(blocks, along[:-1] - np.sqrt(np.abs(chord)), HORIZON).min(axis=0, initial=HORIZON)
        ahead, aside = along[-1], across[-1]
        travel = np.minimum(ahead - np.sqrt(np.maximum(wanted**2 - aside**2, 0)), free).clip(0)
        gap = np.hypot(ahead - travel, aside)
        bearing = np.abs(np.arctan2(aside, ahead - travel))
        cost = gap + TURN_COST * np.abs(TURNS) + SIDELONG_COST * bearing + ASKEW_COST * (bearing > SQUARE)
        best = np.where(gap <= reach, cost, np.inf).argmin()
        if gap[best] > reach:
            return None
        return Pose2(pose.x, pose.y, float(courses[best])).compose(Pose2(float(travel[best]), 0))

    def lobby(self, target: Pose2) -> Pose2:
        """Find the roomiest place `LOBBY` from the target that is in plain sight, or else give the target."""
        assert self._latest is not None
        pose, scan = self._latest
        places = _rays(target, AROUND, np.full_like(AROUND, LOBBY))
        dx, dy = (places - pose[:2]).T
        seen = np.hypot(dx, dy) < np.interp(np.arctan2(dy, dx) - pose.yaw, scan.angles, scan.ranges, period=math.tau)
        room = np.linalg.norm(places[:, None] - np.vstack(self._returns), axis=2).min(axis=1, initial=LOBBY) * seen
        if pose.distance(target) > HORIZON or room.max() < self._clearance:
            return target
        return Pose2(*places[room.argmax()].tolist())


def _rays(origin: Pose2, angles: Array, lengths: Array) -> Array:
    return np.column_stack((origin.x + lengths * np.cos(angles), origin.y + lengths * np.sin(angles)))


def _project(points: Array, courses: Array) -> tuple[Array, Array]:
    """Give each point's distance along each course, and to its left."""
    cos, sin = np.cos(courses), np.sin(courses)
    return points @ np.array([cos, sin]), points @ np.array([-sin, cos])
