import json
from collections import Counter

import pytest

import errandry
from errandry_learners.adaptive import policy
from errandry_learners.adaptive.disagreements import disagreements
from errandry_learners.adaptive.model import read_model, write_model
from tests.support.paths import PACKING
from tests.support.regrets import scored

BREAKS = {"throw": {"chance": 0.15, "effects": "broken(part)"}, "slide": 0.5}
FALLS = {"throw": {"chance": 0.4, "effects": "fallen(part)"}, "slide": 0.3}
FRAGILE = {"throw": {"chance": 0.7, "effects": "broken(part)", "if": "fragile(part)"}, "slide": 0.9}
STORE = {"world": {"scene": "store", "odds": {"a": 0.1, "b": 0.25, "c": 0.6, "d": 0.05}}, "goal": "taped()"}


@pytest.fixture
def train(tmp_path):
    def train(mission, **how):
        out = tmp_path / f"model-{len(list(tmp_path.iterdir()))}.json"
        return errandry.train(mission, "adaptive", out, **how).output.path

    return train


@pytest.fixture(params=["value iteration", "planner"])
def either_way(request, monkeypatch):
    if request.param == "planner":
        monkeypatch.setattr(policy, "MAX_BRANCHES", 0)


def calls(mission, backend="model", **options):
    result = errandry.run(mission, selector="adaptive", backend=backend, **options)
    assert result.success, result.reason
    return Counter(step.skill for step in result.steps)


@pytest.mark.parametrize("faults", [BREAKS, FALLS, {"throw": 0.9, "slide": 0.8}])
def test_trained_on_two_objects_it_keeps_its_regret_on_eight(bench, train, faults, either_way):
    model, large = train(bench(2, faults)), bench(8, faults)
    assert scored(large, "adaptive", model)[0] <= 0.03
    assert scored(large, "planner")[0] > 0.2


def test_it_learns_which_objects_a_skill_is_unsafe_for(bench, train, either_way):
    model = train(bench(2, FRAGILE, ["fragile(p0)"]))
    assert calls(bench(6, FRAGILE, ["fragile(p3)", "fragile(p5)"]), model=model) == {"throw": 4, "lay": 2}
    assert any(
        "if fragile(part)" in line or "if not fragile(part)" in line
        for line in disagreements(read_model(model))["throw"]
    )


def test_it_learns_where_things_are(bench, train, either_way):
    store = bench(0, **STORE)
    assert scored(store, "adaptive", train(store))[0] <= 0.03
    assert scored(store, "adaptive")[0] > 0.2


def test_untrained_it_abandons_a_skill_that_never_works_and_one_that_is_slow(bench, either_way):
    used = calls(bench(12), backend="bare")
    assert (used["throw"], used["lay"]) == (1, 11)
    assert used["slide"] <= 5


def test_untrained_it_abandons_the_toss():
    used = calls(errandry.load("sorting", suite="wrong_model", backend="model"))
    assert (used["toss"], used["to_box"]) == (1, 4)


def test_it_notices_that_a_trusted_skill_has_gone_bad(bench, train, either_way):
    model = train(bench(2, {"throw": 0.05}))
    worn = {"throw": {"chance": 1, "if": "count(packed(p) for p in Part) >= 2"}}
    used = calls(bench(10, worn), model=model)
    assert used["slide"] == 8
    assert used["throw"] <= 10


def test_it_tries_an_abandoned_skill_again_in_a_long_run(bench, train):
    model = train(bench(2))
    passing = {"throw": {"chance": 1, "if": "count(packed(p) for p in Part) < 5"}}
    assert calls(bench(60, passing), model=model)["slide"] < 25


def test_where_every_way_keeps_failing_it_gives_up_with_the_reason(bench):
    broken = {name: {"chance": 1, "reason": "jammed"} for name in ("throw", "slide", "lay")}
    result = errandry.run(bench(1, broken), selector="adaptive", backend="model")
    assert "no plan exists without" in result.reason
    assert "jammed" in result.reason
    assert len(result.steps) < 100


def test_its_first_choice_owes_nothing_to_the_faults_or_the_hidden_truth(bench):
    def first(mission, seed=0):
        return str(errandry.run(mission, selector="adaptive", backend="model", seed=seed).steps[0])

    assert first(bench(2, {"throw": 1})) == first(bench(2)) == "throw(p0)"
    assert len({first(bench(0, **STORE), seed) for seed in range(12)}) == 1


def test_it_learns_from_records_of_other_selectors_and_sizes(bench, train, tmp_path):
    options = {"selector": "planner", "backend": "model"}
    runs = [errandry.run(bench(4, FALLS), seed=seed, record=tmp_path / f"runs/{seed}", **options) for seed in range(6)]
    model = train(bench(2), records=tmp_path / "runs")
    lines = disagreements(read_model(model))["throw"]
    steps = [step for run in runs for step in run.steps if step.skill == "throw"]
    wins = sum(step.outcome == "succeeded" for step in steps)
    assert lines[0] == f"throw: declared 1 s and packed(part); {wins} of {len(steps)} succeeded, in 1.00 s"
    assert lines[1].endswith("fallen(part)")
    assert "throw" not in calls(bench(8), model=model)


def test_records_are_refused_with_the_cause(bench, tmp_path):
    errandry.run(errandry.load("sorting"), backend="model", record=tmp_path / "other")
    for selector, folder, cause in [
        ("adaptive", "other", "a record of 'sorting', not of 'bench'"),
        ("adaptive", "absent", "there is no record here"),
        ("q", "other", "cannot learn from records"),
    ]:
        with pytest.raises(errandry.InputError, match=cause):
            errandry.train(bench(2), selector, tmp_path / "out.json", records=tmp_path / folder)
    assert not (tmp_path / "out.json").exists()


def test_training_goes_on_from_a_model(bench, train):
    def throws(path):
        return sum(each.calls for case in read_model(path).skills["throw"].cases for each in case.outcomes)

    first = train(bench(2), attempts=3)
    assert (throws(first), throws(train(bench(2), attempts=4, start_from=first))) == (6, 14)


def test_a_run_that_was_stopped_resumes_with_the_same_steps(bench, train, tmp_path):
    mission = bench(6, FALLS)
    options = {"selector": "adaptive", "backend": "model", "seed": 3, "model": train(mission, attempts=3)}
    cut = errandry.Execution(mission, record=tmp_path / "run", **options)
    cut.on_step.append(lambda step: step.number == 3 and cut.stop())
    cut.run()
    resumed, whole = errandry.resume(tmp_path / "run").run(), errandry.run(mission, **options)
    assert [str(each) for each in resumed.steps if each.outcome != "halted"] == list(map(str, whole.steps))


def test_it_serves_orders_by_the_times_that_it_has_seen(bench):
    orders = [{"at": 30 * n, "objects": {"Part": [f"o{n}"]}, "goal": f"packed(o{n})"} for n in range(6)]
    used = calls(bench(0, goal=None, orders=orders), backend="bare")
    assert (used["throw"], used["lay"]) == (1, 5)


def test_it_learns_from_the_call_that_finishes_an_order(bench, train):
    orders = [{"goal": f"packed(p{number})"} for number in range(3)]
    (case,) = read_model(train(bench(3, goal=None, orders=orders), attempts=1)).skills["throw"].cases
    assert [each.calls for each in case.outcomes] == [2]  # the run ends with the third


def test_a_model_reads_back_as_it_was_written(bench, train, tmp_path):
    path = train(bench(2, FRAGILE, ["fragile(p0)"]))
    write_model(tmp_path / "again.json", read_model(path))
    assert (tmp_path / "again.json").read_text() == path.read_text()
    assert json.loads(path.read_text())["version"] == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.update(version=2), "version is 2"),
        (lambda data: data.update(skills={"fly": {"cost": 1, "effects": ""}}), "knows none of this mission's skills"),
        (lambda data: data["skills"]["throw"].update(cases=[]), "skills > throw: its last case"),
        (lambda data: data["skills"]["throw"]["cases"][0]["outcomes"][0].update(calls=-1), "calls: .* greater than 0"),
        (lambda data: data["skills"]["throw"].update(speed=3), "speed: unknown key"),
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(bench, train, damage, cause):
    path = train(bench(2), attempts=1)
    damage(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data))
    with pytest.raises(errandry.InputError, match=cause):
        calls(bench(2), model=path)


def test_what_was_learnt_of_other_effects_is_set_aside(bench, train, caplog):
    path = train(bench(2, {"throw": 1}))
    assert "throw" not in calls(bench(2), model=path)
    path.write_text(path.read_text().replace('"packed(part)"', '"fallen(part)"'))
    assert calls(bench(2), model=path) == {"throw": 2}
    assert "the effects of throw have changed" in caplog.text


@pytest.mark.slow
def test_policy_shows_where_experience_disagrees(cli, write):
    text = "name: m\nuses: [packing]\nworld: {objects: {Part: [a]}}\ngoal: packed(a)\nfaults: {throw: 1}"
    mission = [write("m.yaml", text), "--plugin", PACKING]
    assert cli("train", *mission, "--selector", "adaptive", "--out", "m.adaptive.json").returncode == 0
    lines = cli("policy", *mission).stdout.splitlines()
    assert lines[0].startswith("throw: declared 1 s and packed(part); 0 of ")
    assert lines[-1] == "as declared: slide"
