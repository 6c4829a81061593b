"""An output replaces only an earlier output of its own kind."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import errandry
from errandry.cli.app import build_app
from errandry_skills.navigation.logs import read_log
from errandry_skills.navigation.mapping import map_log
from tests.support.paths import ROOT

ROS_MAP = "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"


@pytest.fixture
def command(write, tmp_path, monkeypatch):
    """Run a command in a folder that is full of a user's files."""
    monkeypatch.chdir(tmp_path)
    write("m.yaml", "name: m\nuses: [sorting]\nworld: {scene: door_lane}\ngoal: lying()\ntree: {include: part.yaml}")
    write("part.yaml", "tree: {achieve: lying()}")
    write("helper.py", "SPEED = 1")
    write("journal.jsonl", '{"format": "errandry-record", "version": 1}\n')
    write("notes.mp4", "not even a video")
    write("own/domain.pddl", "(define (domain mine))")
    write("task/problem.pddl", "(define (problem mine)\n  (:domain m)\n  (:metric minimize (total-cost)))\n")
    write("own/results.csv", "day,rain")
    write("ros/map.yaml", ROS_MAP)
    for name in ("photo.png", "photo.gif", "photo.curve.png", "own/map.png"):
        Image.new("L", (64, 48)).save(name)
    shutil.copy(ROOT / "missions/sorting.q.json", "table")
    shutil.copy(ROOT / "missions/end_to_end.navigation.safetensors", "navigator")
    angles = np.linspace(-1.5, 1.5, 90)
    np.savez("log.npz", ranges=np.tile(3 + angles, (3, 1)), angles=angles, odom=np.zeros((3, 3)))
    return lambda line: CliRunner().invoke(build_app(), line.split(), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "refused"),
    [
        *((f"train m.yaml --out {name}", name) for name in ("m.yaml", "part.yaml", "helper.py", "journal.jsonl")),
        ("train m.yaml --out photo.json", "photo.curve.png"),
        ("train m.yaml --selector embedding --out table", "table"),
        ("train m.yaml --selector embedding --out navigator", "navigator"),
        ("nav train --navigator hybrid --out navigator", "navigator"),
        ("nav train --out photo.safetensors", "photo.curve.png"),
        ("train-skills --out navigator", "navigator"),
        ("train-skills --out new --table m.yaml", "m.yaml"),
        ("train-stance --out navigator", "navigator"),
        ("run m.yaml --video photo.gif", "photo.gif"),
        ("run m.yaml --video notes.mp4", "notes.mp4"),
        ("pddl m.yaml --out own", "own/domain.pddl"),
        ("pddl m.yaml --out task", "task/problem.pddl"),
        ("compare m.yaml --out own", "own/results.csv"),
        ("nav eval --plot photo.png", "photo.png"),
        ("nav slam log.npz --out ros", "ros/map.yaml"),
        ("nav slam log.npz --out own", "own/map.png"),
    ],
)
def test_a_command_refuses_to_replace_another_kind_of_file(command, line, refused):
    before, done = contents(), command(line)
    assert (done.exit_code, contents()) == (2, before)
    assert done.stderr.startswith(f"error: {refused}: it exists and is not")


@pytest.mark.slow
def test_python_calls_refuse_too(command):
    before = contents()
    with pytest.raises(errandry.InputError, match="not a model of the q selector"):
        errandry.train(errandry.load("m.yaml"), "q", "m.yaml")
    with pytest.raises(errandry.InputError, match="not a map that errandry made"):
        map_log(read_log("log.npz")).save("ros")
    assert contents() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "pddl m.yaml --out out",
        "nav slam log.npz --out out",
        "run m.yaml --speed 20 --video out/run.gif",
        "run m.yaml --speed 20 --video out/run.mp4",
    ],
)
def test_a_command_replaces_its_own_earlier_output(command, line):
    assert command(line).exit_code == 0
    first = {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}
    assert command(line).exit_code == 0
    assert [path for path in Path("out").iterdir() if path.stat().st_mtime_ns > first[path]] == list(first)
