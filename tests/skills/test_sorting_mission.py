"""The sorting missions, from the mission file to the physics."""

import pytest

import errandry

SEED = 10_001


@pytest.mark.parametrize("cubes", [1, 4, 100])
@pytest.mark.parametrize(("mission", "selector"), [("sorting", "hand"), ("sorting", "script"), ("sorting_tree", None)])
def test_the_model_takes_the_fewest_skills(mission, selector, cubes):
    result = errandry.run(errandry.load(mission, settings={"world.cubes": cubes}), backend="model", selector=selector)
    assert (result.success, len(result.steps)) == (True, 4 * cubes + 7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mission", "selector", "settings"),
    [
        ("sorting", "hand", {}),
        ("sorting", "script", {"world.door": "free", "world.cubes": 8}),
        ("sorting_tree", None, {"world.cubes": 1}),
        ("sorting", "random", {"world.cubes": 2, "limits.skills": 25}),
    ],
)
def test_facts_after_each_skill_are_those_the_model_predicts(mission, selector, settings):
    execution = errandry.Execution(errandry.load(mission, settings=settings), selector=selector, seed=SEED)
    model, pairs = execution.program.model, []
    predicted = model.start

    def compare(step):
        nonlocal predicted
        predicted = step.action.effect.apply(predicted)
        pairs.append((model.facts.names(execution.context.knowledge.current()), model.facts.names(predicted)))

    execution.on_step.append(compare)
    result = execution.run()
    assert result.success or selector == "random", result.reason
    assert len(pairs) >= 11
    for observed, expected in pairs:
        assert observed == expected


@pytest.mark.slow
@pytest.mark.parametrize("mission", ["sorting", "sorting_tree"])
def test_it_recovers_from_disturbances(mission):
    disturbances = {"slip": 0.3, "draught": 1, "nudge": 0.5}
    result = errandry.run(errandry.load(mission, settings={"world.disturbances": disturbances}), seed=SEED)
    assert result.success, result.reason
    failures = [(step.skill, step.codes[0]) for step in result.steps if step.outcome == "failed"]
    assert failures.count(("walk_through", "door_shut")) == 1
    assert {skill for skill, code in failures if code == "slipped"} == {"to_back", "to_box"}
    assert 23 + len(failures) <= len(result.steps) <= 23 + 4 * len(failures)


@pytest.mark.slow
def test_a_locked_door_ends_the_mission_with_the_reason():
    result = errandry.run(errandry.load("sorting", settings={"world.door": "locked", "world.cubes": 1}), seed=SEED)
    assert not result.success
    assert "open_door failed: locked" in result.reason
    assert "limit" not in result.reason


@pytest.mark.slow
def test_the_fingers_part_from_a_cube_that_they_have_turned_with():
    execution = errandry.Execution(errandry.load("sorting"), seed=10_033)
    touching = []
    execution.on_step.append(
        lambda step: step.skill == "to_back" and touching.append(execution.context.backend.hardware.gripper.touching())
    )
    assert execution.run().success
    assert touching == [False] * 4
