"""Having an outside planner solve a task, and reading its plan back as our own operators."""

import threading
from collections.abc import Callable, Collection
from dataclasses import replace

from errandry.errors import InputError
from errandry.logic.actions import Action
from errandry.selectors.base import Task
from errandry_planners.domains import outcome
from errandry_planners.engines import run_apart, run_engine
from errandry_planners.pddl.writer import export
from errandry_planners.search.masks import follow, priced
from errandry_planners.search.problem import Domain, Problem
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
    model, found, actions = task.model, exported.found, []
    for step in steps:
        found |= exported.suppositions.get(step, 0)
        if step in exported.actions:
            action = model.action(exported.actions[step])
            actions.append(outcome(action, action.observes & found, model.facts))
    domain = Domain(actions, task.goal.formula, problem.domain.predicates, label=model.action)
    plan = list(map(domain.op, range(len(actions))))
    if follow(plan, problem.start) is None:
        raise InputError("a step of the engine's plan cannot start")
    return replace(answer, plan=priced(plan, problem.start))
