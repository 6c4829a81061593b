"""The recurrent policy and its critic."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.distributions import Normal

from errandry_learners.navigation.gru import unroll
from errandry_learners.navigation.settings import Settings

BEAMS, REACH = 64, 8.0
ACTIONS = 2
LOG_STD_RANGE = (-5.0, 2.0)

_SCAN_CODE, _HEAD = 88, 64
_MOTION = 8
_NEAREST = 0.2
_STATE_SCALES = (10.0, 10.0, math.pi, 5.0, 5.0, 1.0, 1.0, 8.0, 0.5, 60.0)
"""The usual sizes of the true state: the pose, the goal, the waypoint, the way to go, the clearance and the time."""


class Policy(nn.Module):
    """h′ = GRU(h, encode(scan), goal vector, velocity, previous action), with a Gaussian actor and a critic on h′."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._state_weights = settings.privileged / torch.tensor(_STATE_SCALES)
        with torch.random.fork_rng():
            torch.manual_seed(settings.seed)
            self.encoder = nn.Sequential(_layer(2 * BEAMS, 128), nn.ReLU(), _layer(128, _SCAN_CODE), nn.ReLU())
            self.gru = nn.GRUCell(_SCAN_CODE + _MOTION, settings.hidden)
            self.actor = nn.Sequential(_layer(settings.hidden, _HEAD), nn.ReLU(), _layer(_HEAD, ACTIONS, 0.01))
            self.critic = nn.Sequential(
                _layer(settings.hidden + len(_STATE_SCALES), _HEAD), nn.ReLU(), _layer(_HEAD, 1, 0.1)
            )
        self.log_std = nn.Parameter(torch.full([ACTIONS], -0.5))

    def forward(self, inputs: Tensor, starts: Tensor, hidden: Tensor) -> Tensor:
        """Give the hidden state after each step of sequences, time first. It is cleared where an episode `starts`."""
        code = self.encoder(inputs[..., :-_MOTION])
        features = torch.cat([code, inputs[..., -_MOTION:].to(code.dtype)], -1)
        return unroll(self.gru, features, ~starts & self.settings.memory, hidden)

    def step(self, inputs: Tensor, starts: Tensor, hidden: Tensor) -> Tensor:
        """Give the hidden state after one step."""
        return self.forward(inputs[None], starts[None], hidden)[0]

    def actions(self, hidden: Tensor) -> Normal:
        """Give the distribution of the speed and the turn rate, as shares of their limits."""
        return Normal(self.actor(hidden).float(), self.log_std.clamp(*LOG_STD_RANGE).exp(), validate_args=False)

    def value(self, hidden: Tensor, state: Tensor) -> Tensor:
        """Estimate the return. Only a privileged critic takes notice of the true state."""
        values: Tensor = self.critic(torch.cat([hidden, (state * self._state_weights).to(hidden.dtype)], -1))
        return values[..., 0].float()


def inputs_of(observations: NDArray[np.float32], previous_action: Tensor) -> Tensor:
    """Scale the simulator's observations. Ranges enter as nearness, to steer clear, and as logs, to see openings."""
    ranges, goal, velocity = torch.split(torch.from_numpy(observations), [BEAMS, 2, 2], 1)
    ranges, distance = ranges.clamp(_NEAREST, REACH), goal.norm(dim=1, keepdim=True)
    scan = ranges.reciprocal().sub_(0.8), ranges.log().mul_(0.7).sub_(0.4)
    aim = 2 * goal / (distance + 0.1), distance.log1p() - 1, 2 * (-distance).exp()
    return torch.cat([*scan, *aim, velocity, previous_action], 1)


def _layer(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
