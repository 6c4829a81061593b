"""The floor of each kind of world, from a seed."""

import numpy as np

from errandry.navigation import Pose2
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.worlds import World

HALL_SIDE = 12.0
POST_RADIUS = (0.05, 0.25)
CORRIDOR_WIDTH = 1.5
JUNCTIONS_A_SIDE = 5

_CORNER = Pose2(0.0, 0.0)


def lay_out(world: World, seed: int) -> tuple[Floor, Pose2 | None]:
    """Give the floor and, if some of it is walled off outdoors, a place that is indoors."""
    if world.kind == "building":
        building = generate(seed)
        return Floor.of(grid_of(building)), building.start
    rng = np.random.default_rng([seed, 2])
    floor = _junctions(rng) if world.kind == "junctions" else _hall(rng, world.density)
    return floor, None


def _hall(rng: np.random.Generator, density: float) -> Floor:
    count = round(density * HALL_SIDE**2)
    posts = rng.uniform((0, 0, POST_RADIUS[0]), (HALL_SIDE, HALL_SIDE, POST_RADIUS[1]), (count, 3))
    return Floor(np.zeros((1, 1), bool), HALL_SIDE, _CORNER, posts)


def _junctions(rng: np.random.Generator) -> Floor:
    """Join a lattice of crossings by a random spanning tree, so that all look alike and every wrong turn ends dead."""
    solid = np.ones((2 * JUNCTIONS_A_SIDE - 1,) * 2, bool)
    solid[::2, ::2] = False
    parts = np.arange(JUNCTIONS_A_SIDE**2).reshape(JUNCTIONS_A_SIDE, -1)
    for row, column in rng.permutation(np.argwhere(np.indices(solid.shape).sum(axis=0) % 2)):
        one, other = parts[row // 2, column // 2], parts[(row + 1) // 2, (column + 1) // 2]
        if one != other:
            parts[parts == one] = other
            solid[row, column] = False
    return Floor(solid, CORRIDOR_WIDTH, _CORNER)
