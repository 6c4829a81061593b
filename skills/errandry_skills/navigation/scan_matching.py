"""Scan matching: point-to-line ICP against a submap, held by a prior. Metres and radians.

The pose p = (x, y, yaw) minimises

    Σ ρ(nᵢ·(R·sᵢ + t − mᵢ) / σᵢ) + (p − p₀)ᵀ·Ω₀·(p − p₀)

where sᵢ is a point of the scan, and mᵢ and nᵢ are the middle and the normal of the line through the submap's points
round the one nearest to it. Where those make no line, the nearest point itself pulls, weakly. ρ is the Geman-McClure
loss, narrowed as the iterations go, so that people and new obstacles drop out. A direction that the scan cannot
measure, such as along a bare corridor, is left to the prior.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.navigation import Pose2
from errandry_skills.navigation.clouds import Array

_BUCKET = 0.25
_PAIRING_BUCKETS = 2
_PAIRING = _PAIRING_BUCKETS * _BUCKET
_OPPOSED = -0.3
_SAME_WALL = 0.7
_LINE_POINTS = 4
_LINE_THICKNESS, _LINE_LENGTH, _LINE_ASPECT = 0.08, 0.06, 1.5
_LINE_SIGMA, _CHORD_SIGMA, _POINT_SIGMA = 0.03, 0.08, 0.2
_INLIER = 0.08
_NARROWING, _MIN_WIDTH = 0.6, 0.15
_ITERATIONS = 20
_TOLERANCE = 5e-4
_UNMEASURED = 0.012
"""A direction with less than this share of the best direction's information has only that of noisy normals."""

type _Buckets = tuple[Array, NDArray[np.int64], float, float, int, int]
"""Points sorted into squares row by row, where each square's points start, and the grid's corner, columns and rows."""


class Match(NamedTuple):
    """A scan's pose, its own `information` about (x, y, yaw) in the submap's frame, and `fit`, the inliers' share."""

    pose: Pose2
    information: Array
    fit: float


class Submap:
    """A cloud made ready for matching against. Its lines are fitted when they are first needed."""

    def __init__(self, cloud: Array) -> None:
        x, y = cloud[:, 0], cloud[:, 1]
        left, bottom = (float(x.min()), float(y.min())) if len(cloud) else (0.0, 0.0)
        column, row = ((x - left) / _BUCKET).astype(np.int64), ((y - bottom) / _BUCKET).astype(np.int64)
        columns, rows = int(column.max(initial=0)) + 1, int(row.max(initial=0)) + 1
        bucket = row * columns + column
        starts = np.bincount(bucket + 1, minlength=columns * rows + 1).cumsum()
        self._buckets = (cloud[np.argsort(bucket, kind="stable")], starts, left, bottom, columns, rows)
        self._lines = np.zeros((len(cloud), 5))

    def match(self, cloud: Array, guess: Pose2, prior: Pose2, sigma: tuple[float, float], capture: float) -> Match:
        """Align a cloud from a guess up to about `capture` metres out. `sigma` is the prior's, in place and yaw."""
        start = np.array([guess.x, guess.y, prior.yaw + math.remainder(guess.yaw - prior.yaw, math.tau)])
        weights = np.array([sigma[0], sigma[0], sigma[1]]) ** -2
        information, fit = _align(self._buckets, self._lines, cloud, start, np.array(prior, float), weights, capture)
        x, y, yaw = start.tolist()
        return Match(Pose2(x, y, math.remainder(yaw, math.tau)), information, fit)


@njit(cache=True)
def _nearest(buckets: _Buckets, x: float, y: float, out_x: float, out_y: float) -> int:
    """Find the nearest point that does not face the other way, or -1."""
    cloud, starts, left, bottom, columns, rows = buckets
    column, row = math.floor((x - left) / _BUCKET), math.floor((y - bottom) / _BUCKET)
    first, last = max(column - _PAIRING_BUCKETS, 0), min(column + _PAIRING_BUCKETS + 1, columns)
    best, min_squared = -1, _PAIRING**2
    if first < last:
        for r in range(max(row - _PAIRING_BUCKETS, 0), min(row + _PAIRING_BUCKETS + 1, rows)):
            for k in range(starts[r * columns + first], starts[r * columns + last]):
                squared = (cloud[k, 0] - x) ** 2 + (cloud[k, 1] - y) ** 2
                if squared < min_squared and cloud[k, 2] * out_x + cloud[k, 3] * out_y > _OPPOSED:
                    best, min_squared = k, squared
    return best


@njit(cache=True)
def _axes(xx: float, xy: float, yy: float) -> tuple[float, float, float, float]:
    """Give a symmetric matrix's larger and smaller eigenvalues, and the smaller's eigenvector."""
    mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    angle = math.atan2(2 * xy, xx - yy) / 2
    return mean + spread, mean - spread, -math.sin(angle), math.cos(angle)


@njit(cache=True)
def _fit_line(buckets: _Buckets, i: int, line: Array) -> None:
    """Fill in the middle, the normal and the weight 1/σ² of the line at a point. With no line the normal is zero."""
    cloud, starts, left, bottom, columns, rows = buckets
    x, y, flat = cloud[i, 0], cloud[i, 1], cloud[i, 4]
    column, row = int((x - left) / _BUCKET), int((y - bottom) / _BUCKET)
    n = sx = sy = xx = xy = yy = 0.0
    for r in range(max(row - 1, 0), min(row + 2, rows)):
        for k in range(starts[r * columns + max(column - 1, 0)], starts[r * columns + min(column + 2, columns)]):
            dx, dy = cloud[k, 0] - x, cloud[k, 1] - y
            alike = cloud[k, 2] * cloud[i, 2] + cloud[k, 3] * cloud[i, 3]
            if dx * dx + dy * dy < _BUCKET**2 and alike > _SAME_WALL * flat * cloud[k, 4]:
                n, sx, sy, xx, xy, yy = n + 1, sx + dx, sy + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy
    sx, sy = sx / n, sy / n
    along, across, nx, ny = _axes(xx / n - sx * sx, xy / n - sx * sy, yy / n - sy * sy)
    if n >= _LINE_POINTS and across < _LINE_THICKNESS**2 and along > max(_LINE_LENGTH**2, _LINE_ASPECT**2 * across):
        line[0], line[1], line[2], line[3], line[4] = x + sx, y + sy, nx, ny, 1 / (_LINE_SIGMA**2 + across)
    else:
        line[0], line[1], line[2], line[3] = x, y, cloud[i, 2] * flat, cloud[i, 3] * flat
        line[4] = 1 / (_CHORD_SIGMA if flat else _POINT_SIGMA) ** 2


@njit(cache=True)
def _add(system: Array, jx: float, jy: float, jyaw: float, residual: float, weight: float) -> None:
    """Add one residual to the normal equations [H | g]."""
    terms = (jx, jy, jyaw, residual)
    for a in range(3):
        for b in range(4):
            system[a, b] += weight * terms[a] * terms[b]


@njit(cache=True)
def _linearise(buckets: _Buckets, lines: Array, cloud: Array, pose: Array, width: float, system: Array) -> float:
    """Add the scan's residuals at a pose to the normal equations, and give the share of its points that agree."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    agreeing = 0.0
    for i in range(len(cloud)):
        x, y = cos * cloud[i, 0] - sin * cloud[i, 1], sin * cloud[i, 0] + cos * cloud[i, 1]
        out_x, out_y = cos * cloud[i, 2] - sin * cloud[i, 3], sin * cloud[i, 2] + cos * cloud[i, 3]
        k = _nearest(buckets, x + pose[0], y + pose[1], out_x, out_y)
        if k < 0:
            continue
        if lines[k, 4] == 0:
            _fit_line(buckets, k, lines[k])
        dx, dy, nx, ny = x + pose[0] - lines[k, 0], y + pose[1] - lines[k, 1], lines[k, 2], lines[k, 3]
        on_line = nx != 0 or ny != 0
        squared = (nx * dx + ny * dy) ** 2 if on_line else dx * dx + dy * dy
        weight = lines[k, 4] / (1 + squared / width**2) ** 2
        if on_line:
            _add(system, nx, ny, ny * x - nx * y, nx * dx + ny * dy, weight)
        else:
            _add(system, 1.0, 0.0, -y, dx, weight)
            _add(system, 0.0, 1.0, x, dy, weight)
        agreeing += math.exp(-squared / (2 * _INLIER**2))
    return agreeing / max(len(cloud), 1)


@njit(cache=True)
def _drop_unmeasured(system: Array) -> None:
    """Project the weakest direction of travel out of the normal equations, if it is too weak to believe."""
    strong, weak, ux, uy = _axes(system[0, 0], system[0, 1], system[1, 1])
    if weak < _UNMEASURED * strong:
        for b in range(4):
            along = ux * system[0, b] + uy * system[1, b]
            system[0, b] -= ux * along
            system[1, b] -= uy * along
        for a in range(3):
            along = ux * system[a, 0] + uy * system[a, 1]
            system[a, 0] -= ux * along
            system[a, 1] -= uy * along


@njit(cache=True)
def _align(
    buckets: _Buckets, lines: Array, cloud: Array, pose: Array, prior: Array, weights: Array, capture: float
) -> tuple[Array, float]:
    """Move `pose` to the minimum by Gauss-Newton steps, and give the scan's information and fit."""
    information, fit = np.zeros((3, 3)), 0.0
    for iteration in range(_ITERATIONS):
        width = max(capture * _NARROWING**iteration, _MIN_WIDTH)
        system = np.zeros((3, 4))
        fit = _linearise(buckets, lines, cloud, pose, width, system)
        _drop_unmeasured(system)
        for a in range(3):
            for b in range(3):
                information[a, b] = system[a, b]
            system[a, a] += weights[a]
            system[a, 3] += weights[a] * (pose[a] - prior[a])
        # Gauss-Jordan elimination, because np.linalg.solve takes numba seconds to compile.
        for a in range(3):
            for other in range(3):
                factor = 0.0 if other == a else system[other, a] / system[a, a]
                for b in range(4):
                    system[other, b] -= factor * system[a, b]
        moved = 0.0
        for a in range(3):
            step = system[a, 3] / system[a, a]
            pose[a] -= step
            moved = max(moved, abs(step))
        if moved < _TOLERANCE and width == _MIN_WIDTH:
            break
    return information, fit
