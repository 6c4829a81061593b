"""Rooms that may be dirty, which only a look can tell."""

from errandry import Object, belief, skill


class Room(Object): ...


@belief
def dirty(room: Room): ...


@belief
def signed(): ...


@skill(observes="dirty(room)")
def look(robot, room: Room): ...


@skill(requires="dirty(room)", effects="not dirty(room)")
def clean(robot, room: Room): ...


@skill(effects="all(signed() for r in Room if r == hall and not dirty(r))")
def sign(robot):
    """The inspector signs if the hall is clean, whether or not the robot has looked."""
