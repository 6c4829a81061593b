"""Surfaces and furniture for rectangular rooms.

Things stand along the sides, which leaves the middle free, or else well apart from everything. With the floor in
front of each doorway and surface kept clear too, all of them can be reached from one another.
"""

import math
import random
from collections.abc import Mapping, Sequence

from errandry.errors import InputError
from errandry.navigation import Pose2
from errandry.scene import Area
from errandry_sim.buildings.areas import draw, grown, overlap, spanning
from errandry_sim.buildings.building import Block, Building, Surface
from errandry_sim.buildings.rooms import ROOM_NAMES

WALL_HEIGHT = 2.0
MIN_ROOMS = 4
FREE_IN_FRONT = 1.2
START_DISTANCE = 1.5
"""From the delivery surface's front."""

_SURFACE_LENGTH, _SURFACE_HEIGHT = (0.8, 1.4), (0.6, 0.8)
_FURNITURE_LENGTH, _FURNITURE_HEIGHT = (0.4, 1.4), (0.5, 1.8)
_DEPTH = (0.45, 0.6)
_ISLAND_SIDE, _ISLAND_HEIGHT = (0.4, 0.9), 0.5
_AISLE = 1.1
_ELBOW_ROOM = 0.2
_DOORWAY_CLEARANCE = 0.6
_START_CLEARANCE = 0.55
_TRIES = 25


class Crowded(Exception):
    """What must go in does not fit."""


def room_count(rng: random.Random, rooms: int | None) -> int:
    """Check the number of rooms that was asked for, or draw one."""
    if rooms is None:
        return rng.randint(MIN_ROOMS, len(ROOM_NAMES))
    if not MIN_ROOMS <= rooms <= len(ROOM_NAMES):
        raise InputError(f"a building has {MIN_ROOMS} to {len(ROOM_NAMES)} rooms, not {rooms}")
    return rooms


def furnish(
    rng: random.Random,
    walls: Sequence[Block],
    rooms: Mapping[str, Area],
    doorways: Sequence[Area],
    furniture: bool,
    counter: float | None = None,
) -> Building:
    """Add surfaces, the start and, if asked, furniture to empty rooms, or raise `Crowded`."""
    interiors = {name: _Interior(rng, name, area, doorways, counter) for name, area in rooms.items()}
    delivery = interiors["lounge"].add_surface()
    if delivery is None:
        raise Crowded
    start = delivery.front.compose(Pose2(START_DISTANCE, 0.0, rng.uniform(-math.pi, math.pi)))
    interiors["lounge"].clear.append(grown(Area(start.x, start.y, start.x, start.y), _START_CLEARANCE))
    surfaces: list[Surface] = []
    for name, interior in interiors.items():
        min_count = 2 if name == "kitchen" else 1
        added = [surface for _ in range(min_count + rng.randint(0, 1)) if (surface := interior.add_surface())]
        if len(added) < min_count:
            raise Crowded
        surfaces += added
        if furniture:
            interior.add_furniture()
    blocks = [*walls, *(block for interior in interiors.values() for block in interior.blocks)]
    return Building(blocks, rooms, doorways, surfaces, delivery, start)


class _Interior:
    """One room's blocks, and the floor that must stay clear."""

    def __init__(
        self, rng: random.Random, name: str, area: Area, doorways: Sequence[Area], counter: float | None
    ) -> None:
        self.rng, self.name, self.area, self.counter = rng, name, area, counter
        self.blocks: list[Block] = []
        self.clear = [zone for doorway in doorways if overlap(zone := grown(doorway, _DOORWAY_CLEARANCE), area)]

    def add_surface(self) -> Surface | None:
        lengths = (self.counter, self.counter) if self.counter and not self.blocks else _SURFACE_LENGTH
        for _ in range(_TRIES):
            area, apron, front = self._along_a_side(lengths)
            if self._vacant(area) and not any(overlap(apron, block.area) for block in self.blocks):
                self.blocks.append(Block(area, draw(self.rng, *_SURFACE_HEIGHT), "surface"))
                self.clear += [apron, grown(area, _ELBOW_ROOM)]
                return Surface(self.name, self.blocks[-1], front)
        return None

    def add_furniture(self) -> None:
        for _ in range(self.rng.randint(3, 6)):
            area, _, _ = self._along_a_side(_FURNITURE_LENGTH)
            if self._vacant(area):
                self.blocks.append(Block(area, draw(self.rng, *_FURNITURE_HEIGHT), "furniture"))
        middle = grown(self.area, -_AISLE)
        for _ in range(self.rng.randint(0, 4)):
            x, y = draw(self.rng, middle.x_min, middle.x_max), draw(self.rng, middle.y_min, middle.y_max)
            area = Area(x, y, x + draw(self.rng, *_ISLAND_SIDE), y + draw(self.rng, *_ISLAND_SIDE))
            apart = not any(overlap(grown(area, _AISLE), block.area) for block in self.blocks)
            if area.x_max <= middle.x_max and area.y_max <= middle.y_max and apart and self._vacant(area):
                self.blocks.append(Block(area, _ISLAND_HEIGHT, "furniture"))

    def _vacant(self, area: Area) -> bool:
        return not any(overlap(area, other) for other in (*self.clear, *(block.area for block in self.blocks)))

    def _along_a_side(self, lengths: tuple[float, float]) -> tuple[Area, Area, Pose2]:
        """Draw a rectangle with its back to a side. Give it, the floor in front, and the middle of its front edge."""
        length, depth = draw(self.rng, *lengths), draw(self.rng, *_DEPTH)
        upright, inwards = self.rng.random() < 0.5, self.rng.choice((1, -1))
        x_min, y_min, x_max, y_max = self.area
        first, last, low, high = (y_min, y_max, x_min, x_max) if upright else (x_min, x_max, y_min, y_max)
        begin = first + draw(self.rng, _ELBOW_ROOM, last - first - length - _ELBOW_ROOM)
        back = low if inwards > 0 else high
        edge = back + inwards * depth

        def strip(margin: float, near: float, far: float) -> Area:
            ends = begin - margin, begin + length + margin
            return spanning(near, ends[0], far, ends[1]) if upright else spanning(ends[0], near, ends[1], far)

        middle = begin + length / 2
        front = Pose2(edge, middle, math.atan2(0, inwards)) if upright else Pose2(middle, edge, math.atan2(inwards, 0))
        return strip(0, back, edge), strip(_ELBOW_ROOM, edge, edge + inwards * FREE_IN_FRONT), front
