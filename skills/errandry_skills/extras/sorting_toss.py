"""A skill whose declared effect is wrong, on purpose. Only experience can find that out."""

from errandry import Ticks, skill
from errandry.robot import wait_until
from errandry_skills.sorting import Cube, Quadruped
from errandry_skills.sorting.handling import MOVE_SECONDS, settle


@skill(requires="holding(cube) and at(table)", effects="in_box(cube) and not holding(cube)", needs=["arm"], cost=0.6)
def toss(robot: Quadruped, cube: Cube) -> Ticks:
    """Let go of the cube in front of the robot. It is declared to land in its box, and falls short."""
    robot.arm.stow()
    yield from wait_until(robot, lambda: robot.arm.at_rest, MOVE_SECONDS)
    robot.arm.open()
    yield from robot.wait(0.3)
    yield from settle(robot, cube)
