import json
import signal
import subprocess
import time

import pytest

import errandry
from tests.support.paths import BUILDING, ERRANDRY, ROOT

SHIPPED = ROOT / "missions/sorting.q.json"


def trained(mission, tmp_path, **how):
    training = errandry.train(mission, "q", tmp_path / "q.json", **how)
    return training, {"selector": "q", "model": training.output.path, "backend": how.get("backend", "model")}


@pytest.mark.slow
def test_the_tutorials_recipe_learns_with_a_potential_and_not_without(tmp_path):
    for shaping, learns in (("potential", True), ("none", False)):
        mission = errandry.load("sorting", settings={"learning.shaping": shaping})
        training, options = trained(mission, tmp_path, recipe="tutorial")
        assert (len(training.history), max(each.skills for each in training.history)) == (400, 40)
        assert errandry.run(mission, **options).success == learns


@pytest.mark.slow
@pytest.mark.parametrize(("cubes", "seed"), [(4, 0), (4, 1), (4, 2), (8, 0)])
def test_the_default_recipe_has_the_shortest_policy_in_20_attempts(tmp_path, cubes, seed):
    mission = errandry.load("sorting", settings={"world.cubes": cubes})
    result = errandry.run(mission, **trained(mission, tmp_path, attempts=20, seed=seed)[1])
    assert (result.success, len(result.steps)) == (True, 4 * cubes + 7)


@pytest.mark.slow
def test_it_learns_with_faults(tmp_path):
    mission = errandry.load("sorting", settings={"world.cubes": 2}, suite="faults", backend="model")
    options = trained(mission, tmp_path, attempts=200)[1]
    assert sum(errandry.run(mission, seed=10_000 + seed, **options).success for seed in range(50)) >= 48


@pytest.mark.slow
def test_it_learns_from_what_happens_not_from_what_is_declared(building, tmp_path):
    mission = building("at(study)")
    result = errandry.run(mission, **trained(mission, tmp_path, backend="bare")[1])
    assert result.success
    assert all(step.outcome == "succeeded" for step in result.steps)


@pytest.mark.slow
def test_semi_markov_learning_takes_the_quickest_way_not_the_fewest_skills(building, tmp_path):
    mission = building("at(study)")
    seconds = [
        errandry.run(mission, **trained(mission, tmp_path, timed=timed)[1]).sim_seconds for timed in (False, True)
    ]
    assert seconds == [7, 4]


@pytest.mark.slow
def test_each_achieve_gets_a_table_trained_from_where_the_tree_reaches_it(building, tmp_path):
    tree = {"sequence": [{"achieve": "carried(p1)"}, {"achieve": "lies_in(p1, study)"}]}
    features = {"carried": "carried(p1)", "robot": {"for": {"r": "Room"}, "if": "at(r)"}}
    features["parcel"] = {"for": {"r": "Room"}, "if": "lies_in(p1, r)"}
    mission = building("lies_in(p1, study)", "lies_in(p1, porch)", tree=tree, learning={"features": features})
    result = errandry.run(mission, **trained(mission, tmp_path)[1])
    assert (result.success, len(result.steps)) == (True, 4)
    assert list(json.loads((tmp_path / "q.json").read_text())["tables"]) == ["carried(p1)", "lies_in(p1, study)"]


@pytest.mark.slow
def test_the_shipped_table_copes_with_dropped_cubes():
    mission = errandry.load("sorting", suite="faults", backend="model")
    assert all(errandry.run(mission, selector="q", backend="model", seed=10_000 + n).success for n in range(100))
    assert errandry.run(errandry.load("sorting", suite="faults"), selector="q", seed=10_001).success


def test_an_unknown_state_is_named():
    result = errandry.run(errandry.load("sorting", settings={"world.cubes": 5}), selector="q", backend="model")
    assert "no skill for the state [back=0 door_latched=1 door_open=0 floor=5" in result.reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version is 2"),
        ('"lying": "lying()"', '"lying": "not lying()"', "other features: lying changed"),
        ('"close_door"', '"shut_door"', "other skills or objects: the mission has no shut_door"),
        ("and door_latched()", "", "for the goal"),
        ('"actions": [', '"actions": [3, ', "damaged"),
        ('"mission"', '"version": 1, "mission"', "duplicate key"),
        ("{", "", "not JSON"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(write, old, new, message):
    path = write("q.json", SHIPPED.read_text().replace(old, new))
    with pytest.raises(errandry.InputError, match=message):
        errandry.Execution(errandry.load("sorting"), selector="q", model=path)


@pytest.mark.slow
def test_train_and_policy_commands(cli, tmp_path):
    report = json.loads(cli("train", "sorting", "--out", "t.json", "--attempts", 12, "--json").stdout)
    assert report["attempts"] == len(report["history"]) == 12
    assert report["skill_calls"] == sum(each["skills"] for each in report["history"])
    assert (tmp_path / "t.curve.png").stat().st_size > 5000
    assert "floor=4 holding=0 lying=0" in cli("policy", "t.json").stdout.splitlines()[1]


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_learnt(write, tmp_path):
    source = BUILDING.read_text().replace('    if "vault" in room:', '    print("flying", flush=True)\n    if False:')
    world = "world: {objects: {Room: [hall, cellar]}}"
    mission = write("m.yaml", f"name: m\nuses: [building]\n{world}\ngoal: at(hall)")
    command = [ERRANDRY, "train", mission, "--plugin", write("building.py", source), "--backend", "bare"]
    process = subprocess.Popen(
        [*command, "--attempts", "9999999", "--out", tmp_path / "q.json"], stdout=subprocess.PIPE
    )
    process.stdout.readline()
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130
    assert list(json.loads((tmp_path / "q.json").read_text())["tables"]["at(hall)"]["states"]["nothing"]) == [
        "fly(hall)"
    ]


def test_a_table_may_name_actions_that_never_start_and_the_facts_that_only_they_read(own, write):
    code = """
        class Place(Object): ...
        @predicate
        def lit(robot, place: Place): return True
        @belief
        def at(place: Place): ...
        @belief
        def road(a: Place, b: Place): ...
        @skill(requires="at(a) and road(a, b) and lit(b)", effects="at(b) and not at(a)")
        def go(robot, a: Place, b: Place): ...
    """
    mission = own(code, "world: {objects: {Place: [a, b, c]}, facts: [at(a), 'road(a, b)', 'road(c, a)']}\ngoal: at(b)")
    table = {"features": {}, "actions": ["go(a, b)", "go(c, a)"], "states": {"at(a) lit(a) lit(b)": {"go(a, b)": 1}}}
    file = {"format": "errandry-q-table", "version": 1, "mission": "own", "training": {}, "tables": {"at(b)": table}}
    result = errandry.run(mission, selector="q", model=write("q.json", json.dumps(file)), backend="bare")
    assert (result.success, list(map(str, result.steps))) == (True, ["go(a, b)"])
