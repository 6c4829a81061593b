"""Quantities in conditions, effects and costs."""

import math

import pytest
from hypothesis import given, strategies as st

import errandry
from errandry.logic.numbers import Fluent
from tests.support.runs import calls

TANK = """
    class Pot(Object): ...

    @belief
    def wet(pot: Pot): ...

    @quantity
    def water() -> float: ...

    @quantity
    def size(pot: Pot) -> float:
        return {"small": 0.1, "big": 0.2}.get(pot)

    @quantity
    def level(robot) -> float:
        return getattr(robot, "level", None)

    @skill(requires="water() >= size(pot)", effects="wet(pot) and decrease(water(), size(pot))", cost="100 * size(pot)")
    def pour(robot, pot: Pot): ...

    @skill(effects="assign(water(), min(1, water() + 0.75))", cost="2 if water() > 0.5 else 10 * (1 - water())")
    def fill(robot): ...

    @skill(effects="increase(level(), 5)")
    def pump(robot, reads: float | None = None):
        robot.level = reads

    @skill(effects="decrease(water(), 0.1)")
    def leak(robot, seconds: float = 0.1):
        yield from robot.wait(seconds)
"""


@pytest.fixture
def tank(own):
    def tank(text, *facts):
        return own(TANK, f"world: {{objects: {{Pot: [small, big, odd]}}, facts: {list(facts)}}}\n{text}")

    return tank


@given(st.floats(allow_nan=False), st.integers(0, 200), st.integers(0, 2**400))
def test_a_fluent_keeps_any_value_and_leaves_the_other_bits(value, index, state):
    fluent = Fluent(index)
    after = fluent.written(state, value)
    assert (fluent.value(after), after & ~fluent.mask) == (value, state & ~fluent.mask)
    assert math.isnan(fluent.value(fluent.written(after, math.nan)))


@pytest.mark.parametrize("backend", ["model", "bare"])
def test_amounts_add_up_as_they_do_on_paper(tank, backend):
    tree = "tree: {sequence: [pour: {pot: small}, pour: {pot: big}, check: water() == 0]}"
    result = errandry.run(tank(tree, "water() == 0.3"), backend=backend)
    assert (result.success, result.values) == (True, {"water()": 0.0})


def test_a_cost_is_read_in_the_state_that_the_call_starts_in(tank):
    result = errandry.run(tank("tree: {sequence: [pour, fill, fill]}", "water() == 0.3"), backend="model")
    assert [step.end for step in result.steps] == pytest.approx([10, 18, 20])
    assert result.to_json()["values"] == {"water()": 1.0}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("sum(size(p) for p in Pot if p != odd) == 0.3", True),
        ("sum(size(p) for p in Pot) > 0", False),
        ("not (size(odd) > 0) or size(odd) != 0", False),
        ("known(size(big)) and not known(size(odd)) and not known(level())", True),
        ("abs(water()) == max(1, 2, -3) and -2 == water()", True),
        ("(size(big) if wet(big) else 7) == 7", True),
    ],
)
def test_conditions(tank, condition, holds):
    assert errandry.run(tank(f"tree: {{check: '{condition}'}}", "water() == -2")).success == holds


@pytest.mark.parametrize(
    ("call", "facts", "reason"),
    [
        ("pour: {pot: big}", ["water() == 0.1"], "water() >= size(big) (water() is 0.1, size(big) is 0.2)"),
        ("pour: {pot: odd}", ["water() == 1"], "size(odd) has no value"),
        ("fill: ", [], "a value for water()"),
        ("pump: ", [], "a value for level()"),
    ],
)
def test_a_refusal_gives_the_values(tank, call, facts, reason):
    (step,) = errandry.run(tank(f"tree: {{{call}}}", *facts)).steps
    assert (step.outcome, reason in step.reason) == ("refused", True)


def test_the_facts_overrule_a_quantitys_own_value(tank):
    result = errandry.run(tank("tree: {pour: {pot: odd}}", "water() == 9", "size(odd) == 4"), backend="model")
    assert (result.sim_seconds, result.values) == (400, {"water()": 5})


@pytest.mark.parametrize(("backend", "reads", "level"), [("bare", 3, 3), ("bare", "null", 6), ("model", 3, 6)])
def test_a_reading_replaces_the_prediction_and_is_no_failure(tank, backend, reads, level):
    result = errandry.run(tank(f"tree: {{pump: {{reads: {reads}}}}}", "level() == 1"), backend=backend)
    assert (result.success, result.values) == (True, {"level()": level})


def test_calls_side_by_side_both_count(tank):
    result = errandry.run(tank("tree: {parallel: [leak, leak: {seconds: 0.3}]}", "water() == 1"))
    assert result.values == {"water()": 0.8}


def test_hand_rules_and_the_planner_read_them(tank):
    text = "goal: wet(small) and wet(big)\nhand: [{if: water() < 0.2, do: fill}, {for: {p: Pot}, if: not wet(p), do: {pour: {pot: p}}}]"  # noqa: E501
    mission = tank(text, "water() == 0.25")
    assert calls(errandry.run(mission, backend="model")) == ["pour(small)", "fill", "pour(big)"]
    assert errandry.run(mission, backend="model", selector="planner").sim_seconds == pytest.approx(37.5)


def test_a_believed_value_in_the_goal_is_unverified(tank):
    assert errandry.run(tank("goal: water() > 0\ntree: fill", "water() == 0")).unverified == ["water()"]


@pytest.mark.parametrize(
    ("text", "fact", "message"),
    [
        ("goal: water > 1", "wet(big)", "'water' is a quantity; write water()"),
        ("goal: water()", "wet(big)", "is a number, not a condition"),
        ("goal: watr() > 1", "wet(big)", "did you mean 'water'"),
        ("goal: increase(water(), 1)", "wet(big)", "is an effect, not a condition"),
        ("goal: wet(big)", "water() >= 1", "write water() == NUMBER"),
        ("goal: wet(big)", "water() = 1", "cannot read"),
        ("goal: wet(big)", "size(big) == -1", "the cost of pour(big) is -100"),
    ],
)
def test_mistakes_in_a_mission(tank, text, fact, message):
    with pytest.raises(errandry.InputError) as error:
        tank(text, fact)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("@skill(effects='water() == 3')\ndef go(robot): ...", "write assign(water(), 3)"),
        ("@skill(effects='increase(wet(big), 1)')\ndef go(robot): ...", "write increase(QUANTITY, AMOUNT)"),
        ("@skill(cost='wet(big)')\ndef go(robot): ...", "not a number of seconds"),
        ("@skill(timeout='5')\ndef go(robot): ...", "has the timeout '5'"),
        ("@skill(discovers='Pot')\ndef go(robot): ...", "without quotes"),
        ("@quantity\ndef full(robot) -> bool: ...", "declare it with @predicate"),
        ("@quantity\ndef far(): return 'x'\n@skill(cost='far()')\ndef go(robot): ...", "which is not a number"),
    ],
)
def test_mistakes_in_a_plugin(own, declaration, message):
    code = TANK + "".join(f"\n    {line}" for line in declaration.splitlines())
    with pytest.raises(errandry.InputError) as error:
        own(code, "world: {objects: {Pot: [big]}}\ntree: fill")
    assert message in str(error.value)


def test_a_sensor_that_gives_nan_trips_a_guard(own):
    code = """
        @quantity
        def gap(robot): return 1 if robot.time < 0.1 else float("nan")
        @skill
        def go(robot): yield from robot.wait(5)
    """
    result = errandry.run(own(code, "tree: {guard: {while: not gap() < 0.5, do: go}}"))
    assert (result.sim_seconds, "gap() has no value" in result.reason) == (pytest.approx(0.1), True)


def test_a_plugins_own_names_stand(own):
    code = """
        @belief
        def increase(): ...
        @belief
        def wanted(): ...
        @skill(effects="increase() and wanted()")
        def invert(robot, save: int = 0): ...
        def measures(a, b): ...
    """
    mission = own(code, "goal: increase()\nhand: [{if: not wanted(), do: {invert: {save: 1}}}]")
    assert calls(errandry.run(mission)) == ["invert(1)"]


@pytest.mark.parametrize("backend", ["model", "bare"])
def test_a_plugin_adds_measures_on_any_backend(own, backend):
    code = """
        @skill
        def go(robot): ...
        @hook
        def measures(robot, result): return {"calls": len(result.steps), "has_robot": int(robot is not None)}
    """
    assert errandry.run(own(code, "tree: go"), backend=backend).measures == {"calls": 1, "has_robot": backend == "bare"}


def test_the_test_kit_gives_values_and_objects(tank, run_skill, check_effects):
    mission = tank("tree: fill")
    facts = ["water() == 5", "size(new) == 2"]
    trial = check_effects(mission, {"pour": {"pot": "new"}}, facts=facts, objects={"Pot": ["new"]})
    assert (trial.values_before, trial.values_after, trial.gained) == ({"water()": 5}, {"water()": 3}, {"wet(new)"})
    assert run_skill(mission, {"pump": {"reads": 4}}, facts=["level() == 2"]).predicted == {"level()": 7}
    with pytest.raises(AssertionError, match=r"level\(\) is declared to go from 2 to 7, and went to 1"):
        check_effects(mission, {"pump": {"reads": 1}}, facts=["level() == 2"])
