"""The sorting plugin: a quadruped carries cubes through a door and sorts them into boxes."""

import errandry
from errandry.hardware.quadruped import QuadrupedHardware
from errandry.robot import Clock
from errandry_skills.sorting.cubes import holding, in_box, on_back, on_floor, on_table, pick, to_back, to_box
from errandry_skills.sorting.door import close_door, door_latched, door_open, open_door, walk_through, walk_to_door
from errandry_skills.sorting.robot import Quadruped
from errandry_skills.sorting.things import Cube, Zone
from errandry_skills.sorting.walking import at, lie_down, lying, stand_up, walk_to_table

__all__ = [
    "Cube",
    "Quadruped",
    "Zone",
    "at",
    "close_door",
    "door_latched",
    "door_open",
    "holding",
    "in_box",
    "lie_down",
    "lying",
    "make_robot",
    "on_back",
    "on_floor",
    "on_table",
    "open_door",
    "pick",
    "stand_up",
    "to_back",
    "to_box",
    "walk_through",
    "walk_to_door",
    "walk_to_table",
]


@errandry.hook
def make_robot(hardware: Clock) -> Quadruped | None:
    """Put controllers on a quadruped's hardware, and leave any other hardware to other plugins."""
    return Quadruped(hardware) if isinstance(hardware, QuadrupedHardware) else None
