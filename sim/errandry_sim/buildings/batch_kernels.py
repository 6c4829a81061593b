"""The compiled loop that steps many robots, each in a task of its own, with the models that `Simulator` uses."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from errandry.hardware.motion import ramp, wrapped
from errandry.navigation import NAVIGATION_PERIOD, Pose2
from errandry_sim.buildings.crowd import decide, scatter, walk
from errandry_sim.buildings.episodes import SUCCESS_DISTANCE
from errandry_sim.buildings.geometry import Reals, aim, cast_at_boxes, cast_at_discs, to_boxes, to_discs
from errandry_sim.buildings.pool import Pool
from errandry_sim.buildings.sensors import Drift, arc, blur, draw_drift, misjudge
from errandry_sim.buildings.simulator import SUBSTEPS

register_jitable(ramp)
register_jitable(wrapped)

MAX_CLEARANCE = 1.0
STATE: dict[str, slice | int] = {
    "pose": slice(0, 3),
    "goal": slice(3, 5),
    "waypoint": slice(5, 7),
    "distance": 7,
    "clearance": 8,
    "time": 9,
}
STATE_SIZE = 10
RESULTS = ("progress", "gap", "spl", "world", "success", "collision", "truncated")

ROBOT = np.dtype(
    [
        *((name, np.float32, 3) for name in ("pose", "start", "odometry")),
        *((name, np.float32) for name in ("speed", "turn", "distance", "shortest", "travelled", "clearance")),
        ("drift", np.float32, 5),
        ("task", np.int32),
        ("steps", np.int32),
    ]
)
"""Poses are from the floor's corner, the odometry's too."""

_MAX_PROGRESS = 2.0
"""In units of the distance driven. The distance to the goal jumps where a robot squeezes through off every route.
Losses are not capped, or driving round and round through such a gap would pay."""


class BatchSettings(NamedTuple):
    """The base's limits, its sensors and the episode's terms, as numbers that compiled code can read."""

    radius: float
    speed: float
    turn: float
    acceleration: float
    turn_acceleration: float
    reach: float
    range_noise: float
    drift: Drift
    steps: int
    ahead: float
    guided: bool


@njit(cache=True, fastmath=True, error_model="numpy")
def advance(
    robots: NDArray[Any],
    crowds: Reals,
    actions: Reals,
    pool: Pool,
    settings: BatchSettings,
    bearings: Reals,
    rng: np.random.Generator,
) -> tuple[Reals, Reals, Reals]:
    """Step every robot, and restart those whose episodes end. Without any `actions`, only restart them all.

    Give the observations and the states, each as [now or final, robot, value], and the `RESULTS` as [result, robot].
    """
    count, beams = len(robots), bearings.shape[1]
    seen, states = np.zeros((2, count, beams + 4), np.float32), np.zeros((2, count, STATE_SIZE), np.float32)
    results, rays = np.zeros((len(RESULTS), count), np.float32), np.empty((4, beams), np.float32)
    draws = np.empty(beams, np.float32)
    for number in range(count):
        robot, crowd = robots[number], crowds[number]
        ended = len(actions) > 0 and step_robot(robot, crowd, actions[number], pool, settings, rng, results[:, number])
        for final in range(int(ended), -1, -1):
            if not final and (ended or not len(actions)):
                restart_robot(robot, crowd, pool, settings, rng)
            for beam in range(beams):
                draws[beam] = rng.standard_normal()
            scan_robot(robot, crowd, pool, settings, bearings, rays, draws, seen[final, number, :beams])
            describe_robot(robot, pool, settings, seen[final, number, beams:], states[final, number])
    return seen, states, results


@njit(cache=True, fastmath=True, error_model="numpy")
def step_robot(
    robot: Any,
    crowds: Reals,
    action: Reals,
    pool: Pool,
    settings: BatchSettings,
    rng: np.random.Generator,
    results: Reals,
) -> bool:
    """Hold an action for one period. Give whether the episode has ended."""
    task, pose, seconds = pool.tasks[robot.task], robot.pose, NAVIGATION_PERIOD / SUBSTEPS
    boxes, posts, crowd = rows_of(pool.boxes, task.boxes), rows_of(pool.posts, task.posts), crowds[: task.people]
    if task.people:
        vx, vy = robot.speed * math.cos(pose[2]), robot.speed * math.sin(pose[2])
        moving_disc = np.float64(pose[0]), np.float64(pose[1]), settings.radius, vx, vy
        decide(crowd, boxes, posts, moving_disc, NAVIGATION_PERIOD)
    gap, driven, turned, path = MAX_CLEARANCE, 0.0, 0.0, 0.0
    for _ in range(SUBSTEPS):
        robot.speed = ramp(robot.speed, action[0] * settings.speed, settings.speed, settings.acceleration * seconds)
        robot.turn = ramp(robot.turn, action[1] * settings.turn, settings.turn, settings.turn_acceleration * seconds)
        distance, turn = robot.speed * seconds, robot.turn * seconds
        _compose(pose, arc(distance, turn))
        walk(crowd, seconds)
        robot.clearance = _clearance(pose, boxes, posts, crowd, settings.radius)
        gap = min(gap, robot.clearance)
        driven, turned, path = driven + distance, turned + turn, path + abs(distance)
    _compose(robot.odometry, misjudge(driven, turned, robot.drift, rng))
    before, robot.distance = robot.distance, way_left(pool, task, pose)
    robot.travelled += path
    robot.steps += 1

    remaining = math.sqrt((task.goal_x - pose[0]) ** 2 + (task.goal_y - pose[1]) ** 2)
    collision = gap <= 0
    success = not collision and remaining <= SUCCESS_DISTANCE
    truncated = not (success or collision) and robot.steps >= settings.steps
    results[0] = min(before - robot.distance, _MAX_PROGRESS * path)
    results[1], results[2] = gap, success * robot.shortest / max(robot.travelled + remaining, robot.shortest)
    results[3], results[4], results[5], results[6] = task.world, success, collision, truncated
    return bool(success or collision or truncated)


@njit(cache=True, fastmath=True)
def restart_robot(robot: Any, crowds: Reals, pool: Pool, settings: BatchSettings, rng: np.random.Generator) -> None:
    """Draw a task and a start."""
    robot.task = int(rng.random() * len(pool.tasks))
    task, pose = pool.tasks[robot.task], robot.pose
    starts, crowd = rows_of(pool.places, task.starts), crowds[: task.people]
    start = starts[int(rng.random() * len(starts))]
    pose[0], pose[1], pose[2] = start[0], start[1], rng.uniform(-math.pi, math.pi)
    for axis in range(3):
        robot.start[axis] = robot.odometry[axis] = pose[axis]
    for index, error in enumerate(draw_drift(settings.drift, rng)):
        robot.drift[index] = error
    robot.speed = robot.turn = robot.travelled = robot.steps = 0
    robot.distance = robot.shortest = way_left(pool, task, pose)
    scatter(crowd, rows_of(pool.places, task.places), pose[0], pose[1], task.reacting, rng)
    boxes, posts = rows_of(pool.boxes, task.boxes), rows_of(pool.posts, task.posts)
    robot.clearance = _clearance(pose, boxes, posts, crowd, settings.radius)


@njit(cache=True, fastmath=True, error_model="numpy")
def scan_robot(
    robot: Any,
    crowds: Reals,
    pool: Pool,
    settings: BatchSettings,
    bearings: Reals,
    rays: Reals,
    draws: Reals,
    ranges: Reals,
) -> None:
    """Fill in noisy `ranges`, from standard normal `draws`. `rays` is scratch space."""
    task, x, y, yaw = pool.tasks[robot.task], robot.pose[0], robot.pose[1], robot.pose[2]
    reach = np.float32(settings.reach)
    ranges[:] = reach
    aim(rays, bearings, np.cos(yaw), np.sin(yaw))
    cast_at_boxes(ranges, rays, rows_of(pool.boxes, task.boxes), x, y, reach)
    cast_at_discs(ranges, rays, rows_of(pool.posts, task.posts), x, y, reach)
    cast_at_discs(ranges, rays, crowds[: task.people], x, y, reach)
    blur(ranges, draws, np.float32(settings.range_noise), reach)


@njit(cache=True, fastmath=True, error_model="numpy")
def describe_robot(robot: Any, pool: Pool, settings: BatchSettings, sensed: Reals, state: Reals) -> None:
    """Fill in the `STATE`, and the goal vector and velocity that follow the scan."""
    task, pose = pool.tasks[robot.task], robot.pose
    state[0], state[1] = _seen_from(robot.start, pose[0], pose[1])
    state[2] = wrapped(pose[2] - robot.start[2])
    state[3], state[4] = _seen_from(pose, task.goal_x, task.goal_y)
    x, y = _waypoint(pool, task, pose, robot.distance - settings.ahead)
    state[5], state[6] = _seen_from(pose, x, y)
    state[7], state[8], state[9] = robot.distance, robot.clearance, robot.steps * NAVIGATION_PERIOD
    if settings.guided:
        sensed[0], sensed[1] = state[5], state[6]
    else:
        sensed[0], sensed[1] = _seen_from(robot.odometry, task.goal_x, task.goal_y)
    sensed[2], sensed[3] = robot.speed, robot.turn


@njit(cache=True, fastmath=True, error_model="numpy")
def way_left(pool: Pool, task: Any, pose: Reals) -> float:
    """Interpolate the distance to the goal between the four lattice points around a place."""
    point, right, up = _point(task, pose)
    first, field = task.lattice[0] + point, pool.distances
    below = (1 - right) * field[first] + right * field[first + 1]
    above = (1 - right) * field[first + task.columns] + right * field[first + task.columns + 1]
    return float((1 - up) * below + up * above)


@njit(cache=True, fastmath=True, error_model="numpy")
def _waypoint(pool: Pool, task: Any, pose: Reals, left: float) -> tuple[float, float]:
    """Follow the route from a place until only `left` metres of it remain."""
    (point, right, up), first = _point(task, pose), task.lattice[0]
    point += (right > 0.5) + (up > 0.5) * task.columns
    while pool.distances[first + point] > max(left, 0.0):
        point = pool.onward[first + point]
    return point % task.columns * task.spacing, point // task.columns * task.spacing


@njit(cache=True, fastmath=True, error_model="numpy")
def _point(task: Any, pose: Reals) -> tuple[int, float, float]:
    """Give the lattice point below and left of a place, and the shares of a cell by which the place is past it."""
    x, y = pose[0] / task.spacing, pose[1] / task.spacing
    rows = (task.lattice[1] - task.lattice[0]) // task.columns
    column, row = min(max(int(x), 0), task.columns - 2), min(max(int(y), 0), rows - 2)
    return row * task.columns + column, x - column, y - row


@njit(cache=True, fastmath=True, error_model="numpy")
def _clearance(pose: Reals, boxes: Reals, posts: Reals, crowd: Reals, radius: float) -> float:
    x, y = pose[0], pose[1]
    nearest = np.float32(to_boxes(boxes, x, y, np.float32(radius + MAX_CLEARANCE)))
    return to_discs(crowd, x, y, np.float32(to_discs(posts, x, y, nearest))) - radius


@njit(cache=True, fastmath=True, error_model="numpy")
def rows_of(array: Reals, span: NDArray[np.int64]) -> Reals:
    """Give the part of one of the pool's arrays that belongs to a task."""
    return array[span[0] : span[1]]


@njit(cache=True, fastmath=True)
def _compose(pose: Reals, move: Pose2) -> None:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    pose[0] += cos * move.x - sin * move.y
    pose[1] += sin * move.x + cos * move.y
    pose[2] = wrapped(pose[2] + move.yaw)


@njit(cache=True, fastmath=True)
def _seen_from(pose: Reals, x: float, y: float) -> tuple[float, float]:
    cos, sin, dx, dy = math.cos(pose[2]), math.sin(pose[2]), x - pose[0], y - pose[1]
    return cos * dx + sin * dy, cos * dy - sin * dx
