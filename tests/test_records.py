"""Recording and resuming, and the pause that they share a clock with."""

import json
import os
import pty
import random
import re
import select
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from conftest import BENCH, ERRANDRY, GREENHOUSE, HEADER, crash, log
from hypothesis import given, settings
from hypothesis import strategies as st
from test_tree_properties import TREES, _load

import errandry
from errandry.records.journal import read_journal
from errandry.records.snapshot import Classes, Restorer
from errandry.viewer.page import write_page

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


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_finished_skills_are_not_redone_and_a_plugins_state_comes_back(cli, write, tmp_path, how):
    write("die", str(int(how)))
    first = cli("run", write("m.yaml", CHORES), "--plugin", write("diary.py", DIARY), "--record", "record")
    assert first.returncode in (-9, 130)
    before = (tmp_path / "record/journal.jsonl").read_bytes()
    resumed = cli("resume", "record", "--json")
    result = json.loads(resumed.stdout)
    assert (resumed.returncode, [step["args"]["job"] for step in result["steps"]]) == (0, list("abcd"))
    assert (tmp_path / "diary.txt").read_text().split("\n") == ["a 0", "b 1", "c 2", "c 2", "d 3", ""]
    assert (tmp_path / "record/journal.jsonl").read_bytes().startswith(before)
    assert json.loads(cli("resume", "record", "--json").stdout) == result
    assert len((tmp_path / "diary.txt").read_text().splitlines()) == 5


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
    mission, text = _load(tree, tmp_path_factory, registry)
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


@pytest.mark.parametrize(
    ("name", "skill"), [("sorting", "to_back"), ("sorting", "walk_to_door"), ("fetch_mug", "place")]
)
def test_a_pause_rests_the_robot_with_what_it_holds_and_stops_the_clock(name, skill):
    execution = errandry.Execution(errandry.load(name, settings=["world.cubes=1"] * (name == "sorting")), seed=10_001)
    context = execution.context
    while not any(call.step.skill == skill and context.time > call.step.start + 0.25 for call in context.running):
        execution.tick()
    paused_at, held = (
        context.time,
        {fact for fact in context.model.facts.names(context.knowledge.current()) if "holding" in fact},
    )
    execution.pause()
    for _ in range(5):
        execution.tick()
    assert (execution.state, context.backend.robot.at_rest, context.time) == ("paused", True, pytest.approx(paused_at))
    assert all(context.backend.simulation.truth("holding", [fact[8:-1]]) for fact in held)
    execution.resume()
    assert all(step.outcome == "succeeded" for step in execution.run().steps)


def _run_until_paused(execution):
    while execution.tick() and execution.state != "paused":
        pass
    return [label for event, label in log(execution) if event == "start"]


def test_a_breakpoint_pauses_before_its_skill_and_a_step_runs_one(mission):
    calls = [f"{{work: {{label: {label}}}}}" for label in "abcd"]
    execution = errandry.Execution(mission(f"tree: {{sequence: [{calls[0]}, {{sequence: [{', '.join(calls[1:])}]}}]}}"))
    execution.breakpoints.add("0.1")
    assert (_run_until_paused(execution), execution.paused_at) == (["a"], "0.1")
    execution.step()
    assert (_run_until_paused(execution), execution.paused_at) == (["a", "b"], None)
    execution.resume()
    assert (_run_until_paused(execution), execution.state) == (list("abcd"), "succeeded")


def test_keys_pause_and_stop_in_a_terminal(write):
    path = write("m.yaml", HEADER + "tree: {reach: {seconds: 60}}")
    screen, terminal = pty.openpty()
    command = ["setsid", "-wc", ERRANDRY, "run", path, "--plugin", BENCH, "--speed", "1"]
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, env={**os.environ, "TERM": "xterm"})
    for awaited, key in ((b"q stop", b"p"), (b"  paused", b"q"), (b"stopped on request", b"")):
        shown, deadline = b"", time.monotonic() + 20
        while awaited not in shown:
            assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0]
            shown += os.read(screen, 65536)
        os.write(screen, key)
    assert process.wait(20) == 1
    os.close(screen)
    os.close(terminal)


def test_a_skill_that_blocks_is_named_once(write, cli):
    plugin = write("slow.py", "import time\nfrom errandry import skill\n@skill\ndef nap(robot):\n    time.sleep(0.3)")
    done = cli("run", write("m.yaml", "name: m\nuses: [slow]\ntree: {sequence: [nap, nap]}"), "--plugin", plugin)
    assert done.stderr.count("slow.py:3: the skill 'nap' blocked a tick") == 1


def test_svg_needs_no_graphviz_keeps_text_as_text_and_shows_the_plan(mission):
    loaded = mission(
        """tree: {sequence: [{work: {label: '<b>&"'}}, use, {achieve: marked(a)}]}""", **{"tree.sequence.1": "prepare"}
    )
    texts = [each.text for each in ElementTree.fromstring(errandry.draw(loaded, "svg", plan=True)).iter() if each.text]
    assert {'work(label=<b>&")', "achieve marked(a)", "requires not marked(thing)", "effects ready()"} <= set(texts)
