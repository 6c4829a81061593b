"""Going from room to room, and charging.

Charge is in per cent. A metre is predicted to take 1, which is more than it does, so distances are also drains.
"""

from errandry import Failed, Ticks, belief, predicate, quantity, skill
from errandry.robot import wait_until
from errandry_skills.fetch.search import TRAVEL_SECONDS, travel
from errandry_skills.fetch.things import Room
from errandry_skills.rounds.robot import Courier

MANOEUVRING = 1.0
"""Metres added to a route for braking and turning round."""
ON_THE_PAD = 0.06
DOCKING_SECONDS = 20.0
CHARGED = 99.9


@predicate
def at(robot: Courier, room: Room) -> bool:
    """The robot has driven to this room. After a drive that was cut short, it is at none."""
    return robot.room == room


@belief
def has_dock(room: Room) -> None:
    """The dock is in this room."""


@quantity
def battery(robot: Courier) -> float:
    """The charge that is left, in per cent."""
    return robot.hardware.battery.level


@quantity
def metres(a: Room, b: Room) -> float | None:
    """The most that the robot drives from its work in one room to another."""


@quantity
def metres_to(robot: Courier, room: Room) -> float:
    """The way to a room from where a drive was cut short, or the straight line if it knows none. Otherwise 0."""
    if robot.room is not None:
        return 0.0
    station = robot.hardware.site.stations[room]
    return round(MANOEUVRING + (robot.navigator.route_length(station) or robot.pose.distance(station)), 1)


@skill(
    requires="at(a) and a != b and battery() >= metres(a, b)",
    effects="not at(a) and at(b) and decrease(battery(), metres(a, b))",
    needs=["base", "arm"],
    cost="metres(a, b)",
)
def drive(robot: Courier, a: Room, b: Room) -> Ticks:
    """Drive to another room's counter. It ends with the base still rolling."""
    yield from rejoin(robot, b)


@skill(
    requires="not any(at(r) for r in Room) and battery() >= metres_to(room)",
    effects="at(room) and decrease(battery(), metres_to(room))",
    needs=["base", "arm"],
    cost="1 + metres_to(room)",
)
def rejoin(robot: Courier, room: Room) -> Ticks:
    """Drive to a room's counter from wherever the last drive was cut short."""
    robot.room = None
    yield from travel(robot, robot.hardware.site.stations[room], TRAVEL_SECONDS, lambda: False)
    robot.room = room


@skill(
    requires="at(room) and has_dock(room) and battery() >= 3 and battery() < 98",
    effects="assign(battery(), 100)",
    needs=["base", "arm"],
    cost="3 + (100 - battery()) / 4",
    timeout=120,
)
def charge(robot: Courier, room: Room) -> Ticks:
    """Park on the dock, and wait until the battery is full."""
    gauge = robot.hardware.battery
    if not gauge.charging:
        robot.body.tuck()
        robot.drive.go(robot.hardware.site.dock, ON_THE_PAD)
        yield from wait_until(robot, lambda: gauge.charging, DOCKING_SECONDS)
    robot.drive.cancel()
    while gauge.level < CHARGED:
        if not gauge.charging:
            raise Failed("not_docked")
        yield
