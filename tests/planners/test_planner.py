"""The planner as a selector."""

from itertools import pairwise

import pytest

import errandry
from tests.support.runs import calls


@pytest.mark.parametrize("cubes", [1, 4, 12, 32, 100])
def test_sorting_takes_the_fewest_skills_and_carries_nothing_on_a_walk(cubes):
    result = errandry.run(
        errandry.load("sorting", settings={"world.cubes": cubes}), backend="model", selector="planner"
    )
    assert (result.success, len(result.steps)) == (True, 4 * cubes + 7)
    skills = [step.skill for step in result.steps]
    assert {skills[n + 1] for n, skill in enumerate(skills) if skill == "pick"} == {"to_back", "to_box"}


@pytest.mark.slow
@pytest.mark.parametrize("cubes", [4, 32])
def test_it_replans_after_faults(cubes):
    mission = errandry.load("sorting", settings={"world.cubes": cubes}, suite="faults", backend="model")
    results = [errandry.run(mission, backend="model", selector="planner", seed=seed) for seed in range(5)]
    assert all(result.success for result in results)
    whys = [after.why for result in results for step, after in pairwise(result.steps) if step.outcome == "failed"]
    replanned = sum(why.startswith("replanned") for why in whys)
    assert replanned > len(whys) / 2, "only a slip that changes no fact leaves the plan standing"
    calm = errandry.run(errandry.load("sorting", settings={"world.cubes": cubes}), backend="model", selector="planner")
    assert [step.why for step in calm.steps if step.why.startswith("replanned")] == []


def test_costs_choose_the_route(building):
    assert calls(errandry.run(building("at(study)"), backend="model")) == ["walk(hall, vault)", "walk(vault, study)"]


def test_a_skill_that_keeps_failing_is_avoided(building):
    result = errandry.run(building("at(study)"))
    assert calls(result) == ["walk(hall, vault)"] * 3 + [
        "walk(hall, porch)",
        "walk(porch, cellar)",
        "walk(cellar, study)",
    ]


def test_with_no_other_route_it_stops_and_names_the_cause(building):
    reason = errandry.run(building("at(vault)")).reason
    assert "cannot achieve at(vault): no plan exists without" in reason
    assert "walk(hall, vault) (locked)" in reason


def test_counts_limit_the_load_and_may_be_the_goal(building):
    parcels = [f"lies_in(p{n}, hall)" for n in (1, 2, 3)]
    result = errandry.run(building("count(lies_in(p, porch) for p in Parcel) >= 3", *parcels))
    assert (result.success, len(result.steps)) == (True, 9)


def test_it_assumes_the_best_looks_and_replans(building):
    result = errandry.run(building("has_key()", "key_in(cellar)"))
    assert result.success
    assert calls(result)[0] == "search(hall)"
    absent = errandry.run(building("has_key()"), backend="model")
    assert "no plan exists" in absent.reason
    assert [step.skill for step in absent.steps].count("search") == 5


def test_the_remaining_plan_is_on_the_node():
    execution = errandry.Execution(errandry.load("sorting"), backend="model", selector="planner")
    execution.tick()
    assert len(execution.root.plan) == 22


def test_a_budget_that_runs_out_is_not_called_no_plan():
    mission = errandry.load("sorting", settings={"world.cubes": 30, "planning": {"optimal": True, "seconds": 0.2}})
    assert "0.2 s ran out" in errandry.run(mission, backend="model", selector="planner").reason


@pytest.mark.slow
def test_fast_downward_can_stand_in(building):
    result = errandry.run(building("at(study)", planning={"engine": "fast-downward", "optimal": True}))
    assert calls(result)[-3:] == ["walk(hall, porch)", "walk(porch, cellar)", "walk(cellar, study)"]


@pytest.mark.slow
def test_it_sorts_in_pybullet_while_grasps_slip():
    result = errandry.run(errandry.load("sorting", suite="faults"), selector="planner", seed=10_001)
    assert result.success, result.reason
