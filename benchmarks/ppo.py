"""Recurrent PPO: its speed beside sb3-contrib's, and what the shipped policies' hidden states know of the pose."""

import time
from dataclasses import replace

import numpy as np
import torch
from common import arguments, header, row

from errandry_learners.navigation.navigators import shipped_policy
from errandry_learners.navigation.network import Policy
from errandry_learners.navigation.ppo import Training, environment
from errandry_learners.navigation.probe import probe, record
from errandry_learners.navigation.settings import RECIPES
from errandry_sim.buildings.episodes import Course
from errandry_sim.buildings.pool import STRIDE, gather
from errandry_sim.buildings.worlds import BUILDING

TIMED = replace(RECIPES["hybrid"], pool=16)
PEER_SETTINGS = [(64, 128, 2048), (512, 32, 4096), (1024, 32, 16_384), (2048, 16, 4096)]
"""Environments, steps by each between updates, and the size of a minibatch."""
PROBE_STEPS = 300


def our_rate(settings):
    """Measure steps for each second of processor time, after one update to warm up."""
    updates = Training(Policy(settings)).updates(environment(settings))
    first, began = next(updates), time.process_time()
    *_, last = (next(updates) for _ in range(8))
    return (last.steps - first.steps) / (time.process_time() - began)


def peer_rate(settings, minibatch):
    """Do the same for RecurrentPPO, with one LSTM for actor and critic, and heads of one layer like ours."""
    from sb3_contrib import RecurrentPPO

    network = {"lstm_hidden_size": settings.hidden, "shared_lstm": True, "enable_critic_lstm": False, "net_arch": [64]}
    how = {"n_steps": settings.sequence, "batch_size": minibatch, "n_epochs": settings.epochs, "policy_kwargs": network}
    peer = RecurrentPPO("MlpLstmPolicy", as_peer_env(environment(settings)), device="cpu", seed=0, **how)
    first, began = peer.learn(1).num_timesteps, time.process_time()
    peer.learn(32_768, reset_num_timesteps=False)
    return (peer.num_timesteps - first) / (time.process_time() - began)


def as_peer_env(env):
    """Put the batched simulator behind Stable-Baselines3's interface, still stepping all at once."""
    from stable_baselines3.common.vec_env import VecEnv

    class Batched(VecEnv):
        def reset(self):
            return env.reset(seed=0)[0]

        def step_async(self, actions):
            self.actions = actions

        def step_wait(self):
            observations, rewards, terminated, truncated, info = env.step(self.actions)
            infos = [{} for _ in range(env.num_envs)]
            for n in np.flatnonzero(terminated | truncated):
                infos[n] = {"terminal_observation": info["final_obs"][n], "TimeLimit.truncated": not terminated[n]}
            return observations, rewards, terminated | truncated, infos

        def get_attr(self, *_, **__):
            return [None] * env.num_envs

        set_attr = env_method = env_is_wrapped = close = get_attr

    return Batched(env.num_envs, env.single_observation_space, env.single_action_space)


def speed(_):
    """Print steps a second for each, with the same epochs, hidden size and simulator."""
    header("Trainer", "Environments", "Sequence", "Minibatch", "Steps a second")
    ours, rates = our_rate(TIMED), []
    size = TIMED.environments * TIMED.sequence // TIMED.minibatches
    row("errandry", TIMED.environments, TIMED.sequence, size, f"{ours:,.0f}")
    for environments, sequence, minibatch in PEER_SETTINGS:
        rates.append(peer_rate(replace(TIMED, environments=environments, sequence=sequence), minibatch))
        row("RecurrentPPO", environments, sequence, minibatch, f"{rates[-1]:,.0f}")
    print(f"\n{ours / max(rates):.1f} times the peer's fastest, at hidden size {TIMED.hidden}, {TIMED.epochs} epochs")


def pose(options):
    """Print the probe's errors. It is fitted in one set of unseen buildings and scored in another."""
    trained = shipped_policy("end_to_end")
    settings = replace(trained.settings, environments=2 * options.episodes)
    pools = (
        gather((0, BUILDING, Course.of(BUILDING, seed, STRIDE), np.random.default_rng(seed)) for seed in seeds)
        for seeds in (options.seeds[::2], options.seeds[1::2])
    )
    fitted_on, scored_on = (
        record(trained, environment(settings, pool), PROBE_STEPS, n) for n, pool in enumerate(pools)
    )
    header("Hidden state of", "Position RMSE (m)", "Mean heading error (rad)")
    policies = {
        "end_to_end": trained,
        "an untrained GRU": Policy(settings),
        "an untrained GRU without memory": Policy(replace(settings, memory=False)),
    }
    for name, policy in policies.items():
        row(name, *(f"{error:.2f}" for error in probe(policy, fitted_on, scored_on)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {"speed": speed, "probe": pose}
    options = arguments(__doc__, parts)
    for part in options.parts:
        parts[part](options)
