"""The classical local planner: it tries a set of manoeuvres on a model of the base, and begins the best."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from errandry.hardware.motion import ramp, wrapped
from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Twist
from errandry_skills.navigation.clouds import Array
from errandry_skills.navigation.discs import MOVER_RADIUS
from errandry_skills.navigation.local import Situation
from errandry_skills.navigation.steering import pursue, stopping_speed

register_jitable(ramp)
register_jitable(wrapped)

_ROUTE_POINTS, _POINTS_AHEAD = 45, 8
_LOOKAHEAD, _LOOKAHEAD_SECONDS = 0.3, 0.4
_AT_THE_END = 0.04
_MIN_GAP, _TIGHT_GAP, _EASY_GAP = 0.05, 0.11, 0.22
_CREEP, _SPEED_PER_GAP = 0.15, 2.8
_REACTION = 0.2
_STRAYING_COST, _CLOSENESS_COST, _UNSAFE_COST = 0.7, 0.6, 1e6
_HEADING_COST, _OFFSET_COST = 0.25, 0.1

_PACE, _OFFSET, _HEADING, _SWERVES = range(4)
"""The columns of a manoeuvre: a share of the top speed, an offset from the route (m) or else a heading (rad), and
whether it keeps its pace while it turns."""
_OFFSETS = (0.0, 0.05, -0.05, 0.12, -0.12, 0.25, -0.25, 0.5, -0.5)
_HEADINGS = np.linspace(-math.pi, math.pi, 16, endpoint=False)
_FOLLOWING = np.array([(0, 0, math.nan, 0), (0, 0, 0, 0), *product((1.0, 0.5), _OFFSETS, [math.nan], [0])])
_WHEN_SLOW = np.vstack([_FOLLOWING, *product((1.0, 0.4, -0.6), [0], _HEADINGS, [0])])
_AMONG_MOVERS = np.vstack([_WHEN_SLOW, *product((1.0, 0.5, -1.0), [0], np.linspace(-2, 2, 11), [1])])


class Caution(NamedTuple):
    """How movers are avoided. At t seconds ahead, a gap g costs `cost`·(1 − g / (`gap` + `growth`·t))²·e^(−`fading`·t).

    The defaults are the best that `benchmarks/caution.py` found.
    """

    steps: int = 29
    gap: float = 0.58
    growth: float = 0.04
    cost: float = 87.0
    fading: float = 0.44
    dodge_cost: float = 0.41


_ALONE = Caution(steps=14, dodge_cost=0.15)
"""With no mover in sight, only these two count."""


class _Base(NamedTuple):
    """`BaseLimits` in a form that compiled code can read."""

    radius: float
    speed: float
    turn: float
    acceleration: float
    turn_acceleration: float


class RolloutPlanner:
    """A local planner that rolls manoeuvres out, and begins the cheapest.

    Manoeuvres follow the route at an offset and a pace. When slow or among movers, others take fixed headings.
    Each is driven by the tracking controller, at a speed that falls with the gap to the nearest return, and costs

        mean over its steps of (way still to go + distance off the route + closeness to returns and to movers)

    Where the route itself is tight, closeness counts from a smaller gap, or waiting would be cheaper than passing.
    A manoeuvre that cannot stop short of a return is taken only if all are like that. Moving away is always allowed.
    """

    def __init__(self, limits: BaseLimits, caution: Caution | None = None) -> None:
        self._caution = caution or Caution()
        self._base = _Base(*(float(getattr(limits, name)) for name in _Base._fields))

    def plan(self, situation: Situation) -> Twist:
        """Choose the speeds for the next period."""
        scan, velocity, route, obstacles, movers, on_movers = situation
        caution = self._caution if movers else _ALONE
        horizon = caution.steps * NAVIGATION_PERIOD * self._base.speed + self._base.radius + _EASY_GAP
        near = (scan.ranges > 0) & (scan.ranges < min(scan.reach, horizon)) & np.logical_not(on_movers)
        outside = obstacles[np.hypot(*obstacles.T) > self._base.radius]
        xs = np.concatenate([scan.ranges[near] * np.cos(scan.angles[near]), outside[:, 0]])
        ys = np.concatenate([scan.ranges[near] * np.sin(scan.angles[near]), outside[:, 1]])
        when_alone = _WHEN_SLOW if abs(velocity.speed) < _CREEP else _FOLLOWING
        manoeuvres = _AMONG_MOVERS if movers else when_alone
        moving = np.array(movers, np.float64).reshape(-1, 4)
        path = _described(np.ascontiguousarray(route[:_ROUTE_POINTS]))
        speeds = float(velocity.speed), float(velocity.turn)
        return Twist(*_best(manoeuvres, (caution, self._base, speeds, path, xs, ys, moving)))


_X, _Y, _ALONG_X, _ALONG_Y, _LEFT = range(5)
"""The columns of a path: a point, the direction there, and the way still to go."""
type _Problem = tuple[Caution, _Base, tuple[float, float], Array, Array, Array, Array]
"""What all rollouts share: the caution, the base, its speeds, the path, the obstacles' xs and ys, and the movers."""


@njit(cache=True)
def _described(route: Array) -> Array:
    path = np.zeros((len(route), 5))
    for i in range(len(route) - 1, -1, -1):
        path[i, _X], path[i, _Y] = route[i, 0], route[i, 1]
        if i + 1 < len(route):
            dx, dy = route[i + 1, 0] - route[i, 0], route[i + 1, 1] - route[i, 1]
            length = math.hypot(dx, dy) + 1e-9
            path[i, _ALONG_X], path[i, _ALONG_Y], path[i, _LEFT] = dx / length, dy / length, path[i + 1, _LEFT] + length
    return path


@njit(cache=True)
def _best(manoeuvres: Array, problem: _Problem) -> tuple[float, float]:
    """Give the first command of the cheapest manoeuvre."""
    _, base, _, path, xs, ys, _ = problem
    easy_gap = _EASY_GAP
    for i in range(min(len(path), _POINTS_AHEAD)):
        easy_gap = min(easy_gap, max(_gap(path[i, _X], path[i, _Y], xs, ys) - base.radius, _TIGHT_GAP))
    min_cost, command = math.inf, (0.0, 0.0)
    for manoeuvre in manoeuvres:
        cost, first = _roll_out(manoeuvre, problem, easy_gap)
        if cost < min_cost:
            min_cost, command = cost, first
    return command


@njit(cache=True)
def _roll_out(manoeuvre: Array, problem: _Problem, easy_gap: float) -> tuple[float, tuple[float, float]]:
    """Give a manoeuvre's cost and its first command."""
    caution, base, speeds, path, xs, ys, movers = problem
    x = y = yaw = cost = 0.0
    (speed, turn), first, nearest = speeds, (0.0, 0.0), 0
    gap = _gap(x, y, xs, ys) - base.radius
    min_gap = min(_MIN_GAP, gap)
    committed = _REACTION + abs(speed) / base.acceleration
    for step in range(caution.steps):
        time = (step + 1) * NAVIGATION_PERIOD
        pace = manoeuvre[_PACE] * min(base.speed, _CREEP + _SPEED_PER_GAP * max(gap, 0.0))
        if math.isnan(manoeuvre[_HEADING]):
            aim_x, aim_y, left = _aim(path, nearest, manoeuvre[_OFFSET], _LOOKAHEAD + _LOOKAHEAD_SECONDS * abs(speed))
            left += math.hypot(aim_x - x, aim_y - y)
            heading = math.atan2(aim_y - y, aim_x - x) if left > _AT_THE_END else yaw
            pace = min(pace, stopping_speed(left - _AT_THE_END, base.acceleration))
        else:
            heading = manoeuvre[_HEADING]
        wanted_speed, wanted_turn = pursue(wrapped(heading - yaw), pace, base.turn_acceleration)
        wanted_speed = pace if manoeuvre[_SWERVES] else wanted_speed
        last_speed, last_turn = speed, turn
        speed = ramp(speed, wanted_speed, base.speed, base.acceleration * NAVIGATION_PERIOD)
        turn = ramp(turn, wanted_turn, base.turn, base.turn_acceleration * NAVIGATION_PERIOD)
        if step == 0:
            first = speed, turn
        driven = _covered(last_speed, speed, base.acceleration)
        turned = _covered(last_turn, turn, base.turn_acceleration)
        midway, yaw = yaw + turned / 2, yaw + turned
        next_x, next_y = x + driven * math.cos(midway), y + driven * math.sin(midway)
        next_gap = _gap(next_x, next_y, xs, ys) - base.radius
        if next_gap >= min_gap:
            x, y, gap = next_x, next_y, next_gap
        elif time <= committed:
            cost += _UNSAFE_COST * (abs(speed) + min_gap - next_gap)
            x, y, gap = next_x, next_y, next_gap
        else:
            speed = 0.0
        while nearest + 1 < len(path) and _squared_off(path, nearest + 1, x, y) <= _squared_off(path, nearest, x, y):
            nearest += 1
        cost += _to_go(path, nearest, x, y) + _CLOSENESS_COST * max(0.0, 1 - gap / easy_gap) ** 2
        cost += _crowding(movers, time, x, y, base.radius, caution)
    aim_x, aim_y, left = _aim(path, nearest, 0.0, _LOOKAHEAD)
    facing = _HEADING_COST * min(left, 1.0) * abs(wrapped(math.atan2(aim_y - y, aim_x - x) - yaw))
    departure = _OFFSET_COST * abs(manoeuvre[_OFFSET]) if math.isnan(manoeuvre[_HEADING]) else caution.dodge_cost
    return cost / caution.steps + facing + departure, first


@njit(cache=True, inline="always")
def _crowding(movers: Array, time: float, x: float, y: float, radius: float, caution: Caution) -> float:
    total, wanted = 0.0, caution.gap + caution.growth * time
    for m in range(len(movers)):
        dx, dy = movers[m, 0] + time * movers[m, 2] - x, movers[m, 1] + time * movers[m, 3] - y
        total += max(0.0, 1 - (math.sqrt(dx * dx + dy * dy) - radius - MOVER_RADIUS) / wanted) ** 2
    return caution.cost * total * math.exp(-caution.fading * time) if total else 0.0


@njit(cache=True)
def _covered(last: float, speed: float, acceleration: float) -> float:
    """Give the distance or angle of one period, in which the drives first ramp from the last speed to the new."""
    return speed * NAVIGATION_PERIOD - (speed - last) * abs(speed - last) / (2 * acceleration)


@njit(cache=True)
def _aim(path: Array, nearest: int, offset: float, lookahead: float) -> tuple[float, float, float]:
    """Give the point to steer for, and the way still to go from it."""
    i = nearest
    while i + 1 < len(path) and path[nearest, _LEFT] - path[i, _LEFT] < lookahead:
        i += 1
    return path[i, _X] - offset * path[i, _ALONG_Y], path[i, _Y] + offset * path[i, _ALONG_X], path[i, _LEFT]


@njit(cache=True)
def _to_go(path: Array, i: int, x: float, y: float) -> float:
    """Give the way left along the path from beside point i, plus the cost of being off it."""
    if i + 1 == len(path):
        return math.sqrt(_squared_off(path, i, x, y))
    dx, dy = x - path[i, _X], y - path[i, _Y]
    along, aside = dx * path[i, _ALONG_X] + dy * path[i, _ALONG_Y], dy * path[i, _ALONG_X] - dx * path[i, _ALONG_Y]
    return float(path[i, _LEFT] - along + _STRAYING_COST * abs(aside))


@njit(cache=True)
def _squared_off(path: Array, i: int, x: float, y: float) -> float:
    return float((path[i, _X] - x) ** 2 + (path[i, _Y] - y) ** 2)


@njit(cache=True)
def _gap(x: float, y: float, xs: Array, ys: Array) -> float:
    min_squared = math.inf
    for i in range(len(xs)):
        min_squared = min(min_squared, (xs[i] - x) ** 2 + (ys[i] - y) ** 2)
    return math.sqrt(min_squared)
