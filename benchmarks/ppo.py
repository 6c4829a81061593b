"""Recurrent PPO beside sb3-contrib's: steps a second, and the time to 80% success. Both get one core.

Both have the same hidden size, epochs, simulator and scaled inputs. The task is to reach a goal in a building.
Only ours has bfloat16, a privileged critic, an entropy bonus and a falling learning rate.
"""

import time
from collections import deque
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from common import header, row, run_parts
from gymnasium.spaces import Box

from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.observations import inputs_of
from errandry_learners.navigation.ppo import PpoTraining, environment
from errandry_learners.navigation.settings import Settings
from errandry_sim.buildings.pool import prepare

TASK = Settings(steps=10_000_000, discount=0.995, trace=0.95)
OUR_SETTINGS = TASK.environments, 1024
PEER_SETTINGS = [(64, 128, 2048), (512, 32, 4096), (1024, 32, 16_384), (2048, 16, 4096)]
"""Environments, steps by each between updates, and the size of a minibatch."""
RACERS = PEER_SETTINGS[1], PEER_SETTINGS[3]
WANTED, JUDGED_ON, PATIENCE = 0.8, 1000, 6
"""The success to reach, over how many of the latest episodes, and within how many times our own time."""


@cache
def floors():
    return prepare(TASK.worlds, range(200))


class Stopwatch:
    """Follows the episodes that end, and notes when enough of the latest were successes."""

    def __init__(self, env):
        self.began, self.steps, self.latest, self.reached = time.process_time(), 0, deque(maxlen=JUDGED_ON), False
        self._step, env.step = env.step, self.step

    def step(self, actions):
        *_, info = result = self._step(actions)
        self.steps += len(actions)
        self.latest.extend(info["success"][info["_final_obs"]].tolist())
        self.reached |= sum(self.latest) >= WANTED * JUDGED_ON
        return result

    @property
    def seconds(self):
        return time.process_time() - self.began


def ours(env):
    """Give a function that does one update."""
    return PpoTraining(NavigationPolicy(replace(TASK, environments=env.num_envs))).updates(env).__next__


def peer(env, sequence, minibatch):
    """Do the same for RecurrentPPO, with one LSTM for actor and critic, heads like ours, and our discounts."""
    from sb3_contrib import RecurrentPPO

    network = {"lstm_hidden_size": TASK.hidden, "shared_lstm": True, "enable_critic_lstm": False, "net_arch": [64]}
    network |= {"log_std_init": -0.5, "activation_fn": torch.nn.ReLU}
    how = {"n_steps": sequence, "batch_size": minibatch, "n_epochs": TASK.epochs, "policy_kwargs": network}
    how |= {"learning_rate": TASK.learning_rate, "gamma": TASK.discount, "gae_lambda": TASK.trace}
    model = RecurrentPPO("MlpLstmPolicy", as_peer_env(env), device="cpu", seed=0, **how)
    return lambda: model.learn(1, reset_num_timesteps=False)


def as_peer_env(env):
    """Put the batched simulator behind Stable-Baselines3's interface, still stepping all at once."""
    from stable_baselines3.common.vec_env import VecEnv

    class Batched(VecEnv):
        def reset(self):
            return inputs_of(env.reset(seed=0)[0], torch.zeros(env.num_envs, 2)).numpy()

        def step_async(self, actions):
            self.actions = torch.from_numpy(actions)

        def step_wait(self):
            observations, gained, terminated, truncated, info = env.step(self.actions.numpy())
            ended, infos = np.flatnonzero(terminated | truncated), [{} for _ in range(env.num_envs)]
            for n, last in zip(ended, inputs_of(info["final_obs"][ended], self.actions[ended]).numpy(), strict=True):
                infos[n] = {"terminal_observation": last, "TimeLimit.truncated": not terminated[n]}
            return (
                inputs_of(observations, self.actions).numpy(),
                TASK.reward(gained, info),
                terminated | truncated,
                infos,
            )

        def get_attr(self, *_, **__):
            return [None] * env.num_envs

        set_attr = env_method = env_is_wrapped = close = get_attr

    return Batched(
        env.num_envs, Box(-np.inf, np.inf, (env.single_observation_space.shape[0] + 4,)), env.single_action_space
    )


def started(environments=None, *shape):
    """Set up our trainer, or with a setting the peer. Give its update and its stopwatch."""
    env = environment(replace(TASK, environments=environments or TASK.environments), floors())
    return peer(env, *shape) if shape else ours(env), Stopwatch(env)


def rate(*setting):
    update, watch = started(*setting)
    update()
    watch.began, watch.steps = time.process_time(), 0
    while watch.seconds < 3:
        update()
    return watch.steps / watch.seconds


def speed(_):
    """Print steps for each second of processor time, after one update to warm up."""
    header("Trainer", "Environments", "Sequence", "Minibatch", "Steps a second")
    ours, theirs = [], []
    for environments in OUR_SETTINGS:
        ours.append(rate(environments))
        row(
            "errandry",
            environments,
            TASK.sequence,
            environments * TASK.sequence // TASK.minibatches,
            f"{ours[-1]:,.0f}",
        )
    for setting in PEER_SETTINGS:
        theirs.append(rate(*setting))
        row("RecurrentPPO", *setting, f"{theirs[-1]:,.0f}")
    print(
        f"\n{max(ours) / max(theirs):.1f} times the peer's fastest, at hidden size {TASK.hidden}, {TASK.epochs} epochs"
    )


def race(_):
    """Print the processor time until success in training first reaches 80%."""
    header("Trainer", "Seconds", "Steps", "Success")
    started()[0]()
    limit = np.inf
    for setting in ((), *RACERS):
        update, watch = started(*setting)
        while not watch.reached and watch.seconds < limit:
            update()
        name, seconds = f"RecurrentPPO {setting}" if setting else "errandry", watch.seconds
        row(
            name, f"{'' if watch.reached else 'over '}{seconds:.0f}", f"{watch.steps:,}", f"{np.mean(watch.latest):.2f}"
        )
        limit = limit if setting else PATIENCE * seconds


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_parts(__doc__, {"speed": speed, "race": race})
