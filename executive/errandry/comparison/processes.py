"""A local worker's process. It is ended by one SIGTERM, so that its episode winds down and the robot stops."""

import os
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection

WIND_DOWN_SECONDS = 15.0
"""How long a worker has to stop its robot before it is killed."""


class WorkerProcess:
    """Calls each function that is sent down `pipe`, and sends back its result. It ends once it has sent an error."""

    def __init__(self) -> None:
        context = get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,))
        with far_end:
            self.process.start()


def end(workers: Sequence[WorkerProcess]) -> None:
    """Ask workers to end, and kill those that have not done so in time."""
    for worker in workers:
        worker.process.terminate()
    deadline = time.monotonic() + WIND_DOWN_SECONDS
    for worker in workers:
        worker.process.join(max(0.0, deadline - time.monotonic()))
        worker.process.kill()
        worker.process.join()
        worker.pipe.close()


def _serve(pipe: Connection) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # a terminal's signal, followed by the parent's, would cut the wind-down short
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")  # numeric libraries keep to this worker's own core
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        while True:
            pipe.send(pipe.recv()())
    except BaseException as error:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with suppress(OSError):  # the parent has gone
            pipe.send(error)


def _end_with_parent() -> None:
    if (parent := parent_process()) is not None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(WIND_DOWN_SECONDS)
        os._exit(1)
