"""A linear probe: how much of the robot's true pose can be read off a policy's hidden state."""

from typing import NamedTuple

import torch
from torch import Tensor

from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.ppo import Collector, RolloutStep, stacked
from errandry_sim.buildings.vector import NavigationEnv

_RIDGE = 1e-4


class ProbeError(NamedTuple):
    """The root mean square error of the position (m), and the mean error of the heading (rad)."""

    position: float
    heading: float


def record(policy: NavigationPolicy, env: NavigationEnv, steps: int, seed: int) -> RolloutStep:
    """Freeze the trajectories that a policy drives."""
    collector = Collector(policy, env, seed)
    return stacked([collector.step() for _ in range(steps)])


def probe(policy: NavigationPolicy, fitted_on: RolloutStep, scored_on: RolloutStep) -> ProbeError:
    """Fit (x, y, cos θ, sin θ) = W·h + b by ridge regression, with the pose relative to the start, and score it.

    The policy only listens to the trajectories, so any two policies can be compared on the same ones.
    """
    hidden, truth = _pairs(policy, fitted_on)
    ridge = _RIDGE * len(hidden) * torch.eye(hidden.shape[1])
    weights = torch.linalg.solve(hidden.T @ hidden + ridge, hidden.T @ truth)
    hidden, truth = _pairs(policy, scored_on)
    guess = hidden @ weights
    turn = torch.complex(guess[:, 2], guess[:, 3]) * torch.complex(truth[:, 2], -truth[:, 3])
    return ProbeError(float((guess - truth)[:, :2].square().sum(1).mean().sqrt()), float(turn.angle().abs().mean()))


@torch.no_grad()
def _pairs(policy: NavigationPolicy, trajectories: RolloutStep) -> tuple[Tensor, Tensor]:
    blank = torch.zeros(trajectories.starts.shape[1], policy.settings.hidden)
    hidden = policy(trajectories.inputs, trajectories.starts, blank).flatten(0, 1)
    x, y, yaw = trajectories.state.flatten(0, 1)[:, :3].T
    ones = torch.ones(len(hidden), 1)
    return torch.cat([hidden, ones], 1).double(), torch.stack([x, y, yaw.cos(), yaw.sin()], 1).double()
