"""Running a trained policy."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from errandry_learners.navigation.network import ACTIONS, NavigationPolicy
from errandry_learners.navigation.observations import inputs_of
from errandry_learners.navigation.ppo import environment

_TRIALS = 24


class Drivers:
    """Runs a policy on some bases, taking the mean action."""

    def __init__(self, policy: NavigationPolicy, count: int = 1) -> None:
        torch.set_num_threads(1)
        self._policy = policy
        self._hidden, self._action = torch.zeros(count, policy.settings.hidden), torch.zeros(count, ACTIONS)

    @torch.no_grad()
    def act(self, observations: NDArray[np.float32], starts: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Choose the speeds and turn rates, as shares of their limits. Memory is cleared where an episode `starts`."""
        fresh = torch.from_numpy(starts)
        inputs = inputs_of(observations, self._action * ~fresh[:, None])
        self._hidden = self._policy.step(inputs, fresh, self._hidden)
        self._action = self._policy.actions(self._hidden, inputs).mean.clamp(-1, 1)
        return self._action.numpy()


def mostly_arrives(policy: NavigationPolicy) -> bool:
    """Tell whether a navigator's policy succeeds in most of a few training episodes. Some succeed by chance."""
    settings = policy.settings
    floors = min(settings.pool, max(_TRIALS, len(settings.worlds)))
    env, drivers = environment(replace(settings, environments=_TRIALS, pool=floors)), Drivers(policy, _TRIALS)
    observations, _ = env.reset(seed=settings.seed)
    ended, successes = np.zeros(_TRIALS, bool), 0
    while not ended.all():
        observations, _, terminated, truncated, info = env.step(drivers.act(observations, ended))
        successes += int((info["success"] & ~ended).sum())
        ended |= terminated | truncated
    return 2 * successes > _TRIALS
