import json
import subprocess
import sys

import pytest
from embedding import replaced
from torch.nn.utils import parameters_to_vector

import errandry
from errandry_learners.embedding.network import read_policy
from errandry_learners.embedding.trainer import FINE_TUNING
from tests.support.paths import ROOT

SHIPPED = ROOT / "missions/sorting.embedding.safetensors"
SEED = 10_001


@pytest.mark.parametrize("cubes", [1, 4, 12, 32])
def test_one_set_of_weights_sorts_any_number_of_cubes(cubes):
    result = errandry.run(
        errandry.load("sorting", settings={"world.cubes": cubes}), selector="embedding", backend="model"
    )
    assert (result.success, len(result.steps)) == (True, 4 * cubes + 7)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sorting", "fetch_mug"])
def test_the_shipped_policies_cope_with_faults_and_with_physics(name):
    mission = errandry.load(name, suite="faults", backend="model")
    assert (
        sum(errandry.run(mission, selector="embedding", backend="model", seed=SEED + n).success for n in range(40))
        >= 39
    )
    assert errandry.run(name, selector="embedding", seed=SEED).success
    assert (ROOT / f"missions/{name}.embedding.safetensors").stat().st_size < 2_000_000


@pytest.mark.parametrize("skill", ["open_door", "to_box"])
def test_it_uses_skills_and_a_precondition_that_it_never_saw(tmp_path, skill):
    result = errandry.run(replaced(tmp_path, skill), selector="embedding", backend="model", model=SHIPPED)
    assert result.success
    assert "renamed" in [step.skill for step in result.steps]


@pytest.mark.slow
def test_it_learns_a_plugins_mission_repeatably_and_goes_on_from_a_model(building, tmp_path):
    mission = building("lies_in(p1, study)", "lies_in(p1, porch)", limits={"skills": 20})
    for name in ("a", "b"):
        errandry.train(mission, "embedding", tmp_path / name, attempts=40)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    training = errandry.train(mission, "embedding", tmp_path / "c", attempts=2500)
    assert len(training.history) == 2500
    errandry.train(mission, "embedding", tmp_path / "d", attempts=4, backend="bare", start_from=tmp_path / "c")
    result = errandry.run(mission, selector="embedding", model=tmp_path / "d")
    assert result.success
    assert len(result.steps) <= 6


@pytest.mark.slow
def test_it_can_be_fine_tuned_in_pybullet(tmp_path):
    mission = errandry.load("sorting", settings={"world.cubes": 1})
    errandry.train(mission, "embedding", tmp_path / "m", attempts=1, backend="pybullet", start_from=SHIPPED)
    before, after = (parameters_to_vector(read_policy(path).parameters()) for path in (SHIPPED, tmp_path / "m"))
    steps = FINE_TUNING.epochs * FINE_TUNING.minibatches
    moved = (after - before).abs().max().item() / FINE_TUNING.learning_rate
    assert 0.05 < moved < steps  # each of Adam's steps is about its rate, which decays to a twentieth
    assert errandry.run(mission, selector="embedding", backend="model", model=tmp_path / "m").success


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:-100], "cannot read it as a safetensors file"),
        (lambda content: content.replace(b'version\\": 1', b'version\\": 9'), "format version is 9"),
        (lambda content: (ROOT / "missions/fetch_mug.embedding.safetensors").read_bytes(), "trained on another job"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, change, message):
    (tmp_path / "m").write_bytes(change(SHIPPED.read_bytes()))
    with pytest.raises(errandry.InputError, match=message):
        errandry.Execution(errandry.load("sorting"), selector="embedding", model=tmp_path / "m")


@pytest.mark.slow
def test_without_torch_the_message_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; from errandry.cli import main; main()"
    arguments = ["run", "sorting", "--selector", "embedding", "--json"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 2
    assert "[neural]" in json.loads(done.stdout)["error"]
