"""A full disk, a place that cannot be written, a closed pipe, and plugin code that raises."""

import errno
import io
import json
import os
import re
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import errandry
from errandry.cli.app import build_app
from errandry.reading.files import check_writable, write_text
from tests.support.paths import ERRANDRY

MODEL = "sorting --backend model"
WRITERS = {
    f"run {MODEL} --record out/record": [],
    "run sorting --video out/run.gif": ["run.gif"],
    "train sorting --out out/q.json": ["q.json", "q.curve.png"],
    f"compare {MODEL} --selectors hand --workers 1 --out out": ["results.json", "results.csv", "report.html"],
    "pddl sorting --out out": ["domain.pddl", "problem.pddl"],
    "view record --out out/view.html": ["view.html"],
    "new-plugin kettle --out out": [],
    "nav slam log.npz --out out": ["map.yaml", "map.pgm", "trajectory.csv", "map.png"],
    "nav eval --plot out/plot.png": ["plot.png"],
    "nav train --steps 1 --out out/policy": ["policy"],
    "train-skills --steps 1 --out out/policy": ["policy"],
    "train-stance --starts 1 --out out/policy": ["policy"],
}
"""Each command, and the files of an earlier run that it would replace."""
WORK = (
    "errandry.runtime.execution.Execution.run",
    "errandry.training.running.train",
    "errandry.comparison.workers.Workers.run",
    "errandry_skills.navigation.mapping.map_log",
    "errandry_sim.buildings.study.run",
    "errandry_learners.navigation.ppo.PpoTraining.updates",
    "errandry_learners.stance.bandit.train",
)

PLUGIN = """
import os, sys
from errandry import Choice, Robot, Selector, hook, predicate, skill

def note(event):
    with open("events", "a") as file:
        print(event, file=file)

def trip(place):
    if os.environ.get("FAULT") == place:
        raise (SystemExit if os.environ.get("EXITS") else ValueError)(f"{place} broke")

class Cart(Robot):
    def stop(self):
        note("stop")
        trip("stop")

def make_robot(hardware):
    return Cart(hardware)

@predicate
def home(robot):
    if robot.time > 0.1:
        trip("predicate")
    return robot.time > 0.3

@skill
def drive(robot):
    try:
        note("drive")
        yield from robot.wait(9)
    finally:
        trip("clean-up")

@skill(effects="home()")
def idle(robot):
    yield from robot.wait(0.2)

class Picky(Selector):
    def __init__(self, task, episode): ...

    def begin(self):
        trip("begin")

    def choose(self, situation):
        trip("choose")
        return Choice(next(each for each in situation.applicable if each.skill.name == "idle"))

    def learn(self, step):
        trip("learn")

@hook
def register_selectors():
    return {"picky": Picky}
"""
CART = "run cart.yaml --plugin cart.py --selector picky"


@pytest.fixture(scope="module")
def app():
    return build_app()


@pytest.fixture
def command(app, write, tmp_path, monkeypatch):
    """Run a command in this process, in a folder with a record, a lidar log and a mission whose cart drives."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    errandry.run("fetch_mug", backend="model", record="record")
    angles = np.linspace(-1.5, 1.5, 90)
    np.savez("log.npz", ranges=np.tile(3 + angles, (3, 1)), angles=angles, odom=np.zeros((3, 3)))
    write("cart.py", PLUGIN)
    write("cart.yaml", "name: cart\nuses: [cart]\ntree: {race: [drive, {achieve: home()}]}")
    return lambda line, **environment: CliRunner().invoke(app, line.split(), env=environment, catch_exceptions=False)


@contextmanager
def disk_full(after):
    """No file may grow beyond this many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (after, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def events():
    return Path("events").read_text().split()


@pytest.fixture
def no_work(command, monkeypatch):
    for name in WORK:
        monkeypatch.setattr(name, lambda *_, **__: pytest.fail("the work began"))


@pytest.mark.slow
@pytest.mark.parametrize("line", WRITERS)
def test_an_output_that_cannot_be_written_is_named_before_the_work(command, no_work, line):
    Path("out").write_text("earlier")  # unlike a folder's mode, this stops root too
    done = command(f"{line} --json")
    assert (done.exit_code, Path("out").read_text()) == (2, "earlier")
    assert json.loads(done.stdout)["error"].startswith("out")


@pytest.mark.slow
@pytest.mark.parametrize("line", list(WRITERS)[1:])
def test_a_disk_that_is_full_is_found_before_the_work(command, no_work, write, line):
    earlier = {name: write(f"out/{name}", "earlier").read_bytes() for name in WRITERS[line]}
    with disk_full(0):
        done = command(line)
    assert (done.exit_code, contents("out")) == (2, earlier)
    assert done.stderr.startswith("error: out/")
    assert os.strerror(errno.EFBIG) in done.stderr


@pytest.mark.parametrize(
    ("line", "again"),
    [
        ("train sorting --attempts 9 --out out/q.json", True),
        ("new-plugin kettle --out out", False),
        (f"run {MODEL} --record out", False),
        ("view record --out out/view.html", True),
    ],
)
def test_a_disk_that_fills_up_leaves_the_earlier_files_and_no_others(command, line, again):
    if again:
        assert command(line).exit_code == 0
    earlier = contents("out")
    with disk_full(700):
        done = command(line)
    assert (done.exit_code, contents("out")) == (2, earlier)
    assert re.match(r"error: out/\w.*: cannot write it", done.stderr)


def test_a_disk_that_fills_up_stops_the_robot_and_the_record_can_be_resumed(command):
    assert command(f"{CART} --record whole").exit_code == 0
    lines = Path("whole/journal.jsonl").read_bytes().splitlines(keepends=True)
    Path("events").unlink()
    with disk_full(len(b"".join(lines[:3])) + 50):
        done = command(f"{CART} --record out")
    assert done.exit_code == 2
    assert done.stderr == f"error: out/journal.jsonl: cannot write it: {os.strerror(errno.EFBIG)}\n"
    assert (events()[0], events()[-1]) == ("drive", "stop")
    assert command("resume out").exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize(("sink", "cause"), [("pipe", "Broken pipe"), ("/dev/full", "No space left on device")])
def test_lost_standard_output_stops_the_robot_and_says_so(command, sink, cause):
    reader, writer = os.pipe()
    os.close(reader)
    with io.FileIO(writer, "w") as pipe, io.FileIO("/dev/full", "w") as full:
        stdout = pipe if sink == "pipe" else full
        done = subprocess.run([ERRANDRY, *CART.split()], stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == f"error: cannot write to standard output: {cause}; the mission was stopped\n"
    assert (events()[0], events()[-1]) == ("drive", "stop")


@pytest.mark.parametrize("exits", ["", "yes"], ids=["raises", "exits"])
@pytest.mark.parametrize("place", ["predicate", "begin", "choose", "learn", "clean-up", "stop"])
def test_plugin_code_that_raises_fails_the_mission_with_the_robot_stopped(command, place, exits):
    done = command(f"{CART} --record out --json", FAULT=place, EXITS=exits)
    result = json.loads(done.stdout)
    assert (done.exit_code, result["ending"]) == (1, "crash")
    assert f"{place} broke ({Path('cart.py').resolve()}:" in result["reason"]
    assert "running" not in [step["outcome"] for step in result["steps"]]
    assert (events()[0], events()[-1]) == ("drive", "stop")
    assert command("resume out").exit_code == 0


@pytest.mark.slow
def test_a_navigator_that_raises_is_named(command, write):
    write("lost.py", "import errandry\n@errandry.hook\ndef register_navigators(): return {'lost': lambda _: 1 / 0}")
    done = command("nav eval --navigator lost --plugin lost.py --episodes 1")
    assert done.exit_code == 2
    assert "the navigator 'lost' raised ZeroDivisionError" in done.stderr


def test_a_device_or_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for attempt in (lambda: write_text(pipe, ""), lambda: check_writable(pipe)):
        with pytest.raises(errandry.InputError, match="not a regular file"):
            attempt()
    assert pipe.is_fifo()
