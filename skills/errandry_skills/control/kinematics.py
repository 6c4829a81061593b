"""The kinematics of a Franka Panda on a differential-drive base, in the base's frame. Metres and radians.

Velocities have nine entries: the base's forward speed and turn rate, then the seven joints. The base cannot slide
sideways, so that motion has no entry.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Array = NDArray[np.float64]

SHOULDER_HEIGHT = 0.753
HAND_LENGTH = 0.21
"""From the last joint to the grasp point."""
WRIST_OFFSET = 0.088
LINKS = np.array(
    [
        (0, 0, SHOULDER_HEIGHT),
        (0, -1, 0),
        (0, 1, 0.316),
        (0.0825, 1, 0),
        (-0.0825, -1, 0.384),
        (0, 1, 0),
        (WRIST_OFFSET, 1, HAND_LENGTH),
    ]
)
"""Craig's Denavit-Hartenberg parameters: a, α in quarter turns, and d."""
LOWER = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
UPPER = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
SPEEDS = np.array([2.175] * 4 + [2.61] * 3)
STOWED = np.array([0.0, -0.78, 0.0, -1.64, 0.0, 0.86, 0.0])
"""The hand points down, above any surface, and the arm and a mug lie inside the base's footprint."""
ELBOW, HAND = 3, 6
STRETCH = 0.69
"""The longest working distance from shoulder to wrist. The arm is straight, and singular, at 0.72."""


@njit(cache=True)
def frames(joints: Array) -> Array:
    """Compute each link's x, y and z axes and its origin, shaped (7, 4, 3). The last origin is the grasp point."""
    links = np.empty((7, 4, 3))
    for row in range(3):
        x, y, z, origin = 1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2), 0.0
        for link in range(7):
            a, twist, d = LINKS[link, 0], LINKS[link, 1], LINKS[link, 2]
            if twist:
                y, z = twist * z, -twist * y
            origin += a * x + d * z
            cos, sin = math.cos(joints[link]), math.sin(joints[link])
            x, y = cos * x + sin * y, cos * y - sin * x
            links[link, 0, row], links[link, 1, row], links[link, 2, row], links[link, 3, row] = x, y, z, origin
    return links


@njit(cache=True)
def jacobian(links: Array, link: int) -> Array:
    """Compute the 6 × 9 matrix J that gives a link's linear and angular velocity over the floor, ṗ = J·q̇.

    A joint with axis z through o has the column (z × (p − o), z). The base turns about the vertical through its origin.
    """
    matrix = np.zeros((6, 9))
    point = links[link, 3]
    matrix[0, 0], matrix[0, 1], matrix[1, 1], matrix[5, 1] = 1.0, -point[1], point[0], 1.0
    for joint in range(link + 1):
        axis, origin = links[joint, 2], links[joint, 3]
        for row in range(3):
            i, j = (row + 1) % 3, (row + 2) % 3
            matrix[row, 2 + joint] = axis[i] * (point[j] - origin[j]) - axis[j] * (point[i] - origin[i])
            matrix[3 + row, 2 + joint] = axis[row]
    return matrix


def reach_at(height: float) -> float:
    """Find how far from the base's centre the grasp point can work at a height, with the hand pointing down."""
    rise = height + HAND_LENGTH - SHOULDER_HEIGHT
    return WRIST_OFFSET + math.sqrt(max(STRETCH**2 - rise**2, 0))
