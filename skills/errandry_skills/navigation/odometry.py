"""How far wheel odometry is trusted."""

import math

from errandry.navigation import Pose2

_SHIFT_NOISE, _TURN_NOISE = (0.01, 0.08, 0.05), (0.003, 0.04, 0.06)
"""A constant, a part for each metre driven, and a part for each radian turned."""


def odometry_sigma(moved: Pose2) -> tuple[float, float]:
    """Give the standard deviation of a measured move, in place (m) and in heading (rad)."""
    metres, radians = math.hypot(moved.x, moved.y), abs(moved.yaw)
    shift, turn = (base + driven * metres + turned * radians for base, driven, turned in (_SHIFT_NOISE, _TURN_NOISE))
    return shift, turn
