"""An occupancy grid that grows as scans are added. Metres and radians.

Each cell holds clamped log-odds, in whole steps. A beam lowers those of the cells that it crosses and raises those of
the cell where it ends. The clamp is tight, so that a new obstacle shows at once and one that has left is soon cleared.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.maps import FREE, OCCUPIED, UNKNOWN, GridMap
from errandry.navigation import Pose2, Scan
from errandry_skills.navigation.clouds import Array, returns

RESOLUTION = 0.05

_HIT, _MISS, _MIN_ODDS, _MAX_ODDS = 4, -1, -3, 12
_STOP_SHORT = 0.08
"""A beam clears nothing this close to its end, so that range noise does not wear walls away."""
_SHORT_REACH = 12.0
"""A beam with no return shows open space only if the lidar sees no further than this. Otherwise it met glass."""
_GROWTH = 64


class OccupancyGrid:
    """A log-odds grid, whose cells' edges lie at multiples of `RESOLUTION`, however the grid has grown."""

    def __init__(self) -> None:
        self._odds = np.zeros((1, 1), np.int8)
        self._cells = np.full((1, 1), UNKNOWN, np.int8)
        self._left = self._bottom = 0
        self._used = np.zeros(4, np.int64)

    def add(self, pose: Pose2, scan: Scan) -> None:
        """Draw a scan taken at a pose."""
        hits = returns(scan)
        unanswered = (scan.ranges >= scan.reach) * scan.reach if scan.reach <= _SHORT_REACH else 0.0
        lengths = np.where(hits, scan.ranges, unanswered).astype(np.float64, copy=False)
        beams = _aim(float(pose.x), float(pose.y), lengths, scan.angles + pose.yaw, self._used)
        self._grow()
        x, y = pose.x / RESOLUTION - self._left, pose.y / RESOLUTION - self._bottom
        _draw(self._odds, self._cells, x, y, beams, hits)

    def snapshot(self) -> GridMap:
        """Copy the part that has been drawn in."""
        left, bottom, right, top = self._used.tolist()
        cells = self._cells[bottom - self._bottom : top - self._bottom + 1, left - self._left : right - self._left + 1]
        return GridMap(cells.copy(), RESOLUTION, Pose2(left * RESOLUTION, bottom * RESOLUTION))

    def _grow(self) -> None:
        left, bottom, right, top = self._used.tolist()
        rows, columns = self._cells.shape
        lacking = (
            (self._bottom - bottom, top + 1 - self._bottom - rows),
            (self._left - left, right + 1 - self._left - columns),
        )
        if max(*lacking[0], *lacking[1]) > 0:
            padding = [[cells + _GROWTH if cells > 0 else 0 for cells in axis] for axis in lacking]
            self._odds = np.pad(self._odds, padding)
            self._cells = np.pad(self._cells, padding, constant_values=UNKNOWN)
            self._bottom -= padding[0][0]
            self._left -= padding[1][0]


@njit(cache=True)
def _aim(x: float, y: float, lengths: Array, angles: Array, used: NDArray[np.int64]) -> Array:
    """Give each beam's direction and its length in cells. Widen the box (left, bottom, right, top) to hold them."""
    beams = np.empty((len(lengths), 3))
    for i in range(len(lengths)):
        beams[i, 0], beams[i, 1], beams[i, 2] = math.cos(angles[i]), math.sin(angles[i]), lengths[i] / RESOLUTION
        for length in (0.0, beams[i, 2]):
            column = math.floor(x / RESOLUTION + beams[i, 0] * length)
            row = math.floor(y / RESOLUTION + beams[i, 1] * length)
            used[0], used[1] = min(used[0], column - 1), min(used[1], row - 1)
            used[2], used[3] = max(used[2], column + 1), max(used[3], row + 1)
    return beams


@njit(cache=True)
def _draw(
    odds: NDArray[np.int8], cells: NDArray[np.int8], x: float, y: float, beams: Array, hits: NDArray[np.bool_]
) -> None:
    """Draw the misses and then the hits, so that no beam of a scan clears what another has seen."""
    for i in range(len(beams)):
        stride = 1 / max(abs(beams[i, 0]), abs(beams[i, 1]))
        dx, dy = beams[i, 0] * stride, beams[i, 1] * stride
        for step in range(math.ceil((beams[i, 2] - _STOP_SHORT / RESOLUTION) / stride)):
            row, column = int(y + dy * step), int(x + dx * step)
            odds[row, column] = max(odds[row, column] + _MISS, _MIN_ODDS)
            cells[row, column] = OCCUPIED if odds[row, column] > 0 else FREE
    for i in range(len(beams)):
        if hits[i]:
            row, column = int(y + beams[i, 1] * beams[i, 2]), int(x + beams[i, 0] * beams[i, 2])
            odds[row, column] = min(odds[row, column] + _HIT, _MAX_ODDS)
            cells[row, column] = OCCUPIED
