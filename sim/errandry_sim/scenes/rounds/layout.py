"""The counters of a generated building, the mugs' spots on them, and the distances between rooms."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import product

from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry_sim.buildings.building import Building, Surface
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.rooms import ROOM_NAMES, room_names

DOCK_ROOM = ROOM_NAMES[1]
SPOTS = 6
"""On a counter: one for each mug."""
SPOT_SPACING, SPOT_SET_BACK = 0.25, 0.18
COUNTER_LENGTH = 1.55
STATION = Pose2(1.0, 0.0)
"""In the frame of a counter's front."""
CLEARANCE = 0.35
"""Metres that a measured route keeps from everything."""
OFF_STATION = 2.0
"""Metres added to a route, since work at a counter or on the dock leaves the robot away from the station."""
MAX_SIDE, ROOM_PITCH = 30.0, 5.0
"""Metres. Rooms that are too many for a building lie on a square grid."""


@lru_cache(2)
def building_of(seed: int, rooms: int) -> Building:
    """Generate a building with a counter in each room."""
    return generate(seed, rooms, COUNTER_LENGTH)


def counters(building: Building) -> dict[str, Surface]:
    """Give each room's first surface."""
    surfaces = [building.delivery, *building.surfaces]
    return {room: next(each for each in surfaces if each.room == room) for room in building.rooms}


def spot(counter: Surface, number: int) -> Pose:
    """Give the place of one mug's foot. Its yaw points into the room."""
    x, y, yaw = counter.front.shifted(-SPOT_SET_BACK, (number - (SPOTS - 1) / 2) * SPOT_SPACING)
    return Pose(x, y, counter.block.height, 0, 0, yaw)


def stations(building: Building) -> dict[str, Pose2]:
    """Give the place in front of each room's counter."""
    return {room: counter.front.compose(STATION) for room, counter in counters(building).items()}


@lru_cache(2)
def distances(seed: int, rooms: int) -> Mapping[tuple[str, str], int]:
    """Give the metres from wherever the robot works in one room to the station of another, rounded up."""
    lengths = _along_routes(building_of(seed, rooms)) if rooms <= len(ROOM_NAMES) else _on_a_grid(room_names(rooms))
    return {(a, b): 0 if a == b else math.ceil(length + OFF_STATION) for (a, b), length in lengths.items()}


def _along_routes(building: Building) -> dict[tuple[str, str], float]:
    from errandry_sim.buildings.floor import Floor, grid_of  # These need numba, which loading the plugin must not.
    from errandry_sim.buildings.routes import Routes

    routes = Routes(Floor.of(grid_of(building)), CLEARANCE, stride=2)
    nodes = {room: routes.node(station) for room, station in stations(building).items()}
    reached = {room: routes.search(node)[0] for room, node in nodes.items()}
    return {(a, b): round(float(reached[a][nodes[b]]), 3) for a, b in product(nodes, repeat=2)}


def _on_a_grid(rooms: list[str]) -> dict[tuple[str, str], float]:
    """Lay the rooms out with the dock's in the middle, and corridors along both axes."""
    side = math.ceil(math.sqrt(len(rooms)))
    pitch = min(ROOM_PITCH, MAX_SIDE / side)
    cells = sorted(product(range(side), repeat=2), key=lambda cell: math.dist(cell, (side // 2, side // 2)))
    placed = zip(sorted(rooms, key=DOCK_ROOM.__ne__), cells, strict=False)
    return {(a, b): pitch * (abs(i - k) + abs(j - m)) for (a, (i, j)), (b, (k, m)) in product(placed, repeat=2)}
