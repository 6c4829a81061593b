"""A comparison reports only what it measured."""

import csv
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import errandry
from errandry.comparison.bundle import Bundle
from errandry.comparison.jobs import EpisodeJob, EpisodeResult
from errandry.comparison.report import write_reports
from errandry.comparison.study import Row
from errandry.comparison.summary import summary
from errandry.comparison.table import cells, headings, notes
from tests.support.ferry_studies import MOOR, compare, spoil
from tests.support.paths import VINEYARD

OWN = "{achieve: {goal: moored(), selector: planner}}"


@pytest.mark.parametrize(
    ("tree", "selectors", "cause"),
    [
        ("moor", ["copying"], "'copying' would never be asked, since the tree has no `achieve`"),
        ("moor", [], "none of hand, planner, q, embedding, adaptive can be compared"),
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


@pytest.mark.slow
def test_another_selectors_decisions_are_not_timed(study):
    tree = f"{{sequence: [{{achieve: {{goal: loaded(), selector: slow}}}}, {MOOR}]}}"
    (row,) = compare(study(tree, "opening", episodes=1))
    assert row["successes"] == 1
    assert row["decision_ms"]["slowest"] < 300


@pytest.mark.slow
def test_a_selector_that_is_halted_before_it_answers_was_asked(study):
    (row,) = compare(study(f"{{timeout: {{seconds: 0.05, do: {MOOR}}}}}", "slow", episodes=1, backend="river"))
    assert (row["episodes"], row["successes"], row["failures"][0]["cause"]) == (1, 0, "timeout")


@pytest.mark.slow
def test_a_row_whose_selector_was_never_asked_has_no_score(study):
    more = "hand: [{do: moor}]\nsuites: {done: {set: {world.facts: [moored()]}}}"
    rows = compare(study(MOOR, "hand", "opening", more=more, suites=["all"]))
    assert [(row["episodes"], row["successes"], row["unasked"]) for row in rows[::2]] == [(2, 2, 0), (0, 0, 2)]
    assert {rows[3][name] for name in ("success_ci", "skills", "seconds", "versus_hand")} == {None}
    assert cells(rows[3])[3:5] == ["never asked", ""]
    assert write_reports(rows, "out").read_text().count(">never asked<") == 2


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


@pytest.mark.slow
def test_two_missions_with_one_name_stay_apart(study):
    study(f"{{sequence: [{MOOR}, sink]}}", file="b/m.yaml")
    rows = compare(replace(study(MOOR, "opening"), missions=["m.yaml", "b/m.yaml", "./m.yaml"]))
    labels = ["ferry (m.yaml)", "ferry (b/m.yaml)"]
    assert [(row["mission"], row["successes"]) for row in rows] == [(labels[0], 2), (labels[1], 0)]
    assert write_reports(rows, "out").read_text().count('<h2 class="mission">') == 2
    assert [row["mission"] for row in csv.DictReader(Path("out/results.csv").read_text().splitlines())] == labels


@pytest.mark.slow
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


def test_a_row_has_late_and_undone_orders_and_the_plugins_measures(write, tmp_path):
    text = """
        name: v
        uses: [vineyard]
        world: {objects: {Row: [shed, east]}, facts: [at(shed), fuel() == 25]}
        hand: [{if: at(shed), do: drive}]
        orders:
          - {goal: at(east), deadline: 4}
          - {goal: sprayed(east), at: 10}
          - {goal: at(shed), at: 500, id: withdrawn}
          - {cancel: withdrawn, at: 400}
    """
    study = errandry.Study([write("v.yaml", text)], ["hand", "planner"], episodes=1, plugins=[VINEYARD])
    mission = errandry.load(study.missions[0], [VINEYARD])
    rows = [Row("v.yaml", "v", "nominal", name, Bundle.of(mission, "model"), []) for name in study.selectors]
    for row in rows:
        row.played = {study.seed: EpisodeJob("", row.bundle, row.selector, None, study.seeds)().episodes[0]}
    hand, planner = results = [summary(study, row, rows) for row in rows]
    assert hand["failures"] == [{"stage": "selector", "cause": "impossible", "count": 1}]
    assert headings(results)[8:11] == ["Late orders", "Undone orders", "refuellings"]
    assert (cells(hand, results)[8:11], cells(planner, results)[8:11]) == (["1.0", "1.0", "0"], ["1.0", "0.0", "1"])
    assert ">Late orders</th>" in write_reports(results, tmp_path).read_text()
    assert next(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))["orders_undone"] == "1.0"
