"""A base on a line, whose way is blocked by a trolley for a while."""

from typing import Literal

from errandry import Failed, Robot, hook, predicate, skill

SPEED, TROLLEY, TROLLEY_LEAVES = 0.5, 1.5, 8.0


class Base(Robot):
    """Where it is, where it must go, and the newest path."""

    def __init__(self, clock):
        super().__init__(clock)
        self.x, self.goal, self.planned_for, self.path = 0.0, 3.0, None, []


@hook
def make_robot(hardware):
    """Build the toy."""
    return Base(hardware)


@predicate
def arrived(robot) -> bool:
    """It is at its goal."""
    return abs(robot.goal - robot.x) < 0.05


@predicate
def goal_updated(robot) -> bool:
    """The goal has moved since the last path was planned."""
    return robot.planned_for != robot.goal


@skill
def compute_path(robot) -> list[float]:
    """Plan from here to the goal, and hand that to a controller that is running."""
    robot.planned_for, robot.path = robot.goal, [round(robot.x, 2), robot.goal]
    return robot.path


@skill(effects="arrived()", needs=["base"])
def follow_path(robot, path: list[float] | None = None):
    """Drive along a path, or along any newer one."""
    robot.path = path or robot.path
    while robot.x < robot.path[-1]:
        if robot.x >= TROLLEY and robot.time < TROLLEY_LEAVES:
            raise Failed("blocked")
        robot.x += SPEED * robot.clock.period
        yield


@skill
def clear_costmap(robot, which: Literal["local", "global"] = "local"):
    """Forget the obstacles that it has seen."""


@skill(needs=["base"])
def spin(robot, radians: float = 1.57):
    """Turn on the spot, to look around."""
    yield from robot.wait(radians)


@skill
def wait(robot, seconds: float = 5.0):
    """Give the way time to clear."""
    yield from robot.wait(seconds)


@skill(needs=["base"])
def back_up(robot, metres: float = 0.3):
    """Reverse a little."""
    yield from robot.wait(metres / SPEED)
    robot.x -= metres
