"""A delivery robot in a hospital of three floors, with a lift, a charger and room for three parcels."""

from errandry import Object, belief, hook, quantity, skill

FLOORS = (
    "lobby0 dock stores kitchen laundry pharmacy emergency mortuary reception",
    "lobby1 lab blood_bank radiology theatre icu recovery sterile_store",
    "lobby2 ward_a ward_b ward_c ward_d maternity children oncology",
)
METRES_APART = 30
"""Rooms alternate between the two arms of each floor's corridor, with the lobby in the middle."""
PLAN = {
    name: (floor, (number + 1) // 2 * METRES_APART * (-1) ** number)
    for floor, names in enumerate(FLOORS)
    for number, name in enumerate(names.split())
}


class Place(Object): ...


class Lobby(Place): ...


class Parcel(Object): ...


@belief
def at(place: Place):
    """The robot is there."""


@belief
def lies_in(parcel: Parcel, place: Place):
    """The parcel waits there, or has been handed over there."""


@belief
def carrying(parcel: Parcel):
    """It is in one of the robot's drawers."""


@quantity
def battery() -> float:
    """The charge, in per cent."""
    return 100


@quantity
def floor(place: Place) -> float:
    """Counted from 0."""
    return PLAN[place][0]


@quantity
def metres(a: Place, b: Place) -> float | None:
    """Along the corridor. There is none between floors."""
    return abs(PLAN[a][1] - PLAN[b][1]) if a != b and floor(a) == floor(b) else None


@skill(
    requires="at(a) and battery() >= 0.02 * metres(a, b)",
    effects="not at(a) and at(b) and decrease(battery(), 0.02 * metres(a, b))",
    cost="metres(a, b) / 0.8",
    timeout=600,
)
def drive(robot, a: Place, b: Place):
    """Drive along the corridor."""
    yield from robot.wait(metres(a, b) / 0.8)


@skill(
    requires="at(a) and a != b and battery() >= 0.5",
    effects="not at(a) and at(b) and decrease(battery(), 0.5)",
    cost="30 + 10 * abs(floor(a) - floor(b))",
    interruptible=False,
)
def ride_lift(robot, a: Lobby, b: Lobby):
    """Call the lift, and ride it."""
    yield from robot.wait(30 + 10 * abs(floor(a) - floor(b)))


@skill(
    requires="at(place) and lies_in(parcel, place) and count(carrying(p) for p in Parcel) < 3",
    effects="not lies_in(parcel, place) and carrying(parcel)",
    cost=20,
    interruptible=False,
)
def load(robot, parcel: Parcel, place: Place):
    """Have the parcel put in a drawer."""
    yield from robot.wait(20)


@skill(
    requires="at(place) and carrying(parcel)",
    effects="not carrying(parcel) and lies_in(parcel, place)",
    cost=30,
    interruptible=False,
)
def hand_over(robot, parcel: Parcel, place: Place):
    """Open the drawer, and wait until the parcel is signed for."""
    yield from robot.wait(30)


@skill(
    requires="at(dock) and battery() < 100",
    effects="assign(battery(), min(100, battery() + 25))",
    cost="8 * min(25, 100 - battery())",
)
def charge(robot):
    """Take up to a quarter of a full charge."""
    yield from robot.wait(200)


@hook
def measures(result):
    """Add the distance driven to the result."""
    drives = [step.args for step in result.steps if step.skill == "drive" and step.outcome == "succeeded"]
    return {"metres": sum(metres(each["a"], each["b"]) for each in drives)}
