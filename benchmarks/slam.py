"""SLAM on the Intel log and on simulated drives, and the particle filter. Data comes from $ERRANDRY_TEST_DATA."""

import functools
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import arguments, header, row, spread
from tours import Tours, aligned_error

from errandry.maps import read_map
from errandry.navigation import Pose2, Scan
from errandry_sim.buildings.floor import grid_of
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.sensing import Sensing
from errandry_skills.navigation.localisation import ParticleFilter
from errandry_skills.navigation.logs import Record, read_log
from errandry_skills.navigation.mapping import map_log
from errandry_skills.navigation.slam import Slam

DATA = Path(os.environ.get("ERRANDRY_TEST_DATA", "unset"))
INTEL = DATA / "intel/intel.npz"
LONG_LOGS = 3


@functools.cache
def willow():
    grid = read_map(next((DATA / "willow").glob("*.yaml")))
    return grid, Tours(grid)


def world(name, seed):
    if name == "Willow":
        return willow()
    grid = grid_of(generate(seed))
    return grid, Tours(grid)


def with_worse_odometry(records, rng, sigma, veer=0.0, chance=1.0):
    """Add an error to each step with some chance: `sigma` in metres and in radians, and `veer` in rad/m."""
    poses = [records[0].odometry]
    for before, after in itertools.pairwise(records):
        step = before.odometry.relative(after.odometry)
        error = rng.normal((0, 0, veer * step.x), sigma) * (rng.random() < chance)
        poses.append(poses[-1].compose(step).compose(Pose2(*error)))
    return [Record(pose, record.scan) for pose, record in zip(poses, records, strict=True)]


def with_scans(records, change):
    return [Record(odometry, change(scan)) for odometry, scan in records]


def scored(name, records, truth):
    started = time.process_time()
    mapping = map_log(records)
    seconds = time.process_time() - started
    errors = aligned_error([record.odometry for record in records], truth), aligned_error(mapping.trajectory, truth)
    row(name, len(records), *(f"{error:.3f}" for error in errors), mapping.closures, f"{seconds:.1f}")


def logs(options):
    records, truth, rng = read_log(INTEL), np.load(INTEL)["ref_pose"], np.random.default_rng(options.first_seed)
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("errandry"), "nav", "slam", INTEL, "--out", folder]
        header("`errandry nav slam` on the Intel log", "RMSE (m)", "Wall (s)", "CPU (s)")
        for name in ("with nothing compiled", "again"):
            started, used = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run(command, check=True, capture_output=True, env={**os.environ, "NUMBA_CACHE_DIR": folder})
            wall, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - used
            error = aligned_error(np.loadtxt(Path(folder, "trajectory.csv"), delimiter=",", skiprows=1), truth)
            row(name, f"{error:.3f}", f"{wall:.1f}", f"{cpu:.1f}")
    header("Log", "Scans", "Odometry RMSE (m)", "SLAM RMSE (m)", "Loop closures", "CPU (s)")
    scored("Intel", records, truth)
    scored("Intel, backwards", records[::-1], truth[::-1])
    scored("Intel, every second scan", records[::2], truth[::2])
    scored("Intel, every third beam", with_scans(records, lambda s: Scan(s.ranges[::3], s.angles[::3], s.reach)), truth)
    scored("Intel, reach of 6 m", with_scans(records, lambda scan: scan._replace(reach=6.0)), truth)
    scored("Intel, 5 cm and 3° more error a step, 3°/m of veer", with_worse_odometry(records, rng, 0.05, 0.05), truth)
    sensing = Sensing(beams=720, reach=30, distance_bias=0.05, turn_bias=0.05, veer_bias=0.02, turn_noise=0.03)
    front = slice(180, 540)
    for seed in options.seeds[:LONG_LOGS]:
        moments = list(willow()[1].drive(np.random.default_rng(seed), 500, back=True, sensing=sensing))
        records = [Record(moment.reading.odometry, moment.reading.scan) for moment in moments]
        records = with_scans(records, lambda scan: Scan(scan.ranges[front], scan.angles[front], scan.reach))
        truth = [moment.pose for moment in moments]
        scored(f"Willow, 500 m, 360 beams over 180°, seed {seed}", records, truth)
    slipping = with_worse_odometry(records, rng, 0.15, chance=0.005)
    scored("The last, with a slip of σ 15 cm and 9° in 1 of 200 steps", slipping, truth)


def slam_episode(name, lengths, back, seed):
    """Give the final errors of SLAM and of odometry, and the CPU time of a reading, with the map read at 2 Hz."""
    rng = np.random.default_rng(seed)
    moments = list(world(name, seed)[1].drive(rng, rng.uniform(*lengths), back))
    slam, started = Slam(), time.process_time()
    for index, (reading, _, _) in enumerate(moments):
        slam.update(reading.odometry, reading.scan)
        if index % 5 == 0:
            slam.grid()
    cost = (time.process_time() - started) / len(moments)
    truth = moments[0].pose.relative(moments[-1].pose)
    turn = abs(math.degrees(truth.relative(slam.pose).yaw))
    return 100 * truth.distance(slam.pose), turn, 100 * truth.distance(reading.odometry), 1000 * cost


def online(options):
    errors = ("Error, median / worst (cm)", "Heading, worst (°)", "Odometry, median (cm)")
    header("Drive", "Within", *errors, "CPU a reading, median (ms)")
    for label, drive, (centimetres, degrees) in (
        ("Generated, 15 to 100 m and back", ("generated", (15, 100), True), (3, 1)),
        ("Willow, 20 to 60 m", ("Willow", (20, 60), False), (25, 180)),
    ):
        results = spread(functools.partial(slam_episode, *drive), options.seeds, options.workers, label)
        shift, turn, odometry, cost = np.array(results).T
        good = np.count_nonzero((shift <= centimetres) & (turn <= degrees))
        within = f"{centimetres} cm{f' and {degrees}°' if drive[2] else ''}: {good} of {len(shift)}"
        medians = f"{np.median(odometry):.0f}", f"{np.median(cost):.2f}"
        row(label, within, f"{np.median(shift):.1f} / {shift.max():.1f}", f"{turn.max():.2f}", *medians)


def filter_episode(name, seed):
    rng, (grid, tours) = np.random.default_rng(seed), world(name, seed)
    moments = [moment for moment in tours.drive(rng, 20) if moment.travelled <= 15]
    particles, started = ParticleFilter(grid, rng), time.process_time()
    for reading, _, _ in moments:
        pose = particles.update(reading.odometry, reading.scan)
    return pose.distance(moments[-1].pose), 1000 * (time.process_time() - started) / len(moments)


def localisation(options):
    header("Particle filter, no starting pose", "Within 0.2 m after 15 m", "Median error (cm)", "CPU a reading (ms)")
    for name in ("generated", "Willow"):
        errors, cost = np.array(spread(functools.partial(filter_episode, name), options.seeds, options.workers, name)).T
        good = f"{np.count_nonzero(errors <= 0.2)} of {len(errors)}"
        row(name.capitalize(), good, f"{100 * np.median(errors):.1f}", f"{np.median(cost):.2f}")


if __name__ == "__main__":
    parts = {"logs": logs, "online": online, "localisation": localisation}
    options = arguments(__doc__, parts)
    if not INTEL.is_file():
        sys.exit("set ERRANDRY_TEST_DATA to the folder that holds intel/ and willow/")
    for part in options.parts:
        parts[part](options)
