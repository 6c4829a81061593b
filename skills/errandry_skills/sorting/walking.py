"""Posture, zones, and the bounded moves of the legs that other skills are built from."""

from collections.abc import Callable

from errandry import Failed, Ticks, predicate, skill
from errandry.navigation import Pose2
from errandry.robot import wait_until
from errandry_skills.control.legs import HALF_HEIGHT, TOLERANCE
from errandry_skills.sorting.robot import Quadruped
from errandry_skills.sorting.stances import route_to
from errandry_skills.sorting.things import Zone

PATIENCE = 6.0
"""Seconds that any move may take, beyond those of walking its route at SLOWEST."""
SLOWEST = 0.25
FALLEN = 0.8
"""Radians of roll or pitch."""

TABLE_STANCE = Pose2(5.62, 0.0)


def arrival(zone: str) -> str:
    """The effect of walking to a zone."""
    return f"all(not at(z) for z in Zone) and at({zone})"


def until(robot: Quadruped, done: Callable[[], bool], seconds: float, reason: str) -> Ticks:
    """Wait for `done`, or fail for `reason`. The legs stop if the wait fails or is halted."""

    def is_done() -> bool:
        if done():
            return True
        body = robot.tracker.pose("body")
        if max(abs(body.roll), abs(body.pitch)) > FALLEN:
            raise Failed("fell", "the robot is not upright")
        if robot.legs.stalled:
            raise Failed("blocked", "something is in the way")
        return False

    try:
        if not (yield from wait_until(robot, is_done, seconds)):
            raise Failed(reason, f"gave up after {seconds:.1f} s")
    except BaseException:
        robot.legs.stop()
        raise


def finish(robot: Quadruped, sooner: Callable[[], bool] = lambda: False) -> Ticks:
    """Wait for the legs to finish their move, or leave them to it once `sooner` holds."""
    seconds = PATIENCE + robot.legs.remaining / SLOWEST
    yield from until(robot, lambda: robot.legs.at_rest or sooner(), seconds, "blocked")


def lie(robot: Quadruped) -> Ticks:
    """Lie down."""
    robot.legs.lie()
    yield from finish(robot)


def stand(robot: Quadruped) -> Ticks:
    """Stand up."""
    robot.legs.stand()
    yield from finish(robot)


def walk(robot: Quadruped, *route: Pose2, tolerance: float = TOLERANCE) -> Ticks:
    """Stand, walk past each spot, and come to rest at the last."""
    robot.legs.follow(*route, tolerance=tolerance)
    yield from finish(robot)


def way_to(robot: Quadruped, goal: Pose2) -> list[Pose2]:
    """A route round the furniture. Failing that, the straight one, which may brush past it."""
    return route_to(robot, goal) or [goal]


@predicate
def lying(robot: Quadruped) -> bool:
    """The robot lies on the floor."""
    return robot.tracker.pose("body").z < HALF_HEIGHT


@predicate
def at(robot: Quadruped, zone: Zone) -> bool:
    """The robot's centre is in the zone."""
    return robot.zone == zone


@skill(requires="not lying()", effects="lying()", needs=["legs"], cost=0.5)
def lie_down(robot: Quadruped) -> Ticks:
    """Lie down, which brings the floor within the arm's reach."""
    yield from lie(robot)


@skill(requires="lying()", effects="not lying()", needs=["legs"], cost=0.5)
def stand_up(robot: Quadruped) -> Ticks:
    """Stand up."""
    yield from stand(robot)


@skill(requires="not lying() and (at(past_door) or at(table))", effects=arrival("table"), needs=["legs"], cost=3.9)
def walk_to_table(robot: Quadruped) -> Ticks:
    """Walk to where the arm reaches the boxes."""
    yield from walk(robot, *way_to(robot, TABLE_STANCE))
