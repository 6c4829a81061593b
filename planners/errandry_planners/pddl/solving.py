"""Solving a PDDL domain and problem."""

import time
from dataclasses import dataclass
from pathlib import Path

from errandry.errors import InputError
from errandry.logic.formulas import All, union
from errandry_planners.pddl.grounding import GroundAction, ground
from errandry_planners.pddl.reader import parser, read, read_text
from errandry_planners.search.problem import cost_of
from errandry_planners.search.solve import DEFAULT_SECONDS, solve

_GOALS_NAMED = 5


@dataclass(frozen=True)
class Solution:
    """What `plan` found.

    Attributes:
        status: solved, no_plan or out_of_budget. Out of budget, `plan` is the best so far, if there is one.
        optimal: The plan is proven to be the cheapest.
        seconds: To parse, ground and search.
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
    parser()
    began = time.perf_counter()
    grounded, facts = ground(read(Path(domain), Path(problem)))
    if engine is None:
        answer = solve(grounded, optimal, seconds)
    else:
        from errandry_planners.engine_tasks import with_plan
        from errandry_planners.engines import run_engine

        answer, steps = run_engine(read_text(Path(domain)), read_text(Path(problem)), engine, optimal, seconds)
        actions = [GroundAction(name, tuple(objects)) for name, *objects in steps]
        choices = ((op for op in grounded.ops if op.action == action) for action in actions)
        answer = with_plan(answer, grounded.start, choices)
    lost = union(each.true for each in answer.unreachable if isinstance(each, All))
    names = [str(GroundAction(*fact[:2])) for fact in facts.among(lost)[:_GOALS_NAMED]]
    reasons = {
        "solved": "",
        "no_plan": "no plan exists" + (f": nothing leads to {', '.join(names)}" if names else ""),
        "out_of_budget": f"the search stopped because {answer.spent}; "
        + ("this plan is not proven to be the cheapest" if answer.plan else "a plan may still exist"),
    }
    cost = cost_of(answer.plan) if answer.plan or answer.status == "solved" else None
    steps_named = [str(op.action) for op in answer.plan]
    whole = int(cost) if cost is not None and cost.is_integer() else cost
    elapsed = time.perf_counter() - began
    return Solution(answer.status, reasons[answer.status], steps_named, whole, answer.optimal, elapsed)
