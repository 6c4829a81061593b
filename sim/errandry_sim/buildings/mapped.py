"""Buildings from maps. Their frame is the grid's own, with the outer corner of its first cell at (0, 0)."""

import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from errandry.errors import InputError
from errandry.maps import GridMap
from errandry.navigation import Pose2
from errandry.scene import Area
from errandry_sim.buildings.areas import grown, overlap
from errandry_sim.buildings.building import Block, Building
from errandry_sim.buildings.floor import Floor, cells_of
from errandry_sim.buildings.furnishing import WALL_HEIGHT, Crowded, furnish, room_count
from errandry_sim.buildings.rooms import ROOM_NAMES
from errandry_sim.buildings.routes import Routes

ROOM_SIDE = 2.5
ROOMS_WITHIN = 20.0
"""Of the start, by routes that keep `CLEARANCE` from everything (m)."""
CLEARANCE = 0.42
WORLD_WITHIN = 28.0
"""Floor further than about this from the start (m) is walled off, to spare the physics engine."""

_MIN_ROOMS = 2
_ROOM_SPACING = 0.3
_DETOUR = 3.0
_STANCE = 0.7
_BEYOND_ROUTES = 1.0
_WALL_DEPTH = 0.5
_TRIES = 40


def from_map(grid: GridMap, seed: int, rooms: int | None = None) -> Building:
    """Make walls of a map's occupied and unknown cells, and call some open squares rooms, with surfaces added.

    Unless `rooms` is given, the seed decides how many there are, as far as they fit; a kitchen and a lounge must.
    There are no `doorways`.
    """
    rng = random.Random(f"map {seed}")
    max_rooms = room_count(rng, rooms)
    floor = replace(Floor.of(grid), origin=Pose2(0.0, 0.0))
    routes = Routes(floor, CLEARANCE)
    squares = _open_squares(floor)
    for _ in range(_TRIES if squares and len(routes) else 0):
        with suppress(Crowded):
            areas = _choose_rooms(rng, squares, routes, rooms or _MIN_ROOMS, max_rooms)
            building = furnish(rng, (), areas, (), furniture=False)
            walls = _walls(_surroundings(floor, building), floor.cell)
            return replace(building, blocks=[*walls, *building.blocks])
    raise InputError(
        f"the map has no {rooms or _MIN_ROOMS} free squares of {ROOM_SIDE:g} m within {ROOMS_WITHIN:g} m of one "
        f"of them, by ways {2 * CLEARANCE:g} m wide, to serve as rooms"
    )


def _open_squares(floor: Floor) -> list[Area]:
    """List the free squares of a room's size, a little apart."""
    side, stride = math.ceil(ROOM_SIDE / floor.cell), max(round(_ROOM_SPACING / floor.cell), 1)
    blocked = ndimage.maximum_filter(floor.solid, side, mode="constant", cval=1)
    corners = (np.argwhere(~blocked[::stride, ::stride]) * stride - side // 2) * floor.cell
    return [Area(x, y, x + side * floor.cell, y + side * floor.cell) for y, x in corners.tolist()]


def _choose_rooms(
    rng: random.Random, squares: list[Area], routes: Routes, min_rooms: int, max_rooms: int
) -> dict[str, Area]:
    chosen = [rng.choice(squares)]
    distances, _ = routes.search(routes.node(chosen[0].middle), ROOMS_WITHIN - _DETOUR)
    for square in rng.sample(squares, len(squares)):
        apart = len(chosen) < max_rooms and not any(overlap(grown(square, _ROOM_SPACING), room) for room in chosen)
        if apart and math.isfinite(distances[routes.node(square.middle)]):
            chosen.append(square)
    if len(chosen) < min_rooms:
        raise Crowded
    others = [name for name in ROOM_NAMES if name != "lounge"]
    return {"lounge": chosen[0], **dict(zip(others, chosen[1:], strict=False))}


def _surroundings(floor: Floor, building: Building) -> NDArray[np.bool_]:
    """Give the free cells around the start, or raise `Crowded` if the surfaces have put one of them out of reach."""
    solid = floor.solid.copy()
    for block in building.blocks:
        solid[cells_of(block.area, floor.cell)] = True
    routes = Routes(replace(floor, solid=solid), CLEARANCE)
    distances, _ = routes.search(routes.node(building.start), WORLD_WITHIN)
    for surface in (*building.surfaces, building.delivery):
        if distances[routes.node(surface.front.compose(Pose2(_STANCE, 0.0)))] > ROOMS_WITHIN:
            raise Crowded
    reached = np.zeros_like(solid)
    reached[tuple((routes.places[np.isfinite(distances), ::-1] / floor.cell).astype(int).T)] = True
    steps = math.ceil((CLEARANCE + _BEYOND_ROUTES) / floor.cell)
    for area in building.rooms.values():
        reached[cells_of(area, floor.cell)] = True
    return ndimage.binary_dilation(reached & ~floor.solid, iterations=steps, mask=~floor.solid)


def _walls(free: NDArray[np.bool_], cell: float) -> list[Block]:
    """Cover the cells that border the free ones with few rectangles, which may overlap and reach into the solid."""
    free = np.pad(free, 1)
    bare = ndimage.binary_dilation(free) & ~free
    solid = ndimage.binary_dilation(free, iterations=math.ceil(_WALL_DEPTH / cell)) & ~free
    walls = []
    for iy, ix in np.argwhere(bare).tolist():
        if bare[iy, ix]:
            (columns, rows), upright = _rectangle(solid.T, ix, iy), _rectangle(solid, iy, ix)
            rows, columns = max((rows, columns), upright, key=lambda each: int(bare[each].sum()))
            bare[rows, columns] = False
            area = Area(*((edge - 1) * cell for edge in (columns.start, rows.start, columns.stop, rows.stop)))
            walls.append(Block(area, WALL_HEIGHT, "wall"))
    return walls


def _rectangle(solid: NDArray[np.bool_], row: int, column: int) -> tuple[slice, slice]:
    """Take the whole run of solid cells in a column, and widen it as far as it stays solid."""
    rows = _run(solid[:, column], row)
    return rows, _run(solid[rows].all(axis=0), column)


def _run(line: NDArray[np.bool_] | np.bool_, at: int) -> slice:
    gaps = np.flatnonzero(~np.pad(line, 1)) - 1
    after = int(np.searchsorted(gaps, at))
    return slice(int(gaps[after - 1]) + 1, int(gaps[after]))
