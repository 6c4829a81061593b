"""Floors prepared for errands, with the true route to each room and target."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from errandry.navigation import Pose2
from errandry_sim.buildings.episodes import Course, Search
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.pool import STRIDE, Pool, gather
from errandry_sim.buildings.worlds import BUILDING
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.options import HOME_ROOM, TARGETS, ErrandOptions

STOPS = (*ROOMS, *TARGETS)
"""A floor has one of the pool's tasks for each, in this order."""

_PROUD, _BERTH = Pose2(0.02, 0.0), Pose2(0.45, 0.0)
"""From the middle of a surface's front edge: the target, and where the route to it ends."""


class Sites(NamedTuple):
    """Prepared floors. Each has its rooms' areas, its targets' places as x + iy, and the numbers of their rooms."""

    pool: Pool
    rooms: NDArray[np.float64]
    targets: NDArray[np.complex128]
    target_rooms: NDArray[np.int64]


class _ErrandCourse(Course):
    """A course whose searches are from the stops, in order. Robots start at `start`."""

    def __init__(self, floor: Floor, start: Pose2, stops: Sequence[Pose2]) -> None:
        super().__init__(floor, stride=STRIDE)
        self._starts = np.array([self.routes.node(start)])
        self._stops = [self.routes.node(stop) for stop in stops]

    def searches(self, rng: np.random.Generator, limit: float = 0.0) -> Iterator[Search]:
        return (Search(node, *self.routes.search(node), self._starts) for node in self._stops)


def lay_out(scene: ErrandOptions, seeds: Sequence[int]) -> Sites:
    """Prepare the floor of each seed."""
    rooms, targets, target_rooms = [], [], []

    def courses() -> Iterator[_ErrandCourse]:
        for seed in seeds:
            building, mug_room = scene.building(seed), scene.mug_room(seed)
            surface = random.Random(seed).choice([each for each in building.surfaces if each.room == mug_room])
            areas, fronts = [building.rooms[room] for room in ROOMS], (surface.front, building.delivery.front)
            rooms.append(areas)
            targets.append([complex(*front.compose(_PROUD)[:2]) for front in fronts])
            target_rooms.append([ROOMS.index(mug_room), ROOMS.index(HOME_ROOM)])
            middles = [area.middle for area in areas]
            berths = [front.compose(_BERTH) for front in fronts]
            yield _ErrandCourse(Floor.of(grid_of(building)), building.start, [*middles, *berths])

    unused = np.random.default_rng(0)
    pool = gather(((0, BUILDING, course, unused) for course in courses()), goals=len(STOPS))
    return Sites(pool, np.array(rooms), np.array(targets), np.array(target_rooms))
