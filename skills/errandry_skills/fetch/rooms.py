"""Telling whether the robot shares a room with a place. Of the rooms, it knows only their rough middles."""

import math

from errandry.navigation import Pose2, Scan

IN_ROOM = 0.6
"""Metres from a place within which there is taken to be no way out of its room."""
DOORWAY = 1.3
"""Metres. A gap that looks no wider than this may be a doorway."""


def in_same_room(place: Pose2, scan: Scan) -> bool:
    """Whether a scan shows no wall or doorway on the straight way to a place in the base's frame."""
    import numpy as np  # late, since every command loads this plugin

    distance, bearing = math.hypot(place.x, place.y), math.atan2(place.y, place.x)
    along, left = scan.ranges * np.cos(scan.angles - bearing), scan.ranges * np.sin(scan.angles - bearing)
    from_way = np.hypot(along - along.clip(0, max(distance - IN_ROOM, 0)), left)
    from_way[np.hypot(along - distance, left) < IN_ROOM] = math.inf  # such as the surface that a mug stands on
    return bool(from_way[left > 0].min(initial=DOORWAY) + from_way[left <= 0].min(initial=DOORWAY) > DOORWAY)
