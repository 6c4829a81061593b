"""Records that 0.1.0 wrote are read, viewed and resumed."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import errandry
from errandry.records.bit_order import with_names
from errandry.records.journal import read_journal
from errandry.viewer.page import write_page
from tests.support.frozen import EXPECTED, FROZEN, settle, unpack
from tests.support.runs import crash

WATERING = ["water", "go_to", "water", "go_to", "water", "refill", "water"]


@pytest.fixture
def record(sources, tmp_path, monkeypatch):
    """Unpack a record into a folder with the files that it was made from."""
    monkeypatch.chdir(folder := unpack("records.zip", tmp_path / "user"))
    for source in (FROZEN / "records", sources / "examples/greenhouse"):
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("described", "courier"), dirs_exist_ok=True)
    return lambda name: settle(folder / name / "journal.jsonl", folder).parent


def finished_calls(frames):
    return [call for frame in frames for call in frame.get("calls", ()) if call["outcome"] != "running"]


def test_a_finished_record_is_read(record):
    journal = read_journal(record("finished"))
    calls = finished_calls(journal.frames)
    assert (journal.header["version"], journal.header["mission"]) == (1, "greenhouse")
    assert [call["skill"] for call in calls] == WATERING
    assert [(call["n"], call["reason"]) for call in calls if call["outcome"] == "failed"] == [(4, "can_empty")]
    assert journal.frames[-1]["result"]["success"]


def test_a_finished_record_is_viewed(record):
    page = write_page(record("finished")).read_text(encoding="utf-8")
    header, *frames = json.loads(re.search(r'<script id="journal"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    assert (header["mission"], [call["skill"] for call in finished_calls(frames)]) == ("greenhouse", WATERING)


@pytest.mark.slow
def test_resuming_a_finished_record_prints_its_result_again(record, cli):
    folder = record("finished")
    journal = (folder / "journal.jsonl").read_bytes()
    result = json.loads(cli("resume", folder, "--json").stdout)
    assert (result["success"], [step["skill"] for step in result["steps"]]) == (True, WATERING)
    assert (folder / "journal.jsonl").read_bytes() == journal


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("bare", ["cellar", "take"]),
        *(pytest.param(scene, ["c", "d"], marks=pytest.mark.slow) for scene in ("door_lane", "building", "errand_2d")),
    ],
)
def test_a_killed_record_ends_as_the_unbroken_run_did_and_repeats_no_skill(record, name, left):
    result, expected = errandry.resume(record(name), ["logbook.py"]).run(), EXPECTED["records"][name]
    assert result.success, result.reason
    assert Path("ran").read_text().split() == left
    assert [[str(step), step.outcome] for step in result.steps] == expected["steps"]
    assert [step.end for step in result.steps] == pytest.approx(expected["ends"])
    assert sys.modules["errandry_plugin_logbook"].notes == pytest.approx(expected["notes"], abs=1e-4)
    assert {name: result.measures[name] for name in expected["measures"]} == pytest.approx(
        expected["measures"], abs=1e-4
    )


@pytest.mark.slow
def test_a_killed_record_of_a_described_robot_is_viewed_and_resumes_exactly_even_twice(tmp_path):
    folder = shutil.copytree(FROZEN / "records/described", tmp_path / "user")
    journal = settle(folder / "record/journal.jsonl", folder)
    whole = errandry.run(errandry.load(folder / "turner.yaml", [folder / "turner.py"]))
    turns = sys.modules["errandry_plugin_turner"].turns
    assert b'"skill":"turn"' in write_page(journal).read_bytes()
    execution = errandry.resume(journal, [folder / "turner.py"])
    record = crash(execution, journal.parent, lambda context: len(context.steps) == 4)
    resumed = errandry.resume(record, [folder / "turner.py"]).run()
    assert resumed.to_json()["steps"] == whole.to_json()["steps"]
    assert sys.modules["errandry_plugin_turner"].turns == turns


@pytest.mark.slow
def test_a_killed_record_resumes_though_facts_have_other_bits_and_the_planner_another_plan(tmp_path):
    folder = unpack("records/courier/record.zip", shutil.copytree(FROZEN / "records/courier", tmp_path / "user"))
    journal, plugins = settle(folder / "record/journal.jsonl", folder), [folder / "courier.py"]
    mission, frames = errandry.load(folder / "courier.yaml", plugins), list(read_journal(journal).frames)
    tape = with_names((entry for frame in frames for entry in frame.get("tape", ())), mission.program().model)
    assert [entry[3] for entry in tape if entry[1] == "sensed"] == [["clear(p5)"]]
    recorded = [(call["skill"], call["args"]) for call in finished_calls(frames)]
    assert [(step.skill, step.args) for step in errandry.run(mission).steps[:16]] != recorded
    record = crash(errandry.resume(journal, plugins), journal.parent, lambda context: len(context.steps) == 20)
    result = errandry.resume(record, plugins).run()
    assert result.success, result.reason
    assert [(step.skill, step.args) for step in result.steps[:16]] == recorded
