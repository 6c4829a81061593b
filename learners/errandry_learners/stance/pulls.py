"""The bandit's experience: several stances tried from each start, with the same noise."""

from typing import NamedTuple

import numpy as np

from errandry.stance import Outlook, Stance, StancePolicy
from errandry_learners.stance.features import ARMS
from errandry_learners.stance.trials import attempt

PULLS = 5
"""Stances tried from one start."""


class Round(NamedTuple):
    """One start, the indices in `ARMS` that were tried from it, and their costs."""

    outlook: Outlook
    arms: list[int]
    costs: list[float]


def always(stance: Stance) -> StancePolicy:
    """Make the policy that ignores what it sees."""
    return lambda _: stance


def explore(seed: int, rng: np.random.Generator) -> Round | None:
    """Try stances drawn uniformly, if the seed has a start."""
    arms = rng.choice(len(ARMS), PULLS, replace=False).tolist()
    trials = [trial for arm in arms if (trial := attempt(seed, always(ARMS[arm])))]
    return Round(trials[0].outlook, arms, [trial.cost for trial in trials]) if trials else None
