"""The rooms of the buildings in which a mug is fetched."""

ROOM_NAMES = ("kitchen", "lounge", "office", "library", "studio", "workshop", "pantry", "gym")
"""A building with n rooms has the first n. The robot starts in the lounge, and delivers there."""
ROOM_ERROR = 0.5
"""Metres by which a room's rough coordinates may be off its centre, on each axis."""


def room_names(count: int) -> list[str]:
    """Name any number of rooms, for the `model` backend."""
    return [*ROOM_NAMES[:count], *(f"room{number + 1}" for number in range(len(ROOM_NAMES), count))]
