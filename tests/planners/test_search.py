"""The search against brute force."""

import heapq
import random

import pytest

from errandry.logic.effects import Effect
from errandry.logic.formulas import All, Some, join
from errandry_planners.search.problem import Domain, Problem, cost_of, follow, operators
from errandry_planners.search.solve import solve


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
