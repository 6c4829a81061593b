"""Every command and its Python call, on a usual input and on one ten times the size.

Times are CPU seconds: a command's include its start-up, and a call's are taken after the imports. Each that takes under
a second is the best of three.
"""

import itertools
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from common import FIRST_SEED, arguments, header, row
from tours import Tours

import errandry
from errandry.mission.schema import mission_schema
from errandry.viewer.page import write_page
from errandry_learners.navigation import runs
from errandry_learners.navigation.settings import RECIPES
from errandry_planners.pddl.solving import plan
from errandry_planners.pddl.writer import write_pddl
from errandry_sim.buildings.episodes import evaluate
from errandry_sim.buildings.floor import grid_of
from errandry_sim.buildings.generator import generate
from errandry_skills.navigation.logs import read_log
from errandry_skills.navigation.mapping import map_log

ERRANDRY = str(Path(sys.executable).with_name("errandry"))
MEASURE = "import os, sys; *_, u = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0); "
MEASURE += "print(os.waitstatus_to_exitcode(_[1]), u.ru_utime + u.ru_stime, u.ru_maxrss, file=sys.stderr)"
"""A small parent, since a child's peak memory starts from that of the process that made it."""
NUMBERS = itertools.count()


def fresh():
    return Path(f"out{next(NUMBERS)}")


def cubes(count):
    return errandry.load("sorting", settings={"world.cubes": count})


def rooms(count):
    return errandry.load("fetch_mug", settings={"world.rooms": count})


@cache
def tree(nodes):
    """Write a mission whose tree has so many nodes, in sequences of five."""
    round_ = {"sequence": ["lie_down", {"check": "lying()"}, "stand_up", {"check": "not lying()"}]}
    mission = {
        "name": "wide",
        "uses": ["sorting"],
        "world": {"scene": "door_lane"},
        "tree": {"sequence": [round_] * (nodes // 5)},
    }
    (path := Path(f"tree{nodes}.yaml")).write_text(json.dumps(mission))
    return path


@cache
def record(skills):
    """Record a run of so many skills, and cut its journal short as a crash would."""
    errandry.run(tree(skills * 5 // 2), backend="model", record=(folder := fresh()))
    lines = (folder / "journal.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "journal.jsonl").write_bytes(b"".join(lines[:-10]))
    return folder


def copied(folder):
    return shutil.copytree(folder, fresh())


@cache
def pddl(count):
    return write_pddl(cubes(count), fresh())


@cache
def table(count):
    errandry.train(cubes(count), "q", path := fresh().with_suffix(".json"))
    return path


@cache
def log(metres):
    """Write the log of a drive round a generated building."""
    grid = grid_of(generate(FIRST_SEED))
    readings = [each.reading for each in Tours(grid).drive(np.random.default_rng(0), metres)]
    ranges, odometry = [each.scan.ranges for each in readings], [each.odometry for each in readings]
    np.savez(path := fresh().with_suffix(".npz"), ranges=ranges, angles=readings[0].scan.angles, odom=odometry)
    return path


def slam(path):
    map_log(read_log(path)).save(fresh())


def train_navigator(steps):
    runs.run(runs.begin(replace(RECIPES["end_to_end"], steps=steps)), fresh())


def study(episodes):
    return errandry.Study(["sorting"], ["hand", "planner", "q"], episodes=episodes, backend="model")


CASES = [
    # the command with {} for what varies, what varies, its sizes, that argument, and the Python call
    ("--help", "", [""], str, None),
    ("skills", "", [""], str, lambda _: errandry.Registry()),
    (
        "schema",
        "",
        [""],
        str,
        lambda _: mission_schema(errandry.Registry()),
    ),
    ("new-plugin porter --out OUT", "", [""], str, lambda _: errandry.new_plugin("porter", fresh())),
    ("check sorting --set world.cubes={}", "cubes", [4, 40], str, lambda n: errandry.check(cubes(n))),
    ("check fetch_mug --set world.rooms={}", "rooms", [6, 60], str, lambda n: errandry.check(rooms(n))),
    ("check {}", "nodes", [100, 1000], tree, lambda n: errandry.check(errandry.load(tree(n)))),
    ("tree {} --format svg", "nodes", [100, 1000], tree, lambda n: errandry.draw(errandry.load(tree(n)), "svg")),
    ("run {} --backend model", "nodes", [100, 1000], tree, lambda n: errandry.run(tree(n), backend="model")),
    *(
        (
            f"run {mission} --backend model --selector {selector} --set world.{load.__name__}={{}}",
            load.__name__,
            sizes,
            str,
            lambda n, load=load, selector=selector: errandry.run(load(n), backend="model", selector=selector),
        )
        for mission, load, sizes in (("sorting", cubes, [4, 40]), ("fetch_mug", rooms, [6, 60]))
        for selector in ("hand", "planner", "embedding")
    ),
    ("run sorting --set world.cubes={}", "cubes", [1, 8], str, lambda n: errandry.run(cubes(n))),
    ("run fetch_mug", "", [""], str, lambda _: errandry.run("fetch_mug")),
    ("run fetch_2d", "", [""], str, lambda _: errandry.run("fetch_2d")),
    (
        "view {}",
        "skills",
        [100, 1000],
        record,
        lambda n: write_page(record(n)),
    ),
    (
        "resume {}",
        "skills",
        [100, 1000],
        lambda n: copied(record(n)),
        lambda n: errandry.resume(copied(record(n))).run(),
    ),
    ("pddl sorting --out OUT --set world.cubes={}", "cubes", [4, 40], str, pddl.__wrapped__),
    (
        "plan {}",
        "cubes",
        [4, 40],
        lambda n: " ".join(map(str, pddl(n))),
        lambda n: plan(*pddl(n)),
    ),
    ("train sorting --out OUT --set world.cubes={}", "cubes", [4, 40], str, table.__wrapped__),
    ("policy {}", "cubes", [4, 40], table, None),
    (
        "compare sorting --backend model --selectors hand,planner,q --workers 1 --out OUT --episodes {}",
        "episodes",
        [10, 100],
        str,
        lambda n: errandry.compare(study(n), fresh(), workers=1),
    ),
    (
        "nav eval --workers 1 --episodes {}",
        "episodes",
        [5, 50],
        str,
        lambda n: evaluate("classical", range(FIRST_SEED, FIRST_SEED + n)),
    ),
    ("nav slam {} --out OUT", "m", [50, 500], log, lambda n: slam(log(n))),
    ("nav train --navigator end_to_end --out OUT --steps {}", "steps", [100_000, 1_000_000], str, train_navigator),
]


def command(*words):
    """Give a command's CPU seconds and its peak memory in MB."""
    done = subprocess.run([sys.executable, "-S", "-c", MEASURE, *words], capture_output=True, text=True, check=True)
    status, seconds, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    assert status == 0, done.stderr
    return seconds, kilobytes / 1000


def called(call, size):
    began = processor_seconds()
    call(size)
    return (processor_seconds() - began,)


def processor_seconds():
    """Count worker processes too, once they have ended."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def best(measure, *given):
    first = measure(*given)
    return first if first[0] > 1 else min(first, measure(*given), measure(*given))


def filled(template, argument, size):
    return command(ERRANDRY, *template.replace("OUT", str(fresh())).format(argument(size)).split())


def main():
    chosen = arguments(__doc__, list(dict.fromkeys(case[0].split()[0].strip("-") for case in CASES))).parts
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy's idle threads would flatter the ratio to it
    numpy, _ = best(command, sys.executable, "-c", "import numpy")
    print(f"`import numpy` takes {numpy:.3f} s")
    header("Command", "Size", "Command, s", "Times `import numpy`", "Peak MB", "Python call, s")
    for template, unit, sizes, argument, call in CASES:
        if template.split()[0].strip("-") in chosen:
            if call:
                call(sizes[0])  # imports, and any compiling
            commands = [best(filled, template, argument, size) for size in sizes]
            calls = [f"{best(called, call, size)[0]:.3f}" for size in sizes if call]
            name = " ".join(template.split(" --set")[0].split(" --out")[0].split(" --workers")[0].split())
            row(
                f"`{name.replace(' --episodes {}', '').replace('{}', 'FILE')}`",
                f"{' / '.join(f'{size:,}' for size in sizes)} {unit}" if unit else "",
                " / ".join(f"{seconds:.2f}" for seconds, _ in commands),
                f"{commands[0][0] / numpy:.1f}",
                " / ".join(f"{megabytes:.0f}" for _, megabytes in commands),
                " / ".join(calls),
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()
