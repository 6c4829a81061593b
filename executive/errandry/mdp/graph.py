"""A stochastic shortest-path problem as arrays, and its solution by value iteration."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

type Branch[Node] = tuple[float, float, Node, int]
"""One way that a choice may turn out: its chance, its seconds, the node after it, and a tag of the caller's."""

STEP_SECONDS = 1e-5
"""Added to every step, so that a best policy never circles through steps that are free."""
_TOLERANCE = 1e-8
_MAX_SWEEPS = 5_000


class TooLarge(Exception):
    """The end of an exploration that has passed its limit."""


class Solution(NamedTuple):
    """Each node's least expected cost, and whether the iteration came to rest. If not, the values are too high."""

    values: Floats
    has_converged: bool


class Graph[Node: Hashable]:
    """The nodes that can be reached from a start, their choices, and each choice's branches.

    Args:
        choices: Gives the branches of each of a node's choices. A goal is not asked.
        max_branches: Past this it raises `TooLarge`.

    Attributes:
        numbers: The nodes' places among the values. The start's is 0.
        chances: Of each branch, as are `seconds`, `tags`, and `choices`, which numbers them in the order given.
    """

    def __init__(
        self,
        start: Node,
        is_goal: Callable[[Node], bool],
        choices: Callable[[Node], Iterable[Sequence[Branch[Node]]]],
        max_branches: float,
    ) -> None:
        self.numbers = numbers = {start: 0}
        nodes, goals, choosers = [start], list[int](), list[int]()
        rows: list[tuple[int, int, float, float, int]] = []
        for number, node in enumerate(nodes):
            if is_goal(node):
                goals.append(number)
                continue
            for branches in choices(node):
                for chance, seconds, after, tag in branches:
                    if (target := numbers.setdefault(after, len(nodes))) == len(nodes):
                        nodes.append(after)
                    rows.append((len(choosers), target, chance, seconds, tag))
                choosers.append(number)
            if len(rows) > max_branches:
                raise TooLarge
        choice, targets, self.chances, self.seconds, tags = np.array(rows).reshape(-1, 5).T.copy()
        self.choices, self._targets, self.tags = (each.astype(np.intp) for each in (choice, targets, tags))
        self._goals, self._choosers = np.array(goals, np.intp), np.array(choosers, np.intp)
        self._deciding, self._firsts = np.unique(self._choosers, return_index=True)

    def solve(self, penalty: float, chances: Floats | None = None, seconds: Floats | None = None) -> Solution:
        """Iterate V(s) = min(penalty, min over a of Σ p · (seconds + V(s′))), where a goal's V is 0.

        `penalty` is the cost of never reaching a goal. The values fall from it, so a dead end is right from the start.
        """
        chances = self.chances if chances is None else chances
        backup = self._backup(chances, self.seconds if seconds is None else seconds, penalty)
        values = np.full(len(self.numbers), float(penalty))
        values[self._goals] = 0.0
        return self._iterate(values, lambda: np.minimum(np.minimum.reduceat(backup(values), self._firsts), penalty))

    def expected_seconds(self, values: Floats, penalty: float) -> float:
        """Give the time that the policy which is greedy on these values takes from the start, without its penalties."""
        worth = self._backup(self.chances, self.seconds, penalty)(values)
        best = np.lexsort((worth, self._choosers))[self._firsts]
        goes_on = values[self._deciding] < penalty
        backup, times = self._backup(self.chances, self.seconds, 0.0), np.zeros(len(self.numbers))
        return float(self._iterate(times, lambda: backup(times)[best] * goes_on).values[0])

    def _iterate(self, values: Floats, sweep: Callable[[], Floats]) -> Solution:
        for _ in range(_MAX_SWEEPS if len(self._deciding) else 0):
            before, after = values[self._deciding], sweep()
            values[self._deciding] = after
            if np.abs(after - before).max() < _TOLERANCE:
                return Solution(values, True)
        return Solution(values, not len(self._deciding))

    def _backup(self, chances: Floats, seconds: Floats, penalty: float) -> Callable[[Floats], Floats]:
        """Make the function from nodes' values to choices'. A choice that changes nothing is repeated until it does."""
        count = len(self._choosers)
        onward = np.where(self._targets == self._choosers[self.choices], 0.0, chances)
        leaving = np.bincount(self.choices, onward, count)
        is_futile = leaving == 0
        leaving[is_futile] = 1.0
        costs = np.bincount(self.choices, chances * (seconds + STEP_SECONDS), count) / leaving
        costs[is_futile] = penalty
        onward /= leaving[self.choices]
        return lambda values: costs + np.bincount(self.choices, onward * values[self._targets], count)
