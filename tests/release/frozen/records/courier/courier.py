"""A courier whose way is sensed. With DIE set, it is killed as it begins its third pick."""

import os
import signal

from errandry import Object, belief, predicate, skill

picked = []


class Place(Object): ...


class Parcel(Object): ...


@predicate
def clear(robot, place: Place):
    return place != "p5"


@belief
def road(a: Place, b: Place): ...


@belief
def at(place: Place): ...


@belief
def lies(parcel: Parcel, place: Place): ...


@belief
def holding(parcel: Parcel): ...


@belief
def free(): ...


@skill(requires="clear(b) and at(a) and (road(a, b) or road(b, a))", effects="not at(a) and at(b)")
def move(robot, a: Place, b: Place): ...


@skill(requires="at(p) and lies(x, p) and free()", effects="holding(x) and not lies(x, p) and not free()")
def pick(robot, x: Parcel, p: Place):
    picked.append(x)
    if len(picked) == 3 and "DIE" in os.environ:
        os.kill(os.getpid(), signal.SIGKILL)


@skill(requires="at(p) and holding(x)", effects="lies(x, p) and free() and not holding(x)")
def drop(robot, x: Parcel, p: Place): ...
