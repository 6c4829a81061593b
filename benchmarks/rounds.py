"""The rounds job: deliveries, charge, collisions and localisation in PyBullet, and a long shift on the model.

Each run's figures go to standard error as a JSON line, as soon as it ends.
"""

import json
import re
import sys
import time
from functools import partial
from statistics import mean, median

from common import arguments, header, row, spread

import errandry

PHYSICS = {"planner": "planner", "hand": "hand"}
MODEL = {"planner-scale": "planner", "hand-scale": "hand"}


def shift(selector, backend, suite, seed):
    """Run one. In physics an order counts only if it was done, and its mug truly stands there after the last skill."""
    began, standing = time.process_time(), {}
    mission = errandry.load("rounds", suite=suite, backend=backend)
    goals = [order["goal"] for order in mission.scene.inventory(seed).orders]

    def look(step):
        world = execution.context.backend.simulation
        for goal in goals if world else ():
            predicate, *objects = re.findall(r"\w+", goal)
            standing[goal] = world.truth(predicate, objects)

    execution = errandry.Execution(mission, selector=selector, backend=backend, seed=seed, on_step=[look])
    result = execution.run()
    orders = result.to_json()["orders"]
    done = [order for order in orders if order["outcome"] == "done"]
    figures = {
        "selector": selector,
        "seed": seed,
        "delivered": result.success and len(done) == len(goals) and all(standing.values()),
        "late": sum(order["late"] for order in orders),
        "wait": mean(order["finished"] - order["submitted"] for order in done) if done else 0,
        "seconds": result.sim_seconds,
        "charges": sum(step.skill == "charge" for step in result.steps),
        "failed": [f"{step}: {step.reason}" for step in result.steps if step.outcome in ("failed", "refused")],
        "reason": result.reason,
        "cpu": time.process_time() - began,
        **result.measures,
    }
    print(json.dumps(figures), file=sys.stderr, flush=True)
    return figures


def columns(case, selector, backend, suite, options):
    runs = spread(partial(shift, selector, backend, suite), options.seeds, options.workers, case)
    return {key: [run[key] for run in runs] for key in runs[0]}


def service(runs):
    """Give the cells that both tables have."""
    delivered = f"{sum(runs['delivered'])}/{len(runs['seed'])}"
    seconds = (f"{median(runs['seconds']):.0f} s", f"{mean(runs['wait']):.0f} s")
    return delivered, *seconds, sum(runs["late"]), f"{mean(runs['charges']):.1f}", f"{mean(runs['cpu']):.1f} s"


def main():
    options = arguments(__doc__, [*PHYSICS, *MODEL])
    shared = "Selector", "All delivered", "Median shift", "Mean wait", "Late orders", "Charges", "CPU"
    if cases := [case for case in options.parts if case in PHYSICS]:
        header(*shared, "Ran flat", "Lowest charge", "Least used", "Base touched nothing", "Worst pose error")
    for case in cases:
        runs = columns(case, PHYSICS[case], "pybullet", "nominal", options)
        lowest, errors = runs["lowest_charge"], runs["localisation_error"]
        charge = lowest.count(0), f"{min(lowest):.1f}%", f"{min(runs['charge_used']):.0f}%"
        error = f"{100 * median(errors):.0f} cm median, {100 * max(errors):.0f} cm at most"
        row(case, *service(runs), *charge, f"{runs['base_contacts'].count(0)}/{len(lowest)}", error)
    if cases := [case for case in options.parts if case in MODEL]:
        header(*shared)
    for case in cases:
        row(MODEL[case], *service(columns(case, MODEL[case], "model", "scale", options)))


if __name__ == "__main__":
    main()
