"""Shares a hand's velocity between base and arm, and spends the three spare freedoms on objectives.

q̇ = J⁺·ṗ + (I − J⁺·J)·q̇₀,    J⁺ = W⁻¹·Jᵀ·(J·W⁻¹·Jᵀ + λ²·I)⁻¹
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from errandry_skills.control.kinematics import ELBOW, HAND, LOWER, SPEEDS, UPPER, Array, frames, jacobian

NEAR_SINGULAR = 0.02
"""The manipulability below which damping sets in."""
DAMPING = 1e-3
"""λ² at a singularity."""
LIMIT_MARGIN = 0.03
"""Radians that a joint keeps from its limits."""
LIMIT_RATE = 6.0
"""The share of the way to a limit that a joint may cover in a second."""
PERSONAL_SPACE = 1.2
"""Metres from a person's centre within which the base and the elbow are pushed away."""
NUDGE = 1e-5
"""Radians of a finite difference."""


@dataclass(frozen=True)
class Weights:
    """The diagonal of W, and the gain of each objective in q̇₀."""

    speed: float = 300.0
    turn: float = 100.0
    arm: float = 1.0
    joint_limits: float = 3.0
    manipulability: float = 2.0
    clearance: float = 0.5

    @cached_property
    def mobility(self) -> Array:
        """The diagonal of W⁻¹."""
        return np.array([1 / self.speed, 1 / self.turn] + [1 / self.arm] * 7)


def resolve(joints: Array, task: Array, spare: Array, weights: Weights, slowest: Array, fastest: Array) -> Array:
    """Find q̇ for the hand's velocity ṗ = `task` and q̇₀ = `spare`, with the base's twist between two bounds.

    An entry that would pass its bound, or run into a joint limit, is held at the bound and the others are solved again.
    If a joint is then too fast, the whole arm slows, which keeps the direction of its motion.
    """
    lower = np.concatenate((slowest, LIMIT_RATE * (LOWER + LIMIT_MARGIN - joints)))
    upper = np.concatenate((fastest, LIMIT_RATE * (UPPER - LIMIT_MARGIN - joints)))
    damping = DAMPING * max(1 - (manipulability(joints) / NEAR_SINGULAR) ** 2, 0)
    matrix = jacobian(frames(joints), HAND)
    velocity = _saturate(matrix, task, spare.copy(), weights.mobility.copy(), lower, upper, damping)
    velocity[2:] /= max((np.abs(velocity[2:]) / SPEEDS).max(), 1)
    return velocity


def objectives(joints: Array, weights: Weights, person: tuple[float, float] | None = None) -> Array:
    """Compute q̇₀, the sum of the objectives' gradients. `person` is in the base's frame."""
    spare = np.zeros(9)
    spare[2:] = weights.manipulability * _manipulability_gradient(joints)
    spare[2:] -= weights.joint_limits * off_centre(joints) ** 3
    if person is not None:
        links = frames(joints)
        spare[0] += weights.clearance * _repulsion(-np.array(person))[0]
        spare += weights.clearance * _repulsion(links[ELBOW, 3, :2] - person) @ jacobian(links, ELBOW)[:2]
    return spare


@njit(cache=True)
def manipulability(joints: Array) -> float:
    """Compute Yoshikawa's measure √det(J·Jᵀ) for the arm alone."""
    arm_only = np.ones(9)
    arm_only[0] = arm_only[1] = 0.0
    factor = _factorise(jacobian(frames(joints), HAND), arm_only, 0.0)
    volume = 1.0
    for row in range(6):
        volume *= factor[row, row]
    return volume


def off_centre(joints: Array) -> Array:
    """Give each joint's place in its range, from −1 at the lower limit to 1 at the upper."""
    return np.asarray((2 * joints - (LOWER + UPPER)) / (UPPER - LOWER))


def _repulsion(offset: Array) -> Array:
    distance = max(math.hypot(*offset), NUDGE)
    return offset / distance * max(1 - distance / PERSONAL_SPACE, 0)


@njit(cache=True)
def _manipulability_gradient(joints: Array) -> Array:
    gradient, here = np.empty(7), manipulability(joints)
    for joint in range(7):
        nudged = joints.copy()
        nudged[joint] += NUDGE
        gradient[joint] = (manipulability(nudged) - here) / NUDGE
    return gradient


@njit(cache=True)
def _factorise(matrix: Array, mobility: Array, damping: float) -> Array:
    """Compute Cholesky's L, with L·Lᵀ = J·W⁻¹·Jᵀ + λ²·I."""
    factor = np.zeros((6, 6))
    for row in range(6):
        for column in range(row + 1):
            entry = damping if row == column else 0.0
            for k in range(9):
                entry += matrix[row, k] * mobility[k] * matrix[column, k]
            for k in range(column):
                entry -= factor[row, k] * factor[column, k]
            factor[row, column] = math.sqrt(max(entry, 1e-12)) if row == column else entry / factor[column, column]
    return factor


@njit(cache=True)
def _project(matrix: Array, task: Array, spare: Array, mobility: Array, damping: float) -> Array:
    """Compute q̇₀ + J⁺·(ṗ − J·q̇₀), which is the module's equation rearranged."""
    factor, pull, velocity = _factorise(matrix, mobility, damping), task.copy(), spare.copy()
    for row in range(6):
        for k in range(9):
            pull[row] -= matrix[row, k] * spare[k]
        for k in range(row):
            pull[row] -= factor[row, k] * pull[k]
        pull[row] /= factor[row, row]
    for row in range(5, -1, -1):
        for k in range(row + 1, 6):
            pull[row] -= factor[k, row] * pull[k]
        pull[row] /= factor[row, row]
        for k in range(9):
            velocity[k] += mobility[k] * matrix[row, k] * pull[row]
    return velocity


@njit(cache=True)
def _saturate(
    matrix: Array, task: Array, spare: Array, mobility: Array, lower: Array, upper: Array, damping: float
) -> Array:
    """Hold entries at their bounds one by one, the base's first. A held entry has no mobility, and q̇₀ sets it."""
    while True:
        velocity = _project(matrix, task, spare, mobility, damping)
        for entry in range(9):
            bounded = min(max(velocity[entry], lower[entry]), upper[entry])
            if mobility[entry] and bounded != velocity[entry]:
                spare[entry], mobility[entry] = bounded, 0.0
                damping = DAMPING if entry >= 2 else damping
                break
        else:
            return velocity
