"""Rooms and doors, some locked, with a key that must be looked for."""

from errandry import Failed, Object, belief, skill


class Room(Object): ...


class Parcel(Object): ...


@belief
def at(room: Room): ...


@belief
def door(a: Room, b: Room): ...


@belief
def lies_in(parcel: Parcel, room: Room): ...


@belief
def carried(parcel: Parcel): ...


@belief
def key_in(room: Room): ...


@belief
def has_key(): ...


@skill(requires="at(a) and (door(a, b) or door(b, a))", effects="not at(a) and at(b)", cost=2)
def walk(robot, a: Room, b: Room):
    if "vault" in b:
        raise Failed("locked")


@skill(effects="all(not at(r) for r in Room) and at(room)", requires="room != cellar", cost=7)
def fly(robot, room: Room):
    if "vault" in room:
        raise Failed("no_window")


@skill(
    requires="at(room) and lies_in(parcel, room) and count(carried(p) for p in Parcel) < 2",
    effects="carried(parcel) and not lies_in(parcel, room)",
)
def load(robot, parcel: Parcel, room: Room): ...


@skill(requires="carried(parcel)", effects="not carried(parcel) and all(lies_in(parcel, r) for r in Room if at(r))")
def unload(robot, parcel: Parcel): ...


@skill(requires="at(room)", observes="key_in(room)", cost=0.5)
def search(robot, room: Room): ...


@skill(requires="at(room) and key_in(room)", effects="has_key() and not key_in(room)")
def take_key(robot, room: Room): ...
