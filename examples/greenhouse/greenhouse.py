"""A small plugin: a robot that waters plants. Its robot is a toy that needs only the clock."""

from errandry import Failed, Object, Robot, belief, hook, predicate, skill


class Plant(Object):
    """Something to water."""


class Gardener(Robot):
    def __init__(self, clock):
        super().__init__(clock)
        self.moisture = {}
        self.litres = 1.0


@hook
def make_robot(hardware):
    return Gardener(hardware)


@belief
def near(plant: Plant) -> None:
    """The robot stands beside the plant."""


@predicate
def watered(robot, plant: Plant) -> bool:
    """The plant's soil is moist."""
    return robot.moisture.get(plant, 0) > 0.4


@skill(effects="all(not near(p) for p in Plant) and near(plant)", cost=5)
def go_to(robot, plant: Plant):
    """Drive to the plant."""
    yield from robot.wait(5)


@skill(requires="near(plant) and not watered(plant)", during="near(plant)", effects="watered(plant)", cost=2)
def water(robot, plant: Plant, seconds: float = 2.0):
    """Tip the can over the plant."""
    if robot.litres < 0.5:
        raise Failed("can_empty")
    yield from robot.wait(seconds)
    robot.litres -= 0.5
    robot.moisture[plant] = 0.3 * seconds


@skill(cost=4)
def refill(robot):
    """Fill the can."""
    yield from robot.wait(4)
    robot.litres = 1.0
