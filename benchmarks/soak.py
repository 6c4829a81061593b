"""Play thousands of disturbed episodes in one process, and look for crashes, hangs, leaks and false successes.

    python benchmarks/soak.py pybullet 2000 > pybullet.jsonl
    python benchmarks/soak.py model 100000 > model.jsonl
    python benchmarks/soak.py report pybullet.jsonl model.jsonl

A hang ends the process with a traceback, and the episode after the last line is the one that hung.
"""

import argparse
import faulthandler
import json
import math
import random
import sys
import time
from collections import Counter
from functools import cache
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil
from common import FIRST_SEED, header, row

import errandry
from errandry.errors import describe
from errandry.runtime.observer import Observer

HANG_SECONDS = 180
SELECTORS = {"script": 4, "hand": 4, "planner": 4, "q": 2, "embedding": 4, "random": 2}
SIZES = {
    ("sorting", "world.cubes=1"): {"pybullet": 70, "model": 15},
    ("sorting", "world.cubes=2"): {"pybullet": 8, "model": 15},
    ("sorting", "world.cubes=3"): {"pybullet": 4, "model": 15},
    ("sorting", "world.cubes=4"): {"pybullet": 3, "model": 15},
    ("fetch_mug", "world.rooms=4"): {"pybullet": 15, "model": 20},
    ("fetch_mug", "world.rooms=8"): {"pybullet": 0, "model": 20},
}
"""Shares of the episodes, as for `SELECTORS`. In physics most worlds are small, since those are the quickest."""
RANDOM_SKILLS = 20


def episodes(backend, first_seed):
    """Draw each seed's job and selector. The shipped Q-table knows only four cubes."""
    for seed in count(first_seed):
        dice = random.Random(f"soak {seed}")
        ((name, size),) = dice.choices(list(SIZES), [shares[backend] for shares in SIZES.values()])
        (selector,) = dice.choices(list(SELECTORS), list(SELECTORS.values()))
        yield name, "world.cubes=4" if (name, selector) == ("sorting", "q") else size, selector, seed


@cache
def mission(name, size, backend, at_random):
    """Load the `faults` suite."""
    settings = [size, f"limits.skills={RANDOM_SKILLS}"] if at_random else [size]
    return errandry.load(name, settings=settings, suite="faults", backend=backend)


def sorted_in_physics(world):
    """Judge from the bodies' poses, without the scene's referee."""
    for name, body in world.cubes.bodies.items():
        (x, y, z), _ = world.client.getBasePositionAndOrientation(body)
        box = world.cubes.pose(f"{world.cubes.colour(name)}_box")
        if abs(x - box.x) > 0.055 or abs(y - box.y) > 0.043 or not 0 < z - box.z < 0.06:
            return False
    door, ((x, _, _), _) = world.door.leaf_pose(), world.client.getBasePositionAndOrientation(world.body)
    return x > door.x and abs(door.yaw) < 0.05


def fetched_in_physics(world):
    """Judge from the mug's pose and contacts, without the scene's referee."""
    client, mug, place = world.client, world.mug.body, world.place
    (x, y, z), orientation = client.getBasePositionAndOrientation(mug)
    upright = client.getMatrixFromQuaternion(orientation)[8] > 0.99
    touched = any(contact[9] > 0 for contact in client.getContactPoints(mug, world.machine.body))
    return math.dist((x, y), place[:2]) < 0.1 and 0 < z - place.z < 0.06 and upright and not touched


def done_on_model(execution):
    """Judge from the calls that were made, without the executive's facts."""
    steps = execution.result.steps
    done = [step for step in steps if step.outcome == "succeeded"]
    if execution.mission.name == "fetch_mug":
        rooms = [step.args["room"] for step in done if step.skill == "navigate"]
        return [step.skill for step in done[-1:]] == ["place"] and rooms[-1:] == ["lounge"]
    last = {step.args["cube"]: step for step in steps if "cube" in step.args and step.outcome != "refused"}
    boxed = [cube for cube, step in last.items() if (step.skill, step.outcome) == ("to_box", "succeeded")]
    door = [step.skill for step in done if step.skill in ("open_door", "walk_through", "close_door")]
    return len(boxed) == execution.mission.scene.cubes and "walk_through" in door and door[-1] == "close_door"


def play(name, size, selector, seed, backend):
    """Run one episode. `true` is whether the goal really holds at its end."""
    verdict = {}

    class JudgeBeforeClosing(Observer):
        def on_start(self):
            world = execution.context.backend.simulation
            judge, close = sorted_in_physics if name == "sorting" else fetched_in_physics, world.close
            world.close = lambda: (verdict.update(true=bool(judge(world))), vars(world).pop("close"), close())

    loaded = mission(name, size, backend, selector == "random")
    execution = errandry.Execution(loaded, selector=selector, backend=backend, seed=seed)
    if backend != "model":
        execution.context.observers.append(JudgeBeforeClosing())
    result = execution.run()
    if backend == "model":
        verdict.update(true=done_on_model(execution))
    return {"success": result.success, **verdict, "ending": result.ending, "reason": result.reason}


def soak(backend, total, first_seed):
    """Print a line for each episode as it ends."""
    process = psutil.Process()
    for name, size, selector, seed in islice(episodes(backend, first_seed), total):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        began = time.process_time()
        try:
            outcome = play(name, size, selector, seed, backend)
        except Exception as error:
            outcome = {"success": False, "ending": "crash", "reason": describe(error)}
        which = {"backend": backend, "mission": name, "size": size, "selector": selector, "seed": seed}
        costs = {"cpu": round(time.process_time() - began, 4), "mb": round(process.memory_info().rss / 1e6, 1)}
        print(json.dumps(which | outcome | costs), flush=True)
    faulthandler.cancel_dump_traceback_later()


def report(path):
    """Sum a soak up, and count the episodes that must not happen."""
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    header("Backend", "Mission", "Episodes", *SELECTORS)
    for backend, name in sorted({(line["backend"], line["mission"]) for line in lines}):
        own = [line for line in lines if (line["backend"], line["mission"]) == (backend, name)]
        played, won = (Counter(each["selector"] for each in own if each["success"] >= least) for least in (0, 1))
        row(backend, name, len(own), *(f"{won[selector]}/{played[selector]}" for selector in SELECTORS))
    bad = [line for line in lines if line["ending"] == "crash" or (line["success"] and not line["true"])]
    tenths = [lines[len(lines) * tenth // 10 : len(lines) * (tenth + 1) // 10] for tenth in range(10)]
    print("\nEndings:", dict(Counter("success" if line["success"] else line["ending"] for line in lines)))
    print("Median MB in each tenth:", *(round(median(line["mb"] for line in tenth)) for tenth in tenths if tenth))
    print(f"CPU seconds: {sum(line['cpu'] for line in lines):.0f}; slowest {max(line['cpu'] for line in lines):.1f}")
    print(f"Crashes and false successes: {len(bad)}", *bad, sep="\n")
    return len(bad)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    for backend in ("pybullet", "model"):
        command = commands.add_parser(backend)
        command.add_argument("episodes", type=int)
        command.add_argument("--first-seed", type=int, default=FIRST_SEED)
    commands.add_parser("report").add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    faulthandler.enable()
    if options.command == "report":
        sys.exit(sum(map(report, options.files)) > 0)
    soak(options.command, options.episodes, options.first_seed)
