"""Small flats from a seed, in pure Python: four rooms in a square, with no corridor."""

import random
from contextlib import suppress

from errandry.scene import Area
from errandry_sim.buildings.areas import draw
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.furnishing import Crowded
from errandry_sim.buildings.generator import WALL_THICKNESS, Plan
from errandry_sim.buildings.rooms import ROOM_NAMES

ROOMS = ROOM_NAMES[:4]
ROOM_SIDE = (3.0, 4.5)

_RING = ((0, 0), (1, 0), (1, 1), (0, 1))


def generate_flat(seed: int) -> Building:
    """Make the flat of a seed."""
    rng = random.Random(f"flat {seed}")
    while True:
        with suppress(Crowded):
            return _Square(rng).building()


class _Square(Plan):
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.corridor, self.rooms = rng, set(), rng.sample(_RING, len(_RING))
        self.xs, self.ys = [WALL_THICKNESS / 2], [WALL_THICKNESS / 2]
        for lines in (self.xs, self.ys) * 2:
            lines.append(lines[-1] + draw(rng, *ROOM_SIDE) + WALL_THICKNESS)

    def doorways(self) -> list[Area]:
        """Open each room onto its neighbours. Half the flats lack one of those doorways."""
        sides = self.rng.sample(range(len(_RING)), len(_RING) - self.rng.randint(0, 1))
        return [self._doorway(_RING[side - 1], _RING[side]) for side in sides]
