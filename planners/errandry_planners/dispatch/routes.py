"""Cheapest ways between states by some operators, with numbers left out, so that each is found only once."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from errandry.logic.effects import Effect
from errandry.logic.formulas import All, Formula, conjuncts, indices, join, support, union
from errandry.logic.matching import Matcher
from errandry_planners.search.masks import Op

_MAX_STATES = 3_000
"""Of one search. What is further off counts as out of reach."""

_KEPT = 20_000


def relaxed_precondition(op: Op, ignored: int) -> Formula:
    """Give an operator's precondition, less the parts that read some bits."""
    tests = [part for part in conjuncts(op.test) if not support(part) & ignored] if op.test else []
    return join(All, (All(op.true & ~ignored, op.false & ~ignored), *tests))


def written(op: Op) -> int:
    """Find the facts that an operator may change."""
    return op.when.may_add | op.when.may_delete if op.when else op.add | op.delete


class Route(NamedTuple):
    """Some steps, with their cost as it was estimated."""

    cost: float
    steps: tuple[Op, ...]


class Routes:
    """Dijkstra's algorithm on the facts that some operators read and write, run from each state as far as is asked.

    Args:
        ignored: The bits whose tests are taken to hold.
        sample: The state by which costs that vary are estimated.

    Attributes:
        writes: The facts that a route may change, and `reads` those that it may depend on.
    """

    def __init__(self, ops: Sequence[Op], ignored: int, sample: int) -> None:
        self._ops, self._ignored, self._sample = ops, ignored, sample
        self._requires = [relaxed_precondition(op, ignored) for op in ops]
        literals = [(each.true, each.false) if isinstance(each, All) else (0, 0) for each in self._requires]
        self._matcher = Matcher([([*indices(true)], [*indices(false)]) for true, false in literals])
        tested = union(support(test) for op in ops if op.when for test, _, _ in op.when.when)
        self.writes = union(map(written, ops)) & ~ignored
        self.reads = (self.writes | tested | union(map(support, self._requires))) & ~ignored
        self._edges: dict[int, list[tuple[float, int, Op]]] = {}
        self._searches: dict[int, tuple[list[tuple[int, Route]], Iterator[tuple[int, Route]]]] = {}
        self._targets: dict[Op, tuple[Formula, int]] = {}
        self._found: dict[tuple[int, Op], Route | None] = {}

    def before(self, op: Op, state: int) -> Route | None:
        """Find the cheapest way to where an operator can start, as far as facts go."""
        if op not in self._targets:
            self._targets[op] = (requires := relaxed_precondition(op, self._ignored)), self.reads | support(requires)
        requires, reads = self._targets[op]
        if (key := (state & reads, op)) not in self._found:
            if len(self._found) > _KEPT:
                self._found, self._searches, self._edges = {}, {}, {}
            fixed = ~self.writes
            is_hopeless = (op.true & ~state | op.false & state) & fixed & ~self._ignored
            self._found[key] = None if is_hopeless else next(self.to(requires.holds, state), None)
        return self._found[key]

    def to(self, is_goal: Callable[[int], bool], state: int) -> Iterator[Route]:
        """List a way to each state that passes a test, the cheapest first."""
        source, rest = state & self.reads, state & ~self.reads
        if source not in self._searches:
            self._searches[source] = [], self._search(source)
        settled, search = self._searches[source]
        yield from (route for reached, route in settled if is_goal(reached | rest))
        for reached, route in search:
            settled.append((reached, route))
            if is_goal(reached | rest):
                yield route

    def first_steps(self, state: int) -> list[tuple[float, int, Op]]:
        """List the operators that can start, each with its cost and the facts after it."""
        state &= self.reads
        if state not in self._edges:
            able = (self._ops[n] for n in self._matcher(state, state) if self._requires[n].holds(state))
            self._edges[state] = [(op.priced(self._sample).cost, self._after(op, state), op) for op in able]
        return self._edges[state]

    def _after(self, op: Op, state: int) -> int:
        effect = Effect(op.add, op.delete, op.when.when if op.when else ())
        return effect.apply(state | self._sample & self._ignored) & self.reads

    def _search(self, source: int) -> Iterator[tuple[int, Route]]:
        costs, frontier, tie = {source: 0.0}, [(0.0, 0, source, tuple[Op, ...]())], 0
        while frontier and len(costs) < _MAX_STATES:
            cost, _, state, steps = heapq.heappop(frontier)
            if cost > costs[state]:
                continue
            yield state, Route(cost, steps)
            for more, after, op in self.first_steps(state):
                if after not in costs or cost + more < costs[after]:
                    costs[after], tie = cost + more, tie + 1
                    heapq.heappush(frontier, (cost + more, tie, after, (*steps, op)))
