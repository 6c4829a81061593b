"""Where the mugs are, and the skills that take one from a counter and stand it on another."""

import math
from collections.abc import Generator

from errandry import Failed, Ticks, predicate, skill
from errandry.robot import wait_until
from errandry_skills.control.profiles import steer
from errandry_skills.fetch.handling import approach, grasp, lift, put_down
from errandry_skills.fetch.things import Mug, Room
from errandry_skills.rounds.robot import Courier

LOOKING_SECONDS = 4.0


@predicate
def holding(robot: Courier, mug: Mug) -> bool:
    """The mug is between the closed fingers."""
    return robot.body.holding and robot.sightings.watched == mug


@predicate
def lies_in(robot: Courier, mug: Mug, room: Room) -> bool:
    """The mug stands on this room's counter."""
    return robot.mugs.get(mug) == room and not holding(robot, mug)


@skill(
    requires="at(room) and lies_in(mug, room) and not any(holding(m) for m in Mug) and battery() >= 5",
    effects="holding(mug) and not lies_in(mug, room) and decrease(battery(), 5)",
    needs=["base", "arm"],
    cost=4,
    interruptible=False,
)
def pick(robot: Courier, mug: Mug, room: Room) -> Ticks:
    """Look for the mug at its spot on the counter, drive up to it while reaching, grasp it and lift it."""
    if not (yield from _look_for(robot, mug, room)):
        del robot.mugs[mug]
        raise Failed("mug_gone")
    yield from approach(robot, mug, room)
    yield from grasp(robot, mug)
    yield from lift(robot, mug)
    del robot.mugs[mug]


@skill(
    requires="at(room) and holding(mug) and battery() >= 5",
    effects="lies_in(mug, room) and not holding(mug) and decrease(battery(), 5)",
    needs=["base", "arm"],
    cost=4,
    interruptible=False,
)
def place(robot: Courier, mug: Mug, room: Room) -> Ticks:
    """Stand the mug at its spot on the counter, and draw the arm back."""
    try:
        yield from put_down(robot, robot.hardware.site.spots[mug, room])
    finally:
        if robot.body.let_go:
            robot.mugs[mug] = room


def _look_for(robot: Courier, mug: Mug, room: Room) -> Generator[None, None, bool]:
    """Turn to the mug's spot until the detector shows the mug, and tell whether it did."""
    spot, limits = robot.hardware.site.spots[mug, room], robot.hardware.base.limits

    def is_seen() -> bool:
        x, y, _ = robot.pose.relative(spot)
        robot.drive.command(steer(0.0, math.atan2(y, x), limits, robot.clock.period))
        return robot.sightings.in_view

    robot.sightings.forget()
    robot.sightings.watched = mug
    return (yield from wait_until(robot, is_seen, LOOKING_SECONDS))
