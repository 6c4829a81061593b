"""What a search may spend."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from errandry.selectors.base import Halted

MAX_STATES = 1_500_000
MAX_STATE_BITS = 1_000_000_000
"""A search on masks keeps at most so many states, and so many bits in them all. Together that is about 600 MB."""
MAX_BYTES = 200_000_000
"""The tree of a search on arrays stops doubling once it is past this."""
PATIENCE = 1_500_000
"""The work that kernels do in plain Python in about the time that numba takes to load."""
BRIEF_WORK = 500_000
"""For a search whose answer is optional."""
_STATES_A_CHECK = 100
"""Between two looks at the clock."""


class OutOfBudget(Exception):
    """The end of a search whose time or memory is used up."""


class OutOfMemory(OutOfBudget):
    """The end of a search whose tree is full."""

    def __str__(self) -> str:
        return f"it reached the limit of {MAX_BYTES // 1_000_000:,} MB"


class GaveUp(Exception):
    """The end of one attempt that has used up its share, so that the next takes over."""


class Budget:
    """A deadline for the whole search, and a count of its work.

    Which search runs for how long goes by counts and not by seconds, so the plan does not depend on the machine.

    Args:
        max_work: A limit on the kernels' work. Under one, they are never compiled.
        patience: The work after which they are.

    Attributes:
        share: The generated states that are left to the attempt in progress on masks.
        waited: The seconds spent on imports and on compiling, which do not count.
    """

    def __init__(
        self,
        seconds: float,
        is_halted: Callable[[], bool] = lambda: False,
        max_work: float = math.inf,
        patience: int = PATIENCE,
    ) -> None:
        self._is_halted, self._max_work = is_halted, max_work
        self.seconds, self.patience, self.may_compile = seconds, patience, max_work == math.inf
        self.share = math.inf
        self.work = self._unchecked = 0
        self.waited = 0.0
        self._deadline = time.perf_counter() + seconds

    def within(self, max_work: float) -> "Budget":
        """Give a budget for a search that stops after so much work."""
        return Budget(self.seconds, self._is_halted, max_work)

    def spend(self, generated: int, states: int, width: int = 1) -> None:
        """Count the states that a search on masks has generated, with so many kept, of so many facts."""
        self.share -= generated
        if self.share < 0:
            raise GaveUp
        if states > MAX_STATES or states * width > MAX_STATE_BITS:
            raise OutOfBudget(f"it reached the limit of {min(MAX_STATES, MAX_STATE_BITS // width):,} states")
        self._unchecked += generated or _STATES_A_CHECK
        if self._unchecked >= _STATES_A_CHECK:
            self._unchecked = 0
            self.charge(0)

    def charge(self, work: int) -> None:
        """Count a kernel's work."""
        self.work += work
        self.check_halted()
        if time.perf_counter() > self._deadline + self.waited:
            raise OutOfBudget(f"its {self.seconds:g} s ran out")
        if self.work > self._max_work:
            raise OutOfBudget("it reached its limit of work")

    def check_halted(self) -> None:
        """Raise `Halted` if the answer is no longer wanted."""
        if self._is_halted():
            raise Halted

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Stop the clock."""
        began = time.perf_counter()
        try:
            yield
        finally:
            self.waited += time.perf_counter() - began
