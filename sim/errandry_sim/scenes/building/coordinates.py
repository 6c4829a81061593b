"""What the robot is told of where the rooms are."""

import numpy as np

from errandry.navigation import Pose2
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.rooms import ROOM_ERROR


def rough_coordinates(building: Building, seed: int) -> dict[str, Pose2]:
    """Give each room's centre in the frame that the robot starts in, with errors from the seed's first stream."""
    (rng,) = np.random.default_rng(seed).spawn(1)
    return {
        name: building.start.relative(area.middle.shifted(*rng.uniform(-ROOM_ERROR, ROOM_ERROR, 2).tolist()))
        for name, area in building.rooms.items()
    }
