"""The Q-learner: the tutorial's recipe reproduced, and the default recipe beside it."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import mean, median

from common import header, row, run_parts, spread

import errandry
from errandry.training import TrainingSpec
from errandry_learners.attempts import TaskEpisode
from errandry_learners.tabular.trainer import QTrainer

TRAP = ["walk_to_door", "open_door", "walk_through"]
UNSEEN = 10_001


def greedy(mission, values, masked):
    """Follow a table on the model, and give the skills, whether they finish the job, and their return."""
    attempt, skills = TaskEpisode(mission, 0, "model", UNSEEN, max_skills=60), []
    names = attempt.objective.actions
    while not (attempt.terminated or attempt.truncated):
        scores = values.get(attempt.view.key, {})
        options = [n for n in (attempt.view.able if masked else range(len(names))) if names[n] in scores]
        if not options:
            break
        skills.append(attempt.act(max(options, key=lambda n: scores[names[n]])).action)
    return skills, attempt.view.done, attempt.total_reward


def watch(mission, seed, **how):
    """Train, and after each attempt give it, the skill calls so far, and what the greedy policy then does."""
    trainer, calls = QTrainer(TrainingSpec(mission, seed=seed, **how)), 0
    for attempt in trainer.attempts():
        calls += attempt.skills
        values = trainer.learners[0].values()
        yield attempt, calls, greedy(mission, values, how.get("recipe") != "tutorial"), len(values)


def from_then_on(records, holds):
    """Give the attempt, and the skill calls, from which something holds to the end."""
    number = len(records)
    while number and holds(records[number - 1]):
        number -= 1
    return (number + 1, records[number][1]) if number < len(records) else (float("inf"), float("inf"))


def tutorial_run(shaping, seed):
    records = list(watch(errandry.load("sorting", settings={"learning.shaping": shaping}), seed, recipe="tutorial"))
    done = [attempt.success for attempt, *_ in records]
    mastered = next((n for n in range(20, len(done) + 1) if sum(done[n - 20 : n]) >= 19), float("inf"))
    _, _, (skills, finishes, earned), states = records[-1]
    return mastered, states, *from_then_on(records, lambda record: record[2][1]), skills, finishes, earned


def tutorial(options):
    header("Tutorial's recipe", "Measured")
    runs = spread(partial(tutorial_run, "potential"), options.seeds, options.workers, "potential")
    mastered, states, attempt, calls, skills, finishes, earned = zip(*runs, strict=True)
    shortest = [done and len(each) == 23 for each, done in zip(skills, finishes, strict=True)]
    row("19 of the last 20 attempts done", f"median attempt {median(mastered):g}")
    row("States in the table", f"median {median(states):g}")
    row("Return of a 23-skill run", f"{mean(r for r, best in zip(earned, shortest, strict=True) if best):.2f}")
    row("Greedy policy finishes from then on", f"median attempt {median(attempt):g}, after {median(calls):,.0f} calls")
    row("Final policy is 23 skills", f"{sum(shortest)}/{len(runs)} seeds")
    for shaping in ("naive", "none"):
        runs = spread(partial(final_policy, shaping), options.seeds, options.workers, shaping)
        trapped, finished = sum(skills == TRAP for skills, _ in runs), sum(done for _, done in runs)
        row(f"`{shaping}`", f"{trapped}/{len(runs)} end in the trap, {finished}/{len(runs)} learn the job")


def final_policy(shaping, seed):
    mission = errandry.load("sorting", settings={"learning.shaping": shaping})
    trainer = QTrainer(TrainingSpec(mission, seed=seed, recipe="tutorial"))
    for _ in trainer.attempts():
        pass
    return greedy(mission, trainer.learners[0].values(), masked=False)[:2]


def default_run(settings, seed):
    mission = errandry.load("sorting", settings=settings)
    fewest, records = 4 * mission.scene.cubes + 7, list(watch(mission, seed))
    return *from_then_on(records, lambda r: r[2][1] and len(r[2][0]) == fewest), len(records), records[-1][1]


def default(options):
    header("Default recipe", "Shortest policy from attempt", "Within 20 attempts", "After calls", "Stops after")
    for name, settings in {"4 cubes": {}, "8 cubes": {"world.cubes": 8}}.items():
        runs = spread(partial(default_run, settings), options.seeds, options.workers, name)
        attempt, calls, attempts, total = zip(*runs, strict=True)
        within = f"{sum(each <= 20 for each in attempt)}/{len(runs)}"
        stops = f"{median(attempts):g} attempts, {median(total):,.0f} calls"
        row(name, f"median {median(attempt):g}, worst {max(attempt):g}", within, f"{median(calls):,.0f}", stops)


def physical_run(seed):
    records = list(watch(errandry.load("sorting"), seed, backend="pybullet", attempts=20))
    return from_then_on(records, lambda r: r[2][1])[1], from_then_on(records, lambda r: len(r[2][0]) == 23)[1]


def pybullet(options):
    finishing, shortest = zip(*spread(physical_run, options.seeds[:6], options.workers, "pybullet"), strict=True)
    header("Trained in PyBullet", "Skill calls, by training seed")
    row("Greedy policy finishes from then on", ", ".join(map(str, finishing)))
    row("It is 23 skills from then on", ", ".join(map(str, shortest)))


def job(selector, model, seed):
    result = errandry.run("sorting", selector=selector, model=model, seed=seed)
    return result.sim_seconds, " ".join(step.skill for step in result.steps)


def semi_markov(options):
    header("Selector", "Mean job time", "Skills")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "timed.q.json")
        errandry.train(errandry.load("sorting"), "q", table, backend="pybullet", timed=True, attempts=60)
        for selector, model in (("script", None), ("q", table)):
            runs = spread(partial(job, selector, model), range(UNSEEN, UNSEEN + 20), options.workers, selector)
            row(selector, f"{mean(seconds for seconds, _ in runs):.2f} s", runs[0][1])


if __name__ == "__main__":
    run_parts(__doc__, {"tutorial": tutorial, "default": default, "pybullet": pybullet, "semi-markov": semi_markov})
