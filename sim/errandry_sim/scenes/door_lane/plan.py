"""The lane's floor plan. It runs along +x from the robot's start at the origin."""

from errandry.scene import Area, FloorPlan

DOOR_X = 3.0
DOOR_WIDTH = 0.9

_SIDE = 10.0

FLOOR_PLAN = FloorPlan(
    {
        "start": Area(-_SIDE, -_SIDE, 2.2, _SIDE),
        "at_door": Area(2.2, -_SIDE, DOOR_X - 0.15, _SIDE),
        "doorway": Area(DOOR_X - 0.15, -_SIDE, DOOR_X + 0.25, _SIDE),
        "past_door": Area(DOOR_X + 0.25, -_SIDE, 5.0, _SIDE),
        "table": Area(5.0, -_SIDE, 5.0 + _SIDE, _SIDE),
    }
)
"""The robot's centre cannot be in `doorway` unless the door is open."""
