"""A skill whose declared effect is wrong, on purpose. Only experience can find that out."""

from errandry import Ticks, skill
from errandry_skills.extras.fetch_shortcuts import CAN_TAKE, TAKEN
from errandry_skills.fetch import Manipulator, Mug, Room


@skill(requires=CAN_TAKE, effects=TAKEN, needs=["base"], cost=2)
def snatch(robot: Manipulator, mug: Mug, room: Room) -> Ticks:
    """Stop and wait. It is declared to take the mug from anywhere in the room, and cannot reach."""
    robot.drive.cancel()
    yield from robot.wait(2)
