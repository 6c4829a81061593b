"""The planner as a selector, and its search against brute force."""

import heapq
import random

import pytest

import errandry
from errandry.logic.effects import Effect
from errandry.logic.formulas import All, Some, join
from errandry_planners.search.problem import Domain, Problem, cost_of, follow, operators
from errandry_planners.search.solve import solve


def calls(result):
    return [str(step) for step in result.steps]


@pytest.mark.parametrize("cubes", [1, 4, 12, 32, 100])
def test_sorting_takes_the_fewest_skills_and_carries_nothing_on_a_walk(cubes):
    result = errandry.run(
        errandry.load("sorting", settings={"world.cubes": cubes}), backend="model", selector="planner"
    )
    assert (result.success, len(result.steps)) == (True, 4 * cubes + 7)
    skills = [step.skill for step in result.steps]
    assert {skills[n + 1] for n, skill in enumerate(skills) if skill == "pick"} == {"to_back", "to_box"}


@pytest.mark.parametrize("cubes", [4, 32])
def test_it_replans_after_faults(cubes):
    mission = errandry.load("sorting", settings={"world.cubes": cubes}, suite="faults", backend="model")
    results = [errandry.run(mission, backend="model", selector="planner", seed=seed) for seed in range(5)]
    assert all(result.success for result in results)
    assert any(step.why.startswith("replanned") for result in results for step in result.steps)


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


def test_fast_downward_can_stand_in(building):
    result = errandry.run(building("at(study)", planning={"engine": "fast-downward", "optimal": True}))
    assert calls(result)[-3:] == ["walk(hall, porch)", "walk(porch, cellar)", "walk(cellar, study)"]


def test_it_sorts_in_pybullet_while_grasps_slip():
    result = errandry.run(errandry.load("sorting", suite="faults"), selector="planner", seed=10_001)
    assert result.success, result.reason


def _random_task(rng, width=7):
    def literals(most):
        chosen = rng.sample(range(width), rng.randint(0, most))
        cut = rng.randint(0, len(chosen))
        return sum(1 << bit for bit in chosen[:cut]), sum(1 << bit for bit in chosen[cut:])

    def formula(most):
        return join(All, [All(*literals(most)), *([Some(*literals(3))] if rng.random() < 0.2 else [])])

    def effect():
        return Effect(*literals(3), ((formula(1), *literals(1)),) if rng.random() < 0.2 else ())

    actions = [(n, rng.choice([0, 1, 1, 2.5, 7]), formula(3), effect()) for n in range(14)]
    return actions, rng.getrandbits(width), formula(5), width


def _cheapest_by_brute_force(actions, start, goal):
    frontier, seen = [(0, start)], set()
    while frontier:
        cost, state = heapq.heappop(frontier)
        if goal.holds(state):
            return cost
        if state not in seen:
            seen.add(state)
            for _, price, requires, effect in actions:
                if requires.holds(state):
                    heapq.heappush(frontier, (cost + price, effect.apply(state)))
    return None


@pytest.mark.parametrize("mode", ["default", "no exact search", "landmark cut"])
def test_random_problems_agree_with_brute_force(mode, monkeypatch):
    monkeypatch.setattr("errandry_planners.search.solve._BLIND", 0)
    options = {"default": {}, "no exact search": {"effort": 0}, "landmark cut": {"optimal": True}}[mode]
    solvable = 0
    for seed in range(500):
        actions, start, goal, width = _random_task(random.Random(seed))
        domain = Domain([op for action in actions for op in operators(*action)], goal, width)
        answer = solve(Problem(domain, start, domain.ops), **options)
        best = _cheapest_by_brute_force(actions, start, goal)
        assert (answer.status == "solved") == (best is not None), seed
        if best is not None:
            solvable += 1
            assert goal.holds(follow(answer.plan, start)), seed
            assert cost_of(answer.plan) == best or mode == "no exact search", seed
    assert 150 < solvable < 450
