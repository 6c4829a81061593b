"""Running jobs on local processes or on a Dask cluster. A job that kills its worker is found and reported."""

import logging
import math
import os
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent import futures
from functools import partial
from typing import Any, Protocol, Self

from errandry.comparison import reads
from errandry.comparison.code import Code
from errandry.comparison.processes import WorkerProcess, end
from errandry.errors import InputError, MissingExtra, describe

CONNECT_SECONDS = 10
_DIED = "the worker's process died"
_SPARE_JOBS = 32
"""Kept on a Dask scheduler beyond two for each thread, so that a cluster that adapts to its backlog grows."""
_ONE_AT_A_TIME = threading.Lock()


class Job(Protocol):
    """A piece of work that can be sent to another process."""

    def __call__(self) -> Any:
        """Do it."""

    def split(self) -> Sequence[Self]:
        """Give its smallest parts."""

    def crashed(self, reason: str) -> Any:
        """Give the result that stands for a crash."""


class Workers(ABC):
    """Somewhere to run jobs. Each job checks that its worker has `code`."""

    def __init__(self, code: Code) -> None:
        self._code = code

    def run[J: Job](self, jobs: Iterable[J]) -> Iterator[tuple[J, Any]]:
        """Give each job with its result as it arrives. Those lost with a worker are run again, one part at a time."""
        lost: list[J] = []
        for job, result in self._attempt(jobs):
            if result is None:
                lost += job.split()
            else:
                yield job, result
        for job in lost:
            ((_, result),) = self._attempt([job])
            yield job, job.crashed(_DIED) if result is None else result

    @abstractmethod
    def _attempt[J: Job](self, jobs: Iterable[J]) -> Iterator[tuple[J, Any]]:
        """Run jobs once. The result of one that was lost is None."""

    @abstractmethod
    def close(self) -> None:
        """Drop what is running."""


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _checked(job: Job, code: Code, worker: str = "a local worker", started: float = math.inf) -> Any:
    """Do a job. The second check is for a module that is edited, and then imported, while it runs."""
    with reads.watching():
        code.check(worker, started)
        result = job()
        code.check(worker, started)
    return result


class LocalWorkers(Workers):
    """Processes on this machine, started when they are first needed. One that is interrupted interrupts the caller."""

    def __init__(self, count: int, code: Code) -> None:
        super().__init__(code)
        self._count = count
        self._workers: list[WorkerProcess] = []

    def _attempt[J: Job](self, jobs: Iterable[J]) -> Iterator[tuple[J, Any]]:
        waiting = deque(jobs)
        running: dict[futures.Future[Any], tuple[WorkerProcess, J]] = {}
        while waiting or running:
            while len(self._workers) < min(self._count, len(waiting) + len(running)):
                self._workers.append(WorkerProcess())
            for worker in set(self._workers) - {busy for busy, _ in running.values()}:
                try:
                    if waiting:
                        future = worker.begin(partial(_checked, waiting[0], self._code))
                        running[future] = worker, waiting.popleft()
                except futures.BrokenExecutor:  # it died while it was idle
                    self._workers.remove(worker)
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                is_lost = isinstance(future.exception(), futures.BrokenExecutor)
                if is_lost:
                    self._workers.remove(worker)
                yield job, None if is_lost else future.result()

    def close(self) -> None:
        """End the processes, once their robots have stopped."""
        workers, self._workers = self._workers, []
        end(workers)


def _alone(job: Job, code: Code) -> Any:
    """Dask runs jobs on threads, but a job redirects its process's output and shares its loaded missions."""
    import distributed

    worker: Any = distributed.get_worker()
    with _ONE_AT_A_TIME:
        return _checked(job, code, f"the Dask worker at {worker.address}", worker.monitor.proc.create_time())


class DaskWorkers(Workers):
    """The workers of a Dask scheduler, which hands a dead worker's jobs to the others."""

    def __init__(self, address: str, code: Code) -> None:
        super().__init__(code)
        try:
            import distributed
        except ImportError:
            raise MissingExtra("--scheduler needs Dask", "cluster") from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        threads = self._client.nthreads().values()
        if not threads:
            logging.getLogger("errandry").warning("the scheduler has no workers yet; waiting for one")
        elif max(threads) > 1:
            advice = "start them with --nworkers auto --nthreads 1 to use every core"
            logging.getLogger("errandry").warning("a Dask worker runs one job at a time; %s", advice)

    def _attempt[J: Job](self, jobs: Iterable[J]) -> Iterator[tuple[J, Any]]:
        """Jobs carry their files, and a result is held until its future is dropped, so few are out at a time."""
        waiting, running = deque(jobs), dict[Any, J]()
        arrivals = self._dask.as_completed(loop=self._client.loop)
        while waiting or running:
            try:
                room = _SPARE_JOBS + 2 * sum(self._client.nthreads().values()) if waiting else 0
                while waiting and len(running) < room:
                    arrivals.add(future := self._client.submit(_alone, waiting[0], self._code, pure=False))
                    running[future] = waiting.popleft()
                future = next(arrivals)
                result = future.result()
            except self._dask.KilledWorker:
                result = None
            except InputError:
                raise
            except Exception as error:
                hung_up = isinstance(error, futures.CancelledError | self._dask.comm.CommClosedError)
                if hung_up or self._client.status != "running":
                    raise OSError("the Dask scheduler went away; run the same command again to go on") from None
                advice = "the scheduler and its workers need the same errandry as this machine"
                raise OSError(f"the Dask cluster could not run a job: {describe(error)}; {advice}") from None
            yield running.pop(future), result

    def close(self) -> None:
        """Leave the scheduler running."""
        self._client.close()
