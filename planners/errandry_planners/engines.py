"""Outside planners by name: Fast Downward through its driver, and the rest through unified-planning."""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from errandry.errors import InputError
from errandry.selectors.base import Halted
from errandry_planners import downward, unified
from errandry_planners.engine_plan import EnginePlan
from errandry_planners.pddl.text import read_text
from errandry_planners.search.solve import SearchResult

__all__ = ["EnginePlan", "check_engine", "run_apart", "run_engine", "solve_files"]

_GRACE_SECONDS = 1.0


def check_engine(name: str) -> None:
    """Raise unless this engine is installed."""
    if name in downward.ENGINES:
        downward.driver()
    else:
        unified.factory_with(name)


def solve_files(domain: Path, problem: Path, engine: str, optimal: bool, seconds: float) -> EnginePlan:
    """Have an engine solve PDDL files. It may take any that it supports, since our own reader does not see them."""
    return _solve(read_text(domain), read_text(problem), engine, optimal, seconds)


def run_engine(
    domain: str, problem: str, engine: str, optimal: bool, seconds: float
) -> tuple[SearchResult, list[tuple[str, ...]]]:
    """Solve classical PDDL text. Gives an answer with no plan in it, and the plan as names."""
    return _split(_solve(domain, problem, engine, optimal, seconds))


def run_apart(arguments: list[Any], is_halted: Callable[[], bool]) -> tuple[SearchResult, list[tuple[str, ...]]]:
    """Do as `run_engine`, but leave this process's working folder alone. If halted, stop it and raise `Halted`."""
    domain, problem, engine, optimal, seconds = arguments
    if engine in downward.ENGINES:
        return _split(downward.solve(domain, problem, engine, optimal, seconds, is_halted))
    command = [sys.executable, "-m", __name__]
    with tempfile.TemporaryFile() as question, tempfile.TemporaryDirectory() as folder:
        question.write(json.dumps(arguments).encode())
        question.seek(0)
        with subprocess.Popen(command, stdin=question, stdout=subprocess.PIPE, cwd=folder) as process:
            while not is_halted():
                with suppress(subprocess.TimeoutExpired):
                    return _split(_read_reply(process.communicate(timeout=downward.POLL_SECONDS)[0]))
            process.terminate()  # so that it ends its engine
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            process.kill()
    raise Halted


def _solve(domain: str, problem: str, engine: str, optimal: bool, seconds: float) -> EnginePlan:
    if engine in downward.ENGINES:
        return downward.solve(domain, problem, engine, optimal, seconds)
    return unified.solve(domain, problem, engine, optimal, seconds)


def _split(found: EnginePlan) -> tuple[SearchResult, list[tuple[str, ...]]]:
    steps = [tuple(line.strip("()").split()) for line in found.plan]
    return SearchResult(found.status, optimal=found.optimal, spent=found.spent), steps


def _read_reply(text: bytes) -> EnginePlan:
    reply = json.loads(text or b'{"error": "the engine\'s process died"}')
    if "error" in reply:
        raise InputError(reply["error"])
    return EnginePlan(**reply)


def _serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with redirect_stdout(sys.stderr):
            found = _solve(*json.load(sys.stdin))
        print(json.dumps(vars(found)))
    except InputError as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    _serve()
