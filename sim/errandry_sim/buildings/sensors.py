"""What a lidar and wheel odometry make of the truth. Every simulator of a base shares them."""

import math

import numpy as np
from numpy.typing import NDArray

from errandry.navigation import Pose2, Scan
from errandry_sim.buildings.sensing import Sensing


def arc(distance: float, turn: float) -> Pose2:
    """Give where a circular arc ends. Its chord, d·sin(θ/2)/(θ/2), points halfway through the turn."""
    half = turn / 2
    chord = distance * math.sin(half) / half if half else distance
    return Pose2(chord * math.cos(half), chord * math.sin(half), turn)


class LidarModel:
    """Adds noise to true ranges. `angles` are the beams' bearings in the base's frame."""

    def __init__(self, sensing: Sensing, rng: np.random.Generator) -> None:
        self.angles = np.linspace(-math.pi, math.pi, sensing.beams, endpoint=False)
        self.reach = sensing.reach
        self._noise = sensing.range_noise
        self._rng = rng

    def measure(self, ranges: NDArray[np.float64]) -> Scan:
        """Make a scan from the true range along each beam. One of `reach` or more stays no return."""
        noisy = (ranges + self._rng.normal(0.0, self._noise, len(ranges))).clip(0.0, self.reach)
        return Scan(np.where(ranges < self.reach, noisy, self.reach), self.angles, self.reach)


class OdometryModel:
    """Integrates a base's moves, with biases b that are drawn once and noise n that is drawn each time:

        d′ = (1 + b_d)·d + n_d·√|d|        θ′ = (1 + b_θ)·θ + b_v·d + n_θ·√(|d| + |θ|)

    The square roots make the drift the same however often it is called.
    """

    def __init__(self, sensing: Sensing, rng: np.random.Generator) -> None:
        self.pose = Pose2(0.0, 0.0)
        self._sensing = sensing
        self._rng = rng
        self._distance_scale = rng.normal(1.0, sensing.distance_bias)
        self._turn_scale = rng.normal(1.0, sensing.turn_bias)
        self._veer = rng.normal(0.0, sensing.veer_bias)

    def advance(self, distance: float, turn: float) -> Pose2:
        """Take in the distance (m) and turn (rad) since the last call, and give the new `pose`."""
        distance_noise = self._rng.normal(0.0, self._sensing.distance_noise * math.sqrt(abs(distance)))
        turn_noise = self._rng.normal(0.0, self._sensing.turn_noise * math.sqrt(abs(distance) + abs(turn)))
        measured_distance = self._distance_scale * distance + distance_noise
        measured_turn = self._turn_scale * turn + self._veer * distance + turn_noise
        self.pose = self.pose.compose(arc(measured_distance, measured_turn))
        return self.pose
