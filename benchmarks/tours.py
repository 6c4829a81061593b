"""Drives through a map, steered by the true pose, for judging mapping and localisation apart from navigation."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from errandry.maps import GridMap
from errandry.navigation import Pose2, Reading, Twist
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.routes import way_back
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.simulator import Person, Simulator
from errandry_skills.navigation.clouds import Array

_CLEARANCE = 0.35
_LOOKAHEAD, _ARRIVED = 0.4, 0.15
_TURN_GAIN = 4.0
_WALKING_SPEED, _WALKING_PERIOD = 0.8, 20.0


class Moment(NamedTuple):
    """A reading, the true pose in the map's frame, and the distance driven so far (m)."""

    reading: Reading
    pose: Pose2
    travelled: float


class Tours:
    """Routes between random places in the largest part of a map that a base can get round.

    Unlike the shortest `Routes`, they keep to the middle of the way, so that a simple follower touches nothing.
    """

    def __init__(self, grid: GridMap) -> None:
        self._grid, self._floor = grid, Floor.of(grid)
        clearance = ndimage.distance_transform_edt(np.pad(grid.free, 1))[1:-1, 1:-1] * grid.resolution
        parts = ndimage.label(clearance >= _CLEARANCE)[0]
        open_floor = parts == np.bincount(parts[parts > 0]).argmax()
        self._cells = np.argwhere(open_floor)
        nodes = np.where(open_floor, open_floor.cumsum().reshape(open_floor.shape) - 1, -1)
        steps = np.array([(0, 1), (1, -1), (1, 0), (1, 1)])
        neighbours = nodes[tuple((self._cells[:, None] + steps).T)]
        kind, first = np.nonzero(neighbours >= 0)
        costs = np.hypot(*steps[kind].T) * (1 + 1 / clearance[open_floor][first])
        self._graph = sparse.csr_array((costs, (first, neighbours[kind, first])), shape=(len(self._cells),) * 2)

    def drive(
        self, rng: np.random.Generator, metres: float, back: bool = False, sensing: Sensing | None = None
    ) -> Iterator[Moment]:
        """Drive `metres` flat out, then back to the start if asked. Someone paces part of the route meanwhile."""
        first = int(rng.integers(len(self._cells)))
        nodes, length = [first], 0.0
        while length < metres:
            nodes += self._route(nodes[-1], int(rng.integers(len(self._cells))))
            lengths = np.hypot(*np.diff(self._cells[nodes], axis=0).T).cumsum() * self._grid.resolution
            length = lengths.max(initial=0)
        nodes = nodes[: np.searchsorted(lengths, metres) + 2]
        nodes += self._route(nodes[-1], first) if back else []
        route = [self._grid.centre(*cell) for cell in self._cells[nodes].tolist()]
        start = route[0]._replace(yaw=rng.uniform(-math.pi, math.pi))
        people = [self._pacing(route, int(rng.integers(len(route))))]
        return _follow(Simulator(self._floor, start, rng, sensing or Sensing(), people=people), route)

    def _route(self, start: int, goal: int) -> list[int]:
        towards_goal = dijkstra(self._graph, directed=False, indices=[goal], return_predecessors=True)[1][0]
        return way_back(towards_goal, start)[1:]

    def _pacing(self, route: list[Pose2], first: int) -> Person:
        def place(time: float) -> Pose2:
            walked = abs(math.remainder(time, _WALKING_PERIOD)) * _WALKING_SPEED
            return route[max(first - round(walked / self._grid.resolution), 0)]

        return place


def _follow(simulator: Simulator, route: list[Pose2]) -> Iterator[Moment]:
    target, last = 0, len(route) - 1
    while True:
        yield Moment(simulator.read(), simulator.pose, simulator.travelled)
        while target < last and simulator.pose.distance(route[target]) < _LOOKAHEAD:
            target += 1
        ahead = simulator.pose.relative(route[target])
        if target == last and math.hypot(ahead.x, ahead.y) < _ARRIVED:
            return
        bearing = math.atan2(ahead.y, ahead.x)
        simulator.step(Twist(simulator.limits.speed * max(math.cos(bearing), 0) ** 4, _TURN_GAIN * bearing))


def aligned_error(trajectory: Array | Sequence[Pose2], reference: Array | Sequence[Pose2]) -> float:
    """Give the root mean square distance (m) between two trajectories, after the turn and shift that minimise it."""
    places = np.array([trajectory, reference])[..., :2] @ (1, 1j)
    ours, theirs = places - places.mean(axis=1, keepdims=True)
    turn = np.exp(1j * np.angle(np.vdot(ours, theirs)))
    return float(np.sqrt(np.mean(np.abs(ours * turn - theirs) ** 2)))
