"""Mending a long plan after a small surprise."""

from collections.abc import Sequence

from errandry_planners.search.masks import Op, follow, merge, priced
from errandry_planners.search.problem import Problem

_MAX_NEW_STEPS = 4
_MAX_SKIPPED = 2
_MAX_STATES = 200


def repair(problem: Problem, plan: Sequence[Op]) -> list[Op] | None:
    """Find a few steps after which the plan, less perhaps its first steps, reaches the goal again.

    States that lack fewer of the facts which the plan needs are tried first.
    """
    if any(op.test or op.when for op in plan):
        return None
    rest = merge(plan[_MAX_SKIPPED:])
    tails = [(skipped, merge([*plan[skipped:_MAX_SKIPPED], rest])) for skipped in reversed(range(_MAX_SKIPPED + 1))]

    def lack(state: int) -> int:
        return min((tail.true & ~state | tail.false & state).bit_count() for _, tail in tails)

    paths: dict[int, list[Op]] = {problem.start: []}
    pending = {problem.start: lack(problem.start)}
    for _ in range(_MAX_STATES):
        state = min(pending, key=pending.__getitem__, default=None)
        if state is None:
            break
        del pending[state]
        for skipped, tail in tails:
            if (end := follow([tail], state)) is not None and problem.domain.goal.holds(end):
                return priced([*paths[state], *plan[skipped:]], problem.start)
        for op in problem.domain.successors(state) if len(paths[state]) < _MAX_NEW_STEPS else ():
            if (after := op.apply(state)) not in paths:
                paths[after] = [*paths[state], op]
                pending[after] = lack(after) + len(paths[after])
    return None
