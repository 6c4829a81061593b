"""The learners on missions with quantities, orders, saved values and discovered objects."""

import json
import logging

import pytest

import errandry
from errandry.errors import InputError
from errandry_learners.attempts import TaskEpisode
from errandry_learners.environment import MissionEnv
from tests.support.paths import VINEYARD
from tests.support.runs import calls

SPRAYED = "sprayed(east) and sprayed(west) and at(shed)"
FEATURES = {
    "here": {"for": {"r": "Row"}, "if": "at(r)"},
    "target": {"for": {"r": "Row"}, "if": "any(wanted(stands_in(c, r)) for c in Crate)"},
    "held": {"for": {"c": "Crate"}, "if": "holding(c)"},
    "fuel": {"value": "fuel()", "step": 9.7},
}
NUTS = """
    class Nut(Object): ...

    @belief
    def looked(): ...

    @belief
    def packed(nut: Nut): ...

    @skill(discovers=Nut, requires="not looked()", effects="looked()", cost=0.1)
    def scan(robot):
        return ["hazel", "pecan", "almond"]

    @skill(requires="not packed(nut)", effects="packed(nut)", cost=0.1)
    def pack(robot, nut: Nut): ...

    @skill(cost=0.1)
    def weigh(robot) -> float:
        return 2
"""


@pytest.fixture
def vineyard(write):
    def vineyard(rows=("shed", "east", "west"), **settings):
        world = {"objects": {"Row": list(rows)}, "facts": ["at(shed)"]}
        return errandry.load(write("v.yaml", "name: v\nuses: [vineyard]"), [VINEYARD], {"world": world, **settings})

    return vineyard


def orders(prefix, number):
    """Crates to bring in from the east, which takes a tank for every two."""
    names = [f"{prefix}{each}" for each in range(number)]
    return [
        {"at": 100 * n, "objects": {"Crate": [c]}, "facts": [f"stands_in({c}, east)"], "goal": f"stands_in({c}, shed)"}
        for n, c in enumerate(names)
    ]


def trained(mission, selector, tmp_path, **how):
    output = errandry.train(mission, selector, tmp_path / selector, **how).output
    assert output.reaches_goal
    return {"selector": selector, "model": output.path, "backend": how.get("backend", "model")}


def test_a_table_learns_to_refuel_with_no_features_and_copes_with_a_level_that_it_never_met(vineyard, tmp_path):
    options = trained(vineyard(goal=SPRAYED), "q", tmp_path, attempts=150)
    states = json.loads(options["model"].read_text())["tables"][SPRAYED]["states"]
    assert "at(shed) fuel()~40 able~3" in states
    assert not any("fuel()~50" in state for state in states)
    for facts in ([], ["fuel() == 50.3"]):
        result = errandry.run(vineyard(goal=SPRAYED, **{"world.facts": ["at(shed)", *facts]}), **options)
        assert result.success
        assert " ".join(step.skill for step in result.steps) == "drive spray drive refuel drive spray drive"


def test_features_are_binned_for_a_table_and_exact_in_the_environment(vineyard):
    features = {"plain": "fuel() / 100", "stepped": {"value": "fuel()", "step": 15}, "low": "fuel() < 20"}
    mission = vineyard(goal=SPRAYED, learning={"features": features})
    assert TaskEpisode(mission, 0, "model", 0).view.key == "low=0 plain~0.4 stepped~45 able~3"
    assert MissionEnv(mission).reset(seed=0)[0] == pytest.approx([0.47, 47, 0])


def test_the_environment_observes_quantities_and_charges_a_cost_that_depends_on_them(vineyard):
    env = MissionEnv(vineyard(goal=SPRAYED, learning={"shaping": "none"}), timed=True)
    env.reset(seed=0)
    for name in ("drive(shed, east)", "drive(east, shed)"):
        observation = env.step(env.action_names.index(name))[0]
    assert env.observation_space.contains(observation)
    seen = {name: value for name, value in zip(env.observation_names, observation, strict=True) if value}
    assert seen == pytest.approx({"at(shed)": 1, "fuel()": 27.6})
    assert env.step(env.action_names.index("refuel"))[1] == pytest.approx(-0.1 * 19.4)


@pytest.mark.slow
def test_the_embedding_policy_learns_to_refuel(vineyard, tmp_path):
    mission = vineyard(goal=SPRAYED)
    options = trained(mission, "embedding", tmp_path, attempts=400)
    result = errandry.run(mission, **options)
    assert (result.success, result.measures["refuellings"] > 0) == (True, True)
    assert len(result.steps) < 12


@pytest.mark.slow
@pytest.mark.parametrize(("selector", "attempts"), [("q", 150), ("embedding", 200)])
def test_training_on_orders_serves_other_orders(vineyard, tmp_path, caplog, selector, attempts):
    settings = {"rows": ("shed", "east"), "learning": {"features": FEATURES}}
    options = trained(vineyard(orders=orders("old", 5), **settings), selector, tmp_path, attempts=attempts)
    execution = errandry.Execution(vineyard(orders=orders("new", 9), **settings), **options)
    options["model"].unlink()
    with caplog.at_level(logging.WARNING):
        result = execution.run()
    assert [order.outcome for order in result.orders] == ["done"] * 9
    assert result.measures["refuellings"] >= 4
    assert (execution.models_read, caplog.records) == ([options["model"]], [])


def test_an_attempt_follows_the_objects_that_it_discovers(own, tmp_path):
    mission = own(NUTS, "goal: looked() and all(packed(n) for n in Nut)\nlearning: {features: {looked: looked()}}")
    result = errandry.run(mission, **trained(mission, "q", tmp_path, backend="bare"))
    assert calls(result) == ["scan", "pack(hazel)", "pack(pecan)", "pack(almond)"]


SAVING = "tree: {sequence: [scan, {weigh: {}, save: need}, {achieve: 'count(packed(n) for n in Nut) == %s'}]}\n"
GAP = "learning: {features: {gap: need - count(packed(n) for n in Nut)}}"


def test_a_goal_may_read_a_saved_value(own, tmp_path):
    mission = own(NUTS, SAVING % "need" + GAP)
    result = errandry.run(mission, **trained(mission, "q", tmp_path, backend="bare", attempts=12))
    assert calls(result)[2:] == ["pack(hazel)", "pack(pecan)"]


@pytest.mark.parametrize(
    ("text", "backend", "message"),
    [
        (SAVING % "need" + GAP, "model", "never asked for a skill; on `model` no skill returns a value"),
        (SAVING % "need", "bare", "a table of facts would fit only the ones that it has met"),
        (SAVING % "2" + GAP, "bare", "`learning` can read 'need' only in a node whose goal reads it too"),
        ("tree: {take_orders: {until: looked()}}", "model", "give the mission some `orders`"),
    ],
)
def test_what_cannot_be_learnt_is_refused_with_what_to_do(own, tmp_path, text, backend, message):
    with pytest.raises(InputError, match=message):
        errandry.train(own(NUTS, text), "q", tmp_path / "q", backend=backend)


def test_training_on_the_model_warns_of_what_only_a_robot_gives(own, tmp_path, caplog):
    code = NUTS + "    from errandry import quantity\n    @quantity\n    def heat(robot) -> float: ...\n"
    errandry.train(own(code, "goal: looked() or heat() > 3"), "q", tmp_path / "q")
    assert "scan discovers nothing" in caplog.text
    assert "put `heat() == NUMBER` in world.facts" in caplog.text


def test_a_table_of_roles_serves_other_objects_than_it_was_trained_on(bench, tmp_path):
    roles = {"quick": {"throw": "not fragile(part)"}, "careful": {"lay": "fragile(part)"}}
    learning = {"actions": roles, "features": {"any_sturdy": "any(not fragile(p) and not packed(p) for p in Part)"}}
    model = errandry.train(bench(3, facts=["fragile(p0)"], learning=learning), "q", tmp_path / "q.json").output.path
    other = bench(5, facts=["fragile(p3)", "fragile(p4)"], learning=learning)
    steps = errandry.run(other, selector="q", backend="model", model=model).steps
    assert sorted(map(str, steps)) == ["lay(p3)", "lay(p4)", "throw(p0)", "throw(p1)", "throw(p2)"]
    with pytest.raises(InputError, match="unknown skill 'hurl'"):
        errandry.train(bench(1, learning={"actions": {"quick": {"hurl": True}}}), "q", tmp_path / "other.json")
