"""The facts about cubes, and the three skills that move them."""

import math
from collections.abc import Sequence
from itertools import product

from errandry import Failed, Ticks, predicate, skill
from errandry.navigation import Pose2
from errandry.robot import wait_until
from errandry_skills.control.frames import Point, to_body, to_world
from errandry_skills.control.legs import TOLERANCE
from errandry_skills.sorting.handling import (
    BY_THE_TOP,
    MOVE_SECONDS,
    Grip,
    grasp,
    lift,
    put,
    settle,
    slipped,
    stowing_after,
)
from errandry_skills.sorting.robot import Quadruped
from errandry_skills.sorting.stances import route_to_cube, within_reach
from errandry_skills.sorting.things import HAND_EMPTY, Cube, Zone
from errandry_skills.sorting.walking import TABLE_STANCE, finish, lie, lying, stand, walk, way_to
from errandry_skills.sorting.whereabouts import BACK, CUBE_SIDE, HAND, OWN_BOX, TABLE_TOP

POCKET_ROWS = (0.066, 0.012, -0.042, -0.096)
POCKET_COLUMN = 0.064
POCKET_HEIGHT = 0.08
"""Where a cube's centre is let go in the rack, in the trunk's frame."""
BOX_PLACES = ((0.016, 0.0, 0.026), (-0.03, 0.0, 0.026))
"""Where it is let go in a box, in the box's frame."""
ROOM = 0.042
"""Metres from other cubes at which a place counts as free."""
PILED = 0.022
"""Metres from the place on top of a cube within which another is taken to lie on it."""

GRIPS = (Grip(), Grip(0.05), Grip(0.082), Grip(0.062, 1.2), Grip(0.044, 1.35), Grip(0.075, 1.0), Grip(), Grip(0.082))
"""Tried in turn. The later ones get past a neighbour or a wall."""
TRIES_PER_STANCE = 3
RESEATINGS = 3
NEW_ANGLE = 1.0
"""Radians by which the robot turns to try a cube on the floor from another side."""
AT_STANCE = (0.04, 0.12)
"""Metres and radians from a stance within which the robot need not walk to it."""
ROUGHLY = 0.04
"""Metres within which a waypoint is reached."""
SLIGHT_TURN = 0.3
"""Radians that can be turned on the way."""


@predicate
def holding(robot: Quadruped, cube: Cube) -> bool:
    """The cube is between the closed fingers."""
    return robot.whereabouts.place(cube) == HAND


@predicate
def on_floor(robot: Quadruped, cube: Cube, zone: Zone) -> bool:
    """The cube lies on the floor of the zone."""
    return robot.whereabouts.place(cube) == zone


@predicate
def on_back(robot: Quadruped, cube: Cube) -> bool:
    """The cube rides in the rack, or elsewhere on the trunk."""
    return robot.whereabouts.place(cube) == BACK


@predicate
def on_table(robot: Quadruped, cube: Cube) -> bool:
    """The cube lies on the table, or in a box of another colour."""
    return robot.whereabouts.place(cube) == TABLE_TOP


@predicate
def in_box(robot: Quadruped, cube: Cube) -> bool:
    """The cube lies in the box of its own colour."""
    return robot.whereabouts.place(cube) == OWN_BOX


def from_hand(robot: Quadruped, cube: Cube) -> float:
    return math.dist(robot.whereabouts.sight(cube), robot.arm.grasp_point())


@skill(
    requires=f"{HAND_EMPTY} and (on_back(cube) or lying() and any(at(z) and on_floor(cube, z) for z in Zone)"
    " or on_table(cube) and at(table) and not lying())",
    effects="holding(cube) and not on_back(cube) and not on_table(cube) and all(not on_floor(cube, z) for z in Zone)",
    prefer="not on_back(cube)",
    order=from_hand,
    needs=["legs", "arm"],
    cost=1.3,
)
def pick(robot: Quadruped, cube: Cube) -> Ticks:
    """Take a cube from the floor, the back or the table, walking to it first if it is out of reach."""
    yield from stowing_after(robot, _fetch(robot, cube))


@skill(requires="holding(cube)", effects="on_back(cube) and not holding(cube)", needs=["arm"], cost=1.0)
def to_back(robot: Quadruped, cube: Cube) -> Ticks:
    """Put the cube in a free pocket of the rack.

    A cube that slips onto the back, but not into a pocket, is picked up again: it would shake off in the next walk.
    """
    yield from stowing_after(robot, _put_in_rack(robot, cube))


@skill(
    requires="holding(cube) and at(table)",
    effects="in_box(cube) and not holding(cube)",
    needs=["legs", "arm"],
    cost=1.2,
)
def to_box(robot: Quadruped, cube: Cube) -> Ticks:
    """Put the cube in the box of its colour, stepping up to the table first if need be."""
    yield from stowing_after(robot, _put_in_box(robot, cube))


def _fetch(robot: Quadruped, cube: Cube) -> Ticks:
    by_table = robot.whereabouts.place(cube) == robot.zone == "table"
    yield from _take(robot, cube)
    if by_table:
        yield from _come_round_table(robot, cube)
    if not holding(robot, cube):
        yield from settle(robot, cube)
        raise slipped(robot, cube)


def _put_in_rack(robot: Quadruped, cube: Cube) -> Ticks:
    for retries_left in reversed(range(RESEATINGS + 1)):
        try:
            return (yield from put(robot, cube, _free_pocket(robot, cube)))
        except Failed:
            if not (retries_left and on_back(robot, cube)) or _seated(robot, cube):
                raise
        yield from _take(robot, cube)


def _put_in_box(robot: Quadruped, cube: Cube) -> Ticks:
    yield from finish(robot)
    was_lying = lying(robot)
    yield from step_up(robot, TABLE_STANCE)
    body, box = robot.tracker.pose("body"), robot.whereabouts.box_for(cube)
    yield from put(robot, cube, _first_free(robot, cube, [to_body(body, to_world(box, p)) for p in BOX_PLACES]))
    if was_lying:
        yield from _go(robot, [])
        yield from lie(robot)


def _take(robot: Quadruped, cube: Cube) -> Ticks:
    """Try one grip after another until the cube comes up."""
    place = robot.whereabouts.place(cube)
    for attempt, grip in enumerate(GRIPS):
        yield from approach(robot, cube, from_another_side=attempt > 0 and attempt % TRIES_PER_STANCE == 0)
        if on_table(robot, cube) and attempt % 2 == 0:
            grip = grip._replace(raised=BY_THE_TOP)
        if (yield from grasp(robot, _topmost(robot, cube), grip)):
            if robot.whereabouts.held != cube:
                yield from _set_aside(robot)
            elif (yield from lift(robot, cube)):
                return
        robot.arm.open(grip.opening)
        robot.arm.stow()
        yield from settle(robot, cube)
        if robot.whereabouts.place(cube) != place:
            raise slipped(robot, cube)
    raise Failed("missed", f"{len(GRIPS)} grasps did not lift {cube}")


def _topmost(robot: Quadruped, cube: str) -> str:
    """The cube that lies on top of this one in the rack, or else the cube itself."""
    if robot.whereabouts.place(cube) != BACK:
        return cube
    x, y, z = robot.whereabouts.sight(cube)
    on_top = (x, y, z + CUBE_SIDE)
    piled = (other for other in robot.cubes if math.dist(robot.whereabouts.sight(other), on_top) < PILED)
    return next((other for other in piled if other != cube), cube)


def approach(robot: Quadruped, cube: Cube, from_another_side: bool) -> Ticks:
    """Bring a cube within the arm's reach."""
    if on_back(robot, cube):
        return
    yield from finish(robot)
    if on_table(robot, cube):
        yield from step_up(robot, TABLE_STANCE._replace(y=robot.tracker.pose(cube).y))
    elif from_another_side or not (lying(robot) and within_reach(robot, cube)):
        for _ in range(TRIES_PER_STANCE):
            yield from _go(robot, route_to_cube(robot, cube, NEW_ANGLE if from_another_side else 0.0))
            if within_reach(robot, cube):
                break
        yield from lie(robot)


def _come_round_table(robot: Quadruped, cube: Cube) -> Ticks:
    """Bring a cube fetched from behind the table back to its front, so that later walks start in the open."""
    route = way_to(robot, TABLE_STANCE)
    if len(route) > 1:
        yield from wait_until(robot, lambda: robot.arm.at_rest, MOVE_SECONDS)
        if holding(robot, cube):
            yield from _go(robot, route)
            yield from lie(robot)


def step_up(robot: Quadruped, stance: Pose2) -> Ticks:
    """Stand at a stance, unless the robot already does."""
    body, (metres, radians) = robot.tracker.pose("body"), AT_STANCE
    if stance.distance(body) > metres or abs(math.remainder(stance.yaw - body.yaw, math.tau)) > radians:
        yield from _go(robot, way_to(robot, stance))
    elif lying(robot):
        yield from _go(robot, [])


def _go(robot: Quadruped, route: Sequence[Pose2]) -> Ticks:
    """Stow the arm, stand, and walk a route, turning on the spot before each leg as `route_to` assumes."""
    robot.arm.stow()
    yield from wait_until(robot, lambda: robot.arm.legs_left <= 1, MOVE_SECONDS)
    yield from stand(robot)
    for spot in route:
        here = robot.tracker.pose("body").planar
        if abs(math.remainder(spot.yaw - here.yaw, math.tau)) > SLIGHT_TURN:
            yield from walk(robot, here._replace(yaw=spot.yaw), tolerance=ROUGHLY)
        yield from walk(robot, spot, tolerance=TOLERANCE if spot is route[-1] else ROUGHLY)


def _set_aside(robot: Quadruped) -> Ticks:
    """Move a cube that came up in place of the wanted one to a free pocket, if it was on the back."""
    other = robot.whereabouts.held
    if other and robot.arm.grasp_point()[2] > POCKET_HEIGHT - ROOM / 2:
        yield from put(robot, other, _free_pocket(robot, other))


def _seated(robot: Quadruped, cube: Cube) -> bool:
    x, y, z = robot.whereabouts.sight(cube)
    return x < POCKET_ROWS[0] + ROOM / 2 and abs(y) < POCKET_COLUMN + ROOM / 2 and z < POCKET_HEIGHT


def _free_pocket(robot: Quadruped, cube: str) -> Point:
    """Choose the free pocket that needs the shortest swing: on the hand's side, and nearest the arm."""
    side = math.copysign(POCKET_COLUMN, robot.arm.grasp_point()[1])
    pockets = [(x, y, POCKET_HEIGHT) for y, x in product((side, -side, 0.0), POCKET_ROWS)]
    return _first_free(robot, cube, pockets)


def _first_free(robot: Quadruped, cube: str, places: Sequence[Point]) -> Point:
    """Choose the first place that is clear of the other cubes, or else the clearest."""
    others = [robot.whereabouts.sight(other) for other in robot.cubes if other != cube]
    return max(places, key=lambda place: min([ROOM, *(math.dist(place, other) for other in others)]))
