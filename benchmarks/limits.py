"""Give the command line very large inputs, within the limits and past them, with 1 GB of address space."""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from common import arguments, header, row
from fuzz import PLUGIN
from PIL import Image

ERRANDRY = Path(sys.executable).with_name("errandry")
MEMORY, MAX_SECONDS = 2**30, 30


def mission(text, things=3, places=1, command=("tree",), **files):
    """Write a mission and the files that it includes, and give the command that reads it."""
    objects = {"Thing": [f"t{n}" for n in range(things)], "Place": [f"p{n}" for n in range(places)]}
    for name, content in {"m": f"name: m\nuses: [bench]\nworld: {{objects: {objects}}}\n{text}", **files}.items():
        Path(f"{name}.yaml").write_text(content)
    return [*command, "m.yaml", "--plugin", PLUGIN]


def run(text, *sizes):
    """Run a mission on `model`."""
    return mission(text, *sizes, command=("run", "--backend", "model"))


def nested(before, core, after, times):
    """Wrap some text again and again."""
    return before * times + core + after * times


def deep(core):
    """Write a tree of 60 levels."""
    return "tree: " + nested("{sequence: [", core, "]}", 60)


def many(item, times):
    """Write a YAML list."""
    return f"[{', '.join([item] * times)}]"


def chain(length, each):
    """Write a mission whose includes go `length` deep, with `each` of them in a file."""
    trees = [f"tree: {{sequence: {many(f'{{include: f{n}.yaml}}', each)}}}" for n in range(length)]
    return mission(trees[0], **{f"f{n}": tree for n, tree in enumerate([*trees[1:], "tree: work"])})


def image(side):
    """Write a map."""
    Image.new("1", (side, side)).save("m.png")
    keys = "image: m.png, resolution: 0.05, origin: [0, 0, 0], negate: 0, occupied_thresh: 0.65, free_thresh: 0.2"
    Path("m.yaml").write_text(f"{{{keys}}}")
    return ["nav", "eval", "--navigator", "classical", "--map", "m.yaml"]


def log(line, times):
    """Write a gzipped log."""
    Path("m.log").write_bytes(gzip.compress(line * times, 1))
    return ["nav", "slam", "m.log"]


def archive():
    """Write a small archive of many ranges."""
    np.savez_compressed("m.npz", ranges=np.ones((9_000, 10_000), np.uint8))
    return ["nav", "slam", "m.npz"]


def urdf(links):
    """Write a scene with a robot of many links."""
    Path("r.urdf").write_text("<robot>" + "".join(f'<link name="l{n}"/>' for n in range(links)) + "</robot>")
    return [*mission("tree: work"), "--set", "world={scene: described, robot: {urdf: r.urdf}}"]


ALIASES = "x0: &x0 a\n" + "".join(f"x{n + 1}: &x{n + 1} {many(f'*x{n}', 9)}\n" for n in range(30))
EVERY_THING = "tree:\n for_each:\n  t: Thing\n  do:\n   "
WIDE = " or ".join(["marked(t)"] * 7_000)
FAULTS = f"tree: work\nfaults:\n mark: {many('{chance: 0, effects: not marked(thing)}', 20)}"
WITHIN = {
    "a small mission": lambda: run("tree: work"),
    "10,000 nodes, written out": lambda: run(f"tree: {{sequence: {many('{work: {ticks: 1}}', 10_000)}}}"),
    "5,000 objects, each in a call": lambda: run(EVERY_THING + "mark: {thing: t}", 5_000, 0),
    "45,000 ground facts and 22,500 actions": lambda: run("tree: work", 150, 150),
    "a goal over 90,000 pairs": lambda: run("tree: work\ngoal: all(x == y or True for x in Thing for y in Thing)", 300),
    "2,047 includes": lambda: chain(10, 2),
    "`repeat` of a check, 10^18 times": lambda: run(f"tree: {{repeat: {{times: {10**18}, do: {{check: true}}}}}}"),
}
PAST = {
    "a file of 3 MB": lambda: mission("#" * 3_000_000),
    "nesting": lambda: mission("tree: " + "[" * 1_000_000),
    "aliases of aliases": lambda: mission(ALIASES),
    "aliases of long text": lambda: mission(f"x: &x {'a' * 1_000_000}\ntree: {many('*x', 100_000)}"),
    "a setting's depth": lambda: [*mission("tree: work"), "--set", "a." * 5_000 + "a=1"],
    "a tree's depth": lambda: mission(deep("{include: f.yaml}"), f=deep("work")),
    "`for_each` in `for_each`": lambda: mission("tree: " + nested("{for_each: {t: Thing, do: ", "work", "}}", 30)),
    "`for_each` over a large node": lambda: mission(EVERY_THING + f"work: {{label: {'a' * 1_000_000}}}", 2_000),
    "`for_each` over a long condition": lambda: mission(EVERY_THING + f"check: false and ({WIDE})", 2_000),
    "includes' depth": lambda: chain(30, 1),
    "includes that multiply": lambda: chain(15, 9),
    "a condition's length": lambda: mission("goal: " + "lit() or " * 20_000),
    "quantifiers in quantifiers": lambda: mission(
        "goal: " + nested("all(", "lit() or ready()", " for t in Thing)", 25)
    ),
    "tests in tests": lambda: mission("goal: " + nested("(lit() if ", "lit()", " else ready())", 50)),
    "a tower of powers": lambda: mission("tree: work\nlimits: {skills: 9 ** 9 ** 9 ** 9}"),
    "a million looks": lambda: mission("tree: work", 1_000, 1_000),
    "ground facts": lambda: mission("tree: work", 300, 300),
    "many actions on many facts": lambda: mission(FAULTS, 49_000, 0),
    "a map's cells": lambda: image(9_000),
    "a log that unpacks to 200 MB": lambda: log(b" " * 1_000, 200_000),
    "a log's scans": lambda: log(b"FLASER 2 1 2 0 0 0 0 0 0\n", 300_000),
    "an archive's ranges": archive,
    "a URDF's links": lambda: urdf(100_000),
}
PARTS = {"within": WITHIN, "past": PAST}


def _cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))


def attempt(write):
    """Give the exit status, the processor's seconds, the peak memory in MB and the last line that was printed."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Path("out").open("w") as out:
        process = subprocess.Popen([ERRANDRY, *write()], stdout=out, stderr=out, preexec_fn=_cap)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        last = Path("out").read_text().strip().rpartition("\n")[-1]
    return process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, last


if __name__ == "__main__":
    for part in arguments(__doc__, PARTS).parts:
        header(f"{part.capitalize()} the limits", "Exit status", "CPU seconds", "MB", "Last line")
        for name, write in PARTS[part].items():
            status, seconds, megabytes, last = attempt(write)
            row(name, status, f"{seconds:.1f}", f"{megabytes:.0f}", last[:150])
