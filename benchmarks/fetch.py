"""The fetch job in PyBullet: deliveries, contacts, failures by stage, speed and memory."""

import resource
import sys
import time
from collections import Counter
from functools import partial
from statistics import median

from common import arguments, header, row, spread

import errandry

CASES = {
    "hand": ("hand", "nominal"),
    "planner": ("planner", "nominal"),
    "q": ("q", "nominal"),
    "embedding": ("embedding", "nominal"),
    "planner-faults": ("planner", "faults"),
    "hybrid": ("hand", "nominal", "robot.navigator=hybrid"),
    "end_to_end": ("hand", "nominal", "robot.navigator=end_to_end"),
}


def episode(case, seed):
    selector, suite, *settings = CASES[case]
    result = errandry.run(errandry.load("fetch_mug", settings=settings, suite=suite), selector=selector, seed=seed)
    setbacks = [step for step in result.steps if step.outcome != "succeeded"]
    stage = None if result.success else (setbacks or result.steps)[-1].skill
    if stage or result.measures["base_contacts"]:
        print(f"{case}, seed {seed}: {result.measures} {result.reason}", file=sys.stderr)
    return stage, not result.measures["base_contacts"], result.sim_seconds, result.measures["mug_error"]


def stages(seeds):
    """Time whole episodes after one that loads the compiled kernels, and share the time out."""
    from errandry_sim.robots.manipulator import ManipulatorBody
    from errandry_sim.robots.manipulator_sensors import SimDetector, SimLidar
    from errandry_skills.control.body import BodyController
    from errandry_skills.navigation.classical import ClassicalNavigator

    mission, spent = errandry.load("fetch_mug"), Counter()
    errandry.run(mission, seed=0)

    def timed(name, method):
        def call(*arguments):
            began = time.process_time()
            value = method(*arguments)
            spent[name] += time.process_time() - began
            return value

        return call

    for name, owner, method in (
        ("physics", ManipulatorBody, "step"),
        ("sensors", SimLidar, "scan"),
        ("sensors", SimDetector, "detect"),
        ("SLAM", ClassicalNavigator, "observe"),
        ("routing and steering", ClassicalNavigator, "steer"),
        ("arm controller", BodyController, "update"),
    ):
        setattr(owner, method, timed(name, getattr(owner, method)))
    began = time.process_time()
    simulated = sum(errandry.run(mission, seed=seed).sim_seconds for seed in seeds)
    total = time.process_time() - began
    spent["skills, executive and set-up"] = total - spent.total()
    shares = ", ".join(f"{name} {seconds / total:.0%}" for name, seconds in spent.most_common())
    return simulated / total, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, shares


def main():
    options = arguments(__doc__, [*CASES, "speed"])
    header("Case", "Delivered", "Base touched nothing", "Median job time", "Median miss", "Failures by stage")
    for case in filter(CASES.__contains__, options.parts):
        runs = spread(partial(episode, case), options.seeds, options.workers, case)
        failed, clean, seconds, misses = zip(*runs, strict=True)
        by_stage = ", ".join(f"{stage} {count}" for stage, count in Counter(filter(None, failed)).items()) or "none"
        counts = (f"{each}/{len(runs)}" for each in (failed.count(None), sum(clean)))
        row(case, *counts, f"{median(seconds):.1f} s", f"{100 * median(misses):.1f} cm", by_stage)
    if "speed" in options.parts:
        ((speed, megabytes, shares),) = spread(stages, [options.seeds[:10]], 1, "speed")
        header("Episode", "Peak memory", "Shares of the time")
        row(f"{speed:.0f}× real time", f"{megabytes:.0f} MB", shares)


if __name__ == "__main__":
    main()
