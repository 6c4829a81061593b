"""A training replaces an earlier model only with one that is finished and reaches the goal."""

import json
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import errandry
from errandry.cli.app import build_app
from errandry_learners.composition import training as composition
from errandry_learners.navigation import runs
from errandry_learners.navigation.checkpoints import read_training
from errandry_learners.navigation.settings import RECIPES, Settings
from errandry_learners.stance import bandit
from errandry_learners.stance.policy import read_stance
from errandry_learners.tabular.table import read_tables
from tests.support.paths import ROOT

SMALL = Settings(pool=2, hidden=16, environments=8, sequence=6, burn_in=3, steps=4 * 48, seconds=5)

LAMP = """
from errandry import hook, predicate, skill
from errandry.backends.robot import BareBackend

@predicate
def lit(robot):
    return getattr(robot, "on", False)

@skill
def press(robot):
    with open("presses", "a") as file:
        file.write(".")
    robot.on = True

@hook
def register_backends():
    return {"real": BareBackend}
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run a command with --json in a folder of its own. Give the status, the document and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        done = CliRunner().invoke(build_app(), [*line.split(), "--json"], catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout), done.stderr

    return command


@pytest.fixture
def earlier(tmp_path):
    """Copy a shipped model under a name, and give a function that tells whether it is still there whole."""

    def earlier(shipped, name):
        source = ROOT / "missions" / shipped
        shutil.copy(source, tmp_path / name)
        return lambda: (tmp_path / name).read_bytes() == source.read_bytes()

    return earlier


def test_a_model_that_fails_goes_beside_the_earlier_one_and_one_that_works_replaces_it(command, tmp_path):
    assert command("train sorting --out q")[0] == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in ("q-1", "q-2"):
        status, report, warning = command("train sorting --attempts 1 --out q")
        assert (status, report["reaches_goal"]) == (1, False)
        assert (report["model"], report["curve"]) == (name, f"{name}.curve.png")
        assert f"q is left as it was: the new model, {name}, did not reach the goal" in warning
        assert read_tables(tmp_path / name).training["attempts"] == 1
    assert {path: path.read_bytes() for path in before} == before

    status, report, warning = command("train sorting --seed 7 --out q")
    assert (status, report["reaches_goal"], report["model"], warning) == (0, True, "q", "")
    assert read_tables(tmp_path / "q").training["seed"] == 7
    assert len(list(tmp_path.iterdir())) == 6


@pytest.mark.slow
def test_a_model_that_seldom_works_does_not_replace_one_that_does(command, earlier):
    is_whole = earlier("sorting.q.json", "q")
    assert command("train sorting --suite faults --attempts 3 --out fresh")[1]["reaches_goal"]
    assert (command("train sorting --suite faults --attempts 3 --out q")[0], is_whole()) == (1, True)


def test_with_no_earlier_model_one_that_fails_is_written_and_named(command):
    status, report, warning = command("train sorting --attempts 1 --out q")
    assert (status, report["reaches_goal"], report["model"]) == (0, False, "q")
    assert warning == "warning: q did not reach the goal often enough when it was tried\n"


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(("selector", "name"), [("q", "q.json"), ("embedding", "embedding.safetensors")])
def test_an_interrupted_training_keeps_the_earlier_model(earlier, tmp_path, number, selector, name):
    is_whole, out = earlier(f"sorting.{name}", name), tmp_path / name
    how = {"start_from": out} if selector == "embedding" else {}
    training = errandry.train(errandry.load("sorting"), selector, out, [lambda _: signal.raise_signal(number)], **how)
    assert (training.interrupted, len(training.history), is_whole()) == (True, 1, True)
    assert training.output.path == tmp_path / name.replace(".", "-1.")
    execution = errandry.Execution(errandry.load("sorting"), selector=selector, model=training.output.path)
    assert execution.models_read == [training.output.path]


def test_a_goal_that_is_seldom_within_reach_counts_as_reached(building, tmp_path):
    breaks = {"load": {"chance": 0.8, "effects": "not lies_in(parcel, room)"}}
    mission = building("carried(p1)", "lies_in(p1, hall)", faults=breaks, limits={"skills": 5})
    training = errandry.train(mission, "q", tmp_path / "q", attempts=100)
    assert training.output.reaches_goal
    assert not errandry.run(mission, selector="q", backend="model", model=tmp_path / "q").success


@pytest.mark.slow
@pytest.mark.parametrize(
    ("second", "attempts", "reached"),
    [("lies_in(p1, study)", 1, False), ("lies_in(p1, study)", 300, True), ("carried(p2)", 20, True)],
    ids=["one goal is not learnt", "both are", "one is impossible"],
)
def test_every_goal_within_reach_must_be_reached(building, tmp_path, second, attempts, reached):
    tree = {"sequence": [{"achieve": "not at(hall)"}, {"achieve": second}]}
    mission = building("True", "lies_in(p1, cellar)", tree=tree, limits={"skills": 6})
    assert errandry.train(mission, "q", tmp_path / "q", attempts=attempts).output.reaches_goal == reached


@pytest.mark.parametrize(("backend", "trials"), [("bare", 1), ("real", 0)])
def test_only_a_simulator_is_used_to_try_what_the_declarations_do_not_show(command, write, tmp_path, backend, trials):
    write("lamp.py", LAMP)
    write("lamp.yaml", "name: lamp\nuses: [lamp]\ngoal: lit()")
    _, report, _ = command(f"train lamp.yaml --plugin lamp.py --backend {backend} --attempts 2 --out q")
    assert (tmp_path / "presses").read_text() == "." * (report["skill_calls"] + trials)
    assert report["reaches_goal"] == bool(trials)


@pytest.mark.slow
def test_a_navigators_checkpoints_go_beside_the_earlier_policy(earlier, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_CHECKPOINT_SECONDS", 0)
    is_whole, training, seen = earlier("end_to_end.navigation.safetensors", "p"), runs.begin(SMALL), []

    def look(now):
        if len(now.curve) == 2:
            seen.append((is_whole(), read_training(tmp_path / "p-1").steps))

    runs.run(training, tmp_path / "p", look, judge=lambda _: True)
    assert seen == [(True, 48)]
    assert read_training(tmp_path / "p").curve == training.curve
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p", "p.curve.png"]


@pytest.mark.slow
def test_a_navigator_that_does_not_arrive_keeps_the_earlier_policy(command, earlier, monkeypatch):
    monkeypatch.setitem(RECIPES, "end_to_end", replace(SMALL, seconds=100, learning_rate=0))
    is_whole = earlier("end_to_end.navigation.safetensors", "p")
    status, report, _ = command("nav train --navigator end_to_end --steps 1 --out p")
    assert (status, report["model"], report["reaches_goal"], is_whole()) == (1, "p-1", False, True)
    status, report, _ = command("nav train --navigator end_to_end --steps 1 --model p --out p")
    assert (status, report["model"], report["reaches_goal"], read_training(Path("p")).steps) == (0, "p", True, 48)


@pytest.mark.slow
def test_skills_that_fail_keep_the_earlier_policy_and_table(command, earlier, monkeypatch):
    monkeypatch.setattr(composition, "SKILL_RECIPE", replace(composition.SKILL_RECIPE, pool=2, environments=8))
    monkeypatch.setattr(composition, "SELECTOR_STEPS", 640)
    are_whole = earlier("fetch_2d.skills.safetensors", "p"), earlier("fetch_2d.q.json", "q")
    status, report, _ = command("train-skills --steps 1 --out p --table q")
    assert (status, report) == (1, {"model": "p-1", "table": "q-1", "reaches_goal": False})
    assert all(is_whole() for is_whole in are_whole)


@pytest.mark.slow
def test_an_interrupted_stance_training_saves_what_it_has_beside_the_earlier_policy(command, earlier, monkeypatch):
    def explore_and_interrupt(*given, explore=bandit.explore):
        tried = explore(*given)
        signal.raise_signal(signal.SIGINT)
        return tried

    monkeypatch.setattr(bandit, "explore", explore_and_interrupt)
    is_whole = earlier("fetch_mug.stance.safetensors", "p")
    status, report, warning = command("train-stance --out p")
    assert (status, report["model"], is_whole()) == (130, "p-1", True)
    assert "p-1, is unfinished" in warning
    assert read_stance("p-1").best_constant._asdict() == report["best_constant"]
