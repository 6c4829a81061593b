"""The cheapest plan, by A*."""

import heapq
import math
from collections.abc import Callable

from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import MaskProblem, Op, Successors
from errandry_planners.search.resources import Labels, Resources

_SLACK = 1e-9
"""Sums of the same costs in another order may differ by this much."""


def trace_back[Node](parents: dict[Node, tuple[Node, Op] | None], node: Node) -> list[Op]:
    """Read off the operators that led to a node."""
    plan = []
    while (link := parents[node]) is not None:
        node, op = link
        plan.append(op)
    return plan[::-1]


def cheapest(
    problem: MaskProblem,
    budget: Budget,
    bound: float = math.inf,
    estimate: Callable[[int], float] | None = None,
    resources: Resources | None = None,
) -> list[Op] | None:
    """Find the cheapest plan that costs less than `bound`, or prove that there is none.

    `estimate` must never exceed the true cost to the goal. Without it, this is Dijkstra's algorithm.
    With `resources`, a state is dropped where another is as good, and `estimate` must not read them.
    """
    successors, is_goal = Successors(problem.ops), problem.domain.goal.holds
    bound -= _SLACK
    labels = Labels(resources) if resources else None
    costs = {problem.start: 0.0}
    estimates: dict[int, float] = {}
    parents: dict[int, tuple[int, Op] | None] = {problem.start: None}
    frontier = [(estimate(problem.start) if estimate else 0.0, -0.0, problem.start)]
    while frontier:
        total, cost, state = heapq.heappop(frontier)
        cost = -cost
        if total >= bound:
            break
        if cost > costs[state] or (labels and state in labels.beaten):
            continue
        if is_goal(state):
            return trace_back(parents, state)
        ops = successors(state)
        budget.spend(len(ops), len(costs), problem.domain.width)
        for op in ops:
            after, further = op.apply(state), cost + op.cost
            if resources:
                after = resources.simplified(after)
                further = cost + op.pricing.cost_in(state) if op.pricing else further
            if further < costs.get(after, bound) - _SLACK and (not labels or labels.admit(after, further)):
                costs[after], parents[after] = further, (state, op)
                key = after & resources.rest if resources else after
                if estimate and key not in estimates:
                    estimates[key] = estimate(after)
                    budget.spend(0, 0)
                heapq.heappush(frontier, (further + estimates[key] if estimate else further, -further, after))
    return None
