"""People who cross a floor in straight lines and step round one another. Those who react step round the robot too.

A crowd is an array with a row for each person, which begins as a disc's does. Nothing is drawn at random after
`scatter`, so the same crowd walks alike in every simulator.
"""

import math

import numpy as np
from numba import njit

from errandry_sim.buildings.geometry import Reals, to_boxes, to_discs

PERSON_RADIUS = 0.3
PERSON_SPEED = (0.5, 1.2)
HEAD_START = 1.5
"""Nobody starts nearer than this to the robot (m)."""

COLUMNS = 10
X, Y, RADIUS, VX, VY, PACE, AHEAD_X, AHEAD_Y, BEARING, REACTS = range(COLUMNS)

_FORESIGHT, _HASTE = 2.0, 0.3
"""The longest and the shortest time in which someone plans to get out of the way (s)."""
_NOTICED = 3.0
_COMFORT = 0.25
_NEAREST = 0.05
_AGILITY = 0.5
"""The share of a wanted change of velocity that is made at once."""
_LOOK_AHEAD, _STRIDE, _VIEW = 0.3, 0.4, 4.0
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_WAYS_TRIED = 4
_TRIES = 100


@njit(cache=True)
def scatter(crowd: Reals, places: Reals, x: float, y: float, reacting: bool, rng: np.random.Generator) -> None:
    """Stand people on some of the free places, apart from each other and from the robot at (x, y)."""
    for number in range(len(crowd)):
        person = crowd[number]
        tries = 0
        while True:
            place, tries = places[int(rng.random() * len(places))], tries + 1
            apart = tries > _TRIES or to_discs(crowd[:number], place[0], place[1], 1.0) >= PERSON_RADIUS
            if apart and math.hypot(place[0] - x, place[1] - y) >= HEAD_START:
                break
        person[X], person[Y], person[RADIUS], person[VX], person[VY] = place[0], place[1], PERSON_RADIUS, 0.0, 0.0
        person[PACE], person[BEARING], person[REACTS] = rng.uniform(*PERSON_SPEED), rng.uniform(0, math.tau), reacting
        person[AHEAD_X], person[AHEAD_Y] = math.cos(person[BEARING]), math.sin(person[BEARING])


@njit(cache=True, fastmath=True, error_model="numpy")
def decide(
    crowd: Reals, boxes: Reals, posts: Reals, robot: tuple[float, float, float, float, float], seconds: float
) -> None:
    """Set everyone's velocity for the coming seconds. `robot` is its x, y, radius and velocity along x and y."""
    for me in range(len(crowd)):
        x, y, pace = crowd[me, X], crowd[me, Y], crowd[me, PACE]
        own_x, own_y = pace * crowd[me, AHEAD_X], pace * crowd[me, AHEAD_Y]
        vx, vy = own_x, own_y
        for other in range(len(crowd)):
            dx, dy = crowd[other, X] - x, crowd[other, Y] - y
            if other != me and dx * dx + dy * dy < _NOTICED**2:
                step = _sidestep(dx, dy, own_x - crowd[other, VX], own_y - crowd[other, VY], crowd[other, RADIUS])
                vx, vy = vx + step[0], vy + step[1]
        dx, dy = robot[0] - x, robot[1] - y
        heeds = crowd[me, REACTS] > 0 and dx * dx + dy * dy < _NOTICED**2
        if heeds:
            step = _sidestep(dx, dy, own_x - robot[3], own_y - robot[4], robot[2])
            vx, vy = vx + step[0], vy + step[1]
        share = pace / max(math.sqrt(vx * vx + vy * vy), pace)
        vx = crowd[me, VX] + _AGILITY * (share * vx - crowd[me, VX])
        vy = crowd[me, VY] + _AGILITY * (share * vy - crowd[me, VY])

        room = _room(boxes, posts, x + vx * seconds, y + vy * seconds)
        blocked = room < 0
        if heeds and vx * dx + vy * dy > 0:
            blocked |= math.hypot(dx - vx * seconds, dy - vy * seconds) < PERSON_RADIUS + robot[2] + _NEAREST
        crowd[me, VX], crowd[me, VY] = (0.0, 0.0) if blocked else (vx, vy)
        if blocked or (room < _LOOK_AHEAD and _free_way(boxes, posts, x, y, own_x / pace, own_y / pace, _STRIDE) == 0):
            _turn_away(crowd[me], boxes, posts)


@njit(cache=True, fastmath=True)
def walk(crowd: Reals, seconds: float) -> None:
    """Move everyone at their velocity."""
    for me in range(len(crowd)):
        crowd[me, X] += crowd[me, VX] * seconds
        crowd[me, Y] += crowd[me, VY] * seconds


@njit(cache=True, fastmath=True, error_model="numpy")
def _sidestep(dx: float, dy: float, vx: float, vy: float, radius: float) -> tuple[float, float]:
    """Give the change of velocity that passes a disc at (dx, dy) in comfort, when closing on it at (vx, vy)."""
    soon = min(max((dx * vx + dy * vy) / (vx * vx + vy * vy + 1e-6), 0.0), _FORESIGHT)
    miss_x, miss_y = dx - vx * soon - 1e-3 * dy, dy - vy * soon + 1e-3 * dx  # head on, both keep to the right
    miss = math.sqrt(miss_x * miss_x + miss_y * miss_y) + 1e-9
    push = max(PERSON_RADIUS + radius + _COMFORT - miss, 0.0) / (max(soon, _HASTE) * miss)
    return -push * miss_x, -push * miss_y


@njit(cache=True, fastmath=True)
def _room(boxes: Reals, posts: Reals, x: float, y: float) -> float:
    return to_discs(posts, x, y, to_boxes(boxes, x, y, 1.0)) - PERSON_RADIUS


@njit(cache=True, fastmath=True)
def _free_way(boxes: Reals, posts: Reals, x: float, y: float, cos: float, sin: float, limit: float) -> int:
    """Count the strides that someone can take in a direction, up to `limit` metres."""
    strides = round(limit / _STRIDE)
    for stride in range(1, strides + 1):
        if _room(boxes, posts, x + cos * stride * _STRIDE, y + sin * stride * _STRIDE) < 0:
            return stride - 1
    return strides


@njit(cache=True, fastmath=True)
def _turn_away(person: Reals, boxes: Reals, posts: Reals) -> None:
    """Take the most open of the next few bearings, which a golden angle spreads evenly."""
    longest = -1
    for _ in range(_WAYS_TRIED):
        person[BEARING] = (person[BEARING] + _GOLDEN_ANGLE) % math.tau
        cos, sin = math.cos(person[BEARING]), math.sin(person[BEARING])
        strides = _free_way(boxes, posts, person[X], person[Y], cos, sin, _VIEW)
        if strides > longest:
            longest, person[AHEAD_X], person[AHEAD_Y] = strides, cos, sin
