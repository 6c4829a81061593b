"""Going from room to room, and looking for the mug."""

import math
from collections.abc import Callable
from contextlib import suppress

from errandry import Failed, Ticks, belief, predicate, skill
from errandry.navigation import Pose2, Twist
from errandry.robot import wait_until
from errandry_skills.fetch.handling import await_arm, delivered
from errandry_skills.fetch.robot import Manipulator, MobileManipulator
from errandry_skills.fetch.rooms import IN_ROOM
from errandry_skills.fetch.things import Mug, Room

TRAVEL_SECONDS = 240.0
VIEWPOINT_SECONDS = 15.0
HAND_OVER = 2.6
"""Metres from the mug at which the next skill may take over, once the robot is in the room."""
BEFORE_PLACE = 1.3
OWN_ROOM_BIAS = 1.4
"""A mug is taken to be in the robot's own room, unless another room's coordinates are this many times nearer."""
SEEN_FROM_BIAS = 2.5
"""The same, for the room from inside which it was seen. A small room's middle may be just behind the wall."""
SETBACK_METRES = 30.0
ROOM_RADIUS = 4.6
"""Metres from a room's rough coordinates within which its surfaces lie."""
SEEN_MARGIN = 0.45
"""Metres. A mug may stand this far behind what the lidar meets."""
MAX_VIEWPOINTS = 4


@belief
def at(room: Room) -> None:
    """The robot last navigated to this room."""


@belief
def destination(room: Room) -> None:
    """The mug is wanted in this room."""


@belief
def usual(mug: Mug, room: Room) -> None:
    """The robot has been told to look here first."""


@predicate
def in_room(robot: Manipulator, mug: Mug, room: Room) -> bool:
    """The mug was seen standing in this room, and has not been missed since."""
    return _room_of_mug(robot) == room and not robot.body.holding and not delivered(robot, mug)


@predicate
def lost(robot: Manipulator, mug: Mug) -> bool:
    """The mug is no longer where it was seen."""
    return robot.sightings.lost


def _room_of_mug(robot: Manipulator) -> str | None:
    if (mug := robot.sightings.mug) is None:
        return None
    rooms, place = robot.hardware.errand.rooms, Pose2(mug.x, mug.y)
    biases = {robot.room: OWN_ROOM_BIAS, robot.seen_from: SEEN_FROM_BIAS}
    return min(rooms, key=lambda name: rooms[name].distance(place) / biases.get(name, 1))


def _remoteness(robot: Manipulator, room: Room) -> tuple[bool, float]:
    """The room in which it has glimpsed the mug comes first, then the nearest that it has not failed to reach."""
    distance = robot.pose.distance(robot.hardware.errand.rooms[room])
    return _room_of_mug(robot) != room, distance + SETBACK_METRES * robot.setbacks[room]


@skill(
    requires="not at(room) and all(lifted(m) for m in Mug if holding(m))",
    effects="all(not at(r) for r in Room) and at(room) and all(not poised(m) for m in Mug)",
    prefer="""
        destination(room) if any(holding(m) for m in Mug)
        else any(in_room(m, room) for m in Mug) if any(in_room(m, r) for m in Mug for r in Room)
        else any(
            not known(in_room(m, room))
            and (usual(m, room) or all(known(in_room(m, r)) for r in Room if usual(m, r) and not at(r)))
            for m in Mug
        )
    """,
    order=_remoteness,
    needs=["base", "arm"],
    cost=14,
)
def navigate(robot: Manipulator, room: Room) -> Ticks:
    """Drive to a room, mapping on the way. It ends in the room, once the mug or the place is near, still rolling."""
    errand = robot.hardware.errand
    place = errand.place.planar
    delivering = robot.body.holding and min(errand.rooms, key=lambda name: errand.rooms[name].distance(place)) == room
    goal = place.compose(Pose2(BEFORE_PLACE, 0.0)) if delivering else errand.rooms[room]

    def mug_is_near() -> bool:
        mug = robot.sightings.mug
        in_reach = mug is not None and robot.pose.distance(mug) < HAND_OVER
        return in_reach and _room_of_mug(robot) == room and robot.is_in(room)

    previous, robot.room = robot.room, room
    try:
        yield from travel(robot, goal, TRAVEL_SECONDS, mug_is_near)
    except BaseException as ending:
        robot.room = previous
        robot.setbacks[room] += isinstance(ending, Failed)
        raise


@skill(
    requires="""
        at(room) and not holding(mug) and not known(in_room(mug, room))
        and (usual(mug, room) or all(known(in_room(mug, r)) for r in Room if usual(mug, r)))
    """,
    observes="in_room(mug, room)",
    needs=["base", "arm"],
    cost=3,
)
def locate(robot: Manipulator, mug: Mug, room: Room) -> Ticks:
    """Look round a room for the mug. The usual room must be searched first.

    It turns round, then goes nearer to the room's far parts, until the mug is seen or nothing is left to see.
    If that took it out of the room, it comes back.
    """

    centre = robot.hardware.errand.rooms[room]

    def found() -> bool:
        """A mug that was glimpsed through a doorway, and only seems to be next door, may yet be here."""
        mug = robot.sightings.mug
        placed = robot.seen_from is not None or _room_of_mug(robot) == room
        return mug is not None and (placed or centre.distance(mug) > ROOM_RADIUS)

    if found():
        return
    try:
        yield from travel(robot, centre, TRAVEL_SECONDS, found)
        unseen = _far_parts(robot, centre)
        yield from _turn(robot, math.tau - robot.hardware.detector.field_of_view / 2, found)
        for _ in range(MAX_VIEWPOINTS):
            if found() or not unseen:
                break
            yield from _look_at(robot, min(unseen, key=robot.pose.distance), found)
            unseen = [part for part in unseen if not _is_covered(robot, part)]
        yield from travel(robot, centre, TRAVEL_SECONDS, lambda: robot.is_in(room))
    finally:
        robot.drive.cancel()


@skill(requires="lost(mug)", effects="not lost(mug) and all(not known(in_room(mug, r)) for r in Room)", cost=0)
def forget(robot: Manipulator, mug: Mug) -> None:
    """Take every room for unsearched, since the mug has been moved."""
    robot.sightings.forget()


def travel(robot: MobileManipulator, goal: Pose2, seconds: float, enough: Callable[[], bool]) -> Ticks:
    """Let the navigator drive until the robot is near the goal, or `enough` holds. It leaves the base rolling."""

    def has_arrived() -> bool:
        if enough() or robot.pose.distance(goal) < IN_ROOM or robot.drive.progress == "arrived":
            return True
        if robot.drive.progress == "no_route":
            raise Failed("no_route", "every way there is blocked")
        return False

    robot.body.tuck()
    yield from await_arm(robot, lambda: robot.body.tucked)
    robot.drive.go(goal, IN_ROOM / 2)
    try:
        if not (yield from wait_until(robot, has_arrived, seconds)):
            raise Failed("no_route", f"it was not there after {seconds:g} s")
    except BaseException:
        robot.drive.cancel()
        raise


def _turn(robot: Manipulator, angle: float, enough: Callable[[], bool]) -> Ticks:
    """Turn on the spot, by odometry."""
    base = robot.hardware.base
    turned, yaw = 0.0, base.odometry().yaw

    def is_done() -> bool:
        return abs(turned) >= abs(angle) or enough()

    for _ in wait_until(robot, is_done, 2 * abs(angle) / base.limits.turn + 2):
        robot.drive.command(Twist(0.0, math.copysign(base.limits.turn, angle)))
        yield
        turned += math.remainder(base.odometry().yaw - yaw, math.tau)
        yaw = base.odometry().yaw


def _far_parts(robot: Manipulator, centre: Pose2) -> list[Pose2]:
    """Find what the lidar meets that may belong to the room, and is too far for the detector from here."""
    scan, beyond = robot.scan, robot.hardware.detector.reach - SEEN_MARGIN
    beams = zip(scan.ranges.tolist(), scan.angles.tolist(), strict=True)
    parts = [robot.pose.compose(Pose2(r * math.cos(a), r * math.sin(a))) for r, a in beams if beyond < r < scan.reach]
    return [part for part in parts if part.distance(centre) < ROOM_RADIUS]


def _look_at(robot: Manipulator, part: Pose2, enough: Callable[[], bool]) -> Ticks:
    """Drive half-way into the detector's range of a place, and face it."""
    x, y, _ = robot.pose.relative(part)
    share = max(0.0, 1 - robot.hardware.detector.reach / 2 / math.hypot(x, y))
    with suppress(Failed):
        yield from travel(robot, robot.pose.compose(Pose2(share * x, share * y)), VIEWPOINT_SECONDS, enough)
    x, y, _ = robot.pose.relative(part)
    yield from _turn(robot, math.atan2(y, x), enough)


def _is_covered(robot: Manipulator, part: Pose2) -> bool:
    x, y, _ = robot.pose.relative(part)
    detector = robot.hardware.detector
    return math.hypot(x, y) < detector.reach - SEEN_MARGIN and abs(math.atan2(y, x)) < detector.field_of_view / 2
