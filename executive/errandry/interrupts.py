"""Ctrl-C and SIGTERM, taken between ticks."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

GRACE_SECONDS = 1.0


@contextmanager
def deferring_interrupts(request_stop: Callable[[], None], is_stopping: Callable[[], bool]) -> Iterator[None]:
    """Turn the first signal into a request to stop, and raise `KeyboardInterrupt` once the block has ended.

    A second signal raises at once, and so does the first if a blocked tick has not answered it within the grace time.
    """
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        yield
        return
    interrupted = False

    def insist() -> None:
        if not is_stopping():
            os.kill(os.getpid(), signal.SIGINT)

    reminder = threading.Timer(GRACE_SECONDS, insist)
    reminder.daemon = True

    def handle(number: int, frame: object) -> None:
        nonlocal interrupted
        if interrupted:
            raise KeyboardInterrupt
        interrupted = True
        request_stop()
        reminder.start()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        reminder.cancel()
        for number, handler in previous.items():
            signal.signal(number, handler)
    if interrupted:
        raise KeyboardInterrupt
