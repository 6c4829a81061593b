"""Four ways to do the 2-D fetch, on one budget of environment steps.

The first four parts train, in this order, and leave their models and curves in `build/composition`. `report` scores
those models and draws the plot. `missions` runs the shipped models through the executive.
"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean, median

from common import arguments, header, row
from matplotlib.figure import Figure
from scored_errands import FLAT_RECIPE, FlatErrands, ScoredErrands

import errandry
from errandry.comparison.statistics import wilson
from errandry_learners.composition.pilots import SKILLS
from errandry_learners.composition.robot import read_skills
from errandry_learners.composition.training import SELECTOR_STEPS, SKILL_RECIPE
from errandry_learners.navigation import runs

OUT = Path("build/composition")
BUDGET = SKILL_RECIPE.steps + SELECTOR_STEPS
CURVE_FLOORS, CURVE_STEPS = 100, 1_500_000
MISSION_EPISODES, BUILDINGS = 100, 200
COLUMNS = "Success", "Contact", "Median time"
ARMS = {
    "flat": ("Flat RL on the final reward", "flat", None),
    "frozen": ("Learned selector, frozen skills", "skills", "q"),
    "joint": ("Selector and skills together", "joint", "q"),
    "skills": ("Planner, frozen skills", "skills", "planner"),
}
"""By the part that trains it: its label, its policy and its selector."""

errands = cache(ScoredErrands.of)
flat_errands = cache(FlatErrands.of)
TRAINING = range(SKILL_RECIPE.pool)


def errands_of(arm, seeds):
    return (flat_errands if arm == "flat" else errands)(seeds)


def policy_file(arm):
    return OUT / f"{ARMS[arm][1]}.safetensors"


def score(arm, floors, policy=None):
    selector = ARMS[arm][2]
    selectors = selector and floors.selectors(selector, OUT / f"{arm}.q.json")
    return floors.score(policy or read_skills(policy_file(arm)), selectors)


class Curve:
    """An arm's success on unseen floors as it trains. Nothing is chosen by it."""

    def __init__(self, arm, seeds, learner=None, every=CURVE_STEPS):
        self.arm, self.floors, self.learner, self.every = arm, errands_of(arm, seeds[:CURVE_FLOORS]), learner, every
        self.points = []

    def note(self, steps, policy, last=False):
        if last or not self.points or steps // self.every > self.points[-1][0] // self.every:
            if self.learner:
                self.learner.save(OUT / f"{self.arm}.q.json")
            endings = score(self.arm, self.floors, policy).firsts.values()
            self.points.append((steps, fmean(each.success for each in endings)))
            (OUT / f"{self.arm}.curve.json").write_text(json.dumps(self.points))

    def train(self, settings, selectors):
        def on_update(now):
            self.note(now.steps, now.policy, now.finished)

        (out := policy_file(self.arm)).unlink(missing_ok=True)  # or an arm that fails would be scored on an earlier run
        env = errands_of(self.arm, TRAINING).train(runs.begin(settings), selectors, out, on_update)
        ended, fetched, done = env.totals
        print(f"{self.arm}: of {ended:,} errands in training, {fetched:,} docked at the mug and {done:,} succeeded")


def skills(seeds):
    Curve("skills", seeds).train(SKILL_RECIPE, errands(TRAINING).selectors("hand"))


def frozen(seeds):
    policy, learner = read_skills(policy_file("frozen")), errands(TRAINING).learner(SKILL_RECIPE.seed)
    curve = Curve("frozen", seeds, learner, SELECTOR_STEPS // 8)
    for steps in errands(TRAINING).train_selector(policy, learner, SELECTOR_STEPS):
        curve.note(SKILL_RECIPE.steps + steps, policy, steps == SELECTOR_STEPS)


def joint(seeds):
    learner = errands(TRAINING).learner(SKILL_RECIPE.seed)
    Curve("joint", seeds, learner).train(replace(SKILL_RECIPE, steps=BUDGET), lambda: learner)


def flat(seeds):
    Curve("flat", seeds).train(replace(FLAT_RECIPE, steps=BUDGET), None)


def share(successes, trials):
    low, high = wilson(successes, trials)
    return f"{successes / trials:.3f} ({low:.2f} to {high:.2f})"


def summary(successes, contacts, seconds):
    times = [time for time, success in zip(seconds, successes, strict=True) if success]
    return share(sum(successes), len(successes)), f"{fmean(contacts):.3f}", f"{median(times):.1f} s" if times else ""


def scores(label, env):
    _, contacts, seconds, successes = zip(*env.firsts.values(), strict=True)
    by_skill = [f"{done / calls:.3f}" if calls else "" for calls, done in env.scores]
    row(label, *summary(successes, contacts, seconds), *by_skill)


def report(seeds):
    header("Arm", *COLUMNS, *SKILLS)
    for arm, (label, *_) in ARMS.items():
        scores(label, score(arm, errands_of(arm, seeds)))
    scores("The same in buildings, untrained there", score("skills", errands(seeds[:BUILDINGS], "building")))
    plot(OUT / "composition.png")


def plot(path):
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for arm, (label, *_) in ARMS.items():
        steps, successes = zip(*json.loads((OUT / f"{arm}.curve.json").read_text()), strict=True)
        axes.plot([each / 1e6 for each in steps], successes, ".-", label=label)
    axes.set(xlabel="million environment steps", ylabel=f"success in {CURVE_FLOORS} unseen flats", ylim=(-0.03, 1.03))
    axes.grid(alpha=0.3)
    axes.legend(loc="center", bbox_to_anchor=(0.62, 0.3))
    figure.savefig(path, dpi=110)
    print(f"\nWrote {path}")


def missions(seeds):
    mission = errandry.load("fetch_2d")
    header("`--selector`", *COLUMNS)
    for selector in ("planner", "hand", "q"):
        results = [errandry.run(mission, selector=selector, seed=seed) for seed in seeds[:MISSION_EPISODES]]
        columns = zip(*((r.success, r.measures["base_contacts"], r.sim_seconds) for r in results), strict=True)
        row(f"`{selector}`", *summary(*columns))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (skills, frozen, joint, flat, report, missions)}
    options = arguments(__doc__, PARTS, episodes=1000)
    OUT.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        PARTS[name](options.seeds)
