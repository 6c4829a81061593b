"""Signals that would end or freeze the process, taken between ticks."""

import math
import os
import selectors
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

GRACE_SECONDS = 1.0
_OVERDUE_SECONDS = 0.2
_PIPE_BYTES = 65_536
_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


@contextmanager
def _handling(names: tuple[str, ...], handle: Callable[[int, object], None]) -> Iterator[None]:
    """Handle those of these signals that the system has. One that is ignored, as under nohup, stays so."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    heeded = [number for number in numbers if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None)]
    previous = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class _Watch:
    """A thread that hears of each signal from the system, and sends it again a moment later if `repeats` says so."""

    def __init__(self) -> None:
        self.repeats: Callable[[int], bool] = lambda number: False
        self._lock = threading.RLock()
        self._reader, self.writer = os.pipe()
        for end in (self._reader, self.writer):
            os.set_blocking(end, False)
        threading.Thread(target=self._listen, name="errandry signals", daemon=True).start()

    def hand_over(self, repeats: Callable[[int], bool]) -> None:
        """Ask another function from now on. It is never asked about a signal that came before."""
        with self._lock:
            self._take()
            self.repeats = repeats

    def _take(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._reader, _PIPE_BYTES)
        return b""

    def _listen(self) -> None:
        with selectors.DefaultSelector() as waiting:
            waiting.register(self._reader, selectors.EVENT_READ)
            while True:
                waiting.select()
                time.sleep(_OVERDUE_SECONDS)
                with self._lock:
                    if number := next(filter(self.repeats, self._take()), None):
                        os.kill(os.getpid(), number)


@cache
def _watch_of(process: int) -> _Watch:
    return _Watch()


@contextmanager
def _repeating(is_unheard: Callable[[int], bool]) -> Iterator[None]:
    """Send a signal again if its handler has not run. Python misses one that comes just before a blocking call."""
    with ExitStack() as undo:
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            watch = _watch_of(os.getpid())
            undo.callback(watch.hand_over, watch.repeats)
            watch.hand_over(is_unheard)
            earlier = signal.set_wakeup_fd(watch.writer, warn_on_full_buffer=False)
            undo.callback(signal.set_wakeup_fd, earlier)
            if earlier not in (-1, watch.writer):  # an event loop's, which needs it more
                undo.close()
        yield


@contextmanager
def deferring_interrupts(request_stop: Callable[[], None], is_stopping: Callable[[], bool]) -> Iterator[None]:
    """Turn the first signal into a request to stop, and raise `KeyboardInterrupt` once the block has ended.

    It is raised at once if a blocked tick has not answered within the grace time. Further signals raise it too, but
    at most once in that time: a terminal that closes sends two, and the second must not cut the wind-down short.
    """
    quiet_until = math.inf
    reminders: list[threading.Timer] = []

    def insist(number: int) -> None:
        if not is_stopping():
            os.kill(os.getpid(), number)

    def handle(number: int, frame: object) -> None:
        nonlocal quiet_until
        now = time.monotonic()
        if quiet_until == math.inf:
            quiet_until = now + GRACE_SECONDS
            request_stop()
            reminders.append(threading.Timer(GRACE_SECONDS, insist, [number]))
            reminders[0].start()
        elif now >= quiet_until:
            quiet_until = now + GRACE_SECONDS
            raise KeyboardInterrupt

    def is_unheard(number: int) -> bool:
        return quiet_until == math.inf and signal.getsignal(number) is handle

    with _handling(_ENDING, handle), _repeating(is_unheard):
        try:
            yield
        finally:
            for reminder in reminders:
                reminder.cancel()
    if reminders:
        raise KeyboardInterrupt


@contextmanager
def deferring_suspension() -> Iterator[threading.Event]:
    """Give an event that Ctrl-Z sets, in place of freezing the process."""
    requested = threading.Event()
    with _handling(("SIGTSTP",), lambda number, frame: requested.set()):
        yield requested


@contextmanager
def blocking_hangups() -> Iterator[None]:
    """Hold SIGHUP and SIGQUIT back during the block, and for good in any process that it starts."""
    with ExitStack() as undo:
        if sys.platform != "win32":
            previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, signal.SIGQUIT})
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, previous)
        yield


def suspend() -> None:
    """Freeze the process as Ctrl-Z does, until it is continued."""
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, handler)
