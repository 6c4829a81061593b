"""The last stage of an actor with foresight: it blends the manoeuvres that the cues describe."""

import torch
from torch import Tensor, nn

from errandry_learners.navigation.foresight import FIRST_ACTIONS, MANOEUVRES, RISKS, SPEEDS, TURNS
from errandry_learners.navigation.observations import BEAMS, MOTION

OPINIONS = MANOEUVRES + RISKS + 1
"""What the actor gives for each decision: a bias for each manoeuvre, and the log-weights of the risks and the goal."""

_INITIAL_WEIGHTS = (20.0, 100.0, 20.0, 5.0)
_BIAS_SCALE = 5.0


class Weighing(nn.Module):
    """A blend of manoeuvres: a = Σ softmax(s)_m·a_m, s_m = bias_m + w_goal·(goal direction · way_m) − Σ w_risk·risk_m³.

    Sharing the weights among manoeuvres lets the policy avoid things from its first step, and spend its training on
    when to be careful and where to be.
    """

    def __init__(self) -> None:
        super().__init__()
        speeds, turns = torch.tensor(SPEEDS), torch.tensor(TURNS)
        gains = (speeds + 0.3) * torch.where(speeds < 0, 0.6, 1.0) / 2
        self.ways = nn.Parameter(gains * torch.stack([turns.cos(), turns.sin()]))
        self.log_weights = nn.Parameter(torch.tensor(_INITIAL_WEIGHTS).log())
        self._actions = torch.tensor(FIRST_ACTIONS)

    def forward(self, opinions: Tensor, inputs: Tensor) -> Tensor:
        """Give the blended action. Small differences between scores matter, so call it outside autocast."""
        biases, log_weights = opinions[..., :MANOEUVRES], opinions[..., MANOEUVRES:]
        weights = (log_weights + self.log_weights).exp()
        risks = inputs[..., MOTION + BEAMS :][..., : RISKS * MANOEUVRES].float().pow(3).chunk(RISKS, -1)
        scores = _BIAS_SCALE * biases + (weights[..., -1:] * inputs[..., :2]) @ self.ways
        for kind, risk in enumerate(risks):
            scores = scores - weights[..., kind, None] * risk
        blended: Tensor = scores.softmax(-1) @ self._actions
        return blended
