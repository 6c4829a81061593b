"""A failed episode's command works from any folder."""

import json
import shlex
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

import errandry
from errandry.comparison.bundle import Bundle
from errandry.comparison.repeating import repeat_command
from errandry.comparison.study import Row
from tests.support.ferry_studies import MOOR, compare, spoil
from tests.support.paths import ERRANDRY, ROOT


@pytest.mark.slow
def test_the_mission_plugin_and_model_are_found(study, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ERRANDRY_CACHE", "cache")
    spoil("weights")
    failure = compare(study(MOOR, "copying"))[0]["failed_episodes"][0]
    command = [ERRANDRY, *shlex.split(failure["command"])[1:], "--json"]
    again = subprocess.run(command, cwd=tmp_path_factory.mktemp("elsewhere"), capture_output=True)
    assert (again.returncode, json.loads(again.stdout)["reason"]) == (1, failure["reason"])


def test_a_file_that_a_setting_names_is_found(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(ROOT / "examples/own_urdf", tmp_path / "job"))
    study = errandry.Study(["clear_table.yaml"], plugins=["pusher.py"], settings=["world.robot.urdf=pusher.urdf"])
    bundle = Bundle.of(errandry.load("clear_table.yaml", study.plugins, study.settings), "pybullet")
    words = shlex.split(repeat_command(study, Row("clear_table.yaml", "m", "nominal", "hand", bundle, []), study.seed))
    plugins, settings = ([b for a, b in pairwise(words) if a == flag] for flag in ("--plugin", "--set"))
    monkeypatch.chdir(tmp_path)
    assert errandry.load(words[2], plugins, settings).scene.robot.urdf == Path(folder, "pusher.urdf")
