"""Fast Downward, run through its own driver, which reads more PDDL than unified-planning does."""

import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from errandry.errors import MissingExtra
from errandry.selectors.base import Halted
from errandry_planners.engine_plan import GAVE_UP, OUT_OF_MEMORY, OUT_OF_TIME, EnginePlan, refusal, stopped
from errandry_planners.pddl.text import without_comments

ENGINES = ("fast-downward", "fast-downward-opt")
POLL_SECONDS = 0.05

_FILES = ["domain.pddl", "problem.pddl"]
_FIRST_PLAN = [["--alias", "lama-first", *_FILES]]
_CHEAPEST_PLAN = [[*_FILES, "--search", search] for search in ("astar(lmcut())", "astar(hmax())")]
"""The stronger comes first. Only the second takes conditional effects and derived predicates."""

# The driver's exit codes.
_SOLVED, _UNSOLVABLE, _TIMED_OUT, _UNSUPPORTED = 0, (10, 11), 23, 34
_STOPPED = dict.fromkeys((12, 13), GAVE_UP) | dict.fromkeys((21, 23), OUT_OF_TIME)
_STOPPED |= dict.fromkeys((20, 22, 24), OUT_OF_MEMORY)

_LOG_NOISE = re.compile(r"\s*->|\[t=|Parsing|Driver |Peak memory|Remove inter|Terminating|Tried to use|\w+ exit code")
_LONGEST_CAUSE = 400
_LONGEST_SECONDS = 10**7


def driver() -> Path:
    """Find Fast Downward's driver, without the second that importing unified-planning takes."""
    package = find_spec("up_fast_downward")
    if package is None or package.origin is None:
        raise MissingExtra("Fast Downward is not installed", "planners")
    return Path(package.origin).parent / "downward" / "fast-downward.py"


def solve(
    domain: str, problem: str, engine: str, optimal: bool, seconds: float, is_halted: Callable[[], bool] = lambda: False
) -> EnginePlan:
    """Solve PDDL text within seconds by the wall, or raise `Halted`. It is safe in any thread."""
    optimal = optimal or engine.endswith("-opt")
    deadline = time.monotonic() + min(seconds, _LONGEST_SECONDS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in zip(_FILES, (domain, problem), strict=True):
            (folder / file).write_text(_without_requirements(text), encoding="utf-8")
        for arguments in _CHEAPEST_PLAN if optimal else _FIRST_PLAN:
            if (code := _run(arguments, folder, deadline, is_halted)) != _UNSUPPORTED:
                break
        if code == _SOLVED:
            *steps, summary = (folder / "sas_plan").read_text(encoding="utf-8").splitlines()
            cost = float(summary.split()[3]) + _first_cost(problem)  # "; cost = 7 (unit cost)"
            return EnginePlan("solved", [step.replace(" )", ")") for step in steps], cost, optimal)
        if code in _UNSOLVABLE:
            return EnginePlan("no_plan")
        if code in _STOPPED:
            return stopped(engine, _STOPPED[code])
        raise refusal(engine, _cause((folder / "log").read_text(errors="replace")) or f"it ended with code {code}")


def _without_requirements(text: str) -> str:
    """Fast Downward needs no requirements, yet refuses a file for declaring one, such as `:fluents`, that is unused."""
    return re.sub(r"\(\s*:requirements[^()]*\)", "", without_comments(text))


def _first_cost(problem: str) -> float:
    """Give the metric's value in the first state, which Fast Downward leaves out of a plan's cost."""
    found = re.search(r"(?s)\(\s*=\s*\(\s*total-cost\s*\)\s*(\d+)\s*\).*\(\s*:metric", without_comments(problem))
    return float(found[1]) if found else 0.0


def _run(arguments: list[str], folder: Path, deadline: float, is_halted: Callable[[], bool]) -> int:
    """Give the driver's exit code. However this ends, the translator and the search end with it."""
    backstop = max(math.ceil(deadline - time.monotonic()), 0) + 3  # for when this process is killed outright
    command = [sys.executable, str(driver()), "--log-level", "warning", "--overall-time-limit", f"{backstop}s"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            command + arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        ) as process,
    ):
        try:
            while not is_halted():
                if time.monotonic() >= deadline:
                    return _TIMED_OUT
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(POLL_SECONDS)
            raise Halted
        finally:
            kill_group(process)


def kill_group(process: subprocess.Popen[bytes]) -> None:
    """End a process that leads a group of its own, and all that it started."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _cause(log: str) -> str:
    """Put the complaint at the end of a log on one line."""
    log = re.split(r"(?m)^(?:Done! \[.*|\w[^\n]*\.\.\.(?: \[.*)?)$", log)[-1]  # what follows the last stage's name
    lines = [line.strip() for line in log.splitlines() if line.strip() and not _LOG_NOISE.match(line)]
    return " ".join(lines[-1:] if "Traceback" in log else lines)[:_LONGEST_CAUSE]
