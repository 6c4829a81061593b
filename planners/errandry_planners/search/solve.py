"""The embedded planner: which search runs when."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from errandry.logic.formulas import Formula, union
from errandry_planners.search.budget import Budget, GaveUp, OutOfBudget
from errandry_planners.search.exact import cheapest
from errandry_planners.search.greedy import greedy, prune
from errandry_planners.search.landmark_cut import LandmarkCut
from errandry_planners.search.problem import Op, Problem, cost_of
from errandry_planners.search.relaxation import explore, useful
from errandry_planners.search.staged import Stages

DEFAULT_SECONDS = 30.0

# Shares of work, in generated states.
QUICK, THOROUGH = 1_500, 100_000
"""For trying to better a plan with the cheapest. A thousand take about a millisecond."""
_LONG_PLAN, _LONG_PLAN_THRIFT = 30, 8
"""A problem that needs more steps than this is seldom small, so it gets an eighth of the effort."""
_STAGE = 60_000
_FIRST_GREEDY = 1_000_000
_BLIND = 300_000


@dataclass(frozen=True)
class SearchResult:
    """How a search ended.

    Attributes:
        optimal: The plan is proven to be the cheapest.
        unreachable: With no plan, the parts of the goal that cannot be reached even alone.
        spent: What ran out, if the budget did.
    """

    status: Literal["solved", "no_plan", "out_of_budget"]
    plan: Sequence[Op] = ()
    optimal: bool = False
    unreachable: Sequence[Formula] = ()
    spent: str = ""


def solve(
    problem: Problem,
    optimal: bool = False,
    seconds: float = DEFAULT_SECONDS,
    effort: int = QUICK,
    is_halted: Callable[[], bool] = lambda: False,
) -> SearchResult:
    """Find a good plan fast, then spend `effort` on finding the cheapest or, if `optimal`, all the budget."""
    domain, budget = problem.domain, Budget(seconds, problem.domain.width, is_halted)
    if domain.goal.holds(problem.start):
        return SearchResult("solved", optimal=True)
    if unreachable := unreachable_goals(problem):
        return SearchResult("no_plan", unreachable=unreachable)
    wanted = union(goal.reads for goal in domain.goals)
    ops = useful(domain, [*problem.ops, *domain.finishers], domain.literals(problem.start), wanted)
    problem = replace(problem, ops=[op for op in ops if op.action is not None])
    plan = None
    try:
        plan = _any_plan(problem, budget)
        if plan is None:
            return SearchResult("no_plan")
        if len(plan) > _LONG_PLAN:
            effort //= _LONG_PLAN_THRIFT
        for share, estimated in ((_BLIND, False), (math.inf, True)) if optimal else ((effort, False),):
            budget.share = share
            try:
                better = cheapest(problem, budget, cost_of(plan), LandmarkCut(problem) if estimated else None)
            except GaveUp:
                continue
            return SearchResult("solved", plan if better is None else better, optimal=True)
    except OutOfBudget as spent:
        if plan is None or optimal:
            return SearchResult("out_of_budget", plan or (), spent=str(spent))
    return SearchResult("solved", plan)


def unreachable_goals(problem: Problem) -> list[Formula]:
    """List the parts of the goal that stay out of reach even if nothing is ever deleted."""
    domain = problem.domain
    reached, _ = explore([*problem.ops, *domain.finishers], domain.literals(problem.start))
    return [goal.formula for goal in domain.goals if goal.needs & ~reached]


def _any_plan(problem: Problem, budget: Budget) -> list[Op] | None:
    """Try stages, and greedy search with the rest of the budget. Entangled goals get a short greedy search first."""
    stages, search = Stages(problem, budget), partial(greedy, problem)
    attempts: list[tuple[Callable[[Budget], list[Op] | None], float]]
    attempts = [(search, _FIRST_GREEDY if stages.entangled else 0), (stages.plan, _STAGE), (search, math.inf)]
    for attempt, share in attempts:
        budget.share = share
        with suppress(GaveUp):
            if share and (plan := attempt(budget)) is not None:
                return prune(problem, plan) if attempt is search else plan
    return None
