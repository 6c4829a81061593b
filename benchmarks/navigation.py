"""The classical navigator on standard episodes and among people who ignore it, and navigators in BARN."""

import math
import os
import time
from collections import Counter
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np
from common import arguments, header, row, spread
from courses import generated_episode

from errandry.comparison.statistics import bootstrap, wilson
from errandry.navigation import BaseLimits, Pose2
from errandry.plugins.registry import Registry
from errandry_sim.buildings.episodes import Course, PointGoalEpisode, Rules, Score, play
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.simulator import GAP_MEASURED, Simulator
from errandry_skills.navigation.classical import ClassicalNavigator

HALL = Floor(np.zeros((120, 120), bool), 0.1, Pose2(0, 0))
MEETING_TIME = 5.3
"""When an unhindered base is in the middle of the hall."""
BARN_FOOTPRINT = np.array([0.42, 0.33])
BARN_RULES = Rules(BaseLimits(radius=math.hypot(*BARN_FOOTPRINT) / 2, speed=2.0), within=1.0, seconds=100.0)
"""Navigators are told the circle round the footprint."""
BARN_FIELD = 60.0
"""The side of the open ground that a BARN world stands in the middle of (m)."""


@cache
def willow_course():
    return Course.read(next(Path(os.environ["ERRANDRY_TEST_DATA"], "willow").glob("*.yaml")))


def willow_episode(seed):
    return willow_course().episode(seed)


def walker_episode(seed):
    """Cross a hall with someone on a collision course, from anywhere but straight behind."""
    rng = np.random.default_rng(seed)
    middle = Pose2(6, 6, rng.uniform(0.4, math.tau - 0.4))
    speed, meeting = rng.uniform(0.5, 1.2), MEETING_TIME + rng.uniform(-0.4, 0.4)
    return PointGoalEpisode(
        seed, HALL, Pose2(1, 6), Pose2(11, 6), 10, [lambda t: middle.compose(Pose2(speed * (t - meeting), 0))]
    )


class BarnRobot(Simulator):
    """A base with BARN's rectangular footprint, among posts."""

    def room(self):
        x, y, yaw = self.floor.origin.relative(self.pose)
        local = (self.floor.posts[:, :2] - (x, y)) @ [[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)]]
        beyond = (abs(local) - BARN_FOOTPRINT / 2).clip(min=0)
        return (np.hypot(*beyond.T) - self.floor.posts[:, 2]).min(initial=GAP_MEASURED)


@cache
def barn():
    return dict(np.load(Path(os.environ["ERRANDRY_TEST_DATA"], "barn/barn.npz")))


def barn_score(success, seconds, reference):
    """Score a run as the BARN challenge does, by the time that the reference path takes at top speed."""
    optimal = reference / BARN_RULES.limits.speed
    return success * optimal / np.clip(seconds, 2 * optimal, 8 * optimal)


def barn_outcome(navigator, world):
    data, corner = barn(), Pose2(-BARN_FIELD / 2, -BARN_FIELD / 2)
    centres = data["centres"][slice(*data["centres_offset"][world : world + 2])] - corner[:2]
    floor = Floor(np.zeros((1, 1), bool), BARN_FIELD, corner, np.insert(centres, 2, data["radius"], axis=1))
    start, goal = Pose2(*data["start"].tolist()), Pose2(*data["goal"].tolist())
    episode = PointGoalEpisode(world, floor, start, goal, data["ref_length"][world], rules=BARN_RULES)
    return play(episode, installed(navigator), BarnRobot)


@cache
def installed(navigator):
    return Registry().get("navigator", navigator)


def report_barn(navigator, options):
    """Run all the worlds once each, whatever `--episodes` is."""
    outcomes = spread(partial(barn_outcome, navigator), range(len(barn()["ref_length"])), options.workers, navigator)
    endings = Counter(each.ending for each in outcomes)
    score = bootstrap([barn_score(each.ending == "success", each.seconds, each.shortest) for each in outcomes])
    row(
        navigator,
        len(outcomes),
        "{:.3f} ({:.3f} to {:.3f})".format(Score(outcomes).success, *wilson(endings.pop("success", 0), len(outcomes))),
        "{:.3f} ({:.3f} to {:.3f})".format(score["mean"], *score["ci"]),
        ", ".join(f"{count} {ending}" for ending, count in endings.most_common()) or "none",
    )


@cache
def compile_kernels():
    play(generated_episode(0), ClassicalNavigator)


def timed_episode(draw, seed):
    """Give the outcome, and the CPU seconds and calls of each stage."""
    compile_kernels()
    spent = Counter()

    def timed(stage, function):
        def call(*given):
            start = time.process_time()
            result = function(*given)
            spent.update({stage: time.process_time() - start, f"{stage} calls": 1})
            return result

        return call

    def factory(limits):
        navigator = ClassicalNavigator(limits)
        navigator.slam.update = timed("slam", navigator.slam.update)
        navigator.observe, navigator.steer = timed("observe", navigator.observe), timed("steer", navigator.steer)
        return navigator

    return play(draw(seed), factory), spent


def report(name, draw, options):
    results = spread(partial(timed_episode, draw), options.seeds, options.workers, name)
    outcomes, spent = [outcome for outcome, _ in results], sum((each for _, each in results), Counter())
    score, milliseconds = Score(outcomes), 1000 / spent["observe calls"]
    row(
        name,
        len(outcomes),
        *(f"{mean:.3f}" for mean in (score.success, score.collision, score.spl)),
        f"{fmean(each.seconds for each in outcomes):.1f} s",
        f"{sum(each.travelled for each in outcomes) / sum(each.seconds for each in outcomes):.2f} m/s",
        f"{100 * min(each.least_gap for each in outcomes):.1f} cm",
        f"{spent['slam'] * milliseconds:.2f} ms",
        f"{(spent['observe'] + spent['steer'] - spent['slam']) * milliseconds:.2f} ms",
        ", ".join(f"{each.seed}: {each.ending}" for each in outcomes if each.ending != "success") or "none",
    )


if __name__ == "__main__":
    PARTS = {"generated": generated_episode, "willow": willow_episode, "walker": walker_episode}
    BARN = {f"barn-{name}": name for name in ("classical", "hybrid", "end_to_end")}
    OPTIONS = arguments(__doc__, PARTS | BARN)
    if "ERRANDRY_TEST_DATA" not in os.environ and (skipped := {"willow", *BARN}.intersection(OPTIONS.parts)):
        print(f"skipped {', '.join(sorted(skipped))}: set ERRANDRY_TEST_DATA")
        OPTIONS.parts = [part for part in OPTIONS.parts if part not in skipped]
    if chosen := [part for part in OPTIONS.parts if part in PARTS]:
        COSTS = "SLAM per reading", "The rest per reading"
        header("World", "Episodes", "Success", "Collision", "SPL", "Time", "Speed", "Least gap", *COSTS, "Failures")
        for part in chosen:
            report(part, PARTS[part], OPTIONS)
    if chosen := [part for part in OPTIONS.parts if part in BARN]:
        header("Navigator", "BARN worlds", "Success", "Score", "Failures")
        for part in chosen:
            report_barn(BARN[part], OPTIONS)
