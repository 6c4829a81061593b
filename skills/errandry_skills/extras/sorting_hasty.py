"""Two skills that save time by taking a risk. A grab often misses, which does no harm. A throw can lose its cube."""

import math

from errandry import Failed, Ticks, predicate, skill
from errandry.robot import wait_until
from errandry_skills import sorting
from errandry_skills.control.arm import TOP_SPEED, above, carried
from errandry_skills.control.arm_geometry import DOWN, Reach, reach_for, steepest
from errandry_skills.control.frames import to_body, to_world
from errandry_skills.sorting import Cube, Quadruped
from errandry_skills.sorting.cubes import approach, from_hand, step_up
from errandry_skills.sorting.handling import MOVE_SECONDS, Grip, lift, settle, slipped, stowing_after
from errandry_skills.sorting.things import HAND_EMPTY
from errandry_skills.sorting.walking import TABLE_STANCE, finish
from errandry_skills.sorting.whereabouts import CUBE_SIDE, WRONG_BOX

CLOSE_WITHIN = 0.045
"""Metres from the cube at which a grab's fingers start to close, so that they meet it as the hand arrives."""
DWELL_SECONDS = 0.03
"""How long the hand stays down."""

GRAVITY = 9.81
THROW_HEIGHT = 0.12
"""Above the trunk's centre."""
AIM = (0.03, 0.0, 0.0)
"""In the box's frame. A throw that is long meets the high back wall, while one that is short falls off the table."""
RUN_UP = 0.6
"""Radians of swing in which the hand gets up to speed."""
OVERRUN = 0.1
"""Radians past the ideal release at which the fingers open. The arm brakes at once, and so takes speed off the cube."""
BACK_SWING = 2.4
"""The yaw for which the arm heads while the cube flies, to be near the next one."""
FLIGHT_SECONDS = 0.4


@predicate
def lost(robot: Quadruped, cube: Cube) -> bool:
    """The cube lies in a deep box of another colour, where the fingers cannot reach it."""
    return robot.whereabouts.place(cube) == WRONG_BOX


@skill(
    requires=f"{HAND_EMPTY} and lying() and any(at(z) and on_floor(cube, z) for z in Zone)",
    effects="holding(cube) and all(not on_floor(cube, z) for z in Zone)",
    order=from_hand,
    needs=["legs", "arm"],
    cost=1.1,
)
def grab(robot: Quadruped, cube: Cube) -> Ticks:
    """Take a cube from the floor in one swoop, aimed by one sighting, with the fingers closing on the way down."""
    yield from stowing_after(robot, _swoop(robot, cube))


@skill(
    requires="holding(cube) and at(table) and not lying()",
    effects="in_box(cube) and not holding(cube)",
    needs=["legs", "arm"],
    cost=0.8,
)
def throw(robot: Quadruped, cube: Cube) -> Ticks:
    """Let go of the cube in mid-swing, so that it flies into its box while the arm turns back for the next."""
    yield from stowing_after(robot, _throw(robot, cube))


def _swoop(robot: Quadruped, cube: Cube) -> Ticks:
    yield from approach(robot, cube, from_another_side=False)
    arm, grip, (x, y, z) = robot.arm, Grip(), robot.whereabouts.sight(cube)
    target = reach_for((x, y, z + grip.raised))
    arm.open(grip.opening)
    arm.travel(above(target), target)
    yield from wait_until(robot, lambda: math.dist(arm.grasp_point(), target.point) < CLOSE_WITHIN, MOVE_SECONDS)
    arm.close()
    yield from wait_until(robot, lambda: not arm.legs_left, MOVE_SECONDS)
    yield from robot.wait(DWELL_SECONDS)
    if not (yield from lift(robot, cube)):
        arm.open(grip.opening)
        raise Failed("missed", f"{cube} did not come up")


def _throw(robot: Quadruped, cube: Cube) -> Ticks:
    yield from finish(robot)
    yield from step_up(robot, TABLE_STANCE)
    arm, hand = robot.arm, reach_for(robot.arm.grasp_point())
    side = math.copysign(1.0, hand.yaw)
    box = to_body(robot.tracker.pose("body"), to_world(robot.whereabouts.box_for(cube), AIM))
    release = _release(reach_for(box), side)

    def to_go() -> float:
        return side * (reach_for(arm.grasp_point()).yaw - release.yaw)

    rise = [above(hand)] if hand.height < THROW_HEIGHT else []
    wind_up = [release._replace(yaw=release.yaw + side * RUN_UP)] if to_go() < RUN_UP else []
    arm.follow(*rise, *wind_up, release._replace(yaw=release.yaw - side * RUN_UP))
    yield from wait_until(robot, lambda: arm.legs_left <= 1 and to_go() < -OVERRUN, MOVE_SECONDS)
    arm.open()
    arm.follow(carried(release._replace(yaw=side * BACK_SWING)))
    yield from _watch_flight(robot, cube)


def _watch_flight(robot: Quadruped, cube: Cube) -> Ticks:
    """Wait until the cube has sunk into its box, or has come to rest. Fail if that is anywhere else."""
    rim = robot.whereabouts.box_for(cube).z

    def has_sunk() -> bool:
        return robot.tracker.pose(cube).z < rim and sorting.in_box(robot, cube)

    if not (yield from wait_until(robot, has_sunk, FLIGHT_SECONDS)):
        yield from settle(robot, cube)
    if sorting.in_box(robot, cube):
        return
    robot.arm.stow()  # meanwhile a cube that teeters on a wall falls one way or the other
    yield from wait_until(robot, lambda: robot.arm.at_rest, MOVE_SECONDS)
    if lost(robot, cube):
        raise Failed("lost", f"{cube} fell into a box of another colour, too deep to take it out")
    raise slipped(robot, cube)


def _release(box: Reach, side: float) -> Reach:
    """Find where a cube must leave a swing from one side, on the tangent, to fall on a box.

    It flies for T = √(2·drop / g), and so covers ω·r·T at right angles to the radius r.
    """
    seconds = math.sqrt(2 * (THROW_HEIGHT - box.height - CUBE_SIDE) / GRAVITY)
    lead = math.atan(TOP_SPEED * seconds)
    return steepest(Reach(box.yaw + side * lead, box.radius * math.cos(lead), THROW_HEIGHT, DOWN))
