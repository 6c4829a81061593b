"""Where the robot can stand or lie to reach a cube, and how to walk there round the furniture."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations, product
from typing import NamedTuple

from errandry import Failed
from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry_skills.control.arm_geometry import AXIS_X
from errandry_skills.sorting.robot import Quadruped
from errandry_skills.sorting.whereabouts import LOW, TABLE_SIZE

OUTLINE = (*product((0.21, 0.1, 0.0, -0.12, -0.24), (0.2, -0.2)), *product((0.21, -0.3, -0.41), (0.07, -0.07)))
"""Points on the standing robot's outline, with room to sway, in metres forward and to the left."""
BODY = (-0.36, 0.21, 0.16)
"""The floor under the lying robot: from, to, and half its width."""
PALM = 0.045
"""Half the hand's width."""
FLOOR_RADII = (0.085, 0.275)
"""How near and how far from the yaw axis a cube on the floor can be grasped."""
FLOOR_BEARING = 2.1

GOOD_PLACES = ((0.34, 0.0), (0.385, 0.0), (0.28, 0.0), (0.16, 0.24), (0.16, -0.24))
"""Where a stance puts the cube, in the trunk's frame."""
HEADINGS = 16
TURN_COST = 0.4
"""Metres of walking that a radian of turning is worth."""
SQUASH_COST = 1.0
"""Metres of walking that it is worth not to lie on another cube."""
LEEWAY = 0.05
"""Metres by which the robot may miss a stance."""

DOOR_WIDTH, WALL_LENGTH, WALL_THICKNESS = 0.9, 1.5, 0.08
BERTH = 0.55
"""Metres from an obstacle at which the robot can turn freely."""
BACK_OFF = 0.3
SAMPLE_SPACING = 0.06


class Obstacle(NamedTuple):
    """A rectangle of floor that the robot must keep off."""

    centre: Pose2
    depth: float
    width: float

    def covers(self, point: Pose2) -> bool:
        """Whether a point is inside."""
        forward, left, _ = self.centre.relative(point)
        return abs(forward) < self.depth / 2 and abs(left) < self.width / 2


def within_reach(robot: Quadruped, cube: str) -> bool:
    """Whether the robot, lying where it is, can get its hand round a cube on the floor or on one of its legs."""
    here, seen = robot.tracker.pose("body").planar, robot.tracker.pose(cube)
    forward, left, _ = here.relative(seen)
    if not FLOOR_RADII[0] < math.hypot(forward - AXIS_X, left) < FLOOR_RADII[1]:
        return False
    is_ahead = abs(math.atan2(left, forward - AXIS_X)) < FLOOR_BEARING
    clear_of_body = seen.z > LOW or (is_ahead and not _under(here, seen))
    return clear_of_body and _hand_fits(here, seen, _obstacles(robot))


def route_to_cube(robot: Quadruped, cube: str, turn: float = 0.0) -> list[Pose2]:
    """Find a short walk within this zone to where the cube is within reach, favouring a heading `turn` from this."""
    here, seen, obstacles = robot.tracker.pose("body").planar, robot.tracker.pose(cube), _obstacles(robot)
    others = [pose for pose in map(robot.tracker.pose, robot.cubes) if pose.z < LOW]
    headings = [here.yaw + turn, *(math.tau * step / HEADINGS for step in range(HEADINGS))]
    stances = [Pose2(seen.x, seen.y, yaw).shifted(-x, -y) for yaw, (x, y) in product(headings, GOOD_PLACES)]

    def effort(stance: Pose2) -> float:
        turning = abs(math.remainder(stance.yaw - here.yaw - turn, math.tau))
        return here.distance(stance) + TURN_COST * turning + SQUASH_COST * sum(_under(stance, p) for p in others)

    for stance in sorted(stances, key=effort):
        corners = product((stance.x - LEEWAY, stance.x + LEEWAY), (stance.y,))
        if (
            all(robot.floor_plan.zone_at(*corner) == robot.zone for corner in corners)
            and all(_fits(stance.shifted(0, left), obstacles) for left in (LEEWAY, -LEEWAY))
            and _hand_fits(stance, seen, obstacles)
            and (route := route_to(robot, stance))
        ):
            return route
    raise Failed("out_of_reach", f"there is no room to lie down beside {cube}")


def route_to(robot: Quadruped, goal: Pose2) -> list[Pose2]:
    """Find a clear walk to the goal: straight, or backing off first, or round the table. Empty if there is none."""
    here, obstacles = robot.tracker.pose("body").planar, _obstacles(robot)
    table = obstacles[0]
    corners = [
        table.centre.shifted(ahead * (table.depth / 2 + BERTH), left * (table.width / 2 + BERTH))
        for ahead, left in product((1, -1), repeat=2)
    ]
    retreat, entry = here.shifted(-BACK_OFF, 0), goal.shifted(-BACK_OFF, 0)
    routes = [[goal], [entry, goal], [retreat, goal], [retreat, entry, goal]]
    if table.centre.distance(here) < 3 * BERTH:
        routes += [
            [retreat, *(corner._replace(yaw=goal.yaw) for corner in via), entry, goal]
            for count in (1, 2)
            for via in permutations(corners, count)
        ]
    routes.sort(key=lambda route: sum(start.distance(end) for start, end in pairwise([here, *route])))

    def passable(spot: Pose2) -> bool:
        return (spot.yaw == here.yaw and spot.distance(here) < 2 * LEEWAY) or _fits(spot, obstacles)

    return next((route for route in routes if all(map(passable, _sweep(here, route)))), [])


def _obstacles(robot: Quadruped) -> list[Obstacle]:
    """The table, the door's leaf and the two walls."""
    leaf = robot.tracker.pose("door").planar
    hinge = leaf._replace(yaw=0.0)
    return [
        Obstacle(robot.tracker.pose("table").planar, *TABLE_SIZE),
        Obstacle(leaf.shifted(0, -DOOR_WIDTH / 2), WALL_THICKNESS, DOOR_WIDTH),
        Obstacle(hinge.shifted(0, WALL_LENGTH / 2), WALL_THICKNESS, WALL_LENGTH),
        Obstacle(hinge.shifted(0, -DOOR_WIDTH - WALL_LENGTH / 2), WALL_THICKNESS, WALL_LENGTH),
    ]


def _sweep(here: Pose2, route: Sequence[Pose2]) -> Iterator[Pose2]:
    """Sample a walk, each leg of which is a turn on the spot and then a straight line."""
    for start, end in pairwise([here, *route]):
        turn = math.remainder(end.yaw - start.yaw, math.tau)
        steps = int(abs(turn) * TURN_COST / SAMPLE_SPACING)
        for step in range(1, steps + 1):
            yield start._replace(yaw=start.yaw + turn * step / steps)
        steps = math.ceil(start.distance(end) / SAMPLE_SPACING)
        for step in range(1, steps + 1):
            yield Pose2(start.x + (end.x - start.x) * step / steps, start.y + (end.y - start.y) * step / steps, end.yaw)


def _fits(stance: Pose2, obstacles: Sequence[Obstacle]) -> bool:
    near = [obstacle for obstacle in obstacles if obstacle.centre.distance(stance) < obstacle.width / 2 + BERTH]
    return not any(obstacle.covers(stance.shifted(*point)) for obstacle in near for point in OUTLINE)


def _hand_fits(stance: Pose2, cube: Pose, obstacles: Sequence[Obstacle]) -> bool:
    axis = stance.shifted(AXIS_X, 0)
    hand = Pose2(cube.x, cube.y, math.atan2(cube.y - axis.y, cube.x - axis.x))
    points = [hand.shifted(*offset) for offset in ((0, PALM), (0, -PALM), (-PALM, 0), (-2 * PALM, 0))]
    return not any(obstacle.covers(point) for obstacle in obstacles for point in points)


def _under(stance: Pose2, cube: Pose) -> bool:
    forward, left, _ = stance.relative(cube)
    return BODY[0] < forward < BODY[1] and abs(left) < BODY[2]
