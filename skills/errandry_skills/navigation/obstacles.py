"""The obstacles that routes must avoid. Unlike a map, it follows what moves, and can forget."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.maps import GridMap
from errandry.navigation import Pose2, Scan

CELL = 0.1
SIGHT = 10.0
"""Returns from further away than this (m) are left out."""

_BORDER = 1.5
_GROWTH = 40
_HIT, _MIN, _FIRM, _MAX = 2, -3, 8, 12
_SMOOTHING = 0.25
_PASSES_THROUGH = 0.04
_CLEAR_BEFORE_END = 0.25


def window(cell: tuple[int, int], span: int) -> tuple[slice, slice]:
    """Index the square that reaches `span` cells from one, on every side."""
    return slice(cell[0] - span, cell[0] + span + 1), slice(cell[1] - span, cell[1] + span + 1)


class ObstacleLayer:
    """A grid [iy, ix] that grows as needed, with its outer corner at `corner`.

    A cell's `evidence` rises with each return in it and falls with each beam through it. Where it is positive, the
    cell holds one obstacle, at `spots`: a running mean of the returns, from the cell's corner in cells. This places
    walls more finely than the grid does, and a beam that only grazes the cell leaves them standing.
    """

    def __init__(self) -> None:
        self.corner = np.zeros(2)
        self.evidence = np.zeros((1, 1), np.int8)
        self.seen = np.zeros((1, 1), np.bool_)
        self.spots = np.zeros((1, 1, 2), np.float32)

    @classmethod
    def of(cls, grid: GridMap) -> "ObstacleLayer":
        """Start from a map, whose free cells count as seen and whose occupied cells as firm obstacles."""
        layer, (rows, columns) = cls(), np.subtract(grid.cells.shape, 1).tolist()
        for corner in (0, 0), (0, columns), (rows, 0), (rows, columns):
            layer.include(grid.centre(*corner))

        def located(cells: NDArray[np.bool_]) -> tuple[tuple[NDArray[np.intp], ...], NDArray[np.float64]]:
            cos, sin = math.cos(grid.origin.yaw), math.sin(grid.origin.yaw)
            middles = (np.argwhere(cells)[:, ::-1] + 0.5) * grid.resolution @ np.array([[cos, sin], [-sin, cos]])
            within, whole = np.modf((middles + grid.origin[:2] - layer.corner) / CELL)
            return tuple(whole.astype(np.intp).T[::-1]), within

        layer.seen[located(grid.free | grid.occupied)[0]] = True
        solid, spots = located(grid.occupied)
        layer.evidence[solid], layer.spots[solid] = _MAX, spots
        return layer

    def add(self, pose: Pose2, scan: Scan) -> None:
        """Take in a scan made at a pose."""
        sight = min(scan.reach, SIGHT)
        self.include(pose, sight)
        x, y = self._in_cells(pose)
        _trace(self.evidence, self.seen, self.spots, x, y, scan.angles + pose.yaw, scan.ranges / CELL, sight / CELL)

    def include(self, place: Pose2, radius: float = 0.0) -> None:
        """Grow until a disc is inside, with a border that a route can pass through."""
        (x, y), margin = self._in_cells(place), (radius + _BORDER) / CELL
        rows, columns = self.seen.shape
        lacking = margin - y, y + margin - rows, margin - x, x + margin - columns
        if max(lacking) > 0:
            below, above, left, right = (math.ceil(each) + _GROWTH if each > 0 else 0 for each in lacking)
            padding = (below, above), (left, right)
            self.evidence, self.seen = np.pad(self.evidence, padding), np.pad(self.seen, padding)
            self.spots = np.pad(self.spots, (*padding, (0, 0)))
            self.corner -= (left * CELL, below * CELL)

    def cell_of(self, place: Pose2) -> tuple[int, int]:
        """Give the [iy, ix] of a place."""
        x, y = self._in_cells(place)
        return int(y), int(x)

    def near(self, place: Pose2, distance: float) -> NDArray[np.float64]:
        """List the x and y of the obstacles that have been seen repeatedly, in a square around a place."""
        rows, columns = around = window(self.cell_of(place), round(distance / CELL))
        firm = self.evidence[around] >= _FIRM
        cells = np.argwhere(firm)[:, ::-1] + (columns.start, rows.start) + self.spots[around][firm]
        return np.asarray(cells * CELL + self.corner)

    def clearance(self, limit: float) -> NDArray[np.float32]:
        """Measure from the middle of each cell to the nearest obstacle (m), up to `limit`."""
        squared = np.full(self.seen.shape, (limit / CELL) ** 2, np.float32)
        _stamp(self.evidence, self.spots, squared, math.ceil(limit / CELL))
        return np.sqrt(squared) * np.float32(CELL)

    def _in_cells(self, place: Pose2) -> tuple[float, float]:
        return float(place.x - self.corner[0]) / CELL, float(place.y - self.corner[1]) / CELL


@njit(cache=True)
def _trace(
    evidence: NDArray[np.int8],
    seen: NDArray[np.bool_],
    spots: NDArray[np.float32],
    x: float,
    y: float,
    angles: NDArray[np.float64],
    ranges: NDArray[np.float64],
    sight: float,
) -> None:
    for beam in range(len(angles)):
        if not ranges[beam] > 0:
            continue
        dx, dy = math.cos(angles[beam]), math.sin(angles[beam])
        for step in range(int(min(ranges[beam], sight) - _CLEAR_BEFORE_END / CELL)):
            ix, iy = int(x + step * dx), int(y + step * dy)
            seen[iy, ix] = True
            beside = abs((ix + spots[iy, ix, 0] - x) * dy - (iy + spots[iy, ix, 1] - y) * dx)
            if evidence[iy, ix] <= 0 or beside < _PASSES_THROUGH / CELL:
                evidence[iy, ix] = max(evidence[iy, ix] - 1, _MIN)
        if ranges[beam] < sight:
            end_x, end_y = x + ranges[beam] * dx, y + ranges[beam] * dy
            ix, iy = int(end_x), int(end_y)
            weight = _SMOOTHING if evidence[iy, ix] > 0 else 1.0
            spots[iy, ix, 0] += weight * (end_x - ix - spots[iy, ix, 0])
            spots[iy, ix, 1] += weight * (end_y - iy - spots[iy, ix, 1])
            evidence[iy, ix] = min(evidence[iy, ix] + _HIT, _MAX)
            seen[iy, ix] = True


@njit(cache=True)
def _stamp(evidence: NDArray[np.int8], spots: NDArray[np.float32], squared: NDArray[np.float32], span: int) -> None:
    rows, columns = evidence.shape
    for iy in range(rows):
        for ix in range(columns):
            if evidence[iy, ix] > 0:
                x, y = ix + spots[iy, ix, 0] - 0.5, iy + spots[iy, ix, 1] - 0.5
                for jy in range(max(iy - span, 0), min(iy + span + 1, rows)):
                    for jx in range(max(ix - span, 0), min(ix + span + 1, columns)):
                        squared[jy, jx] = min(squared[jy, jx], (jx - x) ** 2 + (jy - y) ** 2)
