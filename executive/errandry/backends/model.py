"""The `model` backend: no plugin code runs, and a skill takes its declared cost."""

import math
from collections.abc import Mapping
from typing import Any

from errandry.backends.base import Backend, Setup
from errandry.backends.robot import BARE_PERIOD, refuse_gui
from errandry.declarations import Ticks
from errandry.logic.actions import Action


class ModelBackend(Backend):
    """The backend of declarations alone. Its clock jumps to the next end of a skill, or the next deadline."""

    senses = False

    def __init__(self, setup: Setup) -> None:
        refuse_gui(setup, "model")
        self._time = self._expected = 0.0
        self._ends: list[float] = []
        self._pause = BARE_PERIOD

    @property
    def time(self) -> float:
        return self._time

    def set_time(self, time: float) -> None:
        """Set the clock."""
        self._time = time

    def expect(self, seconds: float) -> None:
        """Note the next call's cost."""
        self._expected = seconds

    def perform(self, action: Action, options: Mapping[str, Any], faulty: bool) -> Ticks:
        """Wait for the skill's cost."""
        end = self._time + (self._expected if action.ground.costs else action.ground.cost)
        self._ends.append(end)
        try:
            while self._time < end:
                yield
        finally:
            self._ends.remove(end)

    def skip_ahead(self) -> None:
        """Make the next step a jump."""
        self._pause = math.inf

    def step(self, until: float) -> None:
        """Jump to the next event or, with no skill running, take a short tick."""
        self._time, self._pause = min(until, min(self._ends, default=self._time + self._pause)), BARE_PERIOD
