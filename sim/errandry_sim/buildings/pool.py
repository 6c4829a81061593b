"""Worlds prepared ahead for the batched simulator, so that a reset only has to draw a start."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from errandry.errors import InputError
from errandry_sim.buildings.episodes import Course, Search
from errandry_sim.buildings.routes import Routes
from errandry_sim.buildings.worlds import World

GOALS_A_FLOOR = 4
STRIDE = 2
"""Routes are known on a lattice of 10 cm, which is every second place of those that scoring uses."""
FIRST_TEST_SEED = 10_000

TASK = np.dtype(
    [
        *((name, np.int64, 2) for name in ("boxes", "posts", "places", "starts", "lattice")),
        *((name, np.int64) for name in ("columns", "world", "people")),
        *((name, np.float32) for name in ("spacing", "goal_x", "goal_y")),
        ("reacting", np.bool_),
    ],
    align=True,
)
"""A floor with one goal. Each pair is where its rows begin and end in one of the pool's arrays."""


class Pool(NamedTuple):
    """The arrays of all tasks, end to end.

    `places` are joined to the goal, and a task's `starts` are those among them in range of it. Each point of a task's
    lattice has its distance to the goal (m), and the point that comes next on the way, counted from the task's first.
    """

    tasks: NDArray[Any]
    boxes: NDArray[np.float32]
    posts: NDArray[np.float32]
    places: NDArray[np.float32]
    distances: NDArray[np.float32]
    onward: NDArray[np.int32]


def prepare(worlds: Sequence[World], seeds: range) -> Pool:
    """Lay out a floor for each training seed, dealing the seeds to the worlds in turn."""
    if not 0 < len(worlds) <= len(seeds):
        raise InputError(f"a pool needs a world, and a floor for each; it has {len(worlds)} and {len(seeds)}")
    if min(seeds) < 0 or max(seeds) >= FIRST_TEST_SEED:
        raise InputError(f"training seeds run from 0 to {FIRST_TEST_SEED - 1:,}, not {min(seeds):,} to {max(seeds):,}")
    numbers = [turn % len(worlds) for turn in range(len(seeds))]
    return gather(
        (number, worlds[number], Course.of(worlds[number], seed, STRIDE), np.random.default_rng([seed, 3]))
        for number, seed in zip(numbers, seeds, strict=True)
    )


def gather(floors: Iterable[tuple[int, World, Course, np.random.Generator]], goals: int = GOALS_A_FLOOR) -> Pool:
    """Make `goals` tasks on each course. It comes with its world, that world's number, and what draws its goals."""
    boxes, posts, places, distances, onward = _Shelf(), _Shelf(), _Shelf(), _Shelf(), _Shelf(np.int32)
    tasks = []
    for number, world, course, rng in floors:
        routes, solids = course.routes, (boxes.add(course.floor.boxes), posts.add(course.floor.posts))
        for search in islice(course.searches(rng), goals):
            others = np.isfinite(search.distances)
            others[search.ends] = False
            starts, rest = places.add(routes.places[search.ends]), places.add(routes.places[others])
            lengths, following = _fields(routes, search)
            onward.add(following)
            spans = *solids, (starts[0], rest[1]), starts, distances.add(lengths)
            goal = routes.places[search.node]
            tasks.append((*spans, routes.shape[1], number, world.people, routes.spacing, *goal, world.reacting))
    return Pool(np.array(tasks, TASK), *(shelf.take_all() for shelf in (boxes, posts, places, distances, onward)))


def _fields(routes: Routes, search: Search) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Spread a search over the whole lattice. From a point too near a solid, the way leads to the nearest node."""
    reached = np.flatnonzero(np.isfinite(search.distances))
    points = routes.corners @ (routes.shape[1], 1)
    nodes = np.full(routes.shape, -1).ravel()
    nodes[points[reached]] = reached
    off, nearest = ndimage.distance_transform_edt(nodes.reshape(routes.shape) < 0, return_indices=True)
    following = (nearest[0] * routes.shape[1] + nearest[1]).ravel()
    lengths = search.distances[nodes[following]] + off.ravel() * routes.spacing
    led = np.flatnonzero(search.before >= 0)
    following[points[led]] = points[search.before[led]]
    return lengths, following


class _Shelf:
    """Arrays that are to be joined end to end."""

    def __init__(self, dtype: type = np.float32) -> None:
        self._parts: list[NDArray[Any]] = []
        self._dtype, self._rows = dtype, 0

    def add(self, part: NDArray[Any]) -> tuple[int, int]:
        self._parts.append(part.astype(self._dtype))
        self._rows += len(part)
        return self._rows - len(part), self._rows

    def take_all(self) -> NDArray[Any]:
        parts, self._parts = self._parts, []
        return np.concatenate(parts)
