"""The true floor of a 2-D world: solid cells and round posts, and exact distances to them."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from errandry.maps import FREE, OCCUPIED, GridMap
from errandry.navigation import Pose2
from errandry.scene import Area
from errandry_sim.buildings.areas import STEP
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.geometry import Reals, aim, cast_at_boxes, cast_at_discs, cover, to_boxes, to_discs

_ROUNDING = 1e-6
_OUTSIDE = 1e6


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
    """A grid of solid and free cells [iy, ix] of side `cell` (m), from a corner at `origin`. All outside it is solid.

    `posts` are round obstacles besides: rows of x, y and radius, from the same corner.
    """

    solid: NDArray[np.bool_]
    cell: float
    origin: Pose2
    posts: Reals = field(default_factory=lambda: np.empty((0, 3)))

    @classmethod
    def of(cls, grid: GridMap) -> "Floor":
        """Take a map as the truth, with its unknown cells as walls."""
        return cls(np.ascontiguousarray(~grid.free), grid.resolution, grid.origin)

    @cached_property
    def boxes(self) -> Reals:
        """The solid cells and all that is outside, as rows of x_min, y_min, x_max and y_max from the corner (m)."""
        (depth, width), far = np.multiply(self.solid.shape, self.cell), _OUTSIDE
        outside = (-far, -far, 0, far), (width, -far, far, far), (-far, -far, far, 0), (-far, depth, far, far)
        return np.concatenate([cover(self.solid) * self.cell, outside])

    def ranges(
        self, pose: Pose2, angles: NDArray[np.float64], reach: float, discs: Reals | None = None
    ) -> NDArray[np.float64]:
        """Measure the distance along each bearing to the first solid or further disc, or `reach` if there is none."""
        (x, y, yaw), reach = map(float, self.origin.relative(pose)), float(reach)
        ranges, rays = np.full(len(angles), reach), np.empty((4, len(angles)))
        aim(rays, np.array([np.cos(angles), np.sin(angles)]), math.cos(yaw), math.sin(yaw))
        cast_at_boxes(ranges, rays, self.boxes, x, y, reach)
        for each in (self.posts,) if discs is None else (self.posts, discs):
            cast_at_discs(ranges, rays, each, x, y, reach)
        return ranges

    def clearance(self, place: Pose2, limit: float) -> float:
        """Measure the distance to the nearest solid, if it is less than `limit`."""
        x, y, _ = map(float, self.origin.relative(place))
        return max(to_discs(self.posts, x, y, to_boxes(self.boxes, x, y, float(limit))), 0.0)
