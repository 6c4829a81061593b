"""The choice of a stance for a grasp: the hook, the bandit, and the shipped policy."""

import json

import numpy as np
import pytest
import typer

import errandry
from errandry.errors import InputError
from errandry.navigation import Pose2
from errandry.stance import Stance
from errandry_learners.stance.bandit import fit
from errandry_learners.stance.commands import train_stance
from errandry_learners.stance.features import ARMS
from errandry_learners.stance.policy import SHIPPED, read_stance
from errandry_learners.stance.pulls import PULLS, Round, always
from errandry_learners.stance.rig import GraspRig
from errandry_learners.stance.trials import FAILURE_SECONDS, attempt
from errandry_skills.control.body import Manner
from errandry_skills.fetch import approach
from tests.support import model_probes

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("distance", [0.5, 0.6])
def test_the_policy_is_asked_once_and_the_base_stops_where_it_says(distance):
    with GraspRig(0) as rig:
        asked = []
        rig.robot.stance = lambda outlook: asked.append(outlook) or Stance(distance, 10)
        rig.run(approach)
        assert rig.world.machine.pose.distance(Pose2(*rig.world.mug.foot[:2])) == pytest.approx(distance, abs=0.025)
        assert [np.hypot(*outlook.target[:2]) for outlook in asked] == [pytest.approx(2, abs=0.05)]
        assert rig.robot.body.manner == Manner()


def test_heaviness_reaches_the_solver_and_nothing_before_the_choice():
    light, usual, fixed = (
        attempt(29, policy) for policy in (always(Stance(0.5, 0.05)), always(Stance(0.5)), lambda _: None)
    )
    assert usual[1:] == fixed[1:]
    assert light.outlook.target == usual.outlook.target
    assert light.seconds > usual.seconds


def test_a_trial_pays_for_a_contact_and_a_failure(monkeypatch):
    monkeypatch.setattr("errandry_skills.fetch.stances.MARGIN", -0.25)
    monkeypatch.setattr("errandry_learners.stance.trials.MAX_SECONDS", 4)
    trial = attempt(0, always(Stance(0.2)))
    assert (trial.touched, trial.lifted) == (True, False)
    assert trial.cost == pytest.approx(trial.seconds + 2 * FAILURE_SECONDS)


@pytest.mark.parametrize("stance", [Stance(0.5, 0), Stance(-1), Stance(float("nan"))])
def test_a_senseless_stance_is_refused(stance):
    with pytest.raises(ValueError, match="positive and finite"):
        Manner().taking(stance)


def test_the_bandit_learns_a_choice_that_depends_on_what_it_sees():
    outlook, random = attempt(0, lambda _: None).outlook, np.random.default_rng(0)
    low, high = (outlook._replace(target=outlook.target._replace(z=z)) for z in (0.7, 0.9))
    rounds = []
    for seen, best in [(low, 0.7), (low, 0.7), (high, 0.45)] * 30:
        arms, hardship = random.choice(len(ARMS), PULLS, replace=False).tolist(), random.uniform(2, 5)
        rounds.append(Round(seen, arms, [hardship + abs(ARMS[arm].distance - best) for arm in arms]))
    network = fit(rounds)
    assert [network.choose(seen).distance for seen in (low, high)] == [0.7, 0.45]
    assert network.best_constant.distance == 0.7


def test_the_shipped_policy_lifts_the_mug_sooner_than_its_best_constant_stance():
    network = read_stance()
    trials = [attempt(seed, network.choose) for seed in range(1000, 1006)]
    assert all(trial.lifted and not trial.touched for trial in trials)
    constant = [attempt(seed, always(network.best_constant)) for seed in range(1000, 1006)]
    assert sum(trial.cost for trial in trials) < sum(trial.cost for trial in constant)


def test_a_mission_option_chooses_the_policy(registry):
    for name, answers in (("fixed", [None] * 6), ("learned", model_probes.stances(read_stance()))):
        mission = errandry.load("fetch_mug", registry, [f"robot.stance={name}"])
        execution = errandry.Execution(mission, selector="hand", seed=17)
        result = execution.run()
        assert (result.success, result.measures["base_contacts"]) == (True, 0)
        chosen = [execution.context.backend.robot.stance(outlook) for outlook in model_probes.OUTLOOKS]
        assert [stance and list(stance) for stance in chosen] == answers
    with pytest.raises(InputError, match=r"stance 'learnt'.*learned"):
        errandry.run(errandry.load("fetch_mug", registry, ["robot.stance=learnt"]))


def test_training_writes_a_policy_and_refuses_a_folder(tmp_path, capsys):
    with pytest.raises(typer.Exit) as refusal:
        train_stance(tmp_path)
    assert refusal.value.exit_code == 2
    with pytest.raises(typer.Exit) as ending:
        train_stance(out := tmp_path / "mine.safetensors", starts=1, as_json=True)
    assert ending.value.exit_code == 0
    assert Stance(**json.loads(capsys.readouterr().out)["best_constant"]) == read_stance(out).best_constant


def test_another_kind_of_file_is_refused():
    with pytest.raises(InputError, match="not a stance policy"):
        read_stance(SHIPPED.with_name("fetch_mug.embedding.safetensors"))
