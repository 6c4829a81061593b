"""Putting a plan's independent steps in the order that keeps the most options open."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from errandry.logic.formulas import indices
from errandry_planners.search.masks import MaskDomain, Op, cost_of, priced


class Ordering:
    """A step that restores what many operators need goes early, and one that uses it up goes late.

    So a cube is put down before a walk, not carried through it, though the two plans cost the same.
    """

    def __init__(self, domain: MaskDomain) -> None:
        self._domain = domain
        self._demand: Counter[int] = Counter()
        for needs, users in Counter(op.needs for op in domain.ops).items():
            for index in indices(needs):
                self._demand[index] += users
        self._measured = cache(self._measure)

    def __call__(self, plan: Sequence[Op], state: int) -> list[Op]:
        """Move each step forward past those that leave less freedom, as long as the result is the same."""
        ordered: list[Op] = []
        states = [state]
        for op in plan:
            place = len(ordered)
            ordered.append(op)
            states.append(op.apply(states[-1]))
            while place and self._freedom(op) > self._freedom(other := ordered[place - 1]):
                between = op.apply(states[place - 1])
                swappable = op.can_start(states[place - 1]) and other.can_start(between)
                if not swappable or other.apply(between) != states[place + 1]:
                    break
                if (op.pricing or other.pricing) and _is_dearer_swapped(other, op, states[place - 1]):
                    break
                ordered[place - 1 : place + 1], states[place] = (op, other), between
                place -= 1
        return priced(ordered, state) if any(op.pricing for op in plan) else ordered

    def _freedom(self, op: Op) -> int:
        return self._measured(op.needs, op.true, op.add, op.delete)  # a priced step is a new object in each plan

    def _measure(self, needs: int, true: int, add: int, delete: int) -> int:
        destroyed = needs & (delete | add << self._domain.width)
        restored = add | (delete & true) << self._domain.width
        return sum(self._demand[i] for i in indices(restored)) - sum(self._demand[i] for i in indices(destroyed))


def _is_dearer_swapped(first: Op, second: Op, state: int) -> bool:
    return cost_of(priced([second, first], state)) > cost_of(priced([first, second], state))
