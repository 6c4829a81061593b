"""Running kernels: as plain Python while there is little to do, and compiled after that.

numba takes half a second to import and load, so a search that ends sooner never waits for it.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from errandry_planners.kernels.compiling import compiled, fill_cache
from errandry_planners.kernels.layout import RUNNING, WORK, Longs, State
from errandry_planners.search.budget import Budget, GaveUp

_PLAIN_SLICE, _COMPILED_SLICE = 20_000, 2_000_000
"""The work between two looks at the clock: some milliseconds."""


class Runner:
    """The runner of one search's kernels, which charges their work to its budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._is_compiled = budget.may_compile and compiled.cache_info().currsize > 0
        self._is_heavy = False
        self._cap = math.inf

    @property
    def work(self) -> int:
        """What its kernels have done so far."""
        return self._budget.work

    def expect(self, work: int) -> None:
        """Run compiled code from now on, if this much more work would be too slow without."""
        budget = self._budget
        self._is_heavy |= budget.may_compile and budget.work + work > budget.patience
        if self._is_heavy and not self._is_compiled:
            with budget.loading():
                fill_cache(budget.check_halted)
            self._is_compiled = True

    @contextmanager
    def lightly(self, work: int) -> Iterator[None]:
        """Unless the search has needed compiled code, end the block before it would, or after this much work."""
        self._cap = math.inf if self._is_heavy else min(self._budget.patience, self.work + work)
        with suppress(GaveUp):
            yield
        self._cap = math.inf

    def call[T](self, kernel: Callable[..., T], *arguments: Any) -> T:
        """Run a kernel. One of its arguments is a `State`."""
        counters = _counters(arguments)
        before = int(counters[WORK])
        if self.work >= self._cap:
            raise GaveUp
        self.expect(0)
        if self._is_compiled:
            with self._budget.loading():
                kernel = compiled(kernel)
        result = kernel(*(arguments if self._is_compiled else map(_as_view, arguments)))
        self._budget.charge(int(counters[WORK]) - before)
        return result

    def resume(self, kernel: Callable[..., int], work: float, *arguments: Any) -> int:
        """Run a kernel whose last argument says when to pause, until it ends or its state has done this much in all."""
        counters = _counters(arguments)
        while counters[WORK] < work:
            step = min(_COMPILED_SLICE if self._is_compiled else _PLAIN_SLICE, self._cap - self.work)
            until = min(work, counters[WORK] + step)
            if (status := self.call(kernel, *arguments, int(until))) != RUNNING:
                return status
        return RUNNING


def _counters(arguments: tuple[Any, ...]) -> Longs:
    return next(each for each in arguments if isinstance(each, State)).counters


def _as_view(argument: Any) -> Any:
    """A memoryview gives Python's own numbers, which are several times as quick as numpy's."""
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), map(_as_view, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument
