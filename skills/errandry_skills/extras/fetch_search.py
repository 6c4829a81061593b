"""The fetch plugin, with the search left to the selector: no room is preferred, and a drive costs its distance.

A mission uses it in the place of `fetch`, in a `building` that tells `distances`.
"""

from errandry import Ticks, predicate, quantity, skill
from errandry_skills import fetch
from errandry_skills.fetch import (
    Manipulator,
    Mug,
    Room,
    approach,
    at,
    check_robot,
    delivered,
    destination,
    forget,
    grasp,
    holding,
    in_room,
    lift,
    lifted,
    lost,
    make_robot,
    place,
    poised,
)

__all__ = [
    "Mug",
    "Room",
    "approach",
    "at",
    "check_robot",
    "delivered",
    "destination",
    "forget",
    "glimpsed",
    "grasp",
    "holding",
    "in_room",
    "lift",
    "lifted",
    "locate",
    "lost",
    "make_robot",
    "metres",
    "navigate",
    "place",
    "poised",
]


@quantity
def metres(a: Room, b: Room) -> float | None:
    """The straight line between two rooms' rough coordinates."""


@predicate
def glimpsed(robot: Manipulator, mug: Mug, room: Room) -> bool:
    """The detector has shown the mug in this room, searched or not. The robot then drives to no other."""
    return in_room(robot, mug, room)


@skill(
    requires="""
        not at(room)
        and all(lifted(m) if holding(m) else all(r == room for r in Room if glimpsed(m, r)) for m in Mug)
    """,
    effects=fetch.navigate.effects,
    needs=["base", "arm"],
    cost="3.3 + 1.36 * sum(metres(r, room) for r in Room if at(r))",
)
def navigate(robot: Manipulator, room: Room) -> Ticks:
    """Drive to a room, mapping on the way."""
    yield from fetch.navigate(robot, room)


@skill(
    requires="at(room) and not holding(mug) and not known(in_room(mug, room))",
    observes="in_room(mug, room)",
    needs=["base", "arm"],
    cost=9.5,
)
def locate(robot: Manipulator, mug: Mug, room: Room) -> Ticks:
    """Look round a room for the mug."""
    yield from fetch.locate(robot, mug, room)
