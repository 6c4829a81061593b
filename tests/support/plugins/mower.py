"""A mower whose battery is sensed. Each lawn is declared to take 20%, and really takes what the mission says."""

from errandry import Failed, Object, Robot, belief, hook, quantity, skill


class Lawn(Object): ...


class Mower(Robot):
    charge = 100.0
    appetite = 20.0


@hook
def check_robot(options): ...


@hook
def make_robot(hardware, options):
    mower = Mower(hardware)
    mower.appetite = options["appetite"]
    return mower


@belief
def mown(lawn: Lawn): ...


@quantity
def battery(robot) -> float:
    return robot.charge


@skill(requires="battery() >= 20 and not mown(lawn)", effects="mown(lawn) and decrease(battery(), 20)", cost=1)
def mow(robot, lawn: Lawn):
    yield from robot.wait(1)
    robot.charge = max(0.0, robot.charge - robot.appetite)
    if not robot.charge:
        raise Failed("flat")


@skill(requires="battery() >= 5", effects="assign(battery(), 100)", cost=2)
def dock(robot):
    yield from robot.wait(2)
    robot.charge = 100.0
