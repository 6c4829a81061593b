"""Maps of empty halls with blocks in them."""

import numpy as np

from errandry.maps import FREE, OCCUPIED, GridMap
from errandry.navigation import Pose2
from errandry.scene import Area
from errandry_sim.buildings.floor import cells_of

PARTITION = (4, 0, 4.1, 3), (4, 3.9, 4.1, 6)


def hall(width, depth, *blocks):
    cells = np.full((depth * 20, width * 20), FREE, np.int8)
    for block in blocks:
        cells[cells_of(Area(*block), 0.05)] = OCCUPIED
    return GridMap(cells, 0.05, Pose2(0, 0))
