"""Recording a run, resuming it, and the records that are refused."""

import json
import random
import re
import signal
import sys

import pytest
from hypothesis import given, settings, strategies as st

import errandry
from errandry.records.journal import read_journal
from errandry.records.snapshot import Classes, Restorer
from errandry.viewer.page import write_page
from tests.support.paths import GREENHOUSE
from tests.support.runs import crash
from tests.support.trees import TREES, load_tree

DIARY = """
    import os
    from pathlib import Path
    from errandry import Object, belief, skill

    class Job(Object): ...

    notes = []

    @belief
    def done(job: Job): ...

    @skill(requires="not done(job)", effects="done(job)")
    def do(robot, job: Job):
        with open("diary.txt", "a") as diary:
            print(job, len(notes), file=diary)
        yield from robot.wait(0.1)
        if job == "c" and Path("die").exists():
            how = int(Path("die").read_text())
            Path("die").unlink()
            os.kill(os.getpid(), how)
            yield from robot.wait(1)
        notes.append(job)

    def save_state():
        return notes

    def restore_state(state):
        notes[:] = state
"""
CHORES = (
    "name: m\nuses: [diary]\nworld: {objects: {Job: [a, b, c, d]}}\ngoal: all(done(j) for j in Job)\nhand: [do: do]\n"
)


def cut(folder, share):
    """Leave a record as a crash would: with only its first part, and the last line torn."""
    journal = folder / "journal.jsonl"
    whole = journal.read_bytes()
    journal.write_bytes(whole[: max(whole.index(b"\n") + 1, int(len(whole) * share))])


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_finished_skills_are_not_redone_and_a_plugins_state_comes_back(cli, write, tmp_path, how):
    write("die", str(int(how)))
    first = cli("run", write("m.yaml", CHORES), "--plugin", write("diary.py", DIARY), "--record", "record")
    assert first.returncode == {signal.SIGKILL: -9, signal.SIGINT: 130}[how]
    before = (tmp_path / "record/journal.jsonl").read_bytes()
    resumed = cli("resume", "record", "--json")
    result = json.loads(resumed.stdout)
    assert (resumed.returncode, [step["args"]["job"] for step in result["steps"]]) == (0, list("abcd"))
    assert (tmp_path / "diary.txt").read_text().split("\n") == ["a 0", "b 1", "c 2", "c 2", "d 3", ""]
    assert (tmp_path / "record/journal.jsonl").read_bytes().startswith(before)
    assert json.loads(cli("resume", "record", "--json").stdout) == result
    assert len((tmp_path / "diary.txt").read_text().splitlines()) == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "selector", "settings"),
    [
        ("sorting", "planner", {"world.cubes": 2, "world.disturbances": {"slip": 0.5, "draught": 1}}),
        ("fetch_mug", "q", {"world.rooms": 4, "world.disturbances": {"person": 1, "blocked": 1, "slip": 1}}),
        ("fetch_2d", "hand", {}),
    ],
)
def test_a_simulated_world_resumes_exactly_even_twice(tmp_path, name, selector, settings):
    mission, record = errandry.load(name, settings=settings), tmp_path / "first"
    whole = errandry.run(mission, selector=selector, seed=10_001)
    execution = errandry.Execution(mission, selector=selector, seed=10_001, record=record)
    for share in (0.4, 0.9):
        record = crash(execution, record, lambda context, share=share: context.time > share * whole.sim_seconds)
        assert len(list(record.glob("checkpoints/*.zip"))) <= 2
        execution = errandry.resume(record)
    resumed = execution.run()
    assert (resumed.to_json()["steps"], resumed.measures) == (whole.to_json()["steps"], whole.measures)
    assert [path.name for path in record.iterdir()] == ["journal.jsonl"]
    calls = [call for frame in read_journal(record).frames for call in frame.get("calls", ())]
    assert [call["n"] for call in calls if call["outcome"] != "running"] == list(range(len(whole.steps)))


@settings(max_examples=60)
@given(tree=TREES, share=st.floats(0.3, 0.99), backend=st.sampled_from(["bare", "model"]))
def test_any_tree_resumes_where_it_was(tmp_path_factory, registry, tree, share, backend):
    mission, text = load_tree(tree, tmp_path_factory, registry)
    folder, whole = tmp_path_factory.mktemp("record") / "r", errandry.run(mission, backend=backend).to_json()
    execution = errandry.Execution(mission, backend=backend, record=folder)
    folder = crash(execution, folder, lambda context: context.time >= share * whole["sim_seconds"])
    if read_journal(folder).frames and "result" in read_journal(folder).frames[-1]:
        return
    frames = read_journal(folder, started=False).boundaries
    finished = [call for frame in frames for call in frame.get("calls", ()) if call["outcome"] != "running"]
    resumed = errandry.resume(folder).run().to_json()
    assert all(resumed["steps"][call["n"]].items() <= call.items() for call in finished)
    if "parallel" not in text and "race" not in text:  # a skill that ran beside the last boundary starts again
        assert (resumed["steps"], resumed["reason"]) == (whole["steps"], whole["reason"])


@pytest.fixture
def greenhouse(write, tmp_path):
    mission, plugin = (write(name, (GREENHOUSE / name).read_text()) for name in ("greenhouse.yaml", "greenhouse.py"))
    errandry.run(errandry.load(mission, [plugin]), record=tmp_path / "record")
    return tmp_path / "record"


def test_the_journal_tells_what_happened_and_why(greenhouse):
    journal = read_journal(greenhouse)
    assert (journal.header["version"], journal.header["tree"]["children"][0]["kind"]) == (2, "achieve")
    calls = [call for frame in journal.frames for call in frame.get("calls", ())]
    assert {"skill": "water", "outcome": "failed", "reason": "can_empty"}.items() <= calls[9].items()
    assert calls[0]["why"].startswith("the rule at line")
    assert "watered(basil)" in [fact for frame in journal.frames for fact in frame.get("true", ())]
    assert journal.frames[-1]["result"]["success"]


@pytest.mark.parametrize(
    ("file", "old", "new"), [("greenhouse.yaml", "skills: 40", "skills: 41"), ("greenhouse.py", "> 0.4", "> 0.5")]
)
def test_a_changed_mission_or_plugin_is_refused_with_what_changed(greenhouse, file, old, new):
    cut(greenhouse, 0.8)
    path, before = greenhouse.parent / file, (greenhouse / "journal.jsonl").read_bytes()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(errandry.InputError, match=rf"{file}:\d+: .* was '.*{old}.*', and is now '.*{new}"):
        errandry.resume(greenhouse)
    assert (greenhouse / "journal.jsonl").read_bytes() == before


def test_a_record_is_never_overwritten_or_shared(greenhouse):
    with pytest.raises(errandry.InputError, match="never overwritten"):
        errandry.run("sorting", backend="model", record=greenhouse)
    cut(greenhouse, 0.8)
    running = errandry.resume(greenhouse)
    with pytest.raises(errandry.InputError, match="still going on"):
        errandry.resume(greenhouse)
    assert running.run().success


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":2', b'"version":3', ":1: its format version is 3"),
        (b'{"kind":"frame"', b"{", ":3: this line is damaged"),
    ],
)
def test_a_damaged_journal_is_refused(greenhouse, old, new, message):
    journal = greenhouse / "journal.jsonl"
    journal.write_bytes(journal.read_bytes().replace(old, new, 1))
    with pytest.raises(errandry.InputError, match=message):
        errandry.resume(greenhouse)


@pytest.mark.parametrize("name", ["subprocess:Popen", "errandry_stranger:Thing", "errandry.errors:difflib.Differ"])
def test_a_checkpoint_cannot_name_or_import_another_librarys_class(registry, write, tmp_path, monkeypatch, name):
    write("errandry_stranger.py", "raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="not a class of the mission's plugins"):
        Restorer(Classes(registry), b"").decode(["object", name, {}, 0])


def test_a_plugin_that_only_the_record_names_is_not_loaded(greenhouse, tmp_path, monkeypatch):
    cut(greenhouse, 0.8)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    monkeypatch.delitem(sys.modules, "errandry_plugin_greenhouse")
    with pytest.raises(errandry.InputError, match=r"greenhouse\.py: .* --plugin"):
        errandry.resume(greenhouse)
    assert "errandry_plugin_greenhouse" not in sys.modules
    assert errandry.resume(greenhouse, [tmp_path / "greenhouse.py"]).run().success


def test_a_record_resumes_when_moved_and_saved_on_windows(greenhouse, tmp_path):
    cut(greenhouse, 0.8)
    journal = greenhouse.rename(tmp_path / "mi ejecución") / "journal.jsonl"
    journal.write_text(journal.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert errandry.resume(journal).run().success
    assert read_journal(journal).frames[-1]["result"]["success"]


def test_a_damaged_journal_resumes_as_it_was_or_is_refused(greenhouse):
    journal, dice, refused = greenhouse / "journal.jsonl", random.Random(1), 0
    facts = read_journal(greenhouse).frames[-1]["result"]["facts"]
    cut(greenhouse, 0.7)
    whole = journal.read_bytes()
    values = list(re.finditer(rb'(?<=[:,[])("[^"]*"|[\d.]+)', whole))
    for value in dice.sample(values, 40):
        other = dice.choice([b"null", b"-1", b"1e999", b'"x"', b"[]", b"{}", b"\xff"])
        journal.write_bytes(whole[: value.start()] + other + whole[value.end() :])
        try:
            write_page(greenhouse)
            assert errandry.resume(greenhouse).run().facts == facts
        except errandry.InputError:
            refused += 1
    assert refused > 20
