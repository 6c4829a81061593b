"""Pausing, stepping and stopping a run from the keyboard."""

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from errandry.runtime.execution import Execution

_POLL_SECONDS = 0.05


@contextmanager
def keyboard(execution: Execution) -> Iterator[str]:
    """Act on single keys between ticks, if this process has the terminal's input. Gives a line that lists them."""
    if sys.platform == "win32" or not sys.stdin.isatty() or os.tcgetpgrp(0) != os.getpgrp():
        yield ""
        return
    import termios
    import tty

    next_poll = 0.0

    def poll(_: Execution) -> None:
        nonlocal next_poll
        if time.monotonic() >= next_poll:
            next_poll = time.monotonic() + _POLL_SECONDS
            toggle = execution.resume if execution.state == "paused" else execution.pause
            actions = {b"p": toggle, b" ": toggle, b"c": execution.resume, b"n": execution.step, b"q": execution.stop}
            if select.select([0], [], [], 0)[0] and (action := actions.get(os.read(0, 1))):
                action()

    before = termios.tcgetattr(0)
    tty.setcbreak(0)
    execution.on_tick.append(poll)
    try:
        yield "   p pause or continue, n next skill, q stop"
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, before)
