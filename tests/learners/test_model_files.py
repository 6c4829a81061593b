"""Q-tables and networks' files as people save them, damaged, and of the wrong kind."""

import json
import random
from dataclasses import replace

import pytest
import safetensors.torch
import torch

import errandry
from errandry.selectors.base import Episode
from errandry_learners.embedding import network
from errandry_learners.embedding.lexicon import Lexicon
from errandry_learners.navigation import runs
from errandry_learners.navigation.checkpoints import FORMAT, read_policy, read_training, write_training
from errandry_learners.navigation.ppo import Point
from errandry_learners.navigation.settings import RECIPES
from errandry_learners.objective import objective_of
from errandry_learners.tabular.table import read_tables, write_tables
from tests.support.paths import ROOT

TABLE = ROOT / "missions/sorting.q.json"
NAVIGATOR = ROOT / "missions/end_to_end.navigation.safetensors"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_table_saved_on_windows_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "ma clé.json").write_text(TABLE.read_text(), encoding, newline="\r\n")
    assert read_tables(path) == read_tables(TABLE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": {"s": {"Pick": 1.0}}}, r"in the state \[s\], unknown action 'Pick'; did you mean 'pick'"),
        ({"states": {"s": {"pick": "1.0"}}}, "states > s > pick: Input should be a valid number"),
        ({"states": {"s": {"pick": float("nan")}}}, "finite number"),
        ({"notes": ""}, "unknown key 'notes'"),
    ],
)
def test_an_edited_table_is_not_misread(write, change, message):
    file = json.loads(TABLE.read_text())
    next(iter(file["tables"].values())).update(change)
    with pytest.raises(errandry.InputError, match=message):
        read_tables(write("q.json", json.dumps(file)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "tensors", "message"),
    [
        ({"hidden": 30_000}, {}, "a layer's width is 30,000, and it may be 1 to 1,024"),
        ({"encoder": []}, {}, "the number of layers is 0"),
        ({"hidden": 64}, {}, "size mismatch for gru.weight_ih"),
        ({"hiden": 64}, {}, "hiden: Unexpected keyword"),
        ({"environments": 10**9}, {}, "an update's steps"),
        ({"minibatches": 0}, {}, "minibatches is 0"),
        ({"worlds": [{"kind": "moon"}]}, {}, "m: unknown world 'moon'"),
        ({"steps": 10**9}, {}, "it lacks 'step.state_weight'"),
        ({}, {"log_std": torch.tensor([1e300, 0], dtype=torch.float64)}, "log_std holds other things"),
    ],
)
def test_a_damaged_policy_is_refused_before_anything_is_built(tmp_path, settings, tensors, message):
    with FORMAT.reading(NAVIGATOR) as (weights, header):
        header["settings"] |= settings
    safetensors.torch.save_file(weights | tensors, tmp_path / "m", {"errandry": json.dumps(header)})
    with pytest.raises(errandry.InputError, match=message):
        read_training(tmp_path / "m")


@pytest.mark.slow
def test_a_policy_for_another_purpose_is_refused():
    for read in (read_policy, read_training):
        with pytest.raises(errandry.InputError, match="not a policy for a navigator"):
            read(ROOT / "missions/fetch_2d.skills.safetensors")
    with pytest.raises(errandry.InputError, match="for the other navigator"):
        runs.begin(replace(RECIPES["hybrid"], pool=1), NAVIGATOR)


@pytest.mark.slow
def test_a_table_of_any_size_is_read_once_for_all_seeds(tmp_path):
    mission, path = errandry.load("fetch_mug", suite="small"), tmp_path / "q.json"
    (shipped,) = read_tables(ROOT / "missions/fetch_mug.q.json").tables.values()
    states = {f"{'fact ' * 200}{number}": {"place": float(number)} for number in range(35_000)} | shipped.states
    write_tables(path, "fetch_mug", {}, {objective_of(mission.program().tasks[0]): states})
    assert path.stat().st_size > 35_000_000
    assert errandry.run(mission, selector="q", backend="model", model=path).success
    missions = mission, errandry.load("fetch_mug")
    make = mission.registry.get("selector", "q")
    first, second = (make(each.program(1).tasks[0], Episode(random.Random(0), path)).values for each in missions)
    assert first is second
    assert first == states


@pytest.mark.slow
def test_a_large_file_that_is_no_table_is_not_parsed(write):
    with pytest.raises(errandry.InputError, match="larger than the limit of 20 MB"):
        read_tables(write("data.json", "[" + "0," * 10_000_000 + "0]"))


@pytest.mark.slow
def test_an_embedding_policy_with_a_long_header_is_read(tmp_path):
    lexicon = Lexicon([f"shelf_{number:030}" for number in range(40_000)], ["?", "at"])
    network.write_policy(network.EmbeddingPolicy(lexicon), tmp_path / "m", {})
    assert network.read_policy(tmp_path / "m").lexicon == lexicon


@pytest.mark.slow
def test_too_many_words_are_refused_before_training(write, tmp_path):
    facts = "".join(f"@belief\ndef fact{number}(): ...\n" for number in range(3000))
    plugin = write(
        "wordy.py", f"from errandry import belief, skill\n{facts}@skill(effects='fact0()')\ndef act(robot): ..."
    )
    mission = errandry.load(write("m.yaml", "name: m\nuses: [wordy]\ngoal: fact0()"), [plugin])
    with pytest.raises(errandry.InputError, match="1 to 3,000 words"):
        errandry.train(mission, "embedding", tmp_path / "out", [lambda _: pytest.fail("it trained")])


@pytest.mark.slow
def test_the_largest_navigation_policy_is_read(tmp_path):
    training = runs.begin(replace(RECIPES["end_to_end"], encoder=(1024,) * 4, hidden=1024))
    sum(weight.sum() for weight in training.policy.parameters()).backward()
    training.optimiser.step()
    training.curve.append(Point(1, 1, 0, 0, 0, 0))
    write_training(training, tmp_path / "m")
    assert (tmp_path / "m").stat().st_size > 100_000_000
    assert read_training(tmp_path / "m").curve == training.curve


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"hidden": 1025}, {"pool": 5001}, {"environments": 10_000}, {"steps": 10**19}])
def test_navigation_settings_that_could_not_be_read_are_refused_before_training(tmp_path, change):
    with pytest.raises(errandry.InputError, match="and it may be 1 to"):
        runs.run(runs.begin(replace(RECIPES["end_to_end"], **change)), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_weights_that_have_diverged_leave_the_last_checkpoint(tmp_path):
    write_training(training := runs.begin(RECIPES["end_to_end"]), tmp_path / "m")
    training.policy.log_std.data[0] = float("nan")
    with pytest.raises(errandry.InputError, match="m: the training has diverged: log_std"):
        write_training(training, tmp_path / "m")
    assert read_policy(tmp_path / "m").log_std.isfinite().all()
