"""Running blocking or async work off the tick, since real robots' drivers block."""

import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, overload

from errandry.declarations import Failed
from errandry.robot import Robot, watched

if TYPE_CHECKING:
    from concurrent.futures import Future


_CLEAN_UP_SECONDS = 0.25
"""How long a halt waits for cancelled async work to clean up."""
_MAX_LAG = 0.1
"""Seconds that a clock may make up for, so that it does not race after a pause."""


@overload
def off_tick[T](
    robot: Robot, work: Callable[..., Awaitable[T]], *args: Any, cancel: Callable[[], object] | None = None
) -> Generator[None, None, T]: ...
@overload
def off_tick[T](
    robot: Robot, work: Callable[..., T], *args: Any, cancel: Callable[[], object] | None = None
) -> Generator[None, None, T]: ...
@watched
def off_tick(
    robot: Robot, work: Callable[..., Any], *args: Any, cancel: Callable[[], object] | None = None
) -> Generator[None, None, Any]:
    """Run `work(*args)` in a thread while the ticks go on: `result = yield from off_tick(robot, work)`.

    What it raises is raised in the skill. If the skill is halted first, async work is cancelled, and `cancel` is
    called, which should make blocking work return. Meanwhile a simulated clock keeps to the wall's pace.
    """
    job = _BackgroundWork(work, args)
    pace = WallPace(robot)
    try:
        while not job.outcome.done():
            yield
            pace.keep()
    finally:
        if not job.outcome.done():
            job.halt()
            if cancel is not None:
                cancel()
    return job.outcome.result()


class WallPace:
    """A brake that keeps a robot's clock from running ahead of the wall's while a thread works."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._origin = time.monotonic() - robot.time

    def keep(self) -> None:
        """Sleep, for at most a tick, if the robot's clock is ahead."""
        now, robot = time.monotonic(), self._robot
        self._origin = max(self._origin, now - robot.time - _MAX_LAG)
        if (ahead := self._origin + robot.time - now) > 0:
            time.sleep(min(ahead, robot.clock.period))


class _BackgroundWork:
    """Work in a daemon thread, which cannot keep the process alive as an executor's thread would."""

    def __init__(self, work: Callable[..., Any], args: tuple[Any, ...]) -> None:
        from concurrent import futures

        self.outcome: Future[Any] = futures.Future()
        self._halted: Future[None] = futures.Future()
        self._is_async = inspect.iscoroutinefunction(work)
        self._thread = threading.Thread(target=self._run, args=(work, args), name="off_tick", daemon=True)
        self._thread.start()

    def halt(self) -> None:
        self._halted.set_result(None)
        if self._is_async:
            self._thread.join(_CLEAN_UP_SECONDS)

    def _run(self, work: Callable[..., Any], args: tuple[Any, ...]) -> None:
        try:
            result = work(*args)
            self.outcome.set_result(self._await(result) if inspect.isawaitable(result) else result)
        except BaseException as error:
            self.outcome.set_exception(error)

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        self._is_async = True
        with asyncio.Runner() as runner:
            loop = runner.get_loop()
            task = asyncio.ensure_future(awaitable, loop=loop)

            def cancel(_: object) -> None:
                with suppress(RuntimeError):  # the work has just ended, and its loop is closed
                    loop.call_soon_threadsafe(task.cancel)

            self._halted.add_done_callback(cancel)
            try:
                return loop.run_until_complete(task)
            except asyncio.CancelledError:
                raise Failed("cancelled", "the async work was cancelled") from None
