"""Closed-form kinematics of the OpenMANIPULATOR-X, in the trunk's frame. Metres and radians.

A yaw joint turns a vertical plane, in which three pitch joints place the grasp point and tilt the fingers. With
a = q₂ + LEAN the upper arm's angle from the vertical, and b = q₂ + q₃ and pitch = b + q₄ angles below the horizontal:

    radius = UPPER_ARM·sin a + FOREARM·cos b + HAND·cos pitch
    height = SHOULDER_HEIGHT + UPPER_ARM·cos a − FOREARM·sin b − HAND·sin pitch
"""

from collections.abc import Sequence
from math import acos, atan2, cos, hypot, pi, sin
from typing import NamedTuple

from errandry_skills.control.frames import Point

AXIS_X = 0.14
"""How far the yaw axis is ahead of the trunk's centre."""
SHOULDER_HEIGHT = 0.072 + 0.0595
UPPER_ARM = hypot(0.024, 0.128)
LEAN = atan2(0.024, 0.128)
FOREARM = 0.124
HAND = 0.126
LIMITS = ((-pi, pi), (-1.5, 1.5), (-1.5, 1.4), (-1.7, 1.97))

DOWN = pi / 2
PITCHES = tuple(DOWN - 0.05 * step for step in range(32))
"""The tilts that `reach_for` tries, from straight down to level."""
MAX_STRETCH = 0.975 * (UPPER_ARM + FOREARM)
"""From shoulder to wrist. Any straighter, and the elbow must move very fast to move the hand at all."""


class Reach(NamedTuple):
    """The grasp point in cylindrical coordinates about the yaw axis, and the fingers' tilt below the horizontal."""

    yaw: float
    radius: float
    height: float
    pitch: float

    @property
    def point(self) -> Point:
        """The grasp point."""
        return AXIS_X + self.radius * cos(self.yaw), self.radius * sin(self.yaw), self.height


def forward(angles: Sequence[float]) -> Reach:
    """Find where joint angles put the hand."""
    yaw, shoulder, elbow, wrist = angles
    a, b, pitch = shoulder + LEAN, shoulder + elbow, shoulder + elbow + wrist
    radius = UPPER_ARM * sin(a) + FOREARM * cos(b) + HAND * cos(pitch)
    height = SHOULDER_HEIGHT + UPPER_ARM * cos(a) - FOREARM * sin(b) - HAND * sin(pitch)
    return Reach(yaw, radius, height, pitch)


def inverse(reach: Reach) -> list[float]:
    """Find the joint angles, elbow up. Out of reach, the arm stretches towards the point within its limits."""
    return [min(max(angle, low), high) for angle, (low, high) in zip(_solve(reach), LIMITS, strict=True)]


def reachable(reach: Reach) -> bool:
    """Whether `inverse` is exact there."""
    return hypot(*_wrist(reach)) <= MAX_STRETCH and _solve(reach) == inverse(reach)


def reach_for(point: Point, pitch: float | None = None) -> Reach:
    """Aim at a point with a given tilt, or else with the steepest that reaches it."""
    x, y, z = point
    reach = Reach(atan2(y, x - AXIS_X), hypot(x - AXIS_X, y), z, DOWN if pitch is None else pitch)
    return steepest(reach) if pitch is None else reach


def steepest(reach: Reach) -> Reach:
    """Raise the fingers from the reach's own tilt until the point is within reach. If it never is, point at it."""
    for pitch in (reach.pitch, *(each for each in PITCHES if each < reach.pitch)):
        tilted = reach._replace(pitch=pitch)
        if reachable(tilted):
            return tilted
    return reach._replace(pitch=min(DOWN, atan2(SHOULDER_HEIGHT - reach.height, reach.radius)))


def _wrist(reach: Reach) -> tuple[float, float]:
    return reach.radius - HAND * cos(reach.pitch), reach.height - SHOULDER_HEIGHT + HAND * sin(reach.pitch)


def _solve(reach: Reach) -> list[float]:
    out, up = _wrist(reach)
    stretch = min(max(hypot(out, up), UPPER_ARM - FOREARM + 1e-3), MAX_STRETCH)
    towards = atan2(out, up)
    a = towards - acos((stretch**2 + UPPER_ARM**2 - FOREARM**2) / (2 * stretch * UPPER_ARM))
    b = towards + acos((stretch**2 + FOREARM**2 - UPPER_ARM**2) / (2 * stretch * FOREARM)) - pi / 2
    return [reach.yaw, a - LEAN, b - a + LEAN, reach.pitch - b]
