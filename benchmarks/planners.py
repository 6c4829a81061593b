"""The embedded planner beside its peers, on the PDDL files under ERRANDRY_TEST_DATA.

Each solves each problem in a fresh process, with 20 CPU seconds and 3 GB; the best of three where it takes under 0.5 s.
errandry has two times: the `seconds` that `errandry plan` reports, and its whole process's CPU time. Fast Downward's
(lama-first) is the CPU time of its driver, translator and search. Mimir's and pyperplan's are times to parse,
ground and search, after imports. Costs are in brackets. `depots`, `replanning` and `charging` need no data.

The part `numeric` needs Java, `up-enhsp` and `up-lpg`. Their times are whole processes, and steps are in brackets.
"""

import argparse
import csv
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, median

import planner_runs
from common import FIRST_SEED, header, row
from depots import depots
from plan_validation import ACCEPTED, JUDGES, REJECTED, VERDICTS, validate
from planner_runs import UNREADABLE, measure

OURS, LAMA = "errandry", "lama-first"
PLANNERS = {OURS: planner_runs.errandry, "Mimir": planner_runs.mimir, LAMA: planner_runs.lama_first}
WITH_PYPERPLAN = PLANNERS | {"pyperplan": planner_runs.pyperplan}
NUMERIC = {
    OURS: planner_runs.errandry_by_steps,
    "ENHSP, lazy": partial(planner_runs.enhsp, settings="-s lazygbfs -h hmrp -ha true -uch"),
    "ENHSP, eager": partial(planner_runs.enhsp, settings="-s gbfs -h hadd -uch"),
    "LPG": planner_runs.lpg,
}
WARM_UP, WARM_UP_SECONDS = "ipc-wide/elevators-sat08-strips/p08.pddl", 90
EASY_SECONDS = 2


def sorting(options):
    compare(options.data / "sorting-pddl", WITH_PYPERPLAN, options)


def ipc(options):
    compare(options.data / "ipc", WITH_PYPERPLAN, options)


def wide(options):
    compare(options.folder or options.data / "ipc-wide", PLANNERS, options)


def numeric(options):
    compare(options.folder or options.data / "numeric", NUMERIC, options)


def compare(folder, planners, options):
    """Print a row for each problem as it ends, then the summaries."""
    paths = [path for path in sorted(folder.rglob("*.pddl")) if path.stem != "domain"]
    problems = {name: path for path in paths if options.only(name := str(path.relative_to(folder).with_suffix("")))}
    if not problems:
        print(f"skipped {folder.name}: no problems")
        return
    if options.warm_up:
        has_it = options.data and (options.data / WARM_UP).exists()
        warm_up(options.data / WARM_UP if has_it else paths[len(paths) // 2])

    def run_all(problem):
        return {name: measure(planner, problem) for name, planner in planners.items()}

    header(folder.name, OURS, "Whole process", *list(planners)[1:])
    results = {}
    with ThreadPoolExecutor(options.workers) as pool:
        for name, runs in zip(problems, pool.map(run_all, problems.values()), strict=True):
            results[name] = runs
            ours, *theirs = map(cell, runs.values())
            row(name, ours, "" if runs[OURS].failure else f"{runs[OURS].whole:.3f} s", *theirs)
    summarise(results, planners)
    judge({name: (problems[name], runs[OURS]) for name, runs in results.items() if not runs[OURS].failure}, options)


@cache
def warm_up(problem):
    """Have numba compile and cache its kernels."""
    print("warming up", file=sys.stderr)
    planner_runs.errandry(problem, budget=WARM_UP_SECONDS, cpu_seconds=None)


def cell(run):
    return run.failure or f"{run.seconds:.3f} s ({run.cost:.10g})"


def summarise(results, planners):
    header(
        "Planner", "Solved", "Unreadable", "Both solve", "Our `seconds` / its", "Our process / its", "Our cost / its"
    )
    for name in planners:
        failures = Counter(runs[name].failure for runs in results.values())
        both = [(runs[OURS], runs[name]) for runs in results.values() if not (runs[OURS].failure or runs[name].failure)]
        compared = [""] * 4 if name == OURS else [len(both), *ratios(both)]
        row(name, f"{failures['']}/{len(results)}", failures[UNREADABLE], *compared)
    print("\nRatios are geometric means. A problem that a planner cannot read counts as unsolved.")
    for peer in [LAMA] if LAMA in planners else list(planners)[1:]:
        easy = [name for name, runs in results.items() if not runs[peer].failure and runs[peer].seconds <= EASY_SECONDS]
        lost = [name for name in easy if results[name][OURS].failure]
        listed(f"Solved by {peer} in {EASY_SECONDS} s and not by us", lost)


def ratios(pairs):
    """Where either cost is zero, 1 is added to both."""
    times = [(ours.seconds, theirs.seconds) for ours, theirs in pairs]
    wholes = [(ours.whole, theirs.seconds) for ours, theirs in pairs]
    costs = [(a.cost, b.cost) if a.cost and b.cost else (a.cost + 1, b.cost + 1) for a, b in pairs]
    return [f"{geometric_mean(a / b for a, b in each):.3g}" if each else "" for each in (times, wholes, costs)]


def judge(plans, options):
    verdicts = {}
    with ThreadPoolExecutor(options.workers) as pool:
        for name, found in zip(plans, pool.map(lambda each: validate(*each), plans.values()), strict=True):
            verdicts[name] = found
            print(f"validated {len(verdicts)}/{len(plans)}: {name} {found}", file=sys.stderr)
    header("Our plans, by validator", *(each.capitalize() for each in VERDICTS))
    for name in JUDGES:
        counts = Counter(found.get(name) for found in verdicts.values())
        row(name, *(counts[each] for each in VERDICTS))
    print("\nMimir replays only the plans that unified-planning cannot judge.")
    listed("Rejected", [name for name, found in verdicts.items() if REJECTED in found.values()])
    listed("Not judged", [name for name, found in verdicts.items() if not {ACCEPTED, REJECTED} & {*found.values()}])


def listed(label, names):
    print(f"{label}: {', '.join(names) or 'none'}.", flush=True)


def optimal(options):
    from errandry_planners.pddl.solving import plan

    with (options.data / "ipc/optimal-costs.tsv").open() as file:
        known = list(csv.DictReader(file, delimiter="\t"))
    finished = compared = agreed = 0
    for each in known:
        folder = options.data / "ipc" / each["domain"]
        solution = plan(folder / "domain.pddl", folder / each["problem"], optimal=True, seconds=5)
        finished += solution.optimal
        compared += solution.optimal and each["optimal_cost"] != "NA"
        agreed += solution.optimal and each["optimal_cost"] == str(solution.cost)
    header("Proven within 5 s", "Agree with the known cost")
    row(f"{finished}/{len(known)}", f"{agreed}/{compared}")


def replanning(_):
    import errandry

    header("Cubes", "Skills", "First plan", "Median replan after a fault")
    for cubes in (4, 12, 32, 100):
        settings = {"world.cubes": cubes}
        skills = len(
            errandry.run(errandry.load("sorting", settings=settings), backend="model", selector="planner").steps
        )
        mission, times = errandry.load("sorting", settings=settings, suite="faults", backend="model"), {}
        for seed in range(10_001, 10_001 + 200 // cubes):
            execution = errandry.Execution(mission, backend="model", selector="planner", seed=seed)
            choose = execution.root.selector.choose

            def timed(situation, choose=choose, times=times):
                began = time.process_time()
                choice = choose(situation)
                times.setdefault(choice.why.partition(":")[0], []).append(1000 * (time.process_time() - began))
                return choice

            execution.root.selector.choose = timed
            execution.run()
        row(cubes, skills, f"{times['planned'][0]:.0f} ms", f"{median(times['replanned']):.1f} ms")


def charging(options):
    """Plan rounds among 25 places, and set their costs against those that 30 times the effort finds."""
    import errandry
    from errandry_planners.domains import domain_of
    from errandry_planners.search.budget import Budget
    from errandry_planners.search.masks import cost_of
    from errandry_planners.search.problem import Problem
    from errandry_planners.search.solve import THOROUGH, solve

    header("Parcels", "Median CPU time of the first plan", "Cost over the best found", "Worst")
    places, plugin = [f"w{n}" for n in range(25)], Path(__file__).parents[1] / "tests/support/plugins/haulier.py"
    for parcels in (2, 4, 6):
        times, excess = [], []
        for rng in map(random.Random, range(options.seed, options.seed + 8)):
            trips = {f"x{n}": rng.sample(places, 2) for n in range(parcels)}
            first, last = ([f"lies_in({x}, {trip[end]})" for x, trip in trips.items()] for end in (0, 1))
            facts = ["at(w0)", "dock(w1)", "battery() == 100", *first]
            world = {"objects": {"Place": places, "Parcel": list(trips)}, "facts": facts}
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "round.yaml")).write_text("name: round\nuses: [haulier]")
                task = errandry.load(path, [plugin], {"world": world, "goal": " and ".join(last)}).program(0).overall
            problem, began = Problem(domain_of(task), task.model.start), time.process_time()
            cost = cost_of(solve(problem, Budget(60), effort=THOROUGH).plan)
            times.append(time.process_time() - began)
            excess.append(cost / cost_of(solve(problem, Budget(60), effort=30 * THOROUGH).plan))
        row(parcels, f"{median(times):.2f} s", f"{geometric_mean(excess):.3f}", f"{max(excess):.3f}")


PARTS = {each.__name__: each for each in (sorting, ipc, wide, numeric, depots, optimal, replanning, charging)}
"""In the order that they run. The last three import errandry, whose memory would count in that of `depots`."""


def resolved(text):
    return Path(text).resolve()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--workers", type=int, choices=(1, 2), default=2, help="problems at a time")
    parser.add_argument("--only", type=lambda text: re.compile(text).search, default="", help="a regex for names")
    parser.add_argument("--folder", type=resolved, help="for wide or numeric: other problems, each by its domain.pddl")
    parser.add_argument("--mission", type=resolved, nargs=2, metavar=("YAML", "PLUGIN"), help="for depots: your own")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="for depots and charging")
    parser.add_argument("--no-warm-up", dest="warm_up", action="store_false", help="if the kernels are compiled")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    options.data = resolved(data) if (data := os.environ.get("ERRANDRY_TEST_DATA")) else None
    for name in sorted(set(options.parts), key=list(PARTS).index):
        if (
            options.data
            or name in ("depots", "replanning", "charging")
            or (name in ("wide", "numeric") and options.folder)
        ):
            PARTS[name](options)
        else:
            print(f"skipped {name}: ERRANDRY_TEST_DATA is not set")


if __name__ == "__main__":
    main()
