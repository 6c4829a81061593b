"""Outside planners, through unified-planning (the extra `planners`)."""

import tempfile
import threading
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import chdir
from pathlib import Path
from typing import Any

from errandry.errors import InputError, MissingExtra, describe, unknown
from errandry.logic.model import Action
from errandry.selectors.base import Task
from errandry_planners.domains import outcome
from errandry_planners.engine_process import run_apart
from errandry_planners.pddl.writer import export
from errandry_planners.search.problem import Op, Problem
from errandry_planners.search.solve import SearchResult

_FAST_DOWNWARD = "fast-downward"
_OPTIMAL_SEARCH = "astar(hmax())"
"""Of Fast Downward's optimal searches, the strongest that takes conditional effects."""


def check_engine(name: str) -> Any:
    """Give unified-planning's environment, or raise unless it has this engine."""
    try:
        from unified_planning.environment import get_environment
    except ImportError:
        raise MissingExtra("outside engines need unified-planning", "planners") from None
    environment = get_environment()
    environment.credits_stream = None
    planners = [each for each in environment.factory.engines if environment.factory.engine(each).is_oneshot_planner()]
    if name not in planners:
        raise InputError(unknown("engine", name, [each for each in planners if "[" not in each]))
    return environment


def solve_task(
    task: Task,
    problem: Problem,
    banned: Collection[Action],
    engine: str,
    optimal: bool,
    seconds: float,
    is_halted: Callable[[], bool],
) -> SearchResult:
    """Export a task from the problem's state, and have an engine solve it."""
    exported = export(task, problem.start, banned, idle=False)  # Fast Downward cannot read an action with no effect
    arguments = exported.domain, exported.problem, engine, optimal, seconds
    is_alone = threading.current_thread() is threading.main_thread()  # or it would move other threads' working folder
    answer, steps = run_engine(*arguments) if is_alone else run_apart(list(arguments), is_halted)
    found, choices = exported.found, list[list[Op]]()
    for step in steps:
        found |= exported.suppositions.get(step, 0)
        if (action := exported.actions.get(step)) is not None:
            choices.append(list(outcome(action, action.observes & found, task.model.facts)))
    return with_plan(answer, problem.start, choices)


def run_engine(
    domain: str, problem: str, engine: str, optimal: bool, seconds: float
) -> tuple[SearchResult, list[tuple[str, ...]]]:
    """Solve PDDL text. Gives an answer with no plan in it, and the plan as names."""
    factory = check_engine(engine).factory
    from unified_planning.io import PDDLReader

    options = {"fast_downward_search_config": _OPTIMAL_SEARCH} if optimal and engine == _FAST_DOWNWARD else {}
    try:
        # Fast Downward leaves files in the working folder.
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
            parsed = PDDLReader().parse_problem_string(domain, problem)
            with factory.OneshotPlanner(name=engine, params=options) as planner:
                result = planner.solve(parsed, timeout=seconds)
    except Exception as error:
        raise InputError(f"the engine '{engine}' cannot take this problem: {describe(error)}") from error
    status = result.status.name
    if status.startswith("SOLVED"):
        proven = status == "SOLVED_OPTIMALLY" or bool(options)
        if optimal and not proven:
            raise InputError(f"the engine '{engine}' does not prove that its plan is the cheapest")
        steps = [(each.action.name, *map(str, each.actual_parameters)) for each in result.plan.actions]
        return SearchResult("solved", optimal=proven), steps
    if status.startswith("UNSOLVABLE"):
        return SearchResult("no_plan"), []
    if status in ("TIMEOUT", "MEMOUT"):
        return SearchResult(
            "out_of_budget", spent=f"{engine} ran out of {'time' if status == 'TIMEOUT' else 'memory'}"
        ), []
    raise InputError(f"the engine '{engine}' ended with {status}")


def with_plan(answer: SearchResult, state: int, steps: Iterable[Iterable[Op]]) -> SearchResult:
    """Follow an engine's plan on our own operators, of which each step may have several. That also checks it."""
    plan: list[Op] = []
    for ops in steps:
        op = next((op for op in ops if op.can_start(state)), None)
        if op is None:
            raise InputError(f"step {len(plan) + 1} of the engine's plan cannot start")
        plan.append(op)
        state = op.apply(state)
    return SearchResult(answer.status, plan, answer.optimal, spent=answer.spent)
