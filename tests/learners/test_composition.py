"""The 2-D fetch: its simulator, its environments, its training and its mission."""

import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scored_errands import FLAT_RECIPE, FlatErrands, ScoredErrands

import errandry
from errandry.navigation import Pose2
from errandry_learners.composition.errands import Errand
from errandry_learners.composition.robot import SKILLS_FILE, read_skills
from errandry_learners.composition.training import SKILL_RECIPE, Errands, play
from errandry_learners.navigation.checkpoints import write_training
from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.ppo import PpoTraining
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.vector import END_REWARD
from errandry_sim.scenes.errand_2d.flats import generate_flat
from errandry_sim.scenes.errand_2d.fleet import DETECTOR_REACH, DOCKED, FIELD_OF_VIEW, Fleet
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

SEED = 10_001
STILL = np.zeros((1, 2), np.float32)


@pytest.fixture(scope="module")
def errands():
    return ScoredErrands.of(range(SEED, SEED + 16))


def stand_before(fleet, target, distance=0.5):
    """Put the first robot in front of a target's surface, facing it."""
    place = fleet.sites.targets[fleet.floors[0], target]
    building = generate_flat(SEED + int(fleet.floors[0]))
    fronts = [surface.front for surface in (*building.surfaces, building.delivery)]
    yaw = min(fronts, key=lambda front: abs(complex(front.x, front.y) - place)).yaw
    stance = place + distance * np.exp(1j * yaw)
    fleet.robots["pose"][0] = stance.real, stance.imag, yaw + np.pi


def test_the_detector_needs_range_bearing_and_a_line_of_sight(errands):
    rng = np.random.default_rng(0)
    fleet = Fleet(errands.sites, 3200, rng)
    fleet.robots["pose"][:, :2] = rng.uniform(0.3, 6.0, (3200, 2))
    fleet.drive(STILL.repeat(3200, 0))
    ahead = (abs(fleet.targets) <= DETECTOR_REACH) & (abs(np.angle(fleet.targets)) <= FIELD_OF_VIEW / 2)
    floors = [Floor.of(grid_of(generate_flat(seed))) for seed in errands.seeds]
    for row, which in np.argwhere(ahead):
        pose, target = Pose2(*fleet.robots["pose"][row].tolist()), fleet.targets[row, which]
        free = floors[fleet.floors[row]].ranges(pose, np.angle([target]), 8.0)[0]
        assert fleet.visible[row, which] == (free >= abs(target))
    assert 0 < fleet.visible.sum() < ahead.sum()
    seen = ~np.isnan(fleet.readings.detections)
    assert not (seen & ~(ahead & fleet.visible)).any()
    assert seen.sum() / fleet.visible.sum() == pytest.approx(0.9, abs=0.06)
    assert (fleet.readings.detections - fleet.targets)[seen].real.std() == pytest.approx(0.02, rel=0.2)


def test_docking_is_near_facing_and_at_rest():
    targets = np.array([0.59, 0.61, 0.5 * np.exp(0.27j), 0.5, 0.5])
    velocity = np.array([[0.04, -0.09], [0, 0], [0, 0], [-0.06, 0], [0, 0.11]])
    assert DOCKED.holds(targets, velocity).tolist() == [True, False, False, False, False]


def test_flat_rl_is_paid_only_for_the_mug_and_then_home(errands):
    env, rewards = FlatErrands(errands.seeds, errands.mission).environment(1, None), []
    env.reset(seed=0)
    for target in (1, 0, 1):
        stand_before(env.fleet, target)
        rewards.append(env.step(STILL)[1].item())
    assert (rewards, env.firsts[0].success) == ([0, 0, END_REWARD], True)


def test_the_policy_is_shown_nothing_of_a_target_that_is_out_of_view(errands):
    def observations(shift):
        sites = errands.sites._replace(targets=errands.sites.targets + shift)
        moved = Errands(errands.seeds, errands.mission)
        moved.sites = sites
        env = moved.environment(16, moved.selectors("hand"))
        env.reset(seed=0)
        return env.step(STILL.repeat(16, 0) + 0.5)[0]

    assert (observations(50) == observations(-70j)).all()


def test_the_shipped_policy_does_each_skill_in_unseen_flats(errands):
    env = errands.score(read_skills(), errands.selectors("planner"))
    assert sum(ending.success for ending in env.firsts.values()) >= 14
    assert (env.scores[:, 1] >= 0.8 * env.scores[:, 0]).all()
    assert (ROOT / "missions" / SKILLS_FILE).stat().st_size < 2_000_000


@pytest.mark.parametrize("selector", ["planner", "hand", "q"])
def test_the_mission_runs_through_the_executive(selector):
    result = errandry.run("fetch_2d", selector=selector, seed=SEED)
    assert (result.success, result.measures["base_contacts"]) == (True, 0)
    assert [str(step) for step in result.steps if step.skill == "dock"] == ["dock(mug)", "dock(home)"]


def test_the_referee_denies_a_dock_that_is_only_believed():
    mission = errandry.load("fetch_2d", settings={"world.facts": ["visited(mug)"]})
    result = errandry.run(mission, seed=SEED)
    assert (result.success, result.ending) == (False, "referee")


def run_with(policy, folder):
    write_training(PpoTraining(policy), folder / "own.safetensors")
    return errandry.run(
        errandry.load("fetch_2d", settings={"robot.policy": str(folder / "own.safetensors")}), seed=SEED
    )


def test_contact_ends_the_mission(tmp_path):
    reckless = NavigationPolicy(SKILL_RECIPE)
    reckless.actor[-1].bias.data[0] = 1
    result = run_with(reckless, tmp_path)
    assert (result.success, result.measures["base_contacts"], len(result.steps)) == (False, 1, 1)
    assert "bumped" in result.reason


def test_only_a_policy_with_these_skills_is_taken(tmp_path):
    with pytest.raises(errandry.InputError, match="not a policy for go_to"):
        run_with(NavigationPolicy(replace(SKILL_RECIPE, skills=0)), tmp_path)
    with pytest.raises(errandry.InputError, match="no policy file"):
        errandry.load("fetch_2d", settings={"robot.policy": "absent.safetensors"})


def test_the_selector_learns_only_calls_that_the_declarations_allow(errands, tmp_path):
    learner = errands.learner(0)
    env = errands.environment(16, lambda: learner)
    list(islice(play(read_skills(), env, 0), 300))
    learner.save(tmp_path / "q.json")
    (table,) = json.loads((tmp_path / "q.json").read_text())["tables"].values()
    assert sorted(table["states"]["at(lounge)"]) == ["go_to(kitchen)", "go_to(library)", "go_to(office)"]
    may_dock = [facts.split() for facts, values in table["states"].items() if "dock(mug)" in values]
    assert {"sighted(mug," in facts for facts in may_dock} == {True}


def test_the_learned_table_takes_the_q_selector_to_the_goal(errands, tmp_path):
    learner, task = errands.learner(0), errands.mission.program().tasks[0]
    for _ in range(200):
        errand = Errand(task, learner)
        while not task.goal.holds(before := errand.state) and errand.choose():
            errand.conclude("", found=True)
            learner.update(before, errand.action, errand.state, succeeded=True, lost=False)
    learner.save(tmp_path / "q.json")
    errand = Errand(task, errands.selectors("q", tmp_path / "q.json")())
    for _ in range(6):
        assert errand.choose()
        errand.conclude("", found=True)
    assert task.goal.holds(errand.state)


@pytest.mark.parametrize("recipe", [SKILL_RECIPE, FLAT_RECIPE], ids=["skills", "flat"])
def test_training_moves_the_embedding_only_where_skills_are_called(errands, tmp_path, recipe):
    settings, has_skills = replace(recipe, environments=8, steps=512), recipe is SKILL_RECIPE
    selectors = errands.selectors("hand") if has_skills else None
    errands = errands if has_skills else FlatErrands(errands.seeds, errands.mission)
    errands.train(PpoTraining(NavigationPolicy(settings)), selectors, tmp_path / "policy.safetensors")
    before, after = NavigationPolicy(settings), read_skills(tmp_path / "policy.safetensors")
    steps = settings.steps // (8 * settings.sequence) * settings.epochs * settings.minibatches
    spread, embedding = (
        (getattr(after, name) - getattr(before, name)).abs().max().item() / settings.learning_rate
        for name in ("log_std", "skill_embedding")
    )
    assert 0.1 < spread < steps  # each of Adam's steps is at most about its rate
    assert 1 < embedding < steps if has_skills else embedding == 0
