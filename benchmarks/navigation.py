"""The classical navigator on the standard point-goal episode, and among people who ignore it."""

import math
import os
import time
from collections import Counter
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np
from common import arguments, header, row, spread

from errandry.maps import read_map
from errandry.navigation import Pose2
from errandry_sim.buildings.episodes import Course, Episode, Score, generated_episode, play
from errandry_sim.buildings.floor import Floor
from errandry_skills.navigation.classical import ClassicalNavigator

HALL = Floor(np.zeros((120, 120), bool), 0.1, Pose2(0, 0))
MEETING_TIME = 5.3
"""When an unhindered base is in the middle of the hall."""


@cache
def willow_course():
    return Course(read_map(next(Path(os.environ["ERRANDRY_TEST_DATA"], "willow").glob("*.yaml"))))


def willow_episode(seed):
    return willow_course().episode(seed)


def walker_episode(seed):
    """Cross a hall with someone on a collision course, from anywhere but straight behind."""
    rng = np.random.default_rng(seed)
    middle = Pose2(6, 6, rng.uniform(0.4, math.tau - 0.4))
    speed, meeting = rng.uniform(0.5, 1.2), MEETING_TIME + rng.uniform(-0.4, 0.4)
    return Episode(
        seed, HALL, Pose2(1, 6), Pose2(11, 6), 10, [lambda t: middle.compose(Pose2(speed * (t - meeting), 0))]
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
    OPTIONS = arguments(__doc__, PARTS)
    COSTS = "SLAM per reading", "The rest per reading"
    header("World", "Episodes", "Success", "Collision", "SPL", "Time", "Speed", "Least gap", *COSTS, "Failures")
    for part in OPTIONS.parts:
        if part == "willow" and "ERRANDRY_TEST_DATA" not in os.environ:
            row(part, "skipped: set ERRANDRY_TEST_DATA")
        else:
            report(part, PARTS[part], OPTIONS)
