"""What a search may spend."""

import math
import time
from collections.abc import Callable

from errandry.selectors.base import Halted

MAX_STATES = 1_500_000
MAX_STATE_BITS = 1_000_000_000
"""One search keeps at most so many states, and so many bits in them all. Together that is about 600 MB."""


class OutOfBudget(Exception):
    """The end of a search whose time or memory is used up."""


class GaveUp(Exception):
    """The end of one attempt that has used up its share, so that the next takes over."""


class Budget:
    """A deadline for the whole search, and a share of work for the attempt in progress.

    Shares count generated states, not seconds, so the plan does not depend on the machine.
    """

    def __init__(self, seconds: float, facts: int, is_halted: Callable[[], bool] = lambda: False) -> None:
        self._is_halted = is_halted
        self.seconds = seconds
        self.share = math.inf
        self._max_states = min(MAX_STATES, MAX_STATE_BITS // max(facts, 1))
        self._deadline = time.perf_counter() + seconds

    def spend(self, work: int, states: int) -> None:
        """Count work done, with so many states kept."""
        self.share -= work
        if self.share < 0:
            raise GaveUp
        if self._is_halted():
            raise Halted
        if time.perf_counter() > self._deadline:
            raise OutOfBudget(f"its {self.seconds:g} s ran out")
        if states > self._max_states:
            raise OutOfBudget(f"it reached the limit of {self._max_states:,} states")
