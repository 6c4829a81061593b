"""Looking for a dead end that is too far away to explore, by using a resource up."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

from errandry.logic.numbers import Fluent
from errandry_planners.search.exact import trace_back
from errandry_planners.search.masks import Op
from errandry_planners.search.problem import Problem
from errandry_planners.search.resources import Resources

_MAX_RESOURCES, _MAX_STATES, _MAX_TESTS = 4, 40_000, 12
"""The last two are for each resource."""


def run_flat(problem: Problem, is_dead: Callable[[int], bool]) -> list[Op] | None:
    """Find steps that use up a resource, as far as the first state on their way that `is_dead`."""
    signs = Resources(problem.domain.actions, problem.domain.goal, presuming=True).signs
    for fluent in sorted(signs, key=lambda each: -signs[each])[:_MAX_RESOURCES]:
        for path in islice(_descents(problem, fluent, signs[fluent]), _MAX_TESTS):
            states = list(accumulate(path, lambda state, op: op.apply(state), initial=problem.start))
            if is_dead(states[-1]):
                return path[: bisect_left(states, True, hi=len(path), key=is_dead)]
    return None


def _descents(problem: Problem, fluent: Fluent, sign: int) -> Iterator[list[Op]]:
    """Always go on from the state with the least of a resource. List the paths that end a descent, and the last."""
    domain, state = problem.domain, problem.start
    parents: dict[int, tuple[int, Op] | None] = {state: None}
    frontier, first = [(sign * fluent.value(state), state)], sign * fluent.value(state)
    while frontier and len(parents) < _MAX_STATES:
        level, state = heapq.heappop(frontier)
        for op in domain.successors(state):
            if (after := op.apply(state)) not in parents and not domain.goal.holds(after):
                parents[after] = state, op
                heapq.heappush(frontier, (sign * fluent.value(after), after))
        if level < first and not (frontier and frontier[0][0] < level and len(parents) < _MAX_STATES):
            yield trace_back(parents, state)
