"""Greedy best-first search on the relaxed plan's length. Given the budget, it finds a plan if there is one."""

import heapq
import itertools

from errandry.logic.formulas import union
from errandry_planners.search.budget import Budget
from errandry_planners.search.exact import trace_back
from errandry_planners.search.problem import Op, Problem, Successors
from errandry_planners.search.relaxation import explore, relaxed_plan

_BOOST = 100
"""Turns that the helpful queue gains when the estimate improves."""
_MAX_PRUNED_STEPS = 1000


def greedy(problem: Problem, budget: Budget) -> list[Op] | None:
    """Search with two queues in turn: every successor, and those by operators that give what the relaxed plan needs.

    A state is estimated only when it is taken from a queue, and waits there under its parent's estimate.
    """
    domain, successors = problem.domain, Successors(problem.ops)
    relaxed_ops = [*problem.ops, *domain.finishers]
    wanted = union(goal.needs for goal in domain.goals)
    unrelaxed = [goal.formula for goal in domain.goals if not goal.needs]
    parents: dict[int, tuple[int, Op] | None] = {}
    order = itertools.count()
    everything: list[tuple[int, int, int, tuple[int, Op] | None]] = [(0, 0, problem.start, None)]
    helpful: list[tuple[int, int, int, tuple[int, Op] | None]] = []
    best, credit = None, 0
    while everything:
        take_helpful = bool(helpful) and credit >= 0
        credit += -1 if take_helpful else 1
        _, _, state, link = heapq.heappop(helpful if take_helpful else everything)
        if state in parents:
            continue
        parents[state] = link
        if domain.goal.holds(state):
            return trace_back(parents, state)
        literals = domain.literals(state)
        reached, achievers = explore(relaxed_ops, literals, wanted)
        budget.spend(len(relaxed_ops), len(everything) + len(parents))
        if reached & wanted != wanted:
            continue
        plan, needed = relaxed_plan(achievers, wanted)
        estimate = len(plan) + sum(not formula.holds(state) for formula in unrelaxed)
        if best is None or estimate < best:
            best, credit = estimate, credit + _BOOST
        lacking = needed & ~literals
        for op in successors(state):
            if (after := op.apply(state)) not in parents:
                entry = (estimate, next(order), after, (state, op))
                heapq.heappush(everything, entry)
                if op.gives & lacking:
                    heapq.heappush(helpful, entry)
    return None


def prune(problem: Problem, plan: list[Op]) -> list[Op]:
    """Drop each step that the goal can do without, together with the steps that depended on it."""
    state, position = problem.start, 0
    while position < len(plan) <= _MAX_PRUNED_STEPS:
        end, kept = state, []
        for op in plan[position + 1 :]:
            if op.can_start(end):
                end = op.apply(end)
                kept.append(op)
        if problem.domain.goal.holds(end):
            plan = plan[:position] + kept
        else:
            state = plan[position].apply(state)
            position += 1
    return plan
