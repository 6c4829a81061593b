"""Recurrent PPO: collect a sequence in every environment, estimate advantages, update, and repeat."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from errandry.training.saving import ModelOutput
from errandry_learners.gradients import clipped_gain, descend, estimate_advantages
from errandry_learners.navigation.foresight import Foreseeing
from errandry_learners.navigation.network import ACTIONS, NavigationPolicy
from errandry_learners.navigation.observations import inputs_of
from errandry_learners.navigation.settings import Settings
from errandry_sim.buildings.pool import Pool
from errandry_sim.buildings.vector import NavigationEnv

type Environment = VectorEnv[Any, Any, Any]
"""A vector environment that restarts in the same step, and whose `info` is like `NavigationEnv`'s."""


class RolloutStep(NamedTuple):
    """One step of every environment or, stacked with time first, sequences. `hidden` is the state before the step."""

    inputs: Tensor
    starts: Tensor
    hidden: Tensor
    state: Tensor
    action: Tensor
    log: Tensor
    value: Tensor
    reward: Tensor
    discount: Tensor


class Point(NamedTuple):
    """A point of the learning curve: the totals so far, and counts of the episodes that ended since the last one."""

    steps: float
    seconds: float
    episodes: float
    success: float
    collision: float
    spl: float


def environment(settings: Settings, pool: Pool | None = None) -> Environment:
    """Make the batched simulator for the settings' task, on newly laid floors unless it is given a pool."""
    floors = pool or settings.pool
    env = NavigationEnv(settings.environments, settings.worlds, floors, settings.waypoint, settings.seconds)
    return Foreseeing(env) if settings.foresight else env


class Collector:
    """Drives every environment with actions that are sampled from a policy."""

    def __init__(self, policy: NavigationPolicy, env: Environment, seed: int) -> None:
        self._policy, self._env = policy, env
        self.dice = torch.Generator().manual_seed(seed)
        observations, info = env.reset(seed=seed)
        self._inputs = inputs_of(observations, torch.zeros(env.num_envs, ACTIONS))
        self._state = torch.tensor(info["state"])
        self._starts = torch.ones(env.num_envs, dtype=torch.bool)
        self._hidden = torch.zeros(env.num_envs, policy.settings.hidden)
        self.tally = np.zeros(4)
        """Episodes that have ended, their successes, their collisions, and the sum of their SPL."""

    @torch.no_grad()
    def step(self) -> RolloutStep:
        """Act once. Where the time limit cuts an episode short, the reward includes the value of what was to come."""
        policy, settings = self._policy, self._policy.settings
        hidden = policy.step(self._inputs, self._starts, self._hidden)
        actions = policy.actions(hidden, self._inputs)
        action = actions.mean + actions.log_std.exp() * torch.randn(actions.mean.shape, generator=self.dice)
        taken = action.clamp(-1, 1)
        observations, gained, terminated, truncated, info = self._env.step(taken.numpy())

        reward = torch.tensor(settings.reward(gained, info), dtype=torch.float32)
        if len(cut := np.flatnonzero(truncated & ~terminated)):
            last = policy.step(inputs_of(info["final_obs"][cut], taken[cut]), torch.zeros(len(cut)).bool(), hidden[cut])
            reward[cut] += settings.discount * policy.value(last, torch.tensor(info["final_state"][cut]))
        ended = torch.from_numpy(terminated | truncated)
        self.tally += [int(ended.sum()), info["success"].sum(), info["collision"].sum(), info["spl"].sum()]

        before = self._inputs, self._starts, self._hidden, self._state
        log_prob, value = actions.log_density(action), policy.value(hidden, self._state)
        self._inputs, self._state = inputs_of(observations, taken * ~ended[:, None]), torch.tensor(info["state"])
        self._starts, self._hidden = ended, hidden
        return RolloutStep(*before, action, log_prob, value, reward, settings.discount * ~ended)

    @torch.no_grad()
    def value(self) -> Tensor:
        """Estimate the return from where each environment is now."""
        return self._policy.value(self._policy.step(self._inputs, self._starts, self._hidden), self._state)


class PpoTraining:
    """A policy with all that its training needs in order to go on.

    Attributes:
        resumed_from: The checkpoint that it was read from, which later ones may replace.
        output: Where `runs.run` wrote it, and whether it reaches the goal.
    """

    output: ModelOutput

    def __init__(self, policy: NavigationPolicy) -> None:
        self.policy = policy
        self.optimiser = torch.optim.Adam(policy.parameters(), betas=(0.9, 0.99), eps=1e-6, fused=True)
        self.curve: list[Point] = []
        self.resumed_from: Path | None = None

    @property
    def steps(self) -> int:
        """The number of steps that it has learned from."""
        return int(self.curve[-1].steps) if self.curve else 0

    @property
    def finished(self) -> bool:
        """Whether the budget is spent."""
        return self.steps >= self.policy.settings.steps

    def updates(self, env: Environment) -> Iterator[Point]:
        """Train until the budget is spent, pausing after each update."""
        torch.set_num_threads(1)  # the batches are small, and sums keep one order
        settings = self.policy.settings
        collector = Collector(self.policy, env, settings.seed + self.steps)
        window: list[RolloutStep] = []
        while not self.finished:
            began = time.perf_counter()
            with _fast_arithmetic():
                window += (collector.step() for _ in range(settings.burn_in + settings.sequence - len(window)))
                next_value = collector.value()
            self._update(window, next_value, collector.dice)
            del window[: settings.sequence]
            seconds = time.perf_counter() - began + (self.curve[-1].seconds if self.curve else 0.0)
            self.curve.append(Point(self.steps + env.num_envs * settings.sequence, seconds, *collector.tally.tolist()))
            collector.tally[:] = 0
            yield self.curve[-1]

    def _update(self, window: list[RolloutStep], next_value: Tensor, rng: torch.Generator) -> None:
        settings = self.policy.settings
        terms = [(step.reward, step.value, step.discount) for step in window]
        advantages = torch.stack(estimate_advantages(terms, next_value, settings.trace))
        sequences = stacked(window)
        sequences = sequences._replace(inputs=sequences.inputs.to(window[-1].hidden.dtype))
        remaining = 1 - self.steps / settings.steps
        self.optimiser.param_groups[0]["lr"] = settings.learning_rate * remaining
        for _ in range(settings.epochs):
            for part in torch.randperm(len(next_value), generator=rng).chunk(settings.minibatches):
                batch = RolloutStep(*(each.index_select(1, part) for each in sequences))
                with _fast_arithmetic():
                    total = loss(self.policy, batch, advantages[:, part], settings.entropy * remaining)
                descend(self.optimiser, total)


def stacked(steps: list[RolloutStep]) -> RolloutStep:
    """Join steps into sequences. Of the hidden states only the first is kept, as the rest follow from it."""
    columns = dict(zip(RolloutStep._fields, zip(*steps, strict=True), strict=True), hidden=(steps[0].hidden,))
    return RolloutStep(*map(torch.stack, columns.values()))


def loss(policy: NavigationPolicy, batch: RolloutStep, advantages: Tensor, entropy_bonus: float) -> Tensor:
    """Give PPO's loss on sequences. Their burn-in steps only bring the stored hidden state up to date."""
    burn_in, hidden = policy.settings.burn_in, batch.hidden[0]
    if burn_in:
        with torch.no_grad():
            hidden = policy(batch.inputs[:burn_in], batch.starts[:burn_in], hidden)[-1]
        torch.clear_autocast_cache()  # weights that were cast without a gradient would stay without one
    batch, advantages = RolloutStep(*(each[burn_in:] for each in batch)), advantages[burn_in:]
    hidden = policy(batch.inputs, batch.starts, hidden)
    actions = policy.actions(hidden, batch.inputs)
    normalised = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-6)
    gain = clipped_gain(actions.log_density(batch.action) - batch.log, normalised, policy.settings.clip)
    value_loss = (policy.value(hidden, batch.state) - (batch.value + advantages)).square().mean()
    return value_loss - gain - entropy_bonus * actions.log_std.sum()


def _fast_arithmetic() -> torch.autocast:
    """Multiply in bfloat16 where the processor has instructions for it. Elsewhere it would be slower."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
