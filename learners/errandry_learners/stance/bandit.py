"""A contextual bandit: explore uniformly, regress the costs, and then choose greedily."""

from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from errandry.training.saving import ModelOutput
from errandry_learners.gradients import descend
from errandry_learners.stance.features import ARMS, describe
from errandry_learners.stance.policy import LearnedStance, read_stance
from errandry_learners.stance.pulls import Round, explore
from errandry_learners.stance.trials import attempt

STEPS, RATE, DECAY = 400, 0.01, 4.0
USUAL_ERROR = 0.1
"""Seconds. Larger errors, such as a detour's, count linearly."""
_TRIALS = 3


def train(output: ModelOutput, starts: int, seed: int = 0, advance: Callable[[], None] = lambda: None) -> None:
    """Try stances in the buildings with seeds below `starts`, calling `advance` after each, and save a policy."""
    rng, rounds = np.random.default_rng(seed), []

    def exploring() -> Generator[None, None, None]:
        for start in range(starts):
            tried = explore(start, rng)
            advance()
            if tried is not None:
                rounds.append(tried)
                yield

    output.train(exploring(), lambda path: fit(rounds, seed).write(path), _lifts_the_mug)


def _lifts_the_mug(path: Path) -> bool:
    choose = read_stance(path).choose
    return any(trial.lifted for start in range(_TRIALS) if (trial := attempt(start, choose)))


def fit(rounds: Sequence[Round], seed: int = 0) -> LearnedStance:
    """Fit the differences between the costs within each round. How hard a start is for every stance cancels out."""
    features = torch.from_numpy(np.array([describe(each.outlook)[each.arms] for each in rounds])).float()
    costs = _centred(torch.tensor([each.costs for each in rounds]))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = LearnedStance()
    network.centre, network.spread = features.mean((0, 1)), features.std((0, 1)) + 1e-3
    pulled = _centred(torch.eye(len(ARMS))[torch.tensor([each.arms for each in rounds])]).flatten(0, 1)
    network.constant_costs = torch.linalg.pinv(pulled, rtol=1e-4) @ costs.flatten()
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY)
    for _ in range(STEPS):
        descend(optimiser, torch.nn.functional.smooth_l1_loss(_centred(network(features)), costs, beta=USUAL_ERROR))
    return network


def _centred(values: Tensor) -> Tensor:
    return values - values.mean(1, keepdim=True)
