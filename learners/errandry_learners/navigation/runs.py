"""A whole training run: its checkpoints, its curves and Ctrl-C."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from errandry.errors import InputError, Where
from errandry.training.plots import plot_series
from errandry.training.saving import curve_file
from errandry_learners.navigation.checkpoints import output_for, read_policy, write_training
from errandry_learners.navigation.driving import mostly_arrives
from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.ppo import Environment, Point, PpoTraining, environment
from errandry_learners.navigation.settings import Settings

_CHECKPOINT_SECONDS = 15.0
_RECENT = 20
_MEASURES = ("success", "collision", "spl")


def begin(settings: Settings, start_from: Path | None = None) -> PpoTraining:
    """Set up a new training, from random weights or from those in a file."""
    if start_from is None:
        return PpoTraining(NavigationPolicy(settings))
    earlier = read_policy(start_from)
    if earlier.settings.foresight != settings.foresight:
        raise InputError("it is a policy for the other navigator; say which with --navigator", Where(str(start_from)))
    policy = NavigationPolicy(replace(settings, hidden=earlier.settings.hidden, encoder=earlier.settings.encoder))
    policy.load_state_dict(earlier.state_dict())
    return PpoTraining(policy)


def run(
    training: PpoTraining,
    out: Path,
    on_update: Callable[[PpoTraining], None] = lambda _: None,
    env: Environment | None = None,
    judge: Callable[[NavigationPolicy], bool] = mostly_arrives,
) -> None:
    """Train until the budget is spent, writing the policy every few seconds, at the end, and before Ctrl-C is raised.

    An earlier policy at `out` is replaced only at the end, if `judge` passes the new one. Until then the new one is
    beside it. `training.output.path` says where.
    """
    if training.finished:
        raise InputError("its training is finished; to train it further, give it as --model", Where(str(out)))
    training.output = output = output_for(training.policy.settings, out)
    if training.resumed_from == out:
        output.path = out

    def updates(env: Environment) -> Generator[None, None, None]:
        written_at = time.monotonic()
        for _ in training.updates(env):
            on_update(training)
            if time.monotonic() - written_at > _CHECKPOINT_SECONDS:
                write_training(training, output.path)
                written_at = time.monotonic()
            yield

    steps = updates(env or environment(training.policy.settings))
    output.train(steps, partial(write_training, training), lambda _: judge(training.policy), finish_step=True)
    _plot(training.curve, out.name, curve_file(output.path))
    if output.interrupted:
        raise KeyboardInterrupt


def recent(curve: Sequence[Point]) -> dict[str, float]:
    """Give the mean success, collision and SPL of the episodes that ended in the last few updates."""
    episodes = max(1.0, sum(point.episodes for point in curve[-_RECENT:]))
    return {name: sum(getattr(point, name) for point in curve[-_RECENT:]) / episodes for name in _MEASURES}


def updates_left(training: PpoTraining) -> int:
    """Count the updates until the budget is spent."""
    settings = training.policy.settings
    return math.ceil((settings.steps - training.steps) / (settings.environments * settings.sequence))


def _plot(curve: Sequence[Point], title: str, path: Path) -> None:
    series = {name: [getattr(point, name) / max(point.episodes, 1) for point in curve] for name in _MEASURES}
    plot_series([point.steps / 1e6 for point in curve], "million steps", series, title, path)
