"""Speeds that close a gap as fast as a limit on acceleration allows."""

import math

from errandry.navigation import BaseLimits, Twist

BRAKING = 0.95
"""The share of the base's acceleration that it plans to brake with."""
AIMED = 0.5
"""Radians off course beyond which the base turns on the spot."""


def closing_speed(gap: float, top: float, braking: float, lag: float) -> float:
    """Solve |gap| = v·lag + v²/(2·braking) for v, at most `top`, with the gap's sign."""
    coast = braking * lag
    return math.copysign(min(math.sqrt(coast**2 + 2 * braking * abs(gap)) - coast, top), gap)


def steer(distance: float, bearing: float, limits: BaseLimits, period: float) -> Twist:
    """Turn to a bearing, and drive a distance along it."""
    speed = closing_speed(distance, limits.speed, BRAKING * limits.acceleration, period)
    turn = closing_speed(bearing, limits.turn, BRAKING * limits.turn_acceleration, 3 * period)
    return Twist(speed * max(1 - (bearing / AIMED) ** 2, 0), turn)
