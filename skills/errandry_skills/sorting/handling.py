"""The hand's two moves: grasping a cube, and putting it down. Points are in the trunk's frame."""

import math
from collections.abc import Generator
from functools import partial
from typing import NamedTuple

from errandry import Failed, Ticks
from errandry.robot import wait_until
from errandry_skills.control.arm import above
from errandry_skills.control.arm_geometry import DOWN, Reach, reach_for, steepest
from errandry_skills.control.frames import Point
from errandry_skills.sorting.robot import Quadruped

SMOOTHING = 0.25
"""The weight of a new sighting. It cuts the noise to √(w / (2 − w)) = 0.38 of one sighting's."""
MOVED = 0.008
"""Metres that a cube must move for the hand to aim again."""
STILL = 0.005
STILL_SECONDS = 0.15

RAISED = 0.007
"""Metres from a cube's centre up to the grasp point, which keeps the fingertips above the rack's ridges."""
BY_THE_TOP = 0.016
"""The same, for a grip that keeps the fingertips above a box's walls."""
LIFTED = 0.012
FINGER_ROOM = 0.018
"""Metres by which the fingers part to let go."""
LET_GO_SECONDS = 0.08
GRIP_SECONDS = 0.4
FIRM_SECONDS = 0.05
MOVE_SECONDS = 4.0
FALL_SECONDS = 2.5


class Grip(NamedTuple):
    """A way to take hold of a cube: how far apart the fingers are, how steeply they come down, and how high."""

    opening: float = 0.062
    pitch: float = DOWN
    raised: float = RAISED


class Sighting:
    """A running average of where a cube is seen."""

    def __init__(self, robot: Quadruped, cube: str) -> None:
        self._see = partial(robot.whereabouts.sight, cube)
        self.point = self._see()

    def update(self) -> Point:
        """Take in this tick's sighting."""
        x, y, z = (old + SMOOTHING * (new - old) for old, new in zip(self.point, self._see(), strict=True))
        self.point = x, y, z
        return self.point


def stowing_after(robot: Quadruped, work: Ticks) -> Ticks:
    """Do some work with the arm, then stow it. A failure stops the arm, so it is raised only once the arm is in."""
    try:
        yield from work
    except Failed:
        robot.arm.stow()
        yield from wait_until(robot, lambda: robot.arm.at_rest, MOVE_SECONDS)
        raise
    robot.arm.stow()


def grasp(robot: Quadruped, cube: str, grip: Grip) -> Generator[None, None, bool]:
    """Come down on a cube and close the fingers, then say whether they hold anything."""
    arm, seen = robot.arm, Sighting(robot, cube)

    def aim() -> Reach:
        x, y, z = seen.point
        return steepest(reach_for((x, y, z + grip.raised), grip.pitch))

    arm.open(grip.opening)
    arm.travel(above(aim()))
    aimed_at = None
    for _ in robot.wait(MOVE_SECONDS):
        yield
        seen.update()
        if math.dist(seen.point, aimed_at) > MOVED if aimed_at else not arm.legs_left:
            aimed_at = seen.point
            arm.travel(above(aim()), aim())
        elif arm.at_rest:
            break
    arm.close()
    yield from wait_until(robot, lambda: robot.whereabouts.held, GRIP_SECONDS)
    yield from robot.wait(FIRM_SECONDS)
    return robot.whereabouts.held is not None


def lift(robot: Quadruped, cube: str) -> Generator[None, None, bool]:
    """Start to stow the arm, and say whether the cube in the hand has come with it."""
    seen = Sighting(robot, cube)
    clear = seen.point[2] + LIFTED
    robot.arm.stow()
    risen = yield from wait_until(robot, lambda: seen.update()[2] > clear, GRIP_SECONDS)
    return risen and robot.whereabouts.held == cube


def put(robot: Quadruped, cube: str, point: Point) -> Ticks:
    """Carry the held cube's centre to a point and let go. If it slips on the way, fail once it has come to rest."""
    arm = robot.arm
    hang = max(RAISED, arm.grasp_point()[2] - robot.whereabouts.sight(cube)[2])
    target = reach_for((point[0], point[1], point[2] + hang))
    arm.travel(above(target), target)
    yield from wait_until(robot, lambda: arm.at_rest or robot.whereabouts.held != cube, MOVE_SECONDS)
    if robot.whereabouts.held != cube:
        arm.open()
        arm.stow()
        yield from settle(robot, cube)
        raise slipped(robot, cube)
    arm.open(arm.opening + FINGER_ROOM)
    yield from robot.wait(LET_GO_SECONDS)


def slipped(robot: Quadruped, cube: str) -> Failed:
    """The failure that says where a dropped cube lies."""
    return Failed("slipped", f"{cube} fell, and is at {robot.whereabouts.place(cube)}")


def settle(robot: Quadruped, cube: str) -> Ticks:
    """Wait for a loose cube to stop moving."""
    seen = Sighting(robot, cube)
    for _ in range(round(FALL_SECONDS / STILL_SECONDS)):
        before = seen.point
        for _ in robot.wait(STILL_SECONDS):
            yield
            seen.update()
        if math.dist(before, seen.point) < STILL:
            return
