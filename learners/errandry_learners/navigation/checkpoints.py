"""A navigation policy's file. Until its training is finished, it also holds the optimiser's state."""

import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import TypeAdapter

from errandry.errors import InputError, Where
from errandry.reading.files import check_plot, readable_by, replacing
from errandry.training.saving import ModelOutput, curve_file
from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.ppo import Point, PpoTraining
from errandry_learners.navigation.settings import Settings
from errandry_learners.weights import WeightFormat

FORMAT = WeightFormat("errandry-navigation-policy", 1, "a navigation policy")
MAX_LAYERS, MAX_WIDTH = 4, 1024
MAX_POOL, MAX_BATCH = 5_000, 200_000
"""For a training to be resumed: its prepared worlds, and the steps that one update learns from."""

_COUNTS = ("steps", "environments", "sequence", "epochs", "minibatches")
_SETTINGS = TypeAdapter(Settings)
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def write_training(training: PpoTraining, path: Path) -> None:
    """Write the weights, the settings and the curve, or leave the file that was there."""
    tensors = {**training.policy.state_dict(), "curve": torch.tensor(training.curve, dtype=torch.float64)}
    if training.curve and not training.finished:
        for name, weight in training.policy.named_parameters():
            tensors |= {f"{moment}.{name}": training.optimiser.state[weight][moment] for moment in _MOMENTS}
    with replacing(path) as draft:
        FORMAT.write(draft, tensors, {"settings": _SETTINGS.dump_python(training.policy.settings, mode="json")})


def output_for(settings: Settings, out: Path) -> ModelOutput:
    """Give a training's output. Refuse settings that could not be read back, and an `out` with another kind of file."""
    _check_network(settings)
    _check_training(settings)

    def read_alike(path: Path) -> None:
        earlier = _read(path).settings
        if (earlier.skills, earlier.cues, earlier.foresight) != (settings.skills, settings.cues, settings.foresight):
            raise InputError("it has another purpose")

    purpose = "skills" if settings.skills else "this navigator"
    output = ModelOutput(out, readable_by(read_alike), f"a policy for {purpose}")
    check_plot(curve_file(out))
    return output


def read_policy(path: Path, skills: Sequence[str] = (), cues: int = 0) -> NavigationPolicy:
    """Read the policy alone. It must be for these skills and so many cues; a navigator's has neither."""
    policy = _read(path)
    if (policy.settings.skills, policy.settings.cues) != (len(skills), cues):
        raise InputError(f"it is not a policy for {', '.join(skills) or 'a navigator'}", Where(str(path)))
    return policy


def read_training(path: Path) -> PpoTraining:
    """Take up a navigator's training where it was written. It goes on in the same file."""
    training = PpoTraining(read_policy(path))
    with FORMAT.reading(path) as (tensors, _):
        _check_training(training.policy.settings)
        training.curve = [Point(*map(float, row)) for row in tensors["curve"].tolist()]
        if training.curve and not training.finished:
            for name, weight in training.policy.named_parameters():
                moments = {moment: tensors[f"{moment}.{name}"].float() for moment in _MOMENTS}
                if [each.shape for each in moments.values()] != [(), weight.shape, weight.shape]:
                    raise ValueError(f"the optimiser's state does not fit {name}")
                training.optimiser.state[weight] = moments
    training.resumed_from = path
    return training


def _read(path: Path) -> NavigationPolicy:
    with FORMAT.reading(path) as (tensors, header):
        settings = _SETTINGS.validate_python(header["settings"], extra="forbid")
        _check_network(settings)
        policy = NavigationPolicy(settings)
        policy.load_state_dict({name: tensors[name] for name in policy.state_dict()})
    return policy


def _check_network(settings: Settings) -> None:
    _check_range("the number of layers", len(settings.encoder), 1, MAX_LAYERS)
    for width in (*settings.encoder, settings.hidden):
        _check_range("a layer's width", width, 1, MAX_WIDTH)
    for inputs in (settings.skills, settings.cues):
        _check_range("the number of skills or cues", inputs, 0, MAX_WIDTH)


def _check_training(settings: Settings) -> None:
    for name, value in vars(settings).items():
        if isinstance(value, int | float):
            _check_range(name, value, 1 if name in _COUNTS else 0, sys.maxsize)
    _check_range("the number of kinds of world", len(settings.worlds), 1, MAX_POOL)
    _check_range("pool", settings.pool, 1, MAX_POOL)
    _check_range("an update's steps", settings.environments * (settings.sequence + settings.burn_in), 1, MAX_BATCH)


def _check_range(what: str, value: float, minimum: int, maximum: int) -> None:
    if not minimum <= value <= maximum:
        raise InputError(f"{what} is {value:,}, and it may be {minimum:d} to {maximum:,}")
