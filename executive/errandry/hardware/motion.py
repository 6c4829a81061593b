"""The arithmetic of speeds and angles that controllers and simulators share.

It is plain Python. A compiled kernel that calls one of these first passes it to numba's `register_jitable`.
"""

import math

from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Twist


def towards(value: float, target: float, step: float) -> float:
    """Move a value towards a target, by at most `step`."""
    return min(max(target, value - step), value + step)


def ramp(speed: float, wanted: float, limit: float, step: float) -> float:
    """Move a speed towards the wanted one by at most `step`, and keep it within `limit` either way."""
    return min(max(wanted, speed - step, -limit), speed + step, limit)


def within_limits(last: Twist, wanted: Twist, limits: BaseLimits, seconds: float = NAVIGATION_PERIOD) -> Twist:
    """Give the twist nearest to the wanted one that a base can reach from the last, in so many seconds."""
    return Twist(
        ramp(last.speed, wanted.speed, limits.speed, limits.acceleration * seconds),
        ramp(last.turn, wanted.turn, limits.turn, limits.turn_acceleration * seconds),
    )


def wrapped(angle: float) -> float:
    """Bring an angle within ±π, for compiled code, which lacks `math.remainder`."""
    return (angle + math.pi) % math.tau - math.pi
