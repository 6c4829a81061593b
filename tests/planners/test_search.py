"""The search against brute force."""

import heapq
import math
import random

import pytest

from errandry.logic.effects import Effect
from errandry.logic.formulas import All, Arithmetic, Comparison, Count, Some, indices, join
from errandry.logic.schemas import GroundAction
from errandry_planners.kernels.layout import EXHAUSTED, FOUND
from errandry_planners.search import portfolio
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import cost_of, follow
from errandry_planners.search.mutexes import find_mutexes
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.solve import solve
from errandry_planners.search.workspace import CheapestSearch, Workspace

WIDTH = 7


def _random_problem(seed):
    rng = random.Random(seed)
    rare = rng.choice([0, 0.2, 0.4])

    def literals(most):
        chosen = rng.sample(range(WIDTH), rng.randint(0, most))
        cut = rng.randint(0, len(chosen))
        return sum(1 << bit for bit in chosen[:cut]), sum(1 << bit for bit in chosen[cut:])

    def comparison():
        counted = Count(rng.randint(0, 1), *literals(4), (All(*literals(2)),) * rng.randint(0, 1))
        limit = Count(rng.choice([0, 1, 1.5, 2, 3]))
        if rng.random() < 0.4:
            limit = Arithmetic(rng.choice("+-*/"), limit, Count(0, *literals(2)))
        return Comparison(rng.choice(["==", "!=", "<", "<=", ">", ">="]), counted, limit)

    def compounds():
        return [each() for each in (lambda: Some(*literals(3)), comparison) if rng.random() < rare]

    def formula(most):
        return join(All, [All(*literals(most)), *compounds()])

    def action(number):
        plain = [list(indices(mask)) for mask in (*literals(3), *literals(3))]
        effects = [Effect(when=((formula(1), *literals(2)),))] if rng.random() < rare else []
        return GroundAction(
            "abc"[number % 3], (str(number),), rng.choice([0, 1, 1, 2.5, 7]), *plain, compounds(), effects
        )

    return Problem(Domain(list(map(action, range(14))), formula(5), list("ppppqqq")), rng.getrandbits(WIDTH))


def _cheapest_by_brute_force(problem):
    actions = [(each.cost, each.precondition(), each.effect()) for each in problem.domain.actions]
    frontier, seen = [(0, problem.start)], set()
    while frontier:
        cost, state = heapq.heappop(frontier)
        if problem.domain.goal.holds(state):
            return cost
        if state not in seen:
            seen.add(state)
            for price, requires, effect in actions:
                if requires.holds(state):
                    heapq.heappush(frontier, (cost + price, effect.apply(state)))
    return None


def _reaches_goal(problem, plan):
    end = follow(plan, problem.start)
    return end is not None and problem.domain.goal.holds(end)


def _plain():
    return Budget(60, max_work=10**12)


@pytest.mark.parametrize("mode", ["default", "no exact search", "landmark cut", "kernels alone"])
def test_random_problems_agree_with_brute_force(mode, monkeypatch):
    monkeypatch.setattr("errandry_planners.search.solve._BLIND", 0)
    if mode == "kernels alone":
        monkeypatch.setattr("errandry_planners.search.problem.MAX_ACTIONS_TIMES_FACTS", 0)
        monkeypatch.setattr(portfolio, "_TURN", 1)  # so that all the searches join in
    options = {"effort": 0 if mode in ("no exact search", "landmark cut") else 1500}
    solvable = 0
    for seed in range(400):
        problem = _random_problem(seed)
        answer = solve(problem, _plain(), optimal=mode == "landmark cut" or seed % 2, **options)
        best = _cheapest_by_brute_force(problem)
        assert (answer.status == "solved") == (best is not None), seed
        if best is not None:
            solvable += 1
            assert _reaches_goal(problem, answer.plan), seed
            assert answer.optimal or not (seed % 2 or mode == "default"), seed
            assert cost_of(answer.plan) == best or not answer.optimal, seed
    assert 120 < solvable < 360


def _run(kind, problem, budget):
    space = Workspace(problem, budget)
    scope = space.relevant_scope()
    if kind == "cheapest":
        return CheapestSearch(space, scope).run(math.inf)
    guides = portfolio._Guides(space, scope)
    search = {
        "greedy": lambda: portfolio._Restarts(guides),
        "landmarks": lambda: portfolio._Greedy(space, scope, guides.landmarks, guides.relaxation(), salt=5),
        "width": lambda: portfolio._Width(space, scope),
        "novel": lambda: portfolio._Novel(space, scope),
    }[kind]()
    status = search.run(10**9)
    return status, search.path() if status == FOUND else []


@pytest.mark.parametrize("kind", ["greedy", "landmarks", "width", "cheapest"])
def test_each_search_is_complete_by_itself(kind, monkeypatch):
    monkeypatch.setattr("errandry_planners.search.workspace._BUCKETS", 2)  # so that the heap is used too
    for seed in range(300):
        problem = _random_problem(seed)
        status, plan = _run(kind, problem, _plain())
        assert status == (EXHAUSTED if _cheapest_by_brute_force(problem) is None else FOUND), seed
        assert status == EXHAUSTED or _reaches_goal(problem, map(problem.domain.op, plan)), seed


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["greedy", "landmarks", "width", "cheapest"])
def test_compiled_kernels_take_the_same_steps_with_the_same_work(kind):
    for seed in range(200):
        plain, compiled = _plain(), Budget(60, patience=-1)
        assert _run(kind, _random_problem(seed), plain) == _run(kind, _random_problem(seed), compiled), seed
        assert plain.work == compiled.work, seed


def test_every_plan_meets_every_landmark():
    found = 0
    for seed in range(300):
        problem = _random_problem(seed)
        status, plan = _run("width", problem, _plain())
        space = Workspace(problem, _plain())
        landmarks, state = portfolio._Guides(space, space.scope()).landmarks, space.state()
        met = state.values.copy()
        for step in plan:
            space.advance(state, [step])
            met |= state.values
        members = landmarks.members
        for number in range(len(landmarks.is_met) if status == FOUND else 0):
            found += number >= landmarks.goals
            assert met[members[members[number] : members[number + 1]]].any(), seed
    assert found > 20


def test_no_state_that_can_be_reached_has_a_mutex():
    apart = 0
    for seed in range(200):
        problem = _random_problem(seed)
        space = Workspace(problem, _plain())
        mutexes = find_mutexes(space, space.scope())
        apart += mutexes.any()
        for state in (states := [problem.start]):
            true = list(indices(state))
            assert not mutexes[true][:, true].any(), seed
            states += {op.apply(state) for op in problem.domain.successors(state)} - set(states)
    assert apart > 30
