"""Slowing a simulated clock down to the wall's."""

import math
import time

from errandry.errors import InputError
from errandry.runtime.execution import Execution

_MAX_SLEEP = 0.05
_MAX_LAG = 0.25


class Pace:
    """An `on_tick` listener that lets the mission's clock run at most `speed` times as fast as real time."""

    def __init__(self, speed: float = 1.0) -> None:
        if not 0 < speed < math.inf:
            raise InputError(f"the speed must be more than 0, not {speed:g}")
        self.speed = speed
        self._origin: float | None = None

    def __call__(self, execution: Execution) -> None:
        """Sleep until the wall has caught up. Time lost to a pause or a slow tick is not made up for."""
        now, due = time.perf_counter(), execution.context.time / self.speed
        if self._origin is None:  # a resumed run starts where its latest call did
            self._origin = now - max([0.0, *(step.start for step in execution.context.steps[-1:])]) / self.speed
        self._origin = max(self._origin, now - due - _MAX_LAG)
        while (ahead := self._origin + due - time.perf_counter()) > 0 and execution.stop_reason is None:
            time.sleep(min(ahead, _MAX_SLEEP))
