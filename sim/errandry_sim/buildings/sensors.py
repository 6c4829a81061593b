"""What a lidar and wheel odometry make of the truth. Every simulator of a base shares them."""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from errandry.navigation import Pose2, Scan
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.sensing import Sensing

type Drift = tuple[float, float, float, float, float]
"""An odometry's errors: the three biases, and the two noises."""


@register_jitable
def arc(distance: float, turn: float) -> Pose2:
    """Give where a circular arc ends. Its chord, d·sin(θ/2)/(θ/2), points halfway through the turn."""
    half = turn / 2
    chord = distance * math.sin(half) / half if half else distance
    return Pose2(chord * math.cos(half), chord * math.sin(half), turn)


def bearings(sensing: Sensing) -> NDArray[np.float64]:
    """Give the beams' angles in the base's frame."""
    return np.linspace(-math.pi, math.pi, sensing.beams, endpoint=False)


@njit(cache=True)
def blur(ranges: Reals, draws: Reals, noise: Any, reach: Any) -> None:
    """Add standard normal draws times `noise` to true ranges. One of `reach` or more stays no return."""
    for beam in range(len(ranges)):
        noisy = min(max(ranges[beam] + noise * draws[beam], np.float32(0)), reach)
        ranges[beam] = noisy if ranges[beam] < reach else reach


def spreads(sensing: Sensing) -> Drift:
    """Give the standard deviations of an odometry's errors."""
    return sensing.distance_bias, sensing.turn_bias, sensing.veer_bias, sensing.distance_noise, sensing.turn_noise


@register_jitable
def draw_drift(spread: Drift, rng: np.random.Generator) -> Drift:
    """Draw the biases of one episode."""
    return rng.normal(0.0, spread[0]), rng.normal(0.0, spread[1]), rng.normal(0.0, spread[2]), spread[3], spread[4]


@register_jitable
def misjudge(distance: float, turn: float, drift: Drift | Reals, rng: np.random.Generator) -> Pose2:
    """Give a move as the odometry sees it, with biases b that are drawn once and noise n that is drawn each time.

        d′ = (1 + b_d)·d + n_d·√|d|        θ′ = (1 + b_θ)·θ + b_v·d + n_θ·√(|d| + |θ|)

    The square roots make the drift the same however often it is called.
    """
    distance_noise = rng.normal(0.0, drift[3] * math.sqrt(abs(distance)))
    turn_noise = rng.normal(0.0, drift[4] * math.sqrt(abs(distance) + abs(turn)))
    return arc((1 + drift[0]) * distance + distance_noise, (1 + drift[1]) * turn + drift[2] * distance + turn_noise)


class LidarModel:
    """Adds noise to true ranges. `angles` are the beams' bearings in the base's frame."""

    def __init__(self, sensing: Sensing, rng: np.random.Generator) -> None:
        self.angles = bearings(sensing)
        self.reach = sensing.reach
        self._noise = sensing.range_noise
        self._rng = rng

    def measure(self, ranges: NDArray[np.float64]) -> Scan:
        """Make a scan from the true range along each beam."""
        noisy = np.array(ranges, np.float64)
        blur(noisy, self._rng.standard_normal(len(noisy)), float(self._noise), float(self.reach))
        return Scan(noisy, self.angles, self.reach)


class OdometryModel:
    """Adds up a base's moves, with their errors."""

    def __init__(self, sensing: Sensing, rng: np.random.Generator) -> None:
        self.pose = Pose2(0.0, 0.0)
        self._rng = rng
        self._drift = draw_drift(spreads(sensing), rng)

    def advance(self, distance: float, turn: float) -> Pose2:
        """Take in the distance (m) and turn (rad) since the last call, and give the new `pose`."""
        self.pose = self.pose.compose(misjudge(distance, turn, self._drift, self._rng))
        return self.pose
