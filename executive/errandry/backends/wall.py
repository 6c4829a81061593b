"""The `wall` backend, whose clock is the real one. A backend for a real robot subclasses it."""

import time

from errandry.backends.base import Setup
from errandry.backends.robot import BARE_PERIOD, NEEDS_ITS_ROBOT, RobotBackend, refuse_gui
from errandry.errors import InputError
from errandry.robot import Clock


class WallClock:
    """A clock of real seconds since it was made. Subclass it for hardware with more than a clock."""

    period = BARE_PERIOD

    def __init__(self) -> None:
        self._started = time.monotonic()

    @property
    def time(self) -> float:
        return time.monotonic() - self._started


class WallClockBackend(RobotBackend):
    """A backend that ticks once a `period` of real time. A tick that is late is not made up for."""

    def __init__(self, setup: Setup, hardware: Clock | None = None) -> None:
        refuse_gui(setup, "wall")
        if hardware is None and setup.scene is not None:
            raise InputError(NEEDS_ITS_ROBOT)
        super().__init__(setup, hardware or WallClock())
        self._due = time.monotonic()

    def exchange(self) -> None:
        """Send the robot its commands, and read its sensors. It is called once a tick."""

    def advance(self) -> None:
        """Wait for the next tick, and exchange with the hardware."""
        now = time.monotonic()
        self._due = max(self._due + self.hardware.period, now)
        time.sleep(self._due - now)
        self.exchange()
