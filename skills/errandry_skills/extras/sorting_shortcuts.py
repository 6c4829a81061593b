"""Skills that move a cube in one call where the sorting plugin needs two."""

from errandry import Ticks, skill
from errandry_skills import sorting
from errandry_skills.sorting import Cube, Quadruped
from errandry_skills.sorting.things import HAND_EMPTY


@skill(
    requires=f"{HAND_EMPTY} and lying() and any(at(z) and on_floor(cube, z) for z in Zone)",
    effects="on_back(cube) and all(not on_floor(cube, z) for z in Zone)",
    order=sorting.pick.order,
    needs=["legs", "arm"],
    cost=2.2,
)
def load(robot: Quadruped, cube: Cube) -> Ticks:
    """Move a cube from the floor to the back."""
    yield from sorting.pick(robot, cube)
    yield from sorting.to_back(robot, cube)


@skill(
    requires=f"{HAND_EMPTY} and on_back(cube) and at(table)",
    effects="in_box(cube) and not on_back(cube)",
    order=sorting.pick.order,
    needs=["legs", "arm"],
    cost=2.4,
)
def unload(robot: Quadruped, cube: Cube) -> Ticks:
    """Move a cube from the back to its box."""
    yield from sorting.pick(robot, cube)
    yield from sorting.to_box(robot, cube)
