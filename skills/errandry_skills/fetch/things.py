"""The types of object in the fetch job."""

from errandry import Object


class Room(Object):
    """A room that the robot has rough coordinates of."""


class Mug(Object):
    """A mug."""
