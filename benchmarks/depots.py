"""The part `depots` of planners.py: a robot on a grid of places delivers parcels, one at a time.

Run as a script, this is the process that times a mission's decisions.
"""

import json
import math
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import yaml
from common import header, row
from limited import ERRANDRY, limited

SIZES = [("depot", 20, 4), ("depot", 50, 20), ("depot", 200, 100), ("depot3", 200, 5)]
"""The plugin, the places and the parcels."""
CPU_SECONDS = 120
CARRY_COST = 0.9
HAND_DECISIONS = 200

PLUGIN = '''from errandry import Object, belief, skill

class Place(Object): ...

class Parcel(Object): ...

@belief
def connected(a: Place, b: Place) -> None:
    """A way leads from one place to the other."""

@belief
def at(p: Place) -> None:
    """The robot is at the place."""

@belief
def lies(x: Parcel, p: Place) -> None:
    """The parcel lies at the place."""

@belief
def holding(x: Parcel) -> None:
    """The robot has the parcel."""

@belief
def free() -> None:
    """The robot has no parcel."""

@skill(requires="at(a) and connected(a, b)", effects="at(b) and not at(a)")
def move(robot, a: Place, b: Place): ...

@skill(requires="free() and at(p) and lies(x, p)", effects="holding(x) and not free() and not lies(x, p)")
def pick(robot, x: Parcel, p: Place): ...

@skill(requires="holding(x) and at(p)", effects="free() and lies(x, p) and not holding(x)")
def drop(robot, x: Parcel, p: Place): ...
'''
CARRY = f"""
@skill(requires="holding(x) and at(a) and connected(a, b)", effects="at(b) and not at(a)", cost={CARRY_COST})
def carry(robot, x: Parcel, a: Place, b: Place): ...
"""
PLUGINS = {"depot": PLUGIN, "depot3": PLUGIN + CARRY}

HAND_RULES = {
    "drop, pick, move": [{"do": "drop"}, {"do": "pick"}, {"do": "move"}],
    "move, pick, drop": [{"do": "move"}, {"do": "pick"}, {"do": "drop"}],
    "for each parcel": [
        {"for": {"x": "Parcel"}, "if": "holding(x)", "do": {"drop": {"x": "x"}}},
        {"for": {"x": "Parcel"}, "if": "free()", "do": {"pick": {"x": "x"}}},
        {"do": "move"},
    ],
}
"""They deliver nothing: they are there to be timed."""


def generate(folder, plugin, places, parcels, rng):
    """Write a mission and its plugin, and give their paths."""
    width, facts, goals = math.isqrt(places), ["at(p0)", "free()"], []
    ways = [(a, a + 1) for a in range(places - 1) if (a + 1) % width] + [(a, a + width) for a in range(places - width)]
    for a, b in sorted(ways):
        facts += [f"connected(p{a}, p{b})", f"connected(p{b}, p{a})"]
    for parcel in range(parcels):
        source, target = rng.sample(range(places), 2)
        facts.append(f"lies(x{parcel}, p{source})")
        goals.append(f"lies(x{parcel}, p{target})")
    objects = {"Place": [f"p{each}" for each in range(places)], "Parcel": [f"x{each}" for each in range(parcels)]}
    mission = {"uses": [plugin], "world": {"objects": objects, "facts": facts}, "goal": " and ".join(goals)}
    files = folder / f"{plugin}_{places}_{parcels}.yaml", folder / f"{plugin}.py"
    files[0].write_text(yaml.safe_dump({"name": files[0].stem, **mission}))
    files[1].write_text(PLUGINS[plugin])
    return files


def nearest_first(mission, plugin):
    """Give the seconds that it takes always to fetch the nearest parcel, and take it to its goal."""
    written = yaml.safe_load(mission.read_text())
    facts, ways = " ".join(written["world"]["facts"]), defaultdict(list)
    for a, b in re.findall(r"connected\((\w+), *(\w+)\)", facts):
        ways[a].append(b)
    sources, targets = (dict(re.findall(r"lies\((\w+), *(\w+)\)", text)) for text in (facts, written["goal"]))
    waiting = [parcel for parcel in targets if sources[parcel] != targets[parcel]]
    loaded_cost = CARRY_COST if "def carry" in plugin.read_text() else 1
    here, seconds = re.search(r"\bat\((\w+)\)", facts)[1], 0
    while waiting:
        away = _distances(ways, here)
        waiting.remove(parcel := min(waiting, key=lambda each: away[sources[each]]))
        source, here = sources[parcel], targets[parcel]
        seconds += away[source] + 1 + loaded_cost * _distances(ways, source)[here] + 1
    return seconds


def _distances(ways, start):
    distances, queue = {start: 0}, [start]
    for place in queue:
        for other in ways[place]:
            if other not in distances:
                distances[other] = distances[place] + 1
                queue.append(other)
    return distances


def depots(options):
    with tempfile.TemporaryDirectory() as folder:
        missions = [generate(Path(folder), *size, random.Random(options.seed)) for size in SIZES]
        warm_up = missions[1]
        missions = [options.mission] if options.mission else [each for each in missions if options.only(each[0].stem)]
        if options.warm_up:
            print("warming up", file=sys.stderr)
            _command("run", *warm_up, "--backend", "model", cpu_seconds=None)
        header(
            "Mission",
            "Load",
            "First plan",
            "`run`",
            "Peak memory",
            "Job",
            "Nearest first",
            "Ratio",
            "`check`",
            "`tree`",
        )
        for files in missions:
            row(files[0].stem, *_first_plan(*files), *_job(*files), _wall("check", *files), _wall("tree", *files))
        header("Median / worst `hand` decision", *HAND_RULES)
        for files in missions:
            row(files[0].stem, *(_hand(*files, rules) for rules in HAND_RULES.values()))


def _command(name, mission, plugin, *more, cpu_seconds=CPU_SECONDS):
    return limited([ERRANDRY, name, mission, "--plugin", plugin, *more], cpu_seconds)


def _wall(name, mission, plugin):
    done = _command(name, mission, plugin)
    return f"{done.wall:.2f} s" + (f" (exit {done.code})" if done.code else "")


def _job(mission, plugin):
    done, simple = _command("run", mission, plugin, "--backend", "model", "--json"), nearest_first(mission, plugin)
    used = f"{done.wall:.2f} s", f"{done.peak_mb:.0f} MB"
    if done.code:
        return *used, f"failed (exit {done.code})", f"{simple:g} s", ""
    seconds = json.loads(done.out)["sim_seconds"]
    return *used, f"{seconds:g} s", f"{simple:g} s", f"{seconds / simple:.2f}"


def _first_plan(mission, plugin):
    timed = _decisions(mission, plugin, "planner", {"limits.skills": 1})
    return (f"{timed[0]:.2f} s", f"{timed[1][0]:.3f} s") if timed else ("", "failed")


def _hand(mission, plugin, rules):
    timed = _decisions(mission, plugin, "hand", {"limits.skills": HAND_DECISIONS, "hand": rules})
    return f"{1000 * median(timed[1]):.3f} / {1000 * max(timed[1]):.3f} ms" if timed else "failed"


def _decisions(mission, plugin, selector, settings):
    """Give the seconds to load a mission and those of each decision, or None if no skill ran."""
    command = [sys.executable, Path(__file__).resolve(), mission, plugin, selector, json.dumps(settings)]
    done = limited(command, CPU_SECONDS)
    if done.code:
        print(f"{mission.stem}, {selector}: {done.errors.strip()[-200:] or f'exit {done.code}'}", file=sys.stderr)
        return None
    return json.loads(done.out)


def _time_decisions(mission, plugin, selector, settings):
    from errandry import Execution, load

    began = time.perf_counter()
    loaded = load(mission, [plugin], json.loads(settings), backend="model")
    execution = Execution(loaded, backend="model", selector=selector)
    loading, result = time.perf_counter() - began, execution.run()
    if not result.steps:
        sys.exit(result.reason)
    print(json.dumps([loading, [each for times in execution.context.decision_seconds.values() for each in times]]))


if __name__ == "__main__":
    _time_decisions(*sys.argv[1:])
