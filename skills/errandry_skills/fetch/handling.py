"""The facts about a mug and the hand, and the four skills that pick it up and put it down."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from errandry import Failed, Ticks, predicate, skill
from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry.robot import wait_until
from errandry_skills.fetch.things import Mug, Room

if TYPE_CHECKING:
    from errandry_skills.fetch.robot import Manipulator, MobileManipulator

GRIP_HEIGHT = 0.065
"""Metres above its foot at which a mug is held."""
AROUND = 0.025
"""Metres from that point within which the open hand would close on it."""
DROP = 0.002
"""Metres above the surface to which it is carried."""
LETTING_GO = 0.22
"""Seconds for the fingers to open fully once they have begun to part."""
ASTRAY, TOPPLED = 0.1, 0.15
"""Metres from its place, and radians of roll or pitch, beyond which a mug that was put down is not delivered."""
GLANCE = 0.3
"""Seconds for a dropped mug to settle and be seen."""
LAST_LOOK = 1.0
"""The most seconds that it waits to see or miss a mug that it has put down."""
LOBBY = Pose2(0.9, 0)
"""Where the robot lines up with the place, in the place's frame."""
MOVE_SECONDS = 5.0
"""The most that the fingers may take to close, or the arm to fold."""


@predicate
def poised(robot: "Manipulator", mug: Mug) -> bool:
    """The open hand is round the mug."""
    foot = robot.sightings.mug
    if foot is None or robot.sightings.lost or robot.body.holding or robot.body.tucked:
        return False
    x, y, _ = robot.pose.relative(foot)
    return math.dist(robot.body.hand, (x, y, foot.z + GRIP_HEIGHT)) < AROUND


@predicate
def holding(robot: "Manipulator", mug: Mug) -> bool:
    """The mug is between the closed fingers."""
    return robot.body.holding


@predicate
def lifted(robot: "Manipulator", mug: Mug) -> bool:
    """The mug is held clear of its surface, and the arm is folded for driving or is folding."""
    return robot.body.holding and robot.body.withdrawn


@predicate
def delivered(robot: "Manipulator", mug: Mug) -> bool:
    """The mug was let go at its place, was not then seen astray, and has not been picked up since."""
    return robot.body.let_go


@skill(
    requires="at(room) and in_room(mug, room) and not holding(mug) and not poised(mug)",
    effects="poised(mug)",
    needs=["base", "arm"],
    cost=2.7,
)
def approach(robot: "MobileManipulator", mug: Mug, room: Room) -> Ticks:
    """Drive up to the mug while reaching for it, until the open hand is round it."""

    def aim() -> Pose:
        foot = robot.sightings.mug
        if foot is None or robot.sightings.lost:
            raise Failed("mug_gone")
        return foot._replace(z=foot.z + GRIP_HEIGHT)

    yield from _reach(robot, aim)


@skill(
    requires="poised(mug)",
    effects="holding(mug) and not poised(mug) and all(not in_room(mug, r) for r in Room)",
    needs=["base", "arm"],
    cost=0.2,
)
def grasp(robot: "MobileManipulator", mug: Mug) -> Ticks:
    """Close the fingers on the mug, with the base held still."""
    robot.drive.cancel()
    robot.body.close()
    yield from await_arm(robot, lambda: not robot.body.closing)
    if not robot.body.holding:
        robot.body.tuck()
        yield from await_arm(robot, lambda: robot.body.withdrawn)
        raise Failed("missed")


@skill(requires="holding(mug) and not lifted(mug)", effects="lifted(mug)", needs=["base", "arm"], cost=0.6)
def lift(robot: "MobileManipulator", mug: Mug) -> Ticks:
    """Raise the mug with the base held still, and start to fold the arm."""
    robot.drive.cancel()
    robot.body.tuck()
    yield from await_arm(robot, lambda: robot.body.withdrawn)
    if not robot.body.holding:
        yield from robot.wait(GLANCE)
        raise Failed("slipped")


@skill(
    requires="holding(mug) and lifted(mug) and any(at(r) and destination(r) for r in Room)",
    effects="delivered(mug) and not holding(mug) and not lifted(mug)",
    needs=["base", "arm"],
    cost=3.2,
)
def place(robot: "Manipulator", mug: Mug) -> Ticks:
    """Drive up to the mug's place while reaching for it, stand the mug there, and draw the arm back."""
    yield from put_down(robot, robot.hardware.errand.place)


def put_down(robot: "MobileManipulator", spot: Pose) -> Ticks:
    """Stand the held mug on a spot, whose yaw points from the surface's free edge into the room."""

    def aim() -> Pose:
        if not robot.body.holding:
            raise Failed("slipped")
        return spot._replace(z=spot.z + GRIP_HEIGHT + DROP)

    yield from _reach(robot, aim, spot.planar.compose(LOBBY))
    yield from await_arm(robot, lambda: robot.body.at_rest)
    robot.body.open()
    yield from await_arm(robot, lambda: not robot.body.holding)
    yield from robot.wait(LETTING_GO)
    robot.body.tuck()
    yield from await_arm(robot, lambda: robot.body.tucked)
    yield from wait_until(robot, lambda: robot.sightings.in_view or robot.sightings.lost, LAST_LOOK)
    if _is_astray(robot, spot):
        robot.body.let_go = False
        raise Failed("misplaced")


def _is_astray(robot: "MobileManipulator", spot: Pose) -> bool:
    """Whether the detector shows that the mug does not stand at its place."""
    if (foot := robot.sightings.mug) is None:
        return robot.sightings.lost
    return math.dist(foot[:3], spot[:3]) > ASTRAY or max(abs(foot.roll), abs(foot.pitch)) > TOPPLED


def _reach(robot: "MobileManipulator", aim: Callable[[], Pose], lobby: Pose2 | None = None) -> Ticks:
    from errandry_skills.fetch.reaching import ReachMotion  # It needs numba, which loading the plugin must not.

    return ReachMotion(robot, aim, lobby).run()


def await_arm(robot: "MobileManipulator", done: Callable[[], bool]) -> Ticks:
    """Wait for the arm or the fingers to finish a move, or fail."""
    if not (yield from wait_until(robot, done, MOVE_SECONDS)):
        raise Failed("arm_stuck", f"the arm or the fingers took more than {MOVE_SECONDS:g} s")
