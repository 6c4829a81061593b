"""The global planner: A* over the obstacles seen so far, which takes unknown space to be free but dearer."""

import heapq
import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.navigation import Pose2
from errandry_skills.navigation.obstacles import CELL, ObstacleLayer, window

STAND_IN_DISTANCE = 1.0
"""How far from a goal in an obstacle (m) a free place may be to stand in for it."""

_MIN_GAP, _RESTING_GAP, _TIGHT_GAP, _EASY_GAP = 0.045, 0.08, 0.12, 0.4
_CLOSENESS_COST, _SQUEEZE_COST = 3.0, 60.0
_UNKNOWN_COST = 0.5
_ESCAPE_CELLS = 3
_UNSEEN_STAND_IN = 0.4
_HEURISTIC_WEIGHT = 1.2
_MAX_DISTANCE = 30.0
_SMOOTHING_PASSES = 3
_MOVES = np.array([(i, j) for i in range(-2, 3) for j in range(-2, 3) if math.gcd(i, j) == 1])


def find_route(layer: ObstacleLayer, start: Pose2, goal: Pose2, radius: float) -> NDArray[np.float64] | None:
    """Find a cheap way for a round base, as rows of x and y about a cell apart, or None if it is shut in.

    With g the gap between the base's rim and the nearest obstacle, a metre costs

        1 + c·(1 − g / g_easy)² + s·max(0, 1 − g / g_tight)² + u·[the cell is unseen]

    A base that starts too near an obstacle may back away from it. The route to a very distant goal covers only the
    first part of the way.
    """
    if (distance := start.distance(goal)) > _MAX_DISTANCE:
        share = _MAX_DISTANCE / distance
        goal = Pose2(start.x + share * (goal.x - start.x), start.y + share * (goal.y - start.y))
    layer.include(start)
    layer.include(goal)
    gap = layer.clearance(radius + _EASY_GAP) - radius
    costs = 1 + _CLOSENESS_COST * (1 - gap / _EASY_GAP) ** 2 + np.float32(_UNKNOWN_COST) * ~layer.seen
    costs += _SQUEEZE_COST * np.maximum(1 - gap / _TIGHT_GAP, 0) ** 2
    first, wanted = layer.cell_of(start), layer.cell_of(goal)
    shut, around = gap < _MIN_GAP, window(first, _ESCAPE_CELLS)
    shut[around] &= gap[around] < gap[first]
    costs[shut] = math.inf
    last = wanted if gap[wanted] >= _RESTING_GAP else _stand_in(layer, gap >= _RESTING_GAP, wanted)
    parents = np.full(costs.shape, -1, np.int32)
    if last is None or not _search(costs, parents, first, last):
        last = _stand_in(layer, (parents >= 0) & (gap >= _RESTING_GAP), wanted)
        if last is None:
            return None
    route: NDArray[np.float64] = (_walk_back(parents, first, last) + 0.5) * CELL + layer.corner
    if last == wanted:
        route[-1] = goal[:2]
    for _ in range(_SMOOTHING_PASSES):
        route[1:-1] = (route[:-2] + 2 * route[1:-1] + route[2:]) / 4
    return route


def _stand_in(layer: ObstacleLayer, allowed: NDArray[np.bool_], wanted: tuple[int, int]) -> tuple[int, int] | None:
    """Choose the nearest allowed cell, preferring the side of the obstacle that has been seen."""
    span = round(STAND_IN_DISTANCE / CELL)
    around, offsets = window(wanted, span), np.arange(-span, span + 1) * CELL
    distances = np.hypot(offsets[:, None], offsets)
    near = allowed[around] & (distances <= STAND_IN_DISTANCE)
    if not near.any():
        return None
    best = np.where(near, distances + _UNSEEN_STAND_IN * ~layer.seen[around], math.inf).argmin()
    iy, ix = divmod(int(best), len(offsets))
    return wanted[0] + iy - span, wanted[1] + ix - span


@njit(cache=True)
def _search(
    costs: NDArray[np.float32], parents: NDArray[np.int32], first: tuple[int, int], last: tuple[int, int]
) -> bool:
    """Weighted A* with 16 moves. For each cell it reaches, `parents` gets the index of the move that led there."""
    rows, columns = costs.shape
    cost_to_come = np.full(costs.shape, math.inf)
    closed = np.zeros(costs.shape, np.bool_)
    cost_to_come[first], parents[first] = 0.0, 0
    frontier = [(0.0, first[0] * columns + first[1])]
    while frontier:
        iy, ix = divmod(heapq.heappop(frontier)[1], columns)
        if (iy, ix) == last:
            return True
        if closed[iy, ix]:
            continue
        closed[iy, ix] = True
        for move in range(len(_MOVES)):
            dy, dx = _MOVES[move, 0], _MOVES[move, 1]
            jy, jx = iy + dy, ix + dx
            if 0 <= jy < rows and 0 <= jx < columns and not closed[jy, jx]:
                cost = cost_to_come[iy, ix] + math.sqrt(dx * dx + dy * dy) * (costs[iy, ix] + costs[jy, jx]) / 2
                if cost < cost_to_come[jy, jx]:
                    cost_to_come[jy, jx], parents[jy, jx] = cost, move
                    heuristic = math.sqrt((jy - last[0]) ** 2 + (jx - last[1]) ** 2)
                    heapq.heappush(frontier, (cost + _HEURISTIC_WEIGHT * heuristic, jy * columns + jx))
    return False


def _walk_back(parents: NDArray[np.int32], first: tuple[int, int], last: tuple[int, int]) -> NDArray[np.float64]:
    """List the x and y of the cells from first to last, with a point added halfway through each long move."""
    moves, (iy, ix) = _MOVES.tolist(), last
    points: list[tuple[float, float]] = [(ix, iy)]
    while (iy, ix) != first:
        dy, dx = moves[parents[iy, ix]]
        if max(abs(dy), abs(dx)) > 1:
            points.append((ix - dx / 2, iy - dy / 2))
        iy, ix = iy - dy, ix - dx
        points.append((ix, iy))
    return np.array(points[::-1], np.float64)
