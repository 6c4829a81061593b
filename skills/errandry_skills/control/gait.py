"""A trot: where the four feet go for a given velocity, and the joint angles that put them there.

Everything is in the trunk's frame: x forward, y left, z up. Legs are in the order front left, front right, rear left,
rear right, and each has a hip roll, a hip pitch and a knee.
"""

import math
from typing import NamedTuple

HIP_X = 0.15
HIP_Y = 0.05
THIGH_OFFSET = 0.08
"""Metres sideways from the hip's roll axis to the plane of the leg."""
SEGMENT = 0.2
"""The length of a thigh, and of a calf."""
FOOT_RADIUS = 0.02

CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
"""The signs of each leg's x and y."""
NEUTRAL = tuple((end * HIP_X, side * (HIP_Y + THIGH_OFFSET)) for end, side in CORNERS)
"""Where the feet stand."""
DIAGONALS = ((0, 3), (1, 2))

SWING_SECONDS = 0.1
LIFT = 0.045
SETTLED = 0.006
"""The trot may end once every foot is this many metres from neutral."""


class Velocity(NamedTuple):
    """The trunk's velocity: m/s forward and to the left, and rad/s anticlockwise."""

    forward: float = 0.0
    left: float = 0.0
    turn: float = 0.0


STILL = Velocity()


def leg_angles(x: float, y: float, z: float, side: int) -> tuple[float, float, float]:
    """Solve for the roll, pitch and knee that put a foot's centre at (x, y, z) from its hip.

    With d = side · THIGH_OFFSET, the foot is h = √(y² + z² − d²) below the hip in the plane of the leg, and
    b = acos(√(x² + h²) / (2 · SEGMENT)) is the angle between the thigh and the line to the foot:

        roll = atan2(y, −z) − atan2(d, h),   pitch = atan2(−x, h) + b,   knee = −2 · b
    """
    drop = math.sqrt(y * y + z * z - THIGH_OFFSET**2)
    bend = math.acos(min(1.0, math.hypot(x, drop) / (2 * SEGMENT)))
    return math.atan2(y, -z) - math.atan2(side * THIGH_OFFSET, drop), math.atan2(-x, drop) + bend, -2 * bend


def _carry(point: tuple[float, float], velocity: Velocity, seconds: float) -> tuple[float, float]:
    """Move a point r by (v + ω × r) · seconds."""
    x, y = point
    return x + (velocity.forward - velocity.turn * y) * seconds, y + (velocity.left + velocity.turn * x) * seconds


class Trot:
    """A gait in which diagonal pairs of feet take turns to swing.

    A foot on the ground at r moves at −u, where u = v + ω × r is the trunk's velocity there. A swinging foot lands at
    neutral + u · SWING_SECONDS / 2, so that its stance is centred under its hip. It blends between two points fixed
    on the ground, so it leaves and meets the floor without scuffing.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._swing_ticks = round(SWING_SECONDS / period)
        self._feet = list(NEUTRAL)
        self._lift_off = list(NEUTRAL)
        self._pair = 0
        self._tick = 0

    @property
    def planted(self) -> bool:
        """Whether all four feet are down, under their hips."""
        return self._tick == 0 and all(math.dist(*both) < SETTLED for both in zip(self._feet, NEUTRAL, strict=True))

    def advance(self, velocity: Velocity) -> None:
        """Move the feet on by one tick."""
        self._tick += 1
        blend = (1 - math.cos(math.pi * self._tick / self._swing_ticks)) / 2
        lead = (1.5 * self._swing_ticks - self._tick) * self._period
        for leg in DIAGONALS[1 - self._pair]:
            self._feet[leg] = _carry(self._feet[leg], velocity, -self._period)
        for leg in DIAGONALS[self._pair]:
            from_x, from_y = self._lift_off[leg] = _carry(self._lift_off[leg], velocity, -self._period)
            to_x, to_y = _carry(NEUTRAL[leg], velocity, lead)
            self._feet[leg] = from_x + blend * (to_x - from_x), from_y + blend * (to_y - from_y)
        if self._tick == self._swing_ticks:
            self._tick, self._pair, self._lift_off = 0, 1 - self._pair, list(self._feet)

    def angles(self, height: float) -> list[float]:
        """The twelve joint angles that carry the trunk's centre at this height."""
        lift = LIFT * math.sin(math.pi * self._tick / self._swing_ticks) ** 2
        swinging = DIAGONALS[self._pair]
        angles: list[float] = []
        for leg, (end, side) in enumerate(CORNERS):
            x, y = self._feet[leg]
            z = FOOT_RADIUS - height + (lift if leg in swinging else 0.0)
            angles += leg_angles(x - end * HIP_X, y - side * HIP_Y, z, side)
        return angles
