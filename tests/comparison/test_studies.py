"""Whole comparisons, on local and on Dask workers."""

import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import nullcontext
from dataclasses import replace

import distributed
import pytest

import errandry
from errandry.comparison.bundle import Bundle, unpack
from errandry.comparison.jobs import EpisodeBatch, EpisodeResult
from errandry.comparison.report import write_reports
from errandry.comparison.store import EpisodeLog
from tests.support.paths import BUILDING, ERRANDRY, ROOT

MISSION = """
name: "=<b>trip</b>"
uses: [building]
world:
  objects: {Room: [hall, porch, cellar]}
  facts: [at(hall), "door(hall, porch)", "door(porch, cellar)"]
tree: {include: part.yaml}
limits: {skills: 4}
hand: [{do: {walk: {b: cellar}}}, {do: {walk: {b: porch}}}]
learning: {features: {room: {for: {r: Room}, if: at(r)}}}
suites:
  faults: {set: {faults.walk: 0.5}}
"""


@pytest.fixture
def trip(write, tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDRY_CACHE", str(tmp_path / "cache"))
    write("job/part.yaml", "goal: at(cellar)")
    plugin = write("job/building.py", BUILDING.read_text())
    selectors = ["hand", "planner", "q", "random"]
    return errandry.Study([write("job/m.yaml", MISSION)], selectors, ["all"], 60, plugins=[plugin], training_seeds=2)


def repeatable(rows):
    training = [{**row["training"], "wall_seconds": 0} if row["training"] else None for row in rows]
    return [{**row, "decision_ms": 0, "training": each} for row, each in zip(rows, training, strict=True)]


@pytest.mark.slow
def test_a_plugins_mission_is_trained_compared_and_reported(trip, tmp_path, cli):
    rows = errandry.compare(trip, tmp_path / "out", workers=1)
    assert [(row["suite"], row["selector"]) for row in rows][3:5] == [("nominal", "random"), ("faults", "hand")]
    assert [row["successes"] for row in rows[:3]] == [60] * 3
    assert rows[2]["training"]["seeds"] == 2
    assert rows[3]["versus_hand"]["success"]["ci"][1] < 0
    failure = rows[6]["failed_episodes"][0]
    again = cli(*shlex.split(failure["command"])[1:], "--json")
    assert (again.returncode, json.loads(again.stdout)["reason"]) == (1, failure["reason"])

    page = write_reports(rows, tmp_path / "out").read_text()
    assert "&lt;b&gt;trip" in page
    assert "<b>trip" not in page
    with (tmp_path / "out/results.csv").open() as file:
        assert next(csv.DictReader(file))["mission"] == "'=<b>trip</b>"


@pytest.mark.slow
def test_the_terminal_and_the_json_give_the_same_verdict(cli, tmp_path):
    options = "--backend model --suites wrong_model --selectors hand,planner --episodes 6 --workers 1"
    printed = cli("compare", "sorting", *options.split()).stdout
    (verdict,) = json.loads((tmp_path / "comparison/results.json").read_text())["verdicts"]
    assert (verdict["outcome"], verdict["leaders"]) == ("win", ["hand"])
    assert f"sorting, wrong_model: hand wins. {verdict['detail']}" in printed


@pytest.mark.slow
def test_workers_and_resuming_change_nothing(trip, tmp_path):
    expected = repeatable(errandry.compare(trip, tmp_path / "one", workers=1))
    assert repeatable(errandry.compare(trip, tmp_path / "two", workers=2)) == expected
    log = tmp_path / "two/episodes.jsonl"
    whole = log.read_bytes()
    log.write_bytes(half := whole[: len(whole) // 2])
    rows = errandry.compare(trip, tmp_path / "two", workers=2)
    assert sum(row["reused"] for row in rows) == half.count(b"\n")
    assert repeatable([{**row, "reused": 0} for row in rows]) == expected
    assert len(log.read_bytes().splitlines()) <= len(whole.splitlines()) + 1


@pytest.mark.slow
def test_an_episode_that_kills_its_worker_is_counted(trip, tmp_path):
    source = BUILDING.read_text().replace('    if "vault" in room:', "    __import__('os')._exit(9)\n    if False:")
    trip.plugins[0].write_text(source)
    rows = errandry.compare(
        replace(trip, selectors=["hand", "random"], suites=["nominal"], episodes=3), tmp_path / "out"
    )
    assert rows[0]["successes"] == 3
    assert 0 < rows[1]["crashes"] == sum("died" in each["reason"] for each in rows[1]["failed_episodes"])


@pytest.mark.slow
def test_dask_workers_get_the_files_and_one_may_be_killed(trip, tmp_path):
    expected = repeatable(errandry.compare(trip, tmp_path / "local", workers=1))
    shutil.rmtree(tmp_path / "cache")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, silence_logs=50) as cluster, distributed.Client(cluster) as client:
        victim, jobs = next(iter(client.run(os.getpid).values())), []

        def progress(what, total):
            shutil.rmtree(tmp_path / "job", ignore_errors=True)

            def advance(remark):
                jobs.append(remark)
                if len(jobs) == 10:
                    os.kill(victim, signal.SIGKILL)

            return nullcontext(advance)

        rows = errandry.compare(trip, tmp_path / "dask", scheduler=cluster.scheduler_address, progress=progress)
    assert repeatable(rows) == expected


@pytest.mark.slow
def test_ctrl_c_keeps_the_episodes_so_far(tmp_path):
    command = [ERRANDRY, "compare", "sorting", "--selectors", "hand", "--episodes", "50", "--set", "world.cubes=1"]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True)
    log = tmp_path / "comparison/episodes.jsonl"
    while not (log.exists() and log.stat().st_size):
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert json.loads(log.read_text().splitlines()[0])["episode"]["success"]


@pytest.mark.slow
def test_the_default_covers_five_selectors_with_the_models_that_ship(cli):
    results = json.loads(cli("compare", "sorting", "fetch_mug", "--backend", "model", "--json").stdout)["results"]
    assert [(row["selector"], row["model"]) for row in results[:5]] == [
        ("hand", None),
        ("planner", None),
        ("q", "shipped"),
        ("embedding", "shipped"),
        ("adaptive", "trained"),
    ]
    assert [(row["episodes"], row["successes"]) for row in results] == [(10, 10)] * 10


@pytest.mark.slow
@pytest.mark.parametrize(("option", "cause"), [("--suites=fualts", "'faults'"), ("--selectors=plan", "'planner'")])
def test_a_misspelt_name_is_bad_input(cli, option, cause):
    done = cli("compare", "sorting", option)
    assert done.returncode == 2
    assert f"did you mean {cause}" in done.stderr


def test_a_worker_without_the_files_points_nested_scene_paths_at_its_copies(tmp_path):
    folder = shutil.copytree(ROOT / "examples/own_urdf", tmp_path / "job")
    mission = errandry.load(
        folder / "clear_table.yaml", [folder / "pusher.py"], {"world.robot.urdf": folder / "pusher.urdf"}
    )
    bundle, urdf = Bundle.of(mission, "pybullet"), mission.scene.robot.urdf.read_bytes()
    shutil.rmtree(folder)
    assert unpack(bundle)[0].scene.robot.urdf.read_bytes() == urdf


def test_an_episode_that_never_started_is_played_again(tmp_path):
    EpisodeLog(tmp_path / "log", "study").add(
        "key", EpisodeBatch([EpisodeResult(1, stage="setup"), EpisodeResult(2, stage="limit")], {})
    )
    again = EpisodeLog(tmp_path / "log", "study")
    assert (again.get("key", 1), again.get("key", 2).stage) == (None, "limit")
