"""The arithmetic of proximal policy optimisation (PPO)."""

from collections.abc import Sequence

import torch
from torch import Tensor

_MAX_GRAD_NORM = 0.5


def estimate_advantages[Number: (float, Tensor)](
    steps: Sequence[tuple[Number, Number, Number]], later: Number, trace: float
) -> list[Number]:
    """Give A = r + γ·(V′ + λ·A′) − V for each step's (r, V, γ). γ is 0 at an episode's end. `later` is the last V′."""
    advantages = [0 * later]
    for reward, value, discount in reversed(steps):
        advantages.append(reward + discount * (later + trace * advantages[-1]) - value)
        later = value
    return advantages[:0:-1]


def clipped_gain(log_ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """Give the mean of min(ρ·A, clip(ρ, 1 ± ε)·A), where ρ is an action's new probability over its old."""
    ratios = log_ratios.exp()
    return torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """Take one step down a loss, with the gradient's length capped."""
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], _MAX_GRAD_NORM)
    optimiser.step()
