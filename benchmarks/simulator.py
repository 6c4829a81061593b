"""Steps a second of the batched simulator, beside ir-sim on the same scenes and lidar. Each has one core.

Then how far its scans are from PyBullet's.
"""

import argparse
import math
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import yaml
from common import header, row

from errandry.navigation import NAVIGATION_PERIOD, Pose2
from errandry_sim.buildings.embodied import EmbodiedSimulator
from errandry_sim.buildings.episodes import LIMITS, Course
from errandry_sim.buildings.pool import STRIDE, gather
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.sensors import bearings
from errandry_sim.buildings.vector import NavigationEnv
from errandry_sim.buildings.worlds import World

SEED = 0
SENSING = Sensing()
SCENES = {
    "hall, 10 posts": World("clutter", 10 / 144),
    "building": World(),
    "junctions": World("junctions"),
    "hall, 144 posts": World("clutter", 1.0),
}
ALONE = World("hall", people=20), World(people=8)
ROUNDS = 3


def rate(step, seconds):
    """Give the calls a CPU second, in the best of a few rounds."""
    step()
    rates = []
    for _ in range(ROUNDS):
        calls, start = 0, time.process_time()
        while (spent := time.process_time() - start) < seconds / ROUNDS:
            step()
            calls += 1
        rates.append(calls / spent)
    return max(rates)


def ours(world, robots, seconds):
    """Time random driving, with its resets, odometry, rewards and routes."""
    rng = np.random.default_rng(SEED)
    env = NavigationEnv(robots, pool=gather([(0, world, Course.of(world, SEED, STRIDE), rng)]))
    env.reset(seed=SEED)
    actions = rng.uniform(-1, 1, (robots, 2)).astype(np.float32)
    return robots * rate(lambda: env.step(actions), seconds)


def peer_obstacles(floor, outlined):
    """Describe a floor to ir-sim. Its walls are either one polygon for each box, or the outlines of them all."""
    import shapely

    depth, width = np.multiply(floor.solid.shape, floor.cell) + 0.1
    boxes = [shapely.box(*box) for box in floor.boxes.clip(-0.1, (width, depth, width, depth))]
    if outlined:
        lines = shapely.get_parts(shapely.union_all(boxes, grid_size=1e-6).simplify(1e-6).boundary)
        walls = [{"name": "linestring", "vertices": shapely.get_coordinates(line).tolist()} for line in lines]
    else:
        walls = [{"name": "polygon", "vertices": shapely.get_coordinates(box)[:-1].tolist()} for box in boxes]
    placed = [(wall, 0, 0) for wall in walls] + [
        ({"name": "circle", "radius": r}, x, y) for x, y, r in floor.posts.tolist()
    ]
    return [{"shape": shape, "state": [x, y, 0], "static": True} for shape, x, y in placed]


def peer(world, outlined, seconds):
    """Time ir-sim headless, circling on the spot so that it never has to reset. Check first that it sees our scene."""
    import irsim

    episode, angles = Course.of(world, SEED).episode(SEED), bearings(SENSING)
    lidar = {"name": "lidar2d", "number": SENSING.beams, "range_max": SENSING.reach, "noise": True}
    lidar |= {"std": SENSING.range_noise, "angle_std": 0.0, "angle_range": float(np.ptp(angles))}
    robot = {"kinematics": {"name": "diff"}, "shape": {"name": "circle", "radius": LIMITS.radius}, "sensors": [lidar]}
    scene = {
        "world": {"width": 20, "height": 14, "step_time": NAVIGATION_PERIOD},
        "robot": [{**robot, "state": list(map(float, episode.start))}],
        "obstacle": peer_obstacles(episode.floor, outlined),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.yaml")
        path.write_text(yaml.safe_dump(scene))
        env = irsim.make(str(path), headless=True, log_level="CRITICAL")
    env.step(np.zeros((2, 1)))
    expected = episode.floor.ranges(episode.start, angles + math.pi / SENSING.beams, SENSING.reach)
    assert np.median(abs(env.get_lidar_scan()["ranges"] - expected)) < 2 * SENSING.range_noise
    action = np.array([[0.02], [1.0]])
    return rate(lambda: env.step(action), seconds)


def scan_errors(world, scans):
    """Give how far each beam, without noise, is from PyBullet's at the starts of many episodes on one floor (m)."""
    course, rng, exact = Course.of(world, SEED, STRIDE), np.random.default_rng(SEED), Sensing(range_noise=0)
    env = NavigationEnv(1, pool=gather([(0, world, course, rng)]), sensing=exact)
    errors = []
    for scan in range(scans):
        ranges = env.reset(seed=scan)[0][0, : exact.beams]
        pose, crowd = Pose2(*env.robots["pose"][0].tolist()), env.crowds[0].astype(float)
        with closing(EmbodiedSimulator(course.floor, pose, rng, exact, crowd=crowd)) as physical:
            errors.append(abs(physical.read().scan.ranges - ranges))
    return np.ravel(errors)


if __name__ == "__main__":
    PARSER = argparse.ArgumentParser(description=__doc__)
    PARSER.add_argument("--robots", type=int, default=256, help="in our batch")
    PARSER.add_argument("--seconds", type=float, default=1.5, help="of CPU for each figure")
    PARSER.add_argument("--scans", type=int, default=50, help="to compare with PyBullet's in each scene")
    OPTIONS = PARSER.parse_args()
    RATIOS = "Ratio, 1 against 1", f"Ratio, {OPTIONS.robots} against 1"
    header("Scene", "ir-sim, boxes", "ir-sim, outlines", "Ours, 1 robot", f"Ours, {OPTIONS.robots}", *RATIOS)
    for name, each in SCENES.items():
        theirs = [peer(each, outlined, OPTIONS.seconds) for outlined in (False, True)]
        one, many = (ours(each, robots, OPTIONS.seconds) for robots in (1, OPTIONS.robots))
        row(name, *(f"{steps:,.0f}" for steps in (*theirs, one, many, one / max(theirs), many / max(theirs))))
    for each in ALONE:
        row(each, "", "", *(f"{ours(each, robots, OPTIONS.seconds):,.0f}" for robots in (1, OPTIONS.robots)), "", "")
    header("Scene", "Beams", "Within 1 cm of PyBullet", "Median difference")
    for name, each in {**SCENES, **{str(world): world for world in ALONE}}.items():
        differences = scan_errors(each, OPTIONS.scans)
        row(name, len(differences), f"{np.mean(differences < 0.01):.2%}", f"{1000 * np.median(differences):.3f} mm")
