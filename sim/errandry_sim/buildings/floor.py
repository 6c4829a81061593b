"""The true floor of a 2-D world: solid cells, and exact distances to them."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.building import Building
from errandry.maps import FREE, OCCUPIED, GridMap
from errandry.navigation import Pose2
from errandry.scene import Area
from errandry_sim.buildings.areas import STEP

_ROUNDING = 1e-6


def cells_of(area: Area, cell: float) -> tuple[slice, slice]:
    """Index the cells that a rectangle covers any part of, in a grid whose corner is at (0, 0)."""

    def along(low: float, high: float) -> slice:
        return slice(max(math.floor(low / cell + _ROUNDING), 0), math.ceil(high / cell - _ROUNDING))

    return along(area.y_min, area.y_max), along(area.x_min, area.x_max)


def grid_of(building: Building) -> GridMap:
    """Draw a building's true map. All floor counts as free, also where it is walled off."""
    areas = [block.area for block in building.blocks]
    rows, columns = cells_of(Area(0, 0, max(a.x_max for a in areas), max(a.y_max for a in areas)), STEP)
    cells = np.full((rows.stop, columns.stop), FREE, np.int8)
    for area in areas:
        cells[cells_of(area, STEP)] = OCCUPIED
    return GridMap(cells, STEP, Pose2(0.0, 0.0))


@dataclass(frozen=True, eq=False)
class Floor:
    """Cells [iy, ix] of side `cell` (m), from a corner at `origin`. All that lies outside them is solid too."""

    solid: NDArray[np.bool_]
    cell: float
    origin: Pose2

    @classmethod
    def of(cls, grid: GridMap) -> "Floor":
        """Take a map as the truth, with its unknown cells as walls."""
        return cls(np.ascontiguousarray(~grid.free), grid.resolution, grid.origin)

    def ranges(self, pose: Pose2, angles: NDArray[np.float64], reach: float) -> NDArray[np.float64]:
        """Measure the distance to the first solid along each bearing, or `reach` if there is none before it."""
        x, y, yaw = self.origin.relative(pose)
        cast = _cast(self.solid, x / self.cell, y / self.cell, angles + yaw, reach / self.cell)
        return np.minimum(cast * self.cell, reach)

    def clearance(self, place: Pose2, most: float) -> float:
        """Measure the distance to the nearest solid, if it is less than `most`."""
        x, y, _ = self.origin.relative(place)
        return min(_nearest(self.solid, x / self.cell, y / self.cell, most / self.cell) * self.cell, most)


@njit(cache=True)
def _is_solid(solid: NDArray[np.bool_], iy: int, ix: int) -> bool:
    return not (0 <= iy < solid.shape[0] and 0 <= ix < solid.shape[1]) or solid[iy, ix]


@njit(cache=True)
def _cast(
    solid: NDArray[np.bool_], x: float, y: float, angles: NDArray[np.float64], reach: float
) -> NDArray[np.float64]:
    """Follow each ray from one cell boundary to the next. Lengths are in cells, and a miss is infinite."""
    ranges = np.empty(len(angles))
    for beam in range(len(angles)):
        dx, dy = math.cos(angles[beam]), math.sin(angles[beam])
        ix, iy = math.floor(x), math.floor(y)
        next_x = (ix + (dx > 0) - x) / dx if dx else math.inf
        next_y = (iy + (dy > 0) - y) / dy if dy else math.inf
        travelled = 0.0
        while travelled < reach and not _is_solid(solid, iy, ix):
            if next_x < next_y:
                travelled, next_x, ix = next_x, next_x + 1 / abs(dx), ix + (1 if dx > 0 else -1)
            else:
                travelled, next_y, iy = next_y, next_y + 1 / abs(dy), iy + (1 if dy > 0 else -1)
        ranges[beam] = travelled if travelled < reach else math.inf
    return ranges


@njit(cache=True)
def _nearest(solid: NDArray[np.bool_], x: float, y: float, most: float) -> float:
    """Find the distance, in cells, to the nearest solid one among those within `most`."""
    nearest = math.inf
    for iy in range(math.floor(y - most), math.floor(y + most) + 1):
        for ix in range(math.floor(x - most), math.floor(x + most) + 1):
            if _is_solid(solid, iy, ix):
                nearest = min(nearest, math.hypot(max(ix - x, x - ix - 1, 0.0), max(iy - y, y - iy - 1, 0.0)))
    return nearest
