"""A robot with a battery, which carries parcels between places that are scattered by their names."""

import math
import random

from errandry import Object, belief, quantity, skill


class Place(Object):
    """Somewhere to be."""


class Parcel(Object):
    """Something to carry."""


@belief
def at(place: Place): ...


@belief
def dock(place: Place): ...


@belief
def lies_in(parcel: Parcel, place: Place): ...


@belief
def carried(parcel: Parcel): ...


@quantity
def battery(robot): ...


@quantity
def load():
    return 0


@quantity
def odometer():
    return 0


@quantity
def metres(a: Place, b: Place):
    spots = ([each.uniform(0, 100), each.uniform(0, 100)] for each in map(random.Random, map(str, (a, b))))
    return None if a == b else round(math.dist(*spots), 1)


@skill(
    requires="at(a) and battery() >= 0.4 * metres(a, b)",
    effects="not at(a) and at(b) and decrease(battery(), 0.4 * metres(a, b)) and increase(odometer(), metres(a, b))",
    cost="metres(a, b) / 0.8",
)
def drive(robot, a: Place, b: Place): ...


@skill(
    requires="at(p) and dock(p) and battery() < 100",
    effects="assign(battery(), min(100, battery() + 80))",
    cost="10 + min(80, 100 - battery()) / 2",
)
def charge(robot, p: Place): ...


@skill(
    requires="at(p) and lies_in(x, p) and load() < 2",
    effects="not lies_in(x, p) and carried(x) and increase(load(), 1)",
    cost="3 if load() == 0 else 5",
)
def pick(robot, x: Parcel, p: Place): ...


@skill(requires="at(p) and carried(x)", effects="lies_in(x, p) and not carried(x) and decrease(load(), 1)", cost=2)
def drop(robot, x: Parcel, p: Place): ...
