"""Buildings from a seed, in pure Python.

The plan is a table whose rows and columns are bands, each as wide as a room (R) or a corridor (C). Where two R bands
cross there may be a room, and any other cell may be a piece of corridor.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby, product

from errandry.scene import Area
from errandry_sim.buildings.areas import STEP, draw, grown, overlap
from errandry_sim.buildings.building import Block, Building
from errandry_sim.buildings.furnishing import WALL_HEIGHT, Crowded, furnish, room_count
from errandry_sim.buildings.rooms import ROOM_NAMES

ROOM_SIDE = (3.0, 5.5)
CORRIDOR_WIDTH = (1.4, 2.0)
DOORWAY_WIDTH = (0.9, 1.1)
WALL_THICKNESS = 0.1
MAX_SIZE = (20.0, 14.0)

_COLUMNS = ("RCR", "RCRR", "CRRC", "RCRC", "RCRCR", "CRRCR", "RRCRR", "CRRRC", "RCRRCR", "CRRCRR")
_ROWS = ("RCR", "RCR", "RCRC", "RCRC", "CRRC", "RCRCR")
_SPARE_PLACES = 3
_REMOVAL_CHANCE = 0.3
_SECOND_DOORWAY_CHANCE = 0.4
_JAMB = 0.3
_HALF = WALL_THICKNESS / 2

Cell = tuple[int, int]


def generate(seed: int, rooms: int | None = None, counter: float | None = None) -> Building:
    """Make the building of a seed. Unless `rooms` is given, the seed also decides how many it has.

    `counter` is the length (m) of each room's first surface, which is otherwise drawn like the rest.
    """
    rng = random.Random(f"building {seed}")
    count = room_count(rng, rooms)
    while True:
        with suppress(Crowded):
            return Plan(rng, count).building(counter)


class Plan:
    """A floor plan: which cells are rooms and which are corridor."""

    def __init__(self, rng: random.Random, count: int) -> None:
        self.rng = rng
        columns, rows = (rng.choice(patterns)[:: rng.choice((1, -1))] for patterns in (_COLUMNS, _ROWS))
        cells = list(product(range(len(columns)), range(len(rows))))
        self.corridor = {(i, j) for i, j in cells if "C" in (columns[i], rows[j])}
        places = [cell for cell in cells if cell not in self.corridor and self._corridor_beside(cell)]
        if not count <= len(places) <= count + _SPARE_PLACES:
            raise Crowded
        self.rooms = rng.sample(places, count)
        width = draw(rng, *CORRIDOR_WIDTH)
        self.xs, self.ys = self._lines(columns, width, MAX_SIZE[0]), self._lines(rows, width, MAX_SIZE[1])
        for cell in rng.sample(sorted(self.corridor), len(self.corridor)):
            if rng.random() < _REMOVAL_CHANCE:
                self.corridor.remove(cell)
                if not self._sound():
                    self.corridor.add(cell)

    def building(self, counter: float | None = None) -> Building:
        """Put up the walls and furnish the rooms, or raise `Crowded`."""
        doorways = self.doorways()
        areas = {name: grown(self.area(cell), -_HALF) for name, cell in zip(ROOM_NAMES, self.rooms, strict=False)}
        return furnish(self.rng, self.walls(doorways), areas, doorways, furniture=True, counter=counter)

    def area(self, cell: Cell) -> Area:
        """Give a cell, out to the middle of its walls."""
        i, j = cell
        return Area(self.xs[i], self.ys[j], self.xs[i + 1], self.ys[j + 1])

    def doorways(self) -> list[Area]:
        """Open every room onto a corridor, and some, at least one, on a second side too."""
        pairs = [(room, self.rng.choice(self._corridor_beside(room))) for room in self.rooms]
        for room in self.rng.sample(self.rooms, len(self.rooms)):
            neighbours = filter(self._is_floor, _beside(room))
            others = [cell for cell in neighbours if (room, cell) not in pairs and (cell, room) not in pairs]
            if others and (len(pairs) == len(self.rooms) or self.rng.random() < _SECOND_DOORWAY_CHANCE):
                pairs.append((room, self.rng.choice(others)))
        return [self._doorway(*pair) for pair in pairs]

    def walls(self, doorways: Sequence[Area]) -> list[Block]:
        """Give each straight stretch of wall as one block."""
        stretches = []
        for i, x in enumerate(self.xs):
            walled = [self._walled((i - 1, j), (i, j)) for j in range(len(self.ys) - 1)]
            stretches += [Area(x, low, x, high) for low, high in _runs(walled, self.ys)]
        for j, y in enumerate(self.ys):
            walled = [self._walled((i, j - 1), (i, j)) for i in range(len(self.xs) - 1)]
            stretches += [Area(low, y, high, y) for low, high in _runs(walled, self.xs)]
        pieces = [grown(stretch, _HALF) for stretch in stretches]
        for doorway in doorways:
            pieces = [part for piece in pieces for part in _cut(piece, doorway)]
        return [Block(piece, WALL_HEIGHT, "wall") for piece in pieces]

    def _lines(self, bands: str, corridor_width: float, max_length: float) -> list[float]:
        """Place the walls between bands, taking from the widest rooms until all fit."""
        sizes = [draw(self.rng, *ROOM_SIDE) if band == "R" else corridor_width for band in bands]
        while sum(sizes) + (len(bands) + 1) * WALL_THICKNESS > max_length:
            if max(sizes) < ROOM_SIDE[0] + STEP / 2:
                raise Crowded
            sizes[sizes.index(max(sizes))] -= STEP
        return list(accumulate((size + WALL_THICKNESS for size in sizes), initial=_HALF))

    def _corridor_beside(self, cell: Cell) -> list[Cell]:
        return [other for other in _beside(cell) if other in self.corridor]

    def _is_floor(self, cell: Cell) -> bool:
        return cell in self.corridor or cell in self.rooms

    def _walled(self, a: Cell, b: Cell) -> bool:
        return (self._is_floor(a) or self._is_floor(b)) and not (a in self.corridor and b in self.corridor)

    def _sound(self) -> bool:
        """Whether the corridor is in one piece, has a junction, and passes every room."""
        reached = [min(self.corridor)]
        for cell in reached:
            reached += [other for other in self._corridor_beside(cell) if other not in reached]
        junction = any(len(self._corridor_beside(cell)) > 2 for cell in reached)
        return len(reached) == len(self.corridor) and junction and all(map(self._corridor_beside, self.rooms))

    def _doorway(self, room: Cell, other: Cell) -> Area:
        area, width = self.area(room), draw(self.rng, *DOORWAY_WIDTH)
        if room[0] != other[0]:
            x, y = self.xs[max(room[0], other[0])], draw(self.rng, area.y_min + _JAMB, area.y_max - _JAMB - width)
            return Area(x - _HALF, y, x + _HALF, y + width)
        x, y = draw(self.rng, area.x_min + _JAMB, area.x_max - _JAMB - width), self.ys[max(room[1], other[1])]
        return Area(x, y - _HALF, x + width, y + _HALF)


def _beside(cell: Cell) -> list[Cell]:
    i, j = cell
    return [(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)]


def _runs(walled: Sequence[bool], lines: Sequence[float]) -> Iterator[tuple[float, float]]:
    """Give where each run of walled bands begins and ends."""
    for is_wall, group in groupby(range(len(walled)), walled.__getitem__):
        if is_wall:
            bands = list(group)
            yield lines[bands[0]], lines[bands[-1] + 1]


def _cut(wall: Area, doorway: Area) -> list[Area]:
    if not overlap(wall, doorway):
        return [wall]
    if wall.x_max - wall.x_min > wall.y_max - wall.y_min:
        return [wall._replace(x_max=doorway.x_min), wall._replace(x_min=doorway.x_max)]
    return [wall._replace(y_max=doorway.y_min), wall._replace(y_min=doorway.y_max)]
