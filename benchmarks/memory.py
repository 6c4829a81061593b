"""What memory, burn-in and a privileged critic each add at look-alike junctions, and what the hidden state knows."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from common import FIRST_SEED, header, row, run_parts, spread
from matplotlib.figure import Figure
from probe import probe, record

from errandry.training.plots import running_mean
from errandry_learners.navigation.navigators import shipped_policy
from errandry_learners.navigation.network import ACTIONS, NavigationPolicy
from errandry_learners.navigation.observations import inputs_of
from errandry_learners.navigation.ppo import PpoTraining, environment
from errandry_learners.navigation.settings import Settings
from errandry_sim.buildings.episodes import SECONDS, Course
from errandry_sim.buildings.pool import STRIDE, gather, prepare
from errandry_sim.buildings.worlds import BUILDING, World

JUNCTIONS = World("junctions")
FULL = Settings(worlds=(JUNCTIONS,), steps=5_000_000, discount=0.995, trace=0.95)
VARIANTS = {
    "GRU": FULL,
    "without memory": replace(FULL, memory=False),
    "without burn-in": replace(FULL, burn_in=0),
    "without the privileged critic": replace(FULL, privileged=False),
}
TRAINING_SEEDS, FLOORS, EPISODES, PROBE_STEPS = range(3), 50, 500, 300
PICTURE = Path(__file__).parent.parent / "docs/memory.png"


@cache
def unseen(world, half):
    seeds = range(FIRST_SEED + half * FLOORS, FIRST_SEED + (half + 1) * FLOORS)
    return gather((0, world, Course.of(world, seed, STRIDE), np.random.default_rng(seed)) for seed in seeds)


@cache
def training_floors():
    return prepare(FULL.worlds, range(FULL.pool))


@torch.no_grad()
def failures(policy, sampled):
    """Give the share of standard episodes on unseen floors that fail, with mean actions or with sampled ones."""
    env = environment(replace(policy.settings, environments=EPISODES, seconds=SECONDS), unseen(JUNCTIONS, 0))
    seen, dice, driving, arrived = env.reset(seed=FIRST_SEED)[0], torch.Generator(), np.ones(EPISODES, bool), 0
    hidden, action = torch.zeros(EPISODES, policy.settings.hidden), torch.zeros(EPISODES, ACTIONS)
    while driving.any():
        hidden = policy.step(inputs_of(seen, action), torch.zeros(EPISODES, dtype=torch.bool), hidden)
        mean, log_std = policy.actions(hidden)
        action = (mean + sampled * log_std.exp() * torch.randn(mean.shape, generator=dice)).clamp(-1, 1)
        seen, _, _, _, info = env.step(action.numpy())
        arrived += (driving & info["success"]).sum()
        driving &= ~info["_final_obs"]
    return 1 - arrived / EPISODES


def probed(driver, world, listeners):
    """Probe each listener on the trajectories that the driver makes: fitted on some floors, and scored on others."""
    settings = replace(driver.settings, environments=200)
    frozen = [record(driver, environment(settings, unseen(world, half)), PROBE_STEPS, half) for half in range(2)]
    return [probe(policy, *frozen) for policy in listeners]


def trial(settings):
    training = PpoTraining(NavigationPolicy(settings))
    curve = [
        (each.steps / 1e6, each.success, each.episodes)
        for each in training.updates(environment(settings, training_floors()))
    ]
    policy = training.policy
    errors = (
        probed(policy, JUNCTIONS, [policy, NavigationPolicy(settings)])
        if settings == replace(FULL, seed=settings.seed)
        else []
    )
    return np.array(curve), [failures(policy, sampled) for sampled in (False, True)], errors


def junctions(options):
    """Train every variant from each seed, print the failures, and draw the curves."""
    runs = [replace(settings, seed=seed) for settings in VARIANTS.values() for seed in TRAINING_SEEDS]
    results, figure = iter(spread(trial, runs, options.workers, "trainings")), Figure((7, 3.6), layout="constrained")
    axes, errors = figure.subplots(), []
    header("Policy", "Failures, mean actions", "By seed", "Failures, sampled actions", "By seed")
    for number, name in enumerate(VARIANTS):
        curves, failed, probes = zip(*(next(results) for _ in TRAINING_SEEDS), strict=True)
        errors += [each for each in probes if each]
        cells = [
            (f"{np.mean(shares):.3f}", ", ".join(f"{each:.3f}" for each in shares)) for shares in np.transpose(failed)
        ]
        row(name, *cells[0], *cells[1])
        shares = np.array([running_mean(each[:, 1], 20) / running_mean(each[:, 2], 20).clip(1) for each in curves])
        axes.plot(curves[0][:, 0], shares.mean(0), f"C{number}", label=name)
        axes.fill_between(curves[0][:, 0], shares.min(0), shares.max(0), color=f"C{number}", alpha=0.2, lw=0)
    axes.set(
        xlabel="million steps", ylabel="success in training", ylim=(0, 1), title="Junctions: mean and range of 3 seeds"
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(PICTURE, dpi=100)
    report_probes(("the GRU", "an untrained GRU"), np.mean(errors, axis=0))


def buildings(_):
    """Probe the shipped policy."""
    trained = shipped_policy("end_to_end")
    report_probes(
        ("end_to_end", "an untrained GRU"), probed(trained, BUILDING, [trained, NavigationPolicy(trained.settings)])
    )


def report_probes(names, errors):
    header("Hidden state of", "Position RMSE (m)", "Mean heading error (rad)")
    for name, pair in zip(names, errors, strict=True):
        row(name, *(f"{error:.2f}" for error in pair))


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_parts(__doc__, {"junctions": junctions, "buildings": buildings})
