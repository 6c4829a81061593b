"""The tracking controller: from a point to aim at, to speeds that the base can reach."""

import math

from numba import njit

from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Twist

_HEADING_GAIN = 3.5
_TURN_ON_THE_SPOT = 1.0
_BRAKING_SHARE = 0.6


@njit(cache=True)
def stopping_speed(distance: float, acceleration: float) -> float:
    """Give the speed √(2·a·d) from which a gentle share of the acceleration stops within a distance or an angle."""
    return math.sqrt(2 * _BRAKING_SHARE * acceleration * max(distance, 0.0))


@njit(cache=True)
def pursue(bearing: float, speed: float, turn_acceleration: float) -> tuple[float, float]:
    """Steer for a point at a bearing e (rad) from the direction of travel, slowing down until it is ahead:

    v = speed · max(0, 1 − (e / e_spot)²)        ω = k·e, but no faster than can be stopped within e
    """
    turn = min(_HEADING_GAIN * abs(bearing), stopping_speed(abs(bearing), turn_acceleration))
    return speed * max(0.0, 1 - (bearing / _TURN_ON_THE_SPOT) ** 2), math.copysign(turn, bearing)


@njit(cache=True)
def ramp(last: float, wanted: float, most: float, acceleration: float) -> float:
    """Move a speed towards another, as far as its limits allow in one period."""
    change = acceleration * NAVIGATION_PERIOD
    return min(max(wanted, last - change, -most), last + change, most)


def within_limits(last: Twist, wanted: Twist, limits: BaseLimits) -> Twist:
    """Give the command nearest to the one that is wanted that may follow the last."""
    return Twist(
        ramp(last.speed, wanted.speed, limits.speed, limits.acceleration),
        ramp(last.turn, wanted.turn, limits.turn, limits.turn_acceleration),
    )
