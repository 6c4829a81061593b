"""The sorting job in PyBullet: success, job time, speed and memory."""

import resource
import sys
import time
from functools import partial
from statistics import median

from common import arguments, header, row, spread

import errandry

SLIP = {"world.disturbances.slip": 0.2}
CASES = {
    "nominal": ("sorting", "hand", {}),
    "cubes-1": ("sorting", "hand", {"world.cubes": 1}),
    "cubes-6": ("sorting", "hand", {"world.cubes": 6}),
    "cubes-8": ("sorting", "hand", {"world.cubes": 8}),
    "door-free": ("sorting", "hand", {"world.door": "free"}),
    "slip": ("sorting", "hand", SLIP),
    "slip-tree": ("sorting_tree", None, SLIP),
    "planner": ("sorting", "planner", {}),
    "planner-slip": ("sorting", "planner", SLIP),
    "q": ("sorting", "q", {}),
    "q-slip": ("sorting", "q", SLIP),
    "embedding": ("sorting", "embedding", {}),
    "draught-nudge": ("sorting", "hand", {"world.disturbances": {"draught": 0.5, "nudge": 0.5}}),
}


def episode(case, seed):
    """Run one, and count the successful skills after which the observed facts are not those declared."""
    name, selector, settings = CASES[case]
    execution = errandry.Execution(errandry.load(name, settings=settings), selector=selector, seed=seed)
    before, surprises = execution.program.model.start, 0

    def compare(step):
        nonlocal before, surprises
        after = execution.context.knowledge.current()
        surprises += step.outcome == "succeeded" and after != step.action.effect.apply(before)
        before = after

    execution.on_step.append(compare)
    result = execution.run()
    if not result.success:
        print(f"{case}, seed {seed}: {result.reason}", file=sys.stderr)
    return result.success, result.sim_seconds, len(result.steps), surprises


def speed(seed):
    """Time an episode, scene building included, and then the same scene stepped for as long with no controllers."""
    mission = errandry.load("sorting")
    began = time.process_time()
    result = errandry.run(mission, seed=seed)
    whole = time.process_time() - began
    began = time.process_time()
    simulation = mission.scene.simulate(seed, gui=False)
    while simulation.hardware.time < result.sim_seconds:
        simulation.step()
    simulation.close()
    bare = time.process_time() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return result.sim_seconds / whole, result.sim_seconds / bare, megabytes


def main():
    options = arguments(__doc__, [*CASES, "speed"])
    header("Case", "Succeeded", "Median job time", "Median skills", "Skills with undeclared changes")
    for case in filter(CASES.__contains__, options.parts):
        runs = spread(partial(episode, case), options.seeds, options.workers, case)
        successes, seconds, skills, surprises = zip(*runs, strict=True)
        row(case, f"{sum(successes)}/{len(runs)}", f"{median(seconds):.1f} s", f"{median(skills):g}", sum(surprises))
    if "speed" in options.parts:
        whole, bare, megabytes = zip(*spread(speed, options.seeds[:10], 1, "speed"), strict=True)
        header("Episode", "Bare stepping", "Peak memory")
        row(f"{median(whole):.1f}× real time", f"{median(bare):.1f}× real time", f"{max(megabytes):.0f} MB")


if __name__ == "__main__":
    main()
