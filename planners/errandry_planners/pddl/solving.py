"""Solving a PDDL domain and problem."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from errandry.errors import InputError
from errandry.logic.formulas import All, union
from errandry.logic.garbage import without_collection
from errandry_planners.pddl.grounding import ground, spelled
from errandry_planners.pddl.reader import parser, read
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import cost_of
from errandry_planners.search.solve import DEFAULT_SECONDS, solve

_GOALS_NAMED = 5
_PATIENCE = 100_000
"""Less than a mission's: no robot is kept waiting, and a PDDL problem that is not solved at once is seldom small."""


@dataclass(frozen=True)
class Solution:
    """What `plan` found.

    Attributes:
        status: solved, no_plan or out_of_budget. Out of budget, `plan` is the best so far, if there is one.
        optimal: The plan is proven to be the cheapest.
        seconds: To parse, ground and search, without the time to import and to load compiled code.
    """

    status: str
    reason: str
    plan: list[str]
    cost: float | None
    optimal: bool
    seconds: float


def plan(
    domain: str | Path,
    problem: str | Path,
    optimal: bool = False,
    seconds: float = DEFAULT_SECONDS,
    engine: str | None = None,
) -> Solution:
    """Solve PDDL files within a budget of seconds, by the embedded search or a unified-planning engine."""
    if not seconds > 0:
        raise InputError(f"the budget must be more than 0 seconds, not {seconds:g}")
    if engine is not None:
        from errandry_planners.engines import solve_files

        began = time.perf_counter()
        found = solve_files(Path(domain), Path(problem), engine, optimal, seconds)
        reason = _reason(found.status, found.spent, bool(found.plan))
        return Solution(
            found.status, reason, found.plan, _whole(found.cost), found.optimal, time.perf_counter() - began
        )
    parser()
    began = time.perf_counter()
    with without_collection():
        grounded, facts = ground(read(Path(domain), Path(problem)))
    answer = solve(grounded, budget := Budget(seconds, patience=_PATIENCE), optimal)
    lost = union(each.true for each in answer.unreachable if isinstance(each, All))
    names = [spelled(*fact[:2]) for fact in facts.among(lost)[:_GOALS_NAMED]]
    reason = _reason(answer.status, answer.spent, bool(answer.plan), names)
    cost = _whole(cost_of(answer.plan)) if answer.plan or answer.status == "solved" else None
    steps = [op.action for op in answer.plan]
    return Solution(answer.status, reason, steps, cost, answer.optimal, time.perf_counter() - began - budget.waited)


def _reason(status: str, spent: str, has_plan: bool, lost: Sequence[str] = ()) -> str:
    if status == "out_of_budget":
        prospect = "this plan is not proven to be the cheapest" if has_plan else "a plan may still exist"
        return f"the search stopped because {spent}; {prospect}"
    return "" if status == "solved" else "no plan exists" + (f": nothing leads to {', '.join(lost)}" if lost else "")


def _whole(cost: float | None) -> float | None:
    return int(cost) if cost is not None and cost.is_integer() else cost
