"""A local worker's process. It is ended by one SIGTERM, so that its episode winds down and the robot stops."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import active_children, connection, get_context, parent_process
from typing import Any

from errandry.runtime.signals import blocking_hangups

WIND_DOWN_SECONDS = 15.0
"""How long a worker has to stop its robot before it is killed."""


class WorkerProcess(ProcessPoolExecutor):
    """A pool of one process, since a larger pool fails every job when one of its processes is killed."""

    def __init__(self) -> None:
        with blocking_hangups():  # multiprocessing starts a helper here, which must outlive a closed terminal too
            super().__init__(1, get_context("spawn"), _prepare)
        others = set(active_children())
        self.submit(int)  # which starts the process
        (self.process,) = set(active_children()) - others

    def begin(self, job: Callable[[], Any]) -> Future[Any]:
        """Start a job, which SIGTERM interrupts as Ctrl-C would."""
        return self.submit(_work, job)


def end(workers: Sequence[WorkerProcess]) -> None:
    """Ask workers to end, and kill those that have not done so in time."""
    for worker in workers:
        worker.process.terminate()
        worker.shutdown(wait=False, cancel_futures=True)
    deadline = time.monotonic() + WIND_DOWN_SECONDS
    for worker in workers:
        if not connection.wait([worker.process.sentinel], max(0.0, deadline - time.monotonic())):
            worker.process.kill()


def _prepare() -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # a terminal's signal, followed by the parent's, would cut the wind-down short
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")  # numeric libraries keep to this worker's own core
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _work(job: Callable[[], Any]) -> Any:
    when_idle = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return job()
    finally:
        signal.signal(signal.SIGTERM, when_idle)
        if (parent := parent_process()) and not parent.is_alive():
            os._exit(1)


def _end_with_parent() -> None:
    if (parent := parent_process()) is not None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(WIND_DOWN_SECONDS)
        os._exit(1)
