"""Slow counterparts of the skills that move cubes, for greasy pads that drop a cube in a quick swing."""

from errandry import Ticks, skill
from errandry_skills import sorting
from errandry_skills.control.arm import TOP_SPEED
from errandry_skills.sorting import Cube, Quadruped
from errandry_skills.sorting.things import HAND_EMPTY

GENTLE_SPEED = 1.5
"""Radians a second."""


@skill(
    requires=f"{HAND_EMPTY} and lying() and any(at(z) and on_floor(cube, z) for z in Zone)",
    effects="on_back(cube) and all(not on_floor(cube, z) for z in Zone)",
    order=sorting.pick.order,
    needs=["legs", "arm"],
    cost=4.1,
)
def load_gently(robot: Quadruped, cube: Cube) -> Ticks:
    """Move a cube from the floor to the back, slowly."""
    yield from _gently(robot, sorting.pick(robot, cube))
    yield from _gently(robot, sorting.to_back(robot, cube))


@skill(
    requires=f"{HAND_EMPTY} and at(table) and (on_back(cube) or on_table(cube) and not lying())",
    effects="in_box(cube) and not on_back(cube) and not on_table(cube)",
    prefer="on_back(cube)",
    order=sorting.pick.order,
    needs=["legs", "arm"],
    cost=4.6,
)
def unload_gently(robot: Quadruped, cube: Cube) -> Ticks:
    """Move a cube from the back or the table to its box, slowly."""
    yield from _gently(robot, sorting.pick(robot, cube))
    yield from _gently(robot, sorting.to_box(robot, cube))


def _gently(robot: Quadruped, work: Ticks) -> Ticks:
    """Do some work, with the arm slowed whenever the fingers grip something."""
    try:
        for _ in work:
            robot.arm.speed = GENTLE_SPEED if robot.arm.gripping else TOP_SPEED
            yield
    finally:
        work.close()
        robot.arm.speed = TOP_SPEED
