"""Finding the robot in a known map with a mixture particle filter. Metres and radians, in the map's frame.

A beam that ends d from the nearest surface has the likelihood ε + exp(−d² / 2σ²). A scan's is the product over its
beams, tempered because their errors are not independent. Each hypothesis has its own particles and is resampled
alone, so none dies by chance. It loses weight only when its best particle explains a scan clearly worse than
another's does, which keeps look-alike places level until something tells them apart.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import ndimage

from errandry.errors import InputError
from errandry.maps import GridMap
from errandry.navigation import Anchor, Pose2, Scan
from errandry_skills.navigation.clouds import Array, returns
from errandry_skills.navigation.odometry import odometry_sigma

_PARTICLES, _MAX_HYPOTHESES = 100, 150
_SIGMA, _SEARCH_SIGMA, _OUTLIER = 0.1, 0.25, 0.05
_INDEPENDENT_BEAMS, _MAX_BEAMS, _SEARCH_BEAMS, _MIN_BEAMS = 20, 64, 24, 4
_SEARCH_DENSITY, _MAX_SEARCHED, _SHORTLIST = 800, 2_000_000, 3000
"""Poses tried for each square metre of floor, the most in all, and how many of the best are looked at."""
_SEARCH_SPREADS = (0.2, 0.1, 0.05)
_METRES_PER_RADIAN = 2.0
_UPDATE_EVERY = 0.25
_SAME_PLACE = 0.6
_CHANCE_DEFICIT, _RULED_OUT = 1.0, -40.0
_LOST_SCORE, _LOST_UPDATES = -0.6 * _INDEPENDENT_BEAMS, 6


class Hypothesis(NamedTuple):
    """A place where the robot may be, and the chance that it is there."""

    pose: Pose2
    weight: float


class ParticleFilter:
    """A localiser that starts at `start` or anywhere, and searches again when no hypothesis has fitted for a while."""

    UNSAVED = ("_grid", "_field", "_search_field")

    def __init__(self, grid: GridMap, rng: np.random.Generator, start: Pose2 | None = None) -> None:
        if not grid.free.any():
            raise InputError("the map has no free cell for the robot to be in")
        self._grid, self._rng = grid, rng
        free = np.pad(grid.free, 1)
        cells = (ndimage.distance_transform_edt(free) + ndimage.distance_transform_edt(~free))[1:-1, 1:-1] - 0.5
        self._field, self._search_field = (
            np.log(_OUTLIER + np.exp(-0.5 * (cells * grid.resolution / sigma) ** 2)).astype(np.float32)
            for sigma in (_SIGMA, _SEARCH_SIGMA)
        )
        self._particles: Array = np.empty((0, _PARTICLES, 3))
        self._log_weights: Array = np.empty(0)
        self._odometry: Pose2 | None = None
        self._since_update = Pose2(0.0, 0.0)
        self._misfits = 0
        if start is not None:
            self._add(np.array([grid.origin.relative(start)], np.float64))

    @property
    def hypotheses(self) -> list[Hypothesis]:
        """The places still possible, likeliest first. Their weights add up to 1."""
        weights = np.exp(self._log_weights)
        return [
            Hypothesis(self._grid.origin.compose(Pose2(*mean)).compose(self._since_update), weight)
            for mean, weight in zip(self._means().tolist(), (weights / weights.sum()).tolist(), strict=True)
        ]

    def update(self, odometry: Pose2, scan: Scan) -> Pose2 | None:
        """Take in a reading, and give the likeliest pose, or None until a scan has seen something."""
        moved = Pose2(0.0, 0.0) if self._odometry is None else self._odometry.relative(odometry)
        self._since_update = moved
        due = self._odometry is None or math.hypot(moved.x, moved.y, moved.yaw) >= _UPDATE_EVERY
        if due and len(ends := _ends(scan, _MAX_BEAMS)) >= _MIN_BEAMS:
            self._odometry, self._since_update = odometry, Pose2(0.0, 0.0)
            self._move(moved)
            if not len(self._particles) or self._misfits >= _LOST_UPDATES:
                self._search(scan)
            self._weigh(self._resample(ends))
        return next((each.pose for each in self.hypotheses), None)

    def _means(self) -> Array:
        """Average each hypothesis. Yaws are never wrapped, so they average like the rest."""
        return np.asarray(self._particles.mean(axis=1))

    def _add(self, poses: Array) -> None:
        self._particles = np.concatenate([self._particles, np.repeat(poses[:, None], _PARTICLES, axis=1)])
        self._log_weights = np.concatenate([self._log_weights, np.zeros(len(poses))])

    def _scatter(self, shift: float, turn: float) -> None:
        self._particles += self._rng.normal(0.0, (shift, shift, turn), self._particles.shape)

    def _move(self, moved: Pose2) -> None:
        shift = complex(moved.x, moved.y) * np.exp(1j * self._particles[..., 2])
        self._particles += np.stack([shift.real, shift.imag, np.full(shift.shape, moved.yaw)], axis=-1)
        self._scatter(*odometry_sigma(moved))

    def _search(self, scan: Scan) -> None:
        """Try poses all over the floor, and anneal a hypothesis onto each of the best that are distinct."""
        floor, side = np.argwhere(self._grid.free)[:, ::-1], self._grid.resolution
        count = min(math.ceil(len(floor) * side**2 * _SEARCH_DENSITY), _MAX_SEARCHED)
        places = (floor[np.arange(count) * len(floor) // count] + self._rng.random((count, 2))) * side
        poses = np.column_stack([places, self._rng.uniform(-math.pi, math.pi, count)])
        scores = _score(self._search_field, side, poses, _ends(scan, _SEARCH_BEAMS))
        best = poses[np.argsort(-scores)[:_SHORTLIST]]
        self._add(best[_distinct(best)])
        for spread in _SEARCH_SPREADS:
            self._scatter(spread, spread / _METRES_PER_RADIAN)
            self._resample(_ends(scan, _MAX_BEAMS))
        self._misfits = 0

    def _resample(self, ends: Array) -> Array:
        """Resample within each hypothesis, systematically, and give the log-likelihood of its best particle."""
        flat = self._particles.reshape(-1, 3)
        scores = _score(self._field, self._grid.resolution, flat, ends).reshape(-1, _PARTICLES)
        best = scores.max(axis=1)
        totals = np.exp(scores - best[:, None]).cumsum(axis=1)
        rows = np.arange(len(best))[:, None]
        draws = rows + (self._rng.random(rows.shape) + np.arange(_PARTICLES)) / _PARTICLES
        self._particles = flat[np.searchsorted((rows + totals / totals[:, -1:]).ravel(), draws)]
        return np.asarray(best)

    def _weigh(self, scores: Array) -> None:
        """Lower the weights of the hypotheses that fitted worse. Drop those ruled out, or merged with a better one."""
        self._misfits = self._misfits + 1 if scores.max() < _LOST_SCORE else 0
        weights = self._log_weights - np.maximum(scores.max() - scores - _CHANCE_DEFICIT, 0)
        weights -= weights.max()
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > _RULED_OUT)]
        kept = order[_distinct(self._means()[order])]
        self._particles, self._log_weights = self._particles[kept], weights[kept]


class Localiser:
    """The filter in the place of a navigator's SLAM, for a robot that is told where it starts. The map is fixed."""

    UNSAVED = ("_grid",)
    revision = 0

    def __init__(self, grid: GridMap, rng: np.random.Generator, start: Pose2) -> None:
        self.pose = start
        self._grid, self._filter = grid, ParticleFilter(grid, rng, start)

    def update(self, odometry: Pose2, scan: Scan) -> None:
        """Take in a reading."""
        self.pose = self._filter.update(odometry, scan) or self.pose

    def grid(self) -> GridMap:
        return self._grid

    def anchor(self, pose: Pose2 | None = None) -> Anchor:
        return Anchor(0, self.pose if pose is None else pose)

    def resolve(self, anchor: Anchor) -> Pose2:
        return anchor.offset


def _ends(scan: Scan, max_beams: int) -> Array:
    """Give where up to `max_beams` of a scan's beams end, in the robot's frame."""
    beams = np.flatnonzero(returns(scan))
    if len(beams) > max_beams:
        beams = beams[np.arange(max_beams) * len(beams) // max_beams]
    ranges, angles = scan.ranges[beams], scan.angles[beams]
    return np.column_stack([ranges * np.cos(angles), ranges * np.sin(angles)])


def _distinct(poses: Array) -> list[int]:
    """Pick poses in order, leaving out each that is beside one already picked."""
    headings = _METRES_PER_RADIAN * np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    points, left = np.hstack([poses[:, :2], headings]), np.arange(len(poses))
    picked: list[int] = []
    while len(left) and len(picked) < _MAX_HYPOTHESES:
        picked.append(int(left[0]))
        left = left[np.linalg.norm(points[left] - points[left[0]], axis=1) > _SAME_PLACE]
    return picked


@njit(cache=True)
def _score(field: NDArray[np.float32], side: float, poses: Array, ends: Array) -> Array:
    """Give a scan's tempered log-likelihood at each pose. A beam that ends beyond the map is an outlier."""
    scores = np.empty(len(poses))
    for i in range(len(poses)):
        x, y = poses[i, 0] / side, poses[i, 1] / side
        cos, sin = math.cos(poses[i, 2]) / side, math.sin(poses[i, 2]) / side
        total = 0.0
        for k in range(len(ends)):
            column, row = x + cos * ends[k, 0] - sin * ends[k, 1], y + sin * ends[k, 0] + cos * ends[k, 1]
            inside = -1 < row < field.shape[0] and -1 < column < field.shape[1]
            total += field[int(row), int(column)] if inside else math.log(_OUTLIER)
        scores[i] = total * _INDEPENDENT_BEAMS / len(ends)
    return scores
