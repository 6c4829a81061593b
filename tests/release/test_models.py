"""Each kind of model that 0.1.0 trained gives the answers that it gave then."""

import numpy as np
import pytest

import errandry
from errandry_learners.navigation.checkpoints import read_policy
from errandry_learners.navigation.navigators import EndToEndNavigator, hybrid
from errandry_learners.stance.policy import read_stance
from tests.support import model_probes
from tests.support.frozen import EXPECTED, unpack

ANSWERS = EXPECTED["models"]


@pytest.fixture
def models(tmp_path):
    return unpack("models.zip", tmp_path / "models")


def test_a_q_table(sources, models):
    mission = errandry.load(sources / "missions/sorting.yaml", settings={"world.cubes": 1})
    assert model_probes.choices(mission, "q", models / "q.json") == ANSWERS["q"]


def test_an_embedding_policy(sources, models):
    folder = sources / "examples/greenhouse"
    mission = errandry.load(folder / "greenhouse.yaml", [folder / "greenhouse.py"])
    assert model_probes.choices(mission, "embedding", models / "embedding.safetensors") == ANSWERS["embedding"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "navigator"), [("end_to_end", EndToEndNavigator), ("hybrid", hybrid)])
def test_a_navigation_policy(models, name, navigator):
    commands = model_probes.commands(navigator, read_policy(models / f"{name}.safetensors"))
    assert commands == pytest.approx(np.array(ANSWERS[name]), abs=1e-4)


def test_a_stance_policy(models):
    policy = read_stance(models / "stance.safetensors")
    assert model_probes.stances(policy) == ANSWERS["stance"]
    assert list(policy.best_constant) == ANSWERS["best_constant"]
