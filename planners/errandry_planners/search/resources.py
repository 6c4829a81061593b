"""Telling which states with numbers a search need not keep."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import ge

from errandry.logic.formulas import All, Formula, support, union
from errandry.logic.numbers import Fluent
from errandry.logic.schemas import GroundAction
from errandry_planners.search.trends import Trend, comparisons, demand, merged, movement, threshold, updates_of

_MAX_RIVALS = 24
"""A state is compared with so many of the latest that differ from it only in resources."""


class Resources:
    """What the fluents are to some actions and a goal. A *resource* is one of which more, or less, is never worse.

    Args:
        presuming: Take more for resources, as `demand` does. Plans stay valid, but a cheaper one may be missed.

    Attributes:
        signs: Of each resource: 1 where more is better, and -1 where less is.
        rest: The bits of a state besides their values.
    """

    def __init__(self, actions: Sequence[GroundAction], goal: Formula, presuming: bool = False) -> None:
        wanted = demand(actions, [goal])
        presumed = demand(actions, [goal], presuming=True) if presuming else wanted
        changed = dict.fromkeys(update.fluent for action in actions for update in updates_of(action))
        signs = {each: _sign(wanted, each) or _sign(presumed, each) for each in changed}
        self.signs = {each: sign for each, sign in signs.items() if sign}
        self._read = ~union(each.digits for each in changed if not each.digits & wanted.either)
        self.rest = ~union(each.digits for each in self.signs)
        self._ceilings = list(_ceilings(actions, goal))

    def simplified(self, state: int) -> int:
        """Give a state with the same plans: unread fluents are 0, and counters stop past their last test."""
        for fluent, sign, ceiling in self._ceilings:
            if sign * fluent.value(state) > ceiling:
                state = fluent.written(state, sign * ceiling)
        return state & self._read

    def split(self, state: int) -> tuple[int, list[float]]:
        """Give a state without its resources, and how good each of those is."""
        return state & self.rest, [sign * fluent.value(state) for fluent, sign in self.signs.items()]


class Labels:
    """The states of one search that no other beats, with as much of each resource at no more cost.

    Attributes:
        beaten: Those that were admitted, and have been beaten since.
    """

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.beaten: set[int] = set()
        self._rivals: defaultdict[int, list[tuple[float, list[float], int]]] = defaultdict(list)

    def admit(self, state: int, cost: float) -> bool:
        """Note a state, unless another beats it."""
        rest, levels = self.resources.split(state)
        rivals = self._rivals[rest]
        for other_cost, other_levels, _ in rivals:
            if other_cost <= cost and all(map(ge, other_levels, levels)):
                return False
        self.beaten.update(other for spent, left, other in rivals if cost <= spent and all(map(ge, levels, left)))
        rivals[:] = [*(each for each in rivals[1 - _MAX_RIVALS :] if each[2] not in self.beaten), (cost, levels, state)]
        self.beaten.discard(state)
        return True


def _sign(wanted: Trend, fluent: Fluent) -> int:
    return bool(wanted.up & fluent.digits) - bool(wanted.down & fluent.digits)


def _ceilings(actions: Sequence[GroundAction], goal: Formula) -> Iterator[tuple[Fluent, int, float]]:
    """List each counter that steps only one way, with that way's sign and a value past all that it is compared with."""
    updates = {update for action in actions for update in updates_of(action)}
    tests = [goal, *(test for action in actions for test in action.tests), *(update.test for update in updates)]
    tests += [test for action in actions for effect in action.effects for test, _, _ in effect.when]
    computed_with = union(support(cost) for action in actions for cost in action.costs)
    computed_with |= union(support(update.amount) for update in updates)
    limits: defaultdict[Fluent, list[float]] = defaultdict(list)
    for comparison in set(comparisons(All(rest=tuple(tests)))):
        if (found := threshold(comparison)) and math.isfinite(found[1]):
            limits[found[0]].append(found[1])
        else:
            computed_with |= support(comparison)
    up, down = merged(movement(update) for update in updates if update.kind != "assign")
    for fluent, values in limits.items():
        if fluent.mask & (up ^ down) and not fluent.mask & computed_with:
            sign = 1 if fluent.mask & up else -1
            yield fluent, sign, max(sign * value + abs(value) for value in values) + 1
