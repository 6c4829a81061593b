"""The faults that stand in for the built-in scenes' physics on the `model` backend."""

import pytest

import errandry


def failures(name, settings, seeds=40):
    mission = errandry.load(name, settings=settings)
    results = [errandry.run(mission, backend="model", seed=seed) for seed in range(seeds)]
    return results, {(step.skill, step.codes[0]) for each in results for step in each.steps if step.outcome == "failed"}


@pytest.mark.parametrize("name", ["sorting", "fetch_mug"])
def test_a_calm_scene_has_no_faults(name):
    assert errandry.load(name).scene.faults() == {}


@pytest.mark.parametrize("selector", ["hand", "planner"])
def test_a_locked_door_stays_locked(selector):
    (result,), failed = failures("sorting", {"world.door": "locked", "selector": selector}, seeds=1)
    assert failed == {("open_door", "locked")}
    assert (result.success, result.ending) == (False, "tree")
    assert "open_door failed: locked" in result.reason


@pytest.mark.parametrize(
    ("name", "disturbance", "expected"),
    [
        ("sorting", "draught", {("walk_through", "door_shut")}),
        ("fetch_mug", "blocked", {("navigate", "no_route")}),
        ("fetch_mug", "moved", {("approach", "mug_gone"), ("grasp", "missed")}),
        ("fetch_mug", "slip", {("lift", "slipped")}),
    ],
)
def test_a_certain_disturbance_fails_its_skills_and_the_job_can_still_be_done(name, disturbance, expected):
    results, failed = failures(name, {f"world.disturbances.{disturbance}": 1})
    assert failed == expected
    assert sum(result.success for result in results) >= 36


@pytest.mark.slow
def test_slips_come_in_proportion_to_their_chance():
    def share(slip):
        results, _ = failures("sorting", {"world.disturbances.slip": slip}, seeds=100)
        outcomes = [step.outcome for each in results for step in each.steps if step.skill == "to_box"]
        return outcomes.count("failed") / len(outcomes)

    assert (share(0.1), share(0.4)) == pytest.approx((0.07, 0.28), abs=0.04)
