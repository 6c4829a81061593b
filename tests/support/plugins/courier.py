"""A courier on a street. Place pN is N x 100 m along it, and the charger is at p0. Driving 100 m takes 10 s and 10%."""

from errandry import Object, belief, quantity, skill


class Place(Object): ...


class Parcel(Object): ...


@belief
def at(place: Place): ...


@belief
def lies_in(parcel: Parcel, place: Place): ...


@belief
def carrying(parcel: Parcel): ...


@belief
def shut(place: Place): ...


@quantity
def battery() -> float:
    return 100


@quantity
def drawers() -> float:
    return 2


@quantity
def metres(a: Place, b: Place):
    return 100 * abs(int(a[1:]) - int(b[1:])) if a != b else None


@skill(
    requires="at(a) and not shut(b) and battery() >= metres(a, b) / 10",
    effects="not at(a) and at(b) and decrease(battery(), metres(a, b) / 10)",
    cost="metres(a, b) / 10",
)
def drive(robot, a: Place, b: Place):
    yield from robot.wait(metres(a, b) / 10)


@skill(
    requires="at(place) and lies_in(parcel, place) and count(carrying(p) for p in Parcel) < drawers()",
    effects="not lies_in(parcel, place) and carrying(parcel)",
)
def load(robot, parcel: Parcel, place: Place):
    yield from robot.wait(1)


@skill(
    requires="at(place) and carrying(parcel)",
    effects="not carrying(parcel) and lies_in(parcel, place)",
    cost=4,
    interruptible=False,
)
def hand_over(robot, parcel: Parcel, place: Place):
    yield from robot.wait(4)


@skill(requires="at(p0)", effects="assign(battery(), 100)", cost="(100 - battery()) / 10")
def charge(robot): ...
