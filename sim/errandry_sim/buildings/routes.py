"""True shortest routes on a floor, for choosing goals and for scoring."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from errandry.errors import InputError, Where
from errandry.navigation import Pose2
from errandry_sim.buildings.floor import Floor

_MAX_SPACING = 0.05
_MAX_AREA = 65_000
_ROUNDING = 1e-6
_MOVES = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))
_MARGIN = 2


def way_back(predecessors: NDArray[np.int32], node: int) -> list[int]:
    """List the nodes from this one to where a search began, given each one's predecessor."""
    nodes = [node]
    while predecessors[nodes[-1]] >= 0:
        nodes.append(int(predecessors[nodes[-1]]))
    return nodes


class Routes:
    """A graph of the places that lie at least `clearance` (m) from every solid, numbered from 0.

    They are corners of the floor's cells, split to 5 cm or less, so their clearance is exact. Each has 16 neighbours.
    `places` has a row of x and y for each, from the floor's corner. A `stride` of n keeps every nth row and column.
    `corners` has each one's row and column in a lattice of that `shape` and `spacing` (m).
    """

    def __init__(self, floor: Floor, clearance: float, where: Where | None = None, stride: int = 1) -> None:
        if (area := floor.solid.size * floor.cell * floor.cell) > _MAX_AREA:
            cause = f"the map covers {area:,.6g} m², and the limit is {_MAX_AREA:,}; check `resolution`"
            raise InputError(cause, where)
        split = max(math.ceil(floor.cell / _MAX_SPACING - _ROUNDING), 1)
        self._origin, self.spacing = floor.origin, floor.cell / split * stride
        solid = np.pad(floor.solid.repeat(split, axis=0).repeat(split, axis=1), 1, constant_values=True)
        touching = solid[:-1, :-1] | solid[1:, :-1] | solid[:-1, 1:] | solid[1:, 1:]
        room = ndimage.distance_transform_edt(~touching)[::stride, ::stride] * (floor.cell / split)
        self._open = room >= clearance - _ROUNDING
        self.shape = self._open.shape
        ys, xs = (np.arange(count) * self.spacing for count in self.shape)
        for x, y, radius in floor.posts.tolist():
            self._open &= (xs - x) ** 2 + (ys[:, None] - y) ** 2 >= (radius + clearance) ** 2
        self.corners = np.argwhere(self._open)
        self.places = self.corners[:, ::-1] * self.spacing
        self._numbers = np.full(np.add(self._open.shape, 2 * _MARGIN), -1, np.int32)
        self._numbers[tuple((self.corners + _MARGIN).T)] = np.arange(len(self))
        self._graph = self._connect()

    def __len__(self) -> int:
        return len(self.corners)

    def place(self, node: int) -> Pose2:
        """Give where a node is."""
        return self._origin.compose(Pose2(*self.places[node].tolist()))

    def node(self, place: Pose2) -> int:
        """Give the node nearest to a place."""
        x, y, _ = self._origin.relative(place)
        row, column = round(y / self.spacing), round(x / self.spacing)
        if 0 <= row < len(self._open) and 0 <= column < self._open.shape[1] and self._open[row, column]:
            return int(self._numbers[row + _MARGIN, column + _MARGIN])
        return int(np.square(self.places - (x, y)).sum(axis=1).argmin())

    def search(self, start: int, limit: float = math.inf) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """Give each node's distance along the graph, infinite beyond `limit`, and the node before it on the way."""
        distances, predecessors = csgraph.dijkstra(self._graph, False, [start], return_predecessors=True, limit=limit)
        return distances[0], predecessors[0]

    def length(self, predecessors: NDArray[np.int32], goal: int) -> float:
        """Measure the way that a search found, pulled taut so that the graph's fixed directions add nothing."""
        points = self.corners[way_back(predecessors, goal)]
        bends = [points[0]]
        for last, following in pairwise(points):
            if not self._in_sight(bends[-1], following):
                bends.append(last)
        return sum(math.dist(a, b) for a, b in pairwise([*bends, points[-1]])) * self.spacing

    def _in_sight(self, a: NDArray[np.intp], b: NDArray[np.intp]) -> bool:
        rows, columns = np.linspace(a, b, np.abs(b - a).max() + 1).round().astype(int).T
        return bool(self._open[rows, columns].all())

    def _connect(self) -> sparse.csr_array:
        """Join neighbours, where the corners that the move passes between are open too."""
        numbers, (rows, columns) = self._numbers, (self.corners + _MARGIN).T
        targets = np.empty((len(self), len(_MOVES)), np.int32)
        for move, (dy, dx) in enumerate(_MOVES):
            passed = (numbers[rows + half(dy / 2), columns + half(dx / 2)] >= 0 for half in (math.floor, math.ceil))
            targets[:, move] = np.where(np.logical_and(*passed), numbers[rows + dy, columns + dx], -1)
        joined = targets >= 0
        lengths = np.broadcast_to(np.hypot(*np.transpose(_MOVES)) * self.spacing, targets.shape)
        starts = np.concatenate([[0], joined.sum(axis=1).cumsum()]).astype(np.int32)
        return sparse.csr_array((lengths[joined], targets[joined], starts), shape=(len(self), len(self)))
