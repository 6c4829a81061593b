"""Having an outside planner solve a task, and reading its plan back as our own operators."""

import threading
from collections.abc import Callable, Collection, Iterable

from errandry.errors import InputError
from errandry.logic.model import Action
from errandry.selectors.base import Task
from errandry_planners.domains import outcome
from errandry_planners.engines import run_apart, run_engine
from errandry_planners.pddl.writer import export
from errandry_planners.search.problem import Op, Problem
from errandry_planners.search.solve import SearchResult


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
