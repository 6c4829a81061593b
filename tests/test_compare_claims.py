"""`compare` reports only what it measured, and leaves no robot moving."""

import csv
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import distributed
import pytest
from conftest import ERRANDRY, ROOT

import errandry
from errandry.comparison import processes, reads, running
from errandry.comparison.bundle import Bundle
from errandry.comparison.jobs import EpisodeJob, EpisodeResult
from errandry.comparison.report import cells, notes, write_reports
from errandry.comparison.study import Row
from errandry.comparison.summary import summary

FERRY = ROOT / "tests/plugins/ferry.py"
MOOR = "{achieve: moored()}"
EARLIER = '{"format": "errandry-comparison"}'
OWN = "{achieve: {goal: moored(), selector: planner}}"


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    """Make a study of a tree, in a folder whose weights and modules all name the right skill."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ERRANDRY_CACHE", str(tmp_path / "cache"))
    write("weights", "moor")
    write("ferry.py", FERRY.read_text())
    for name in ("ferry_helper", "ferry_extra"):
        write(f"{name}.py", "NAME = 'moor'")

    def study(tree, *selectors, more="", file="m.yaml", **options):
        write(file, f"name: ferry\nuses: [ferry]\ntree: {tree}\n{more}")
        return errandry.Study(
            [file], selectors, plugins=["ferry.py"], **{"episodes": 2, "training_seeds": 1, **options}
        )

    yield study
    for name in ("ferry_helper", "ferry_extra", "quay"):
        sys.modules.pop(name, None)


def compare(study, **options):
    return errandry.compare(study, "out", **{"workers": 1, **options})


def spoil(name):
    Path(name).write_text(Path(name).read_text().replace("moor", "nothing"))


def after_each(kind, action):
    """Give a `progress` that acts after each episode, or after each training."""
    return lambda what, total: nullcontext(lambda remark: what == kind and action())


def interrupt(study):
    with pytest.raises(KeyboardInterrupt):
        compare(study, progress=after_each("episodes", lambda: signal.raise_signal(signal.SIGINT)))


def events(kind):
    lines = Path("events").read_text().splitlines() if Path("events").exists() else []
    return [int(line.split()[1]) for line in lines if line.startswith(kind)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("tree", "selectors", "cause"),
    [
        ("moor", ["copying"], "'copying' would never be asked, since the tree has no `achieve`"),
        ("moor", [], "none of hand, planner, q, embedding can be compared"),
        (OWN, ["planner", "random"], "m.yaml:3: the selector 'random' would never be asked, since every `achieve`"),
    ],
)
def test_a_selector_with_no_node_is_refused_before_any_work(study, tree, selectors, cause):
    with pytest.raises(errandry.InputError, match=cause):
        compare(study(tree, *selectors, more="goal: moored()"))
    assert not any(Path(name).exists() for name in ("out", "cache", "events"))


def test_the_default_list_keeps_the_selector_that_the_node_names(study):
    (row,) = compare(study(OWN))
    assert (row["selector"], row["successes"]) == ("planner", 2)
    assert row["decision_ms"]["median"] > 0


def test_another_selectors_decisions_are_not_timed(study):
    tree = f"{{sequence: [{{achieve: {{goal: loaded(), selector: slow}}}}, {MOOR}]}}"
    (row,) = compare(study(tree, "opening", episodes=1))
    assert row["successes"] == 1
    assert row["decision_ms"]["slowest"] < 300


def test_a_selector_that_is_halted_before_it_answers_was_asked(study):
    (row,) = compare(study(f"{{timeout: {{seconds: 0.05, do: {MOOR}}}}}", "slow", episodes=1, backend="river"))
    assert (row["episodes"], row["successes"], row["failures"][0]["cause"]) == (1, 0, "timeout")


def test_a_row_whose_selector_was_never_asked_has_no_score(study):
    more = "hand: [{do: moor}]\nsuites: {done: {set: {world.facts: [moored()]}}}"
    rows = compare(study(MOOR, "hand", "opening", more=more, suites=["all"]))
    assert [(row["episodes"], row["successes"], row["unasked"]) for row in rows[::2]] == [(2, 2, 0), (0, 0, 2)]
    assert {rows[3][name] for name in ("success_ci", "skills", "seconds", "versus_hand")} == {None}
    assert cells(rows[3])[3:5] == ["never asked", ""]
    assert write_reports(rows, "out").read_text().count("<td>never asked</td>") == 2


def test_only_the_episodes_that_asked_or_broke_are_scored(study):
    study = study(MOOR, "random", episodes=3, seed=0)
    played = [
        EpisodeResult(0, success=True),
        EpisodeResult(1, success=True, asked=True),
        EpisodeResult(2, stage="crash"),
    ]
    bundle = Bundle.of(errandry.load("m.yaml", study.plugins), "bare")
    row = Row("m.yaml", "ferry", "nominal", "random", bundle, [], dict(enumerate(played)))
    assert cells(summary(study, row, [row]))[3] == "1/2 (not asked in 1 more)"


@pytest.mark.parametrize(
    ("tree", "choice", "blame"),
    [
        (MOOR, "nothing", ("selector", "stuck")),
        (MOOR, "sink", ("sink", "leak")),
        (f"{MOOR}\nlimits: {{skills: 3}}", "sink", ("limit", "out_of_skills_or_time")),
        (f"{{sequence: [{MOOR}, {{check: loaded()}}]}}", "moor", ("tree", "check")),
        ("{fallback: [sink, {check: loaded()}]}", "moor", ("tree", "check")),
        (f"{{fallback: [sink, {MOOR}]}}", "nothing", ("selector", "stuck")),
        (f"{{timeout: {{seconds: 0.1, do: {MOOR}}}}}", "sail", ("tree", "timeout")),
        ("{parallel: [{sequence: [load, sink]}, {sequence: [moor, sail]}]}", "moor", ("sink", "leak")),
        ("{achieve: {goal: moored(), selector: hand, hand: [{if: loaded(), do: moor}]}}", "moor", ("tree", "stuck")),
    ],
)
def test_a_failure_is_blamed_on_what_ended_the_episode(study, write, tree, choice, blame):
    write("weights", choice)
    bundle = Bundle.of(errandry.load("m.yaml", study(tree).plugins), "bare")
    (played,) = EpisodeJob("key", bundle, "opening", None, [0])().episodes
    assert (played.stage, played.cause) == blame


def test_two_missions_with_one_name_stay_apart(study):
    study(f"{{sequence: [{MOOR}, sink]}}", file="b/m.yaml")
    rows = compare(replace(study(MOOR, "opening"), missions=["m.yaml", "b/m.yaml", "./m.yaml"]))
    labels = ["ferry (m.yaml)", "ferry (b/m.yaml)"]
    assert [(row["mission"], row["successes"]) for row in rows] == [(labels[0], 2), (labels[1], 0)]
    assert write_reports(rows, "out").read_text().count("<h2>") == 2
    assert [row["mission"] for row in csv.DictReader(Path("out/results.csv").read_text().splitlines())] == labels


def test_a_failed_training_is_not_shown_as_trained(study, write, cli):
    spoil("weights")
    fruitless, raised = rows = compare(study(MOOR, "copying", "rival"))
    assert [(row["model"], row["episodes"], row["successes"]) for row in rows] == [("failed", 2, 0), ("failed", 0, 0)]
    assert cells(fruitless)[-2].endswith("failed ×1")
    assert cells(raised)[-2] == "failed ×1"
    assert notes(rows)[0].endswith("does not reach the goal")
    again = shlex.split(raised["failed_episodes"][0]["command"])
    assert again[1] == "train"
    assert "'other'" in cli(*again[1:]).stderr


def test_a_cached_model_belongs_to_one_learner_and_to_the_files_that_it_read(study, write):
    write("other", "nothing")
    study = study(MOOR, "copying", "rival")
    for _ in range(2):
        assert [row["successes"] for row in compare(study)] == [2, 0]
    assert len(events("train")) == 2
    spoil("weights")
    assert [row["successes"] for row in compare(study)] == [0, 0]


def test_episodes_are_reused_only_to_finish_an_interrupted_run(study, cli):
    study = study(f"{{sequence: [{MOOR}, {{sail: {{seconds: 0.01}}}}]}}", "opening", episodes=3, backend="river")
    command = "compare m.yaml --plugin ferry.py --selectors opening --episodes 3 --backend river --out out"
    interrupt(study)
    assert compare(replace(study, episodes=1))[0]["reused"] == 0
    assert "reused 1 of its episodes" in cli(*command.split(), PYTHONPATH=str(Path.cwd())).stdout
    report = Path("out/results.json").read_text()
    assert (json.loads(report)["results"][0]["reused"], len(events("sail"))) == (1, 4)
    assert (compare(study)[0]["reused"], len(events("sail"))) == (0, 7)


def test_a_run_whose_reports_could_not_be_written_has_not_finished(study):
    study = study(MOOR, "opening")
    with pytest.raises(errandry.InputError, match="cannot write"):
        compare(study, publish=lambda rows: write_reports(rows, "weights/out"))
    assert compare(study)[0]["reused"] == 2


@pytest.mark.parametrize(
    ("selector", "file", "more"),
    [
        ("helped", "ferry_helper.py", ""),
        ("dynamic", "ferry_extra.py", ""),
        ("opening", "weights", ""),
        ("declared", "weights", ""),
        ("unseen", "weights", "robot: {policies: [weights]}"),
    ],
)
def test_an_interrupted_run_is_not_finished_from_before_an_edit(study, selector, file, more):
    study = study(MOOR, selector, more=more)
    interrupt(study)
    spoil(file)
    assert [(row["reused"], row["successes"]) for row in compare(study)] == [(0, 0)]


def test_an_edited_plugin_is_not_answered_from_the_log(study, write):
    study = study(MOOR, "opening")
    interrupt(study)
    write("ferry.py", FERRY.read_text().replace("def moor(robot): ...", "def moor(robot): raise Failed('rope')"))
    assert compare(study)[0]["failures"] == [{"stage": "moor", "cause": "rope", "count": 2}]


@pytest.mark.parametrize(("selector", "file"), [("helped", "ferry_helper.py"), ("opening", "weights")])
def test_an_edit_during_a_comparison_is_an_error(study, selector, file):
    with pytest.raises(errandry.InputError, match=Path(file).stem):
        compare(study(MOOR, selector, episodes=26), progress=after_each("episodes", lambda: spoil(file)))


def test_files_that_a_job_writes_are_not_its_inputs(study):
    compare(study(f"{{sequence: [{MOOR}, {{sail: {{seconds: 0.01}}}}]}}", "opening"))
    files = json.loads(Path("out/episodes.jsonl").read_text().splitlines()[0])["files"]
    assert [Path(path).name for path, digest in files.items() if digest != reads.ABSENT] == ["weights"]


@contextmanager
def cluster(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=workers, **options) as cluster, distributed.Client(cluster) as client:
        yield cluster, client


def test_a_dask_worker_that_holds_an_older_copy_is_an_error(study):
    with cluster(1) as (dask, _):
        assert compare(study(MOOR, "helped", "opening"), scheduler=dask.scheduler_address)[0]["successes"] == 2
        spoil("weights")
        with pytest.raises(errandry.InputError, match="weights: a worker has read another copy"):
            compare(study(MOOR, "opening"), scheduler=dask.scheduler_address)
        spoil("ferry_helper.py")
        with pytest.raises(errandry.InputError, match=r"Dask worker at tcp.*: the module ferry_helper\."):
            compare(study(MOOR, "helped"), scheduler=dask.scheduler_address)


def test_a_dask_worker_that_imported_a_module_before_its_first_job_is_checked(study):
    with cluster(1) as (dask, client):
        client.run(exec, "import ferry_helper")
        spoil("ferry_helper.py")
        with pytest.raises(errandry.InputError, match="the module ferry_helper"):
            compare(study(MOOR, "helped"), scheduler=dask.scheduler_address)


def test_a_dask_worker_that_joins_late_with_another_installed_plugin_is_an_error(study, write, tmp_path):
    write("quay-1.dist-info/METADATA", "Name: quay\nVersion: 1")
    write("quay-1.dist-info/entry_points.txt", "[errandry]\nquay = quay")
    write("quay/__init__.py", "LENGTH = 1")
    write("elsewhere/quay/__init__.py", "LENGTH = 2")
    with cluster(0) as (dask, _):

        def progress(what, total):
            sys.path.insert(0, str(tmp_path / "elsewhere"))
            dask.scale(1)
            return nullcontext(lambda remark: None)

        with pytest.raises(errandry.InputError, match=r": __init__\.py of quay\."):
            compare(study(MOOR, "opening"), scheduler=dask.scheduler_address, progress=progress)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_stops_every_robot_and_is_no_result(study, write, number):
    study(f"{{sequence: [{MOOR}, sail]}}")
    earlier = write("out/results.json", EARLIER)
    command = [ERRANDRY, *shlex.split("compare m.yaml --plugin ferry.py --selectors opening --backend river")]
    with subprocess.Popen(
        [*command, "--out", "out", "--workers", "2"],
        env={**os.environ, "SLOW_BRAKES": "1"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: len(events("sail")) == 2)
        finally:
            os.killpg(process.pid, number)
        assert "Traceback" not in process.communicate(timeout=30)[1]  # the workers hold the pipe open too
    assert set(events("braking")) == set(events("sail"))
    assert sorted(events("stopped")) == sorted(events("braking"))
    assert len(events("sail")) == 2
    assert (Path("out/episodes.jsonl").read_text(), earlier.read_text()) == ("", EARLIER)


def test_a_worker_that_does_not_wind_down_is_killed(study, monkeypatch):
    monkeypatch.setattr(processes, "WIND_DOWN_SECONDS", 0.2)
    bundle = Bundle.of(errandry.load("m.yaml", study("hang").plugins), "bare")
    worker = processes.WorkerProcess()
    worker.pipe.send(EpisodeJob("key", bundle, "opening", None, [0]))
    wait_until(lambda: events("hang"))
    processes.end([worker])
    assert worker.process.exitcode == -signal.SIGKILL


def test_a_plugins_backend_gets_one_worker_by_default(study, monkeypatch):
    monkeypatch.setattr(running, "cores", lambda: 4)
    compare(study(f"{{sequence: [{MOOR}, {{sail: {{seconds: 0.01}}}}]}}", "opening", backend="river"), workers=None)
    first, second = events("sail")
    assert first == second
