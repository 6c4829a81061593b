"""Outside planners, through unified-planning (the extra `planners`), in this process or in one of their own."""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from errandry.errors import InputError, MissingExtra, describe, unknown
from errandry.selectors.base import Halted
from errandry_planners.search.solve import SearchResult

_POLL_SECONDS = 0.05
_FAST_DOWNWARD = "fast-downward"
_OPTIMAL_SEARCH = "astar(hmax())"
"""Of Fast Downward's optimal searches, the strongest that takes conditional effects."""


def check_engine(name: str) -> Any:
    """Give unified-planning's environment, or raise unless it has this engine."""
    try:
        from unified_planning.environment import get_environment
    except ImportError:
        raise MissingExtra("outside engines need unified-planning", "planners") from None
    environment = get_environment()
    environment.credits_stream = None
    planners = [each for each in environment.factory.engines if environment.factory.engine(each).is_oneshot_planner()]
    if name not in planners:
        raise InputError(unknown("engine", name, [each for each in planners if "[" not in each]))
    return environment


def run_engine(
    domain: str, problem: str, engine: str, optimal: bool, seconds: float
) -> tuple[SearchResult, list[tuple[str, ...]]]:
    """Solve PDDL text. Gives an answer with no plan in it, and the plan as names."""
    factory = check_engine(engine).factory
    from unified_planning.io import PDDLReader

    options = {"fast_downward_search_config": _OPTIMAL_SEARCH} if optimal and engine == _FAST_DOWNWARD else {}
    try:
        # Fast Downward leaves files in the working folder.
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
            parsed = PDDLReader().parse_problem_string(domain, problem)
            with factory.OneshotPlanner(name=engine, params=options) as planner:
                result = planner.solve(parsed, timeout=seconds)
    except Exception as error:
        raise InputError(f"the engine '{engine}' cannot take this problem: {describe(error)}") from error
    status = result.status.name
    if status.startswith("SOLVED"):
        proven = status == "SOLVED_OPTIMALLY" or bool(options)
        if optimal and not proven:
            raise InputError(f"the engine '{engine}' does not prove that its plan is the cheapest")
        steps = [(each.action.name, *map(str, each.actual_parameters)) for each in result.plan.actions]
        return SearchResult("solved", optimal=proven), steps
    if status.startswith("UNSOLVABLE"):
        return SearchResult("no_plan"), []
    if status in ("TIMEOUT", "MEMOUT"):
        return SearchResult(
            "out_of_budget", spent=f"{engine} ran out of {'time' if status == 'TIMEOUT' else 'memory'}"
        ), []
    raise InputError(f"the engine '{engine}' ended with {status}")


def run_apart(arguments: list[object], is_halted: Callable[[], bool]) -> tuple[SearchResult, list[tuple[str, ...]]]:
    """Call `run_engine` in a process with a working folder to itself. If it is halted, kill that and raise `Halted`."""
    command, request = [sys.executable, "-m", __name__], json.dumps(arguments).encode()
    with tempfile.TemporaryFile() as question, tempfile.TemporaryDirectory() as folder:
        question.write(request)
        question.seek(0)
        with subprocess.Popen(command, stdin=question, stdout=subprocess.PIPE, cwd=folder) as process:
            while not is_halted():
                with suppress(subprocess.TimeoutExpired):
                    return _read_reply(process.communicate(timeout=_POLL_SECONDS)[0])
            process.kill()
    raise Halted


def _read_reply(text: bytes) -> tuple[SearchResult, list[tuple[str, ...]]]:
    reply = json.loads(text or b'{"error": "the engine\'s process died"}')
    if "error" in reply:
        raise InputError(reply["error"])
    return SearchResult(**reply["answer"]), list(map(tuple, reply["steps"]))


def _serve() -> None:

    try:
        with redirect_stdout(sys.stderr):
            answer, steps = run_engine(*json.load(sys.stdin))
        print(json.dumps({"answer": vars(answer), "steps": steps}))
    except InputError as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    _serve()
