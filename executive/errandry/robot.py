"""The robot that skills and predicates are given."""

import functools
from collections.abc import Callable, Generator, Set
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol, cast

from errandry.declarations import Ticks

if TYPE_CHECKING:
    from PIL.Image import Image

TIME_TOLERANCE = 1e-9
"""Seconds. Clocks count ticks in floating point, so deadlines are compared with this much slack."""


MIN_TIMEOUT = 0.001
"""Seconds. The model's clock stops at each deadline, so a loop round a shorter one would keep it from advancing."""

WAITS_MADE: ContextVar[list[Ticks] | None] = ContextVar("waits_made", default=None)
"""While a skill's body runs, the list that gets the generators of `robot.wait`, `wait_until` and `off_tick`."""


def watched[Waiting: Callable[..., Generator[None, None, Any]]](function: Waiting) -> Waiting:
    """Have a generator function note its generators in `WAITS_MADE`, so that one that never runs is found."""

    @functools.wraps(function)
    def make(*args: Any, **kwargs: Any) -> Generator[None, None, Any]:
        ticks = function(*args, **kwargs)
        if (made := WAITS_MADE.get()) is not None:
            made.append(ticks)
        return ticks

    return cast(Waiting, make)


class Clock(Protocol):
    """The least that any hardware has."""

    @property
    def time(self) -> float:
        """Seconds since the start, on the backend's clock."""

    @property
    def period(self) -> float:
        """Seconds between two control ticks."""


class Robot:
    """A robot that has only a clock. A plugin adds limbs in a subclass, which its `make_robot` hook returns."""

    time_lost = 0.0
    """Seconds by which the hardware's clock is ahead, since it runs on during a pause."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    @property
    def time(self) -> float:
        """Seconds since the start, on the backend's clock. It stands still while the mission is paused."""
        return self.clock.time - self.time_lost

    @property
    def at_rest(self) -> bool:
        """Whether every limb has finished moving."""
        return True

    @watched
    def wait(self, seconds: float) -> Ticks:
        """Let time pass: `yield from robot.wait(2)`."""
        end = self.time + seconds - TIME_TOLERANCE
        while self.time < end:
            yield

    def sketch(self) -> "Image | None":
        """Draw what the robot believes, such as its map. A video shows it in a corner."""
        return None

    def belief(self, with_map: bool) -> dict[str, Any]:
        """Give its own `pose` estimate, its `scan` and, if asked, its `map`, as a record's frames hold them."""
        return {}

    def update(self) -> None:
        """Run the limb controllers. Called once a tick, after the skills and before the world steps."""

    def stop(self) -> None:
        """Drop every limb's move and come safely to rest, still holding what is held."""

    def stop_limbs(self, limbs: Set[str]) -> None:
        """Stop the limbs that a failed or halted call `needs`. Override it to let the other limbs go on."""
        self.stop()

    def pause(self) -> None:
        """Come safely to rest, and keep every limb's move for `resume`. A robot that cannot keep them stops."""
        self.stop()

    def resume(self) -> None:
        """Go on with the moves that `pause` interrupted."""


@watched
def wait_until(robot: Robot, done: Callable[[], object], seconds: float) -> Generator[None, None, bool]:
    """Wait for `done()`, which is asked once a tick, for at most some seconds. Tell whether it came in time."""
    end = robot.time + seconds - TIME_TOLERANCE
    while not done():
        if robot.time >= end:
            return False
        yield
    return True
