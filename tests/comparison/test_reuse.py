"""What a comparison takes from an earlier one, and when it must not."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import pytest

import errandry
from errandry.comparison import reads
from errandry.comparison.report import write_reports
from tests.support.ferry_studies import MOOR, after_each, compare, events, spoil
from tests.support.paths import FERRY

pytestmark = pytest.mark.slow


def interrupt(study):
    with pytest.raises(KeyboardInterrupt):
        compare(study, progress=after_each("episodes", lambda: signal.raise_signal(signal.SIGINT)))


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
