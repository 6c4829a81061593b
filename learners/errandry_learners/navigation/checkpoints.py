"""A navigation policy's file. Until its training is finished, it also holds the optimiser's state."""

from pathlib import Path

import torch
from pydantic import TypeAdapter

from errandry.files import replacing
from errandry_learners.navigation.network import Policy
from errandry_learners.navigation.ppo import Point, Training
from errandry_learners.navigation.settings import Settings
from errandry_learners.weights import WeightFormat

FORMAT = WeightFormat("errandry-navigation-policy", 1, "a navigation policy")

_SETTINGS = TypeAdapter(Settings)
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def write_training(training: Training, path: Path) -> None:
    """Write the weights, the settings and the curve, or leave the file that was there."""
    tensors = {**training.policy.state_dict(), "curve": torch.tensor(training.curve, dtype=torch.float64)}
    if training.curve and not training.finished:
        for name, weight in training.policy.named_parameters():
            tensors |= {f"{moment}.{name}": training.optimiser.state[weight][moment] for moment in _MOMENTS}
    with replacing(path) as draft:
        FORMAT.write(draft, tensors, {"settings": _SETTINGS.dump_python(training.policy.settings, mode="json")})


def read_policy(path: Path) -> Policy:
    """Read the policy alone."""
    with FORMAT.reading(path) as (tensors, header):
        policy = Policy(_SETTINGS.validate_python(header["settings"]))
        policy.load_state_dict({name: tensors[name] for name in policy.state_dict()})
    return policy


def read_training(path: Path) -> Training:
    """Take up a training where it was written."""
    training = Training(read_policy(path))
    with FORMAT.reading(path) as (tensors, _):
        training.curve = [Point(*row) for row in tensors["curve"].tolist()]
        if training.curve and not training.finished:
            for name, weight in training.policy.named_parameters():
                moments = {moment: tensors[f"{moment}.{name}"] for moment in _MOMENTS}
                if any(moments[moment].shape != weight.shape for moment in _MOMENTS[1:]):
                    raise ValueError(f"the optimiser's state does not fit {name}")
                training.optimiser.state[weight] = moments
    return training
