"""One planner on one PDDL problem, in a fresh process. Run as a script, this is that process for a Python peer."""

import json
import os
import re
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from limited import ERRANDRY, limited

CPU_SECONDS = 20
SHORT_SECONDS = 0.5
UNREADABLE, OUT_OF_TIME, OUT_OF_MEMORY = "unreadable", f"over {CPU_SECONDS} s", "out of memory"


class Run(NamedTuple):
    """`failure` is empty if it found a plan. `seconds` is the time to compare, and `whole` the process's CPU time."""

    failure: str
    seconds: float = 0.0
    whole: float = 0.0
    cost: float = 0.0
    plan: tuple[str, ...] = ()
    has_metric: bool = True
    """Otherwise `cost` is the number of steps, as the numeric planners differ on what a metric means."""


def domain_of(problem):
    return problem.with_name("domain.pddl")


def measure(planner, problem):
    """Run a planner, and take the best of three if it is quick."""
    first = planner(problem)
    if first.failure or first.seconds >= SHORT_SECONDS:
        return first
    runs = [each for each in (first, planner(problem), planner(problem)) if not each.failure]
    return first._replace(seconds=min(each.seconds for each in runs), whole=min(each.whole for each in runs))


def errandry(problem, budget=CPU_SECONDS, cpu_seconds=CPU_SECONDS):
    done = limited([ERRANDRY, "plan", domain_of(problem), problem, "--json", "--budget", budget], cpu_seconds)
    found = json.loads(done.out) if done.out.rstrip().endswith("}") else {}
    if found.get("status") == "solved":
        return Run("", found["seconds"], done.cpu, found["cost"], tuple(found["plan"]))
    return _failed(done, found.get("status", "refused" if found else "").replace("_", " "))


def errandry_by_steps(problem):
    run = errandry(problem)
    return run._replace(cost=len(run.plan), has_metric=False)


def lama_first(problem):
    driver = Path(find_spec("up_fast_downward").origin).with_name("downward") / "fast-downward.py"
    options = ["--overall-time-limit", f"{CPU_SECONDS}s", "--alias", "lama-first"]
    done = limited([sys.executable, driver, *options, domain_of(problem), problem], CPU_SECONDS)
    if done.code == 0 and done.cpu <= CPU_SECONDS:
        return Run("", done.cpu, done.cpu, float(re.search(r"Plan cost: (\d+)", done.out)[1]))
    causes = {11: "no plan", 20: OUT_OF_MEMORY, 21: OUT_OF_TIME, 22: OUT_OF_MEMORY, 23: OUT_OF_TIME, 31: UNREADABLE}
    return _failed(done, causes.get(done.code))


def enhsp(problem, settings):
    """The options for Java shorten its start, and fit it into the limit on memory."""
    java = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx2g", "-XX:CompressedClassSpaceSize=64m"]
    jar = Path(find_spec("up_enhsp").origin).with_name("ENHSP") / "enhsp.jar"
    done = limited([*java, "-jar", jar, "-o", domain_of(problem), "-f", problem, *settings.split()], CPU_SECONDS)
    return _by_steps(done, "Problem Solved" in done.out, r"(?m)^[\d.]+: (\(.*\))")


def lpg(problem):
    program = Path(find_spec("up_lpg").origin).with_name("lpg")
    options = ["-o", domain_of(problem), "-f", problem, "-n", 1, "-seed", 1, "-out", "plan"]
    done = limited(["sh", "-c", '"$@" > /dev/null; cat plan_1.SOL', "sh", program, *options], CPU_SECONDS)
    return _by_steps(done, bool(re.search(r"(?m)^[\d.]+: ", done.out)), r"(?m)^[\d.]+: +(\(.*\))")


def _by_steps(done, is_solved, step):
    plan = tuple(re.findall(step, done.out.lower()))
    return Run("", done.cpu, done.cpu, len(plan), plan, False) if is_solved else _failed(done, "gave up")


def mimir(problem):
    return _peer("mimir", problem)


def pyperplan(problem):
    return _peer("pyperplan", problem)


def _peer(name, problem):
    done = limited([sys.executable, Path(__file__).resolve(), name, problem], CPU_SECONDS)
    if done.code != 0:
        return _failed(done)
    failure, seconds, cost = json.loads(done.out)
    return Run(failure, seconds, done.cpu, cost)


def _failed(done, cause=None):
    if done.cpu > CPU_SECONDS - 0.5:
        return Run(OUT_OF_TIME)
    if re.search("MemoryError|bad_alloc", done.out + done.errors):
        return Run(OUT_OF_MEMORY)
    return Run(cause or f"crashed ({done.code})")


def _mimir_stages():
    """Lazy greedy search with FF and its preferred actions, grounded, without the wrapper's Python callbacks."""
    import pymimir
    from pymimir.advanced.search import GBFSLazyOptions, find_solution_gbfs_lazy

    def read(problem):
        return pymimir.Problem(pymimir.Domain(domain_of(problem)), problem, mode="grounded")

    def search(task):
        heuristic = pymimir.FFHeuristic(task)
        found = find_solution_gbfs_lazy(task._search_context, heuristic._advanced_heuristic, GBFSLazyOptions())
        return None if found.plan is None else found.plan.get_cost()

    return read, search


def _pyperplan_stages():
    """Greedy search with FF."""
    from pyperplan import planner

    def search(parsed):
        task = planner._ground(parsed)
        steps = planner.SEARCHES["gbf"](task, planner.HEURISTICS["hff"](task))
        return None if steps is None else len(steps)

    return lambda problem: planner._parse(domain_of(problem), problem), search


def _time(problem, read, search):
    """Give the failure, the seconds to parse, ground and search, and the cost."""
    began = time.perf_counter()
    try:
        task = read(problem)
    except MemoryError:
        raise
    except Exception:
        return UNREADABLE, 0, 0
    cost = search(task)
    return "no plan" if cost is None else "", time.perf_counter() - began, cost


if __name__ == "__main__":
    reply = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Mimir's C++ prints
    stages = {"mimir": _mimir_stages, "pyperplan": _pyperplan_stages}[sys.argv[1]]()
    os.write(reply, json.dumps(_time(Path(sys.argv[2]), *stages)).encode())
