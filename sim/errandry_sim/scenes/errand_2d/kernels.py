"""The batched simulator's compiled steps, one at a time, for robots that go on after they reach a goal."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry_sim.buildings.batch_kernels import (
    RESULTS,
    STATE_SIZE,
    BatchSettings,
    describe_robot,
    restart_robot,
    rows_of,
    scan_robot,
    step_robot,
    way_left,
)
from errandry_sim.buildings.crowd import COLUMNS
from errandry_sim.buildings.geometry import Reals, aim, cast_at_boxes
from errandry_sim.buildings.pool import Pool

Array = NDArray[Any]


@njit(cache=True)
def restart(
    robots: Array, rows: Array, tasks: Array, pool: Pool, settings: BatchSettings, rng: np.random.Generator
) -> None:
    """Start each of some robots in its task."""
    for index, row in enumerate(rows):
        only = Pool(pool.tasks[tasks[index] : tasks[index] + 1], *pool[1:])
        restart_robot(robots[row], np.empty((0, COLUMNS), np.float32), only, settings, rng)
        robots[row].task = tasks[index]


@njit(cache=True)
def aim_at(robots: Array, rows: Array, tasks: Array, pool: Pool) -> None:
    """Give some robots other tasks on the same floors."""
    for index, row in enumerate(rows):
        robot = robots[row]
        robot.task, robot.distance = tasks[index], way_left(pool, pool.tasks[tasks[index]], robot.pose)


@njit(cache=True)
def drive(robots: Array, actions: Reals, pool: Pool, settings: BatchSettings, rng: np.random.Generator) -> Reals:
    """Step every robot. Give the progress and the gap, as two rows."""
    results, nobody = np.zeros((len(RESULTS), len(robots)), np.float32), np.empty((0, COLUMNS), np.float32)
    for row in range(len(robots)):
        step_robot(robots[row], nobody, actions[row], pool, settings, rng, results[:, row])
    return results[:2]


@njit(cache=True)
def scan(
    robots: Array,
    rows: Array,
    pool: Pool,
    settings: BatchSettings,
    bearings: Reals,
    rng: np.random.Generator,
    ranges: Reals,
) -> None:
    """Fill in some robots' `ranges`."""
    rays, nobody = np.empty((4, ranges.shape[1]), np.float32), np.empty((0, COLUMNS), np.float32)
    draws = np.empty(ranges.shape[1], np.float32)
    for row in rows:
        for beam in range(len(draws)):
            draws[beam] = rng.standard_normal()
        scan_robot(robots[row], nobody, pool, settings, bearings, rays, draws, ranges[row])


@njit(cache=True)
def states(robots: Array, pool: Pool, settings: BatchSettings) -> Reals:
    """Give every robot's true state."""
    found, unused = np.empty((len(robots), STATE_SIZE), np.float32), np.empty(4, np.float32)
    for row in range(len(robots)):
        describe_robot(robots[row], pool, settings, unused, found[row])
    return found


@njit(cache=True)
def occlude(robots: Array, rows: Array, pool: Pool, places: Array, visible: Array) -> None:
    """Clear `visible` where a box stands between a robot and a place. Both have a line for each of the `rows`."""
    ranges, rays, ahead = np.empty(1), np.empty((4, 1)), np.array([[1.0], [0.0]])
    for index, which in np.argwhere(visible):
        robot = robots[rows[index]]
        x, y = robot.pose[0], robot.pose[1]
        way = places[index, which] - complex(x, y)
        ranges[0] = distance = abs(way)
        aim(rays, ahead, way.real / distance, way.imag / distance)
        cast_at_boxes(ranges, rays, rows_of(pool.boxes, pool.tasks[robot.task].boxes), x, y, distance)
        visible[index, which] = ranges[0] >= distance
