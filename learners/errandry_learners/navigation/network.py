"""The recurrent policy and its critic."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from errandry_learners.navigation.foresight import CUES
from errandry_learners.navigation.gru import unroll
from errandry_learners.navigation.observations import BEAMS, MOTION
from errandry_learners.navigation.settings import Settings
from errandry_learners.navigation.weighing import OPINIONS, Weighing

ACTIONS = 2
LOG_STD_RANGE = (-5.0, 2.0)

_HEAD = 64
_SKILL_CODE = 8
_STATE_SCALES = (10.0, 10.0, math.pi, 5.0, 5.0, 1.0, 1.0, 8.0, 0.5, 60.0)
"""The usual sizes of the true state: the pose, the goal, the waypoint, the way to go, the clearance and the time."""


class Gaussian(NamedTuple):
    """Distributions of actions that share one spread."""

    mean: Tensor
    log_std: Tensor

    def log_density(self, action: Tensor) -> Tensor:
        """Give an action's log-density, less a constant."""
        return -((action - self.mean) / self.log_std.exp()).square().sum(-1) / 2 - self.log_std.sum()


class NavigationPolicy(nn.Module):
    """A recurrent policy: h′ = GRU(h, encode(scan, cues), goal vector, velocity, previous action, embed(skill)).

    A Gaussian actor and a critic read h′. The encoder sees the goal vector and the motion too.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._state_weights = settings.privileged / torch.tensor(_STATE_SCALES)
        self._sensed = MOTION + BEAMS + settings.cues + (CUES if settings.foresight else 0)
        outputs = ACTIONS + (OPINIONS if settings.foresight else 0)
        embedded = _SKILL_CODE if settings.skills else 0
        with torch.random.fork_rng():
            torch.manual_seed(settings.seed)
            widths = pairwise([self._sensed + embedded, *settings.encoder])
            self.encoder = nn.Sequential(*(part for pair in widths for part in (_layer(*pair), nn.ReLU(inplace=True))))
            self.gru = nn.GRUCell(settings.encoder[-1] + MOTION + embedded, settings.hidden)
            self.actor = nn.Sequential(
                _layer(settings.hidden, _HEAD), nn.ReLU(inplace=True), _layer(_HEAD, outputs, 0.01)
            )
            self.critic = nn.Sequential(_layer(settings.hidden, _HEAD), nn.ReLU(inplace=True), _layer(_HEAD, 1, 0.1))
            self.state_weight = nn.Parameter(torch.randn(len(_STATE_SCALES), _HEAD) / _HEAD**0.5)
            self.skill_embedding = nn.Parameter(torch.randn(settings.skills, embedded)) if settings.skills else None
        self.weighing = Weighing() if settings.foresight else None
        self.log_std = nn.Parameter(torch.full([ACTIONS], -1.0 if settings.foresight else -0.5))

    def forward(self, inputs: Tensor, starts: Tensor, hidden: Tensor) -> Tensor:
        """Give the hidden state after each step of sequences, time first. It is cleared where an episode `starts`."""
        direct = [inputs[..., :MOTION]]
        if self.skill_embedding is not None:
            direct.append(inputs[..., self._sensed :] @ self.skill_embedding)
            inputs = torch.cat([inputs[..., : self._sensed].to(direct[1].dtype), direct[1]], -1)
        code = self.encoder(inputs)
        features = torch.cat([code, *(each.to(code.dtype) for each in direct)], -1)
        return unroll(self.gru, features, ~starts & self.settings.memory, hidden)

    def step(self, inputs: Tensor, starts: Tensor, hidden: Tensor) -> Tensor:
        """Give the hidden state after one step."""
        return self.forward(inputs[None], starts[None], hidden)[0]

    def actions(self, hidden: Tensor, inputs: Tensor | None = None) -> Gaussian:
        """Give the distribution of the speed and the turn rate, as shares of their limits. Foresight needs `inputs`."""
        mean = self.actor(hidden).float()
        if self.weighing is not None:
            with torch.autocast("cpu", enabled=False):
                mean = mean[..., :ACTIONS] + self.weighing(mean[..., ACTIONS:], inputs)
        return Gaussian(mean, self.log_std.clamp(*LOG_STD_RANGE))

    def value(self, hidden: Tensor, state: Tensor) -> Tensor:
        """Estimate the return. Only a privileged critic takes notice of the true state."""
        first, rectify, last = self.critic
        values: Tensor = last(rectify(first(hidden) + (state * self._state_weights) @ self.state_weight))
        return values[..., 0].float()


def _layer(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
