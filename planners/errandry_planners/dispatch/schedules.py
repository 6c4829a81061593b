"""A beam search over the ways to interleave orders' own steps, with the cheapest travel between them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from errandry.logic.formulas import Formula, conjuncts
from errandry.robot import TIME_TOLERANCE
from errandry.selectors.base import OpenOrder
from errandry_planners.dispatch.roles import Refill, Roles
from errandry_planners.dispatch.routes import Route, Routes
from errandry_planners.search.masks import Op, follow

_WIDTH = 24
"""Of the beam, for the schedules that have refilled and again for those that have not."""

_MAX_DEPTH, _MAX_PARTS = 200, 12
_NEAREST, _MAX_REPEATS = 2, 50
"""How many places to refill at are tried, and how often in a row."""

_PROMPTNESS = 0.2
"""What an order's own finish counts for, beside the time that all of its priority take."""


class Schedule(NamedTuple):
    """Some steps, the state and the time after them, and when each order is done, or infinity."""

    state: int
    time: float
    finishes: tuple[float, ...]
    steps: tuple[Op, ...] = ()
    has_refilled: bool = False


class Scheduler:
    """The search for one list of orders, which has the most urgent first."""

    def __init__(self, orders: Sequence[OpenOrder], roles: Roles, state: int, time: float) -> None:
        self.orders = orders
        self.start = Schedule(state, time, (math.inf,) * len(orders))
        self._goals = [order.goal.formula for order in orders]
        self._handlings = [[roles.handling(part, state) for part in _parts(goal)] for goal in self._goals]
        self._levels = [list(each) for _, each in groupby(range(len(orders)), lambda n: orders[n].priority)]
        self._numbers = roles.numbers
        refills = roles.refills(self._goals)
        self._refills = [list(each) for _, each in groupby(sorted(refills, key=_fluent_of), _fluent_of)]
        self._reachable = [each for each in self._refills if self._can_refill(each, state)]

    @property
    def refills(self) -> list[list[Refill]]:
        """For each fluent that can be refilled from the start, the ways to do it."""
        return [[refill for refill, _ in each] for each in self._reachable]

    def is_held_up(self, number: int) -> bool:
        """Tell whether an order has no step of its own that could come first."""
        return not any(each.next_steps(self.start.state)[1] for each in self._handlings[number])

    def follow(self, schedule: Schedule, steps: Iterable[Op]) -> Schedule | None:
        """Add some steps, if each can start."""
        state, time, finishes, earlier, has_refilled = schedule
        steps = tuple(steps)
        for op in steps:
            if not op.can_start(state):
                return None
            state, time = op.apply(state), time + op.priced(state).cost
            for number, finish in enumerate(finishes):
                if finish == math.inf and self._goals[number].holds(state):
                    finishes = (*finishes[:number], time, *finishes[number + 1 :])
        return Schedule(state, time, finishes, earlier + steps, has_refilled)

    def is_safe(self, state: int, is_midway: bool = False) -> bool:
        """Tell whether what can be refilled at the start still can. Midway, a way that facts alone bar may reopen."""
        return all(self._can_refill(each, state, is_midway) for each in self._reachable)

    def rank(self, schedule: Schedule) -> list[float]:
        """Score a whole schedule, the lowest best: by the orders left undone, then as `_score` does."""
        undone = [sum(schedule.finishes[n] == math.inf for n in level) for level in self._levels]
        return [*undone, *self._score(schedule, whole=True)]

    def late(self, schedule: Schedule) -> int:
        """Count the orders that it finishes after their deadlines."""
        pairs = zip(schedule.finishes, self.orders, strict=True)
        return sum(order.deadline + TIME_TOLERANCE < finish < math.inf for finish, order in pairs)

    def best(self, check_halted: Callable[[], None]) -> Schedule:
        """Find a good schedule. It leaves out the orders for which it finds no way."""
        best, beam, seen = self.start, [self.start], set[tuple[int, tuple[bool, ...]]]()
        for _ in range(_MAX_DEPTH):
            check_halted()
            children = [(self._score(child), child) for each in beam for child in self._children(each)]
            beam, room, taken = [], [_WIDTH, _WIDTH], set()
            for _, child in sorted(children, key=lambda pair: pair[0]):
                done = tuple(map(math.isfinite, child.finishes))
                if child.time in child.finishes and self.is_safe(child.state):
                    best = min(best, child, key=self.rank)
                key = child.state & ~self._numbers, done
                if (
                    room[child.has_refilled]
                    and not all(done)
                    and key not in seen
                    and (key, child.has_refilled) not in taken
                ):
                    room[child.has_refilled] -= 1
                    taken.add((key, child.has_refilled))
                    beam.append(child)
            seen.update(key for key, _ in taken)
            if not beam:
                break
        return best

    def _score(self, schedule: Schedule, whole: bool = False) -> list[float]:
        """For each priority in turn: the orders that are late, and then the time. What is left to do is estimated."""
        state, time, finishes, _, _ = schedule
        score = []
        for level in self._levels:
            late, total, last, left = 0, 0.0, 0.0, 0.0
            for number in level:
                if (finish := finishes[number]) == math.inf:
                    if whole:
                        continue
                    own = sum([each.next_steps(state)[0] for each in self._handlings[number]])
                    way = min([route.cost for route, _ in self._next_steps(number, state)], default=0.0)
                    finish, left = time + own + way, left + own
                late += finish > self.orders[number].deadline + TIME_TOLERANCE
                total, last = total + finish, max(last, min(finish, time))
            score += [late, last + left + _PROMPTNESS * total]
        return score

    def _next_steps(self, number: int, state: int) -> list[tuple[Route, Op]]:
        """List an order's own steps that may come next and have a route, with that route."""
        steps = ((each.travel, op) for each in self._handlings[number] for op in each.next_steps(state)[1])
        return [(route, op) for travel, op in steps if (route := travel.before(op, state))]

    def _children(self, schedule: Schedule) -> Iterator[Schedule]:
        """Take one more step of an order, after refilling where that is needed, or on the way, or the first thing."""
        waiting = [number for number, finish in enumerate(schedule.finishes) if finish == math.inf]
        short = []
        for number in waiting:
            for child in self._advanced(schedule, number):
                short += [] if child else [number]
                yield from [child] if child else ()
        is_first = schedule is self.start
        for refilled, is_at_hand in self._refilled(schedule, anywhere=bool(short) or is_first):
            for number in waiting if is_at_hand or is_first else dict.fromkeys(short):
                yield from filter(None, self._advanced(refilled, number))

    def _advanced(self, schedule: Schedule, number: int) -> Iterator[Schedule | None]:
        """Give the schedule after each of an order's next steps, or None where numbers forbid it."""
        for route, op in self._next_steps(number, schedule.state):
            child = self.follow(schedule, (*route.steps, op))
            yield child if child and self.is_safe(child.state, is_midway=True) else None

    def _refilled(self, schedule: Schedule, anywhere: bool) -> Iterator[tuple[Schedule, bool]]:
        """Give the schedule after one refill and after as many as help, with whether that needed no travel."""
        for ways in self._refills:
            routes = [(route, refill) for refill, each in ways if (route := each.before(refill.op, schedule.state))]
            for route, refill in sorted(routes, key=lambda pair: pair[0].cost)[:_NEAREST]:
                there = self.follow(schedule, route.steps) if anywhere or not route.steps else None
                filled: list[Schedule] = []
                while there and len(filled) < _MAX_REPEATS and refill.gain(there.state) > 0:
                    there = self.follow(there._replace(has_refilled=True), [refill.op])
                    filled += [there] if there else []
                yield from ((each, not route.steps) for each in filled[:1] + filled[1:][-1:])

    def _can_refill(self, ways: Sequence[tuple[Refill, Routes]], state: int, is_midway: bool = False) -> bool:
        is_barred = True
        for refill, routes in ways:
            if (route := routes.before(refill.op, state)) is not None:
                there = follow(route.steps, state)
                if there is not None and all(test.holds(there) for test in refill.reserves(there)):
                    return True
                is_barred = False
        return is_barred and is_midway


def _parts(goal: Formula) -> list[Formula]:
    """Split a goal, so that an order for several parcels may share its trips as several orders do."""
    return parts if len(parts := conjuncts(goal)) <= _MAX_PARTS else [goal]


def _fluent_of(way: tuple[Refill, Routes]) -> int:
    return way[0].fluent.index
