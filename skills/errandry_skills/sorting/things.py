"""The types of object in the sorting job."""

from errandry import Object


class Cube(Object):
    """A coloured cube."""


class Zone(Object):
    """A stretch of the lane: start, at_door, doorway, past_door or table."""


HAND_EMPTY = "not any(holding(c) for c in Cube)"
