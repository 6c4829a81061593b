"""The adaptive selector on `model`: whether what it learns of 2 cubes holds for 8, and what it learns untrained."""

import tempfile
from pathlib import Path
from statistics import fmean

from common import header, row, run_parts

import errandry
from errandry.comparison.regret import RegretMeter


def sorting(suite, cubes):
    return errandry.load("sorting", suite=suite, backend="model", settings={"world.cubes": cubes})


def regret(mission, model, seeds):
    wasted = best = 0.0
    for seed in seeds:
        execution = errandry.Execution(mission, selector="adaptive", backend="model", seed=seed, model=model)
        meter = RegretMeter(execution)
        scored = meter.regret(execution.run().success)
        wasted, best = wasted + scored.wasted, best + scored.best
    return f"{wasted / best:.1%}"


def transfer(options):
    header("Suite", "Training seed", "Calls on 2 cubes", "Regret on 2", "Regret on 8")
    for suite in ("faults", "wrong_model", "risk"):
        small, large = sorting(suite, 2), sorting(suite, 8)
        for seed in range(3):
            with tempfile.TemporaryDirectory() as folder:
                done = errandry.train(small, "adaptive", model := Path(folder, "model.json"), seed=seed)
                row(suite, seed, done.skill_calls, *(regret(each, model, options.seeds) for each in (small, large)))


def untrained(options):
    header("Mission", "Skill", "Selector", "Its calls in a run", "Job time, s")
    for name, skill in (("sorting", "toss"), ("fetch_mug", "snatch")):
        mission = errandry.load(name, suite="wrong_model", backend="model")
        for selector in ("planner", "adaptive"):
            runs = [errandry.run(mission, selector=selector, backend="model", seed=seed) for seed in options.seeds]
            calls = fmean(sum(step.skill == skill for step in run.steps) for run in runs)
            row(name, skill, selector, f"{calls:.1f}", f"{fmean(run.sim_seconds for run in runs):.1f}")


if __name__ == "__main__":
    run_parts(__doc__, {"transfer": transfer, "untrained": untrained})
