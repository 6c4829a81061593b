"""Planning with numbers, against brute force."""

import heapq
import math
import random

import pytest

from errandry.logic.effects import Effect, Update
from errandry.logic.formulas import TRUE, All, Arithmetic, Comparison, Count, Some, join
from errandry.logic.numbers import FIELD_BITS, Fluent
from errandry.logic.schemas import GroundAction
from errandry_planners.kernels.layout import EXHAUSTED, FOUND
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import cost_of
from errandry_planners.search.ordering import Ordering
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.solve import solve
from tests.planners.test_search import _plain, _run

FACTS = 4
X, Y, ODOMETER = FLUENTS = [Fluent(FACTS + FIELD_BITS * n) for n in range(3)]
MAX_STATES = 400


def _problem(actions, goal, start):
    return Problem(Domain(actions, goal, ["p"] * (FACTS + FIELD_BITS * len(FLUENTS))), start)


def _random_problem(seed):
    """Y may have no first value. Nothing reads the odometer, which grows without end."""
    rng = random.Random(seed)
    rare = rng.choice([0, 0.15, 0.4])

    def constant():
        return Count(rng.choice([-1.0, 0.0, 1.0, 1.0, 2.0, 3.0, 0.1 * 15]))

    def fact():
        return 1 << rng.randrange(FACTS)

    def number():
        if rng.random() >= rare:
            return rng.choice([X, X, Y])
        symbol = rng.choice(["+", "-", "*", "/", "min", "max", "if"])
        return Arithmetic(symbol, Count(true=fact()) if symbol == "if" else number(), rng.choice([constant, number])())

    def comparison():
        symbol = rng.choice(["==", "!=", "<", "<=", ">", ">="] if rng.random() < 2 * rare else [">=", ">=", ">", "<="])
        return Comparison(symbol, number(), number() if rng.random() < rare else constant())

    def formula():
        return Some(fact(), 0, (comparison(),)) if rng.random() < rare else comparison()

    def action(name):
        tests, updates, known = [formula() for _ in range(rng.randint(0, 1))], [Update("increase", ODOMETER, X)], 0
        for _ in range(rng.randint(0, 2)):
            kind, fluent = rng.choice(["increase", "decrease", "decrease", "assign"]), rng.choice([X, Y])
            is_plain, step = rng.random() >= rare, Count(rng.choice([1.0, 2.0, 0.1 * 5]))
            test = TRUE if is_plain or kind == "assign" else rng.choice([formula, lambda: All(fact())])()
            updates.append(Update(kind, fluent, step if rng.random() >= rare else number(), test))
            known |= 1 << fluent.index if kind == "assign" else 0
            if kind != "assign":
                tests.append(Comparison("<=" if kind == "increase" else ">=", fluent, Count(3 * (kind == "increase"))))
        costs = [Arithmetic("-", Count(3), number())] if rng.random() < 0.2 else []
        needs_y = costs or any(not isinstance(each.amount, Count) for each in updates[1:])
        literals = [rng.sample(range(FACTS), rng.randint(0, 1)) for _ in range(4)]
        literals[0] += [Y.index] if needs_y else []
        effects = [Effect(known, updates=tuple(updates))]
        return GroundAction(name, (), rng.choice([0, 1, 1, 2.5]), *literals, tests, effects, costs)

    goal = join(All, [All(fact() | fact()), formula()])
    start = rng.getrandbits(FACTS) | X.encoded(rng.randint(0, 3)) | Y.encoded(rng.choice([0, 2, math.nan]))
    return _problem(list(map(action, "abcdefghijkl")), goal, start | ODOMETER.encoded(0))


def _cheapest_by_brute_force(problem):
    """Give the cost, which is infinite with no plan, or None if there are too many states to tell."""
    actions = [(each, each.precondition(), each.effect()) for each in problem.domain.actions]
    frontier, seen, best = [(0, problem.start)], set(), math.inf
    while frontier and len(seen) < MAX_STATES:
        cost, state = heapq.heappop(frontier)
        best = min(best, cost) if problem.domain.goal.holds(state) else best
        if state not in seen:
            seen.add(state)
            for action, requires, effect in actions:
                if requires.holds(state):
                    heapq.heappush(frontier, (cost + action.cost_in(state), ODOMETER.written(effect.apply(state), 0)))
    return None if frontier else best


@pytest.fixture(scope="module")
def cases():
    costs = ((seed, _cheapest_by_brute_force(_random_problem(seed))) for seed in range(1000))
    cases = [(seed, cost) for seed, cost in costs if cost is not None]
    assert 120 < sum(0 < cost < math.inf for _, cost in cases) < len(cases) - 150
    return cases


def _true_cost(problem, numbers):
    state, cost = problem.start, 0
    for action in (problem.domain.actions[number] for number in numbers):
        assert action.precondition().holds(state)
        state, cost = action.effect().apply(state), cost + action.cost_in(state)
    assert problem.domain.goal.holds(state)
    return pytest.approx(cost)


@pytest.mark.parametrize("mode", ["default", "landmark cut", "kernels alone"])
def test_random_problems_agree_with_brute_force(cases, mode, monkeypatch):
    if mode != "default":
        monkeypatch.setattr("errandry_planners.search.solve._BLIND", 0)
        monkeypatch.setattr("errandry_planners.search.solve.is_small", lambda domain: False)
    for seed, best in cases:
        problem = _random_problem(seed)
        answer = solve(problem, _plain(), optimal=mode == "landmark cut")
        assert answer.status == ("solved" if best < math.inf else "no_plan"), seed
        if best < math.inf:
            assert answer.optimal or mode == "kernels alone", seed
            for plan in (answer.plan, Ordering(problem.domain.masks)(answer.plan, problem.start)):
                assert cost_of(plan) == _true_cost(problem, [op.number for op in plan]), seed
                assert cost_of(plan) == pytest.approx(best) or not answer.optimal, seed


@pytest.mark.parametrize("kind", ["greedy", "landmarks", "width", "novel", "cheapest"])
def test_each_search_is_complete_by_itself(cases, kind):
    for seed, best in cases:
        problem = _random_problem(seed)
        status, plan = _run(kind, problem, _plain())
        assert status == (FOUND if best < math.inf else EXHAUSTED), seed
        assert status == EXHAUSTED or _true_cost(problem, plan).expected >= best - 1e-9, seed


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["greedy", "width", "novel", "cheapest"])
def test_compiled_kernels_take_the_same_steps_with_the_same_work(cases, kind):
    for seed, _ in cases:
        plain, compiled = _plain(), Budget(60, patience=-1)
        assert _run(kind, _random_problem(seed), plain) == _run(kind, _random_problem(seed), compiled), seed
        assert plain.work == compiled.work, seed


def test_a_limit_holds_though_only_the_action_that_nears_it_reads_it():
    raised, room = Effect(updates=(Update("increase", X, Count(1)),)), Comparison("<", X, Count(1))
    picks = [GroundAction("pick", (str(fact),), 1.0, add=[fact], tests=[room], effects=[raised]) for fact in (0, 1)]
    assert solve(_problem(picks, All(0b11), X.encoded(0)), _plain()).status == "no_plan"


@pytest.mark.parametrize(("kind", "goal"), [("increase", 7), ("increase", -1), ("decrease", -7)])
def test_a_counter_without_a_bound_does_not_hide_that_there_is_no_plan(kind, goal):
    step = GroundAction("step", (), 0.0, effects=[Effect(updates=(Update(kind, X, Count(2)),))])
    assert solve(_problem([step], Comparison("==", X, Count(goal)), X.encoded(0)), _plain()).status == "no_plan"
