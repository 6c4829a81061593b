"""Opening the door by its handle, walking through it, and shutting it with the tail.

The tracker's `door` is the foot of the hinge, and its yaw is the angle by which the door is open. The leaf opens away
from the start, and its hinge is on the robot's left.
"""

import math
from collections import deque
from collections.abc import Generator
from typing import NamedTuple

from errandry import Failed, Ticks, predicate, skill
from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry_skills.control.arm_geometry import Reach, reach_for
from errandry_skills.control.frames import to_body
from errandry_skills.sorting.handling import stowing_after
from errandry_skills.sorting.robot import Quadruped
from errandry_skills.sorting.things import HAND_EMPTY
from errandry_skills.sorting.walking import PATIENCE, arrival, finish, until, walk, way_to


class Stroke(NamedTuple):
    """A move of the hand to so many metres beyond and above the handle's pivot, in at least so many seconds."""

    forward: float
    up: float
    seconds: float


# Angles of the leaf, in radians.
HOME = 0.01
AJAR = 0.03
WIDE = 1.0
CLEAR = 1.22
SWUNG_BACK = 0.05
STILL = 0.015
STILL_SECONDS = 0.25

# Where the robot's centre goes, in metres beyond the hinge and to its left.
LANE = -0.6
APPROACH = (-0.9, LANE)
HANDLE_STANCE = (-0.4, LANE)
LUNGE = (-0.2, LANE)
BEYOND_LEAF = (1.2, LANE)
STRAIGHT_ON = 0.75
"""Metres walked before veering towards the handle, so that cubes left on the floor pass between the feet."""
NEARLY_THERE = 0.3
"""Metres from the end of a walk at which the next skill may take over."""

ALONG_LEVER = 0.1
"""Metres from the handle's pivot at which the fingers press."""
OVER_LEVER = Stroke(0.012, 0.05, 0.1)
PRESSED = Stroke(0.012, -0.04, 0.2)
CRACKED = Stroke(0.075, -0.04, 0.2)
SHOVED = Stroke(0.15, -0.04, 0.2)
READY = Reach(-0.4, 0.18, 0.19, 0.2)
"""The arm's pose as the robot arrives: above the lever, and just short of it."""
PRESSES = 3
TURNED = 0.3
"""Radians by which the lever must turn to draw the bolt."""

# Where the robot's centre goes to shut the door, in metres along the leaf and out from its far face.
PAST_EDGE = (1.1, 0.55)
BEHIND = (0.7, 0.56)
TAIL_TOUCHING = (0.7, 0.44)
PUSH_AHEAD = 0.35
"""Radians by which the robot's goal leads the leaf."""


def _angle(robot: Quadruped) -> float:
    return robot.tracker.pose("door").yaw


def _in_lane(robot: Quadruped, offset: tuple[float, float]) -> Pose2:
    hinge = robot.tracker.pose("door")
    return Pose2(hinge.x, hinge.y).shifted(*offset)


def _by_leaf(robot: Quadruped, offset: tuple[float, float], angle: float) -> Pose2:
    """A spot that faces away from the leaf, were the leaf at this angle."""
    hinge, (along, out) = robot.tracker.pose("door"), offset
    return Pose2(hinge.x, hinge.y, angle).shifted(out, -along)


@predicate
def door_open(robot: Quadruped) -> bool:
    """The door is ajar or wider, so it swings when pushed."""
    return _angle(robot) > AJAR


@predicate
def door_latched(robot: Quadruped) -> bool:
    """The door is shut, and held by its latch if it has one."""
    return not door_open(robot)


@skill(requires="not lying() and (at(start) or at(at_door))", effects=arrival("at_door"), needs=["legs"], cost=3.6)
def walk_to_door(robot: Quadruped) -> Ticks:
    """Walk to where the arm reaches the handle."""
    body, approach = robot.tracker.pose("body"), _in_lane(robot, APPROACH)
    route = [Pose2(min(body.x + STRAIGHT_ON, approach.x), body.y), approach] if robot.zone == "start" else []
    robot.legs.follow(*route, _in_lane(robot, HANDLE_STANCE))
    yield from finish(robot, lambda: robot.legs.remaining < NEARLY_THERE and robot.zone == "at_door")


@skill(
    requires=f"not lying() and at(at_door) and not door_open() and {HAND_EMPTY}",
    effects="door_open() and not door_latched()",
    needs=["legs", "arm"],
    cost=3.5,
)
def open_door(robot: Quadruped) -> Ticks:
    """Press the handle down and shove the door wide."""
    yield from stowing_after(robot, _open(robot))


def _open(robot: Quadruped) -> Ticks:
    for _ in range(PRESSES):
        if (yield from _press_handle(robot)) or door_open(robot):
            break
        robot.arm.stow()
        yield from _await_arm(robot)
    else:
        raise Failed("missed", "the handle did not turn")
    if not door_open(robot):
        yield from _shove(robot)
    robot.arm.stow()
    yield from _let_swing(robot, WIDE)


def _await_arm(robot: Quadruped) -> Ticks:
    yield from until(robot, lambda: robot.arm.at_rest, PATIENCE, "blocked")


def _move_hand(robot: Quadruped, pivot: Pose, stroke: Stroke) -> Ticks:
    point = pivot.x + stroke.forward, pivot.y + ALONG_LEVER, pivot.z + stroke.up
    robot.arm.follow(reach_for(to_body(robot.tracker.pose("body"), point), pitch=0.0), seconds=stroke.seconds)
    yield from _await_arm(robot)


def _press_handle(robot: Quadruped) -> Generator[None, None, bool]:
    """Step up to the door and bring the closed fingers down on the lever. Say whether it turned."""
    robot.arm.close()
    robot.arm.travel(READY)
    yield from walk(robot, _in_lane(robot, HANDLE_STANCE))
    yield from _await_arm(robot)
    if door_open(robot):
        return False
    pivot = robot.tracker.pose("handle")
    yield from _move_hand(robot, pivot, OVER_LEVER)
    yield from _move_hand(robot, pivot, PRESSED)
    return robot.tracker.pose("handle").roll < -TURNED


def _shove(robot: Quadruped) -> Ticks:
    """With the lever held down, try the door gently. If it gives, push with arm and legs together."""
    pivot = robot.tracker.pose("handle")
    yield from _move_hand(robot, pivot, CRACKED)
    if not door_open(robot):
        yield from _move_hand(robot, pivot, PRESSED)
        yield from _move_hand(robot, pivot, OVER_LEVER)
        raise Failed("locked", "the handle turns, but the door does not move")
    robot.legs.follow(_in_lane(robot, LUNGE))
    yield from _move_hand(robot, pivot, SHOVED)
    robot.legs.follow(_in_lane(robot, HANDLE_STANCE))


def _let_swing(robot: Quadruped, enough: float) -> Ticks:
    """Wait until the door is open by `enough` radians, or has stopped. Fail if it has shut."""
    angles: deque[float] = deque(maxlen=round(STILL_SECONDS / robot.clock.period))

    def swung() -> bool:
        angles.append(_angle(robot))
        return angles[-1] > enough or (len(angles) == angles.maxlen and max(angles) - min(angles) < STILL)

    yield from until(robot, lambda: swung() or not door_open(robot), 2 * PATIENCE, "door_swinging")
    if not door_open(robot):
        raise Failed("door_shut", "the door swung shut")


@skill(
    requires="not lying() and (at(at_door) and door_open() or at(doorway))",
    effects=arrival("past_door"),
    needs=["legs"],
    cost=2.5,
)
def walk_through(robot: Quadruped) -> Ticks:
    """Walk through the doorway and past the leaf, nosing the door wide if it is only ajar."""
    stance = _in_lane(robot, HANDLE_STANCE)
    widest = 0.0

    def swinging_back() -> bool:
        nonlocal widest
        widest = max(widest, _angle(robot))
        return robot.zone == "at_door" and _angle(robot) < widest - SWUNG_BACK

    if robot.zone == "at_door":
        robot.legs.follow(stance)
        yield from _let_swing(robot, CLEAR)
    route = [stance] if robot.zone == "at_door" else []
    robot.legs.follow(*route, _in_lane(robot, BEYOND_LEAF))
    yield from finish(robot, lambda: robot.legs.remaining < NEARLY_THERE or swinging_back())
    if robot.zone != "past_door":
        yield from walk(robot, stance)
        yield from _let_swing(robot, math.inf)
        raise Failed("door_shut", "the door swung back")


@skill(
    requires="not lying() and (at(past_door) or at(table)) and door_open()",
    effects=f"door_latched() and not door_open() and {arrival('past_door')}",
    needs=["legs"],
    cost=4.9,
)
def close_door(robot: Quadruped) -> Ticks:
    """Walk round the leaf and back into it, tail first, until it latches."""
    robot.legs.follow(*_way_behind(robot))
    yield from finish(robot, lambda: robot.legs.remaining < TAIL_TOUCHING[1] / 4)

    def push() -> bool:
        robot.legs.follow(_by_leaf(robot, TAIL_TOUCHING, max(0.0, _angle(robot) - PUSH_AHEAD)))
        return _angle(robot) < HOME

    yield from until(robot, push, 2 * PATIENCE, "door_stuck")


def _way_behind(robot: Quadruped) -> list[Pose2]:
    """The spots between the robot and the far face of the leaf."""
    angle, body = _angle(robot), robot.tracker.pose("body")
    out = to_body(robot.tracker.pose("door"), body[:3])[0]
    behind = _by_leaf(robot, BEHIND, angle)
    if robot.zone == "past_door" and out > TAIL_TOUCHING[1] / 2:
        return [behind]
    return [*way_to(robot, _in_lane(robot, BEYOND_LEAF)), _by_leaf(robot, PAST_EDGE, angle), behind]
