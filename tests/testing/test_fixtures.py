import pytest

import errandry
from tests.support.paths import GREENHOUSE

LIAR = """
from errandry import predicate, skill

@predicate
def lit(robot):
    return getattr(robot, "lit", False)

@predicate
def cold(robot):
    return not lit(robot)

@predicate
def smoky(robot):
    return lit(robot)

@skill(effects="lit()")
def light(robot):
    robot.lit = True

@skill(effects="lit()")
def fumble(robot):
    pass
"""


@pytest.fixture(scope="module")
def greenhouse():
    return errandry.load(GREENHOUSE / "greenhouse.yaml", [GREENHOUSE / "greenhouse.py"])


@pytest.fixture
def liar(write):
    return errandry.load(write("m.yaml", "{name: m, uses: [liar], goal: lit()}"), [write("liar.py", LIAR)])


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_given_facts_replace_the_first_ones(run_skill, greenhouse, backend):
    trial = run_skill(greenhouse, "water", facts=["near(basil)"], backend=backend)
    assert (trial.before, trial.gained, trial.lost) == ({"near(basil)"}, {"watered(basil)"}, set())


def test_given_facts_replace_a_scenes_on_model(run_skill):
    trial = run_skill("sorting", "to_box", facts=["at(table)", "holding(cube2)"], backend="model")
    assert trial.after == {"at(table)", "in_box(cube2)"}


def test_a_hidden_fact_is_given_as_the_truth_or_as_known(run_skill, mission):
    world = mission("goal: true")
    look = next(action for action in world.program().model.actions if action.observes)
    fact = world.program().model.facts.names(look.observes)[0]
    call = {look.skill.name: look.arguments}
    trial = run_skill(world, call, facts=[fact], backend="model")
    assert (fact in trial.gained, trial.surprises) == (True, [])
    assert fact in run_skill(world, call, facts=[fact, f"known({fact})"], backend="model").before


def test_the_robot_can_be_prepared_and_options_given(run_skill, greenhouse):
    assert run_skill(greenhouse, "water", prepare=lambda robot: setattr(robot, "litres", 0)).step.reason == "can_empty"
    assert run_skill(greenhouse, {"water": {"seconds": 3}}).step.end == pytest.approx(3)


def test_a_start_that_cannot_be_had_is_explained(run_skill, greenhouse):
    with pytest.raises(AssertionError, match=r"does not observe watered\(fern\)"):
        run_skill(greenhouse, "refill", facts=["watered(fern)"])
    with pytest.raises(AssertionError, match="on the way to refill, water refused"):
        run_skill(greenhouse, "refill", after=["water", "water"])
    with pytest.raises(errandry.InputError, match="did you mean 'water'"):
        run_skill(greenhouse, "watr")


def test_undeclared_changes_are_found_though_nothing_mentions_them(check_effects, liar):
    with pytest.raises(AssertionError, match=r"light does not do what it declares \(.*liar.py:\d+\)") as caught:
        check_effects(liar, "light")
    assert "smoky() became true, which is not declared" in str(caught.value)
    assert "cold() became false, which is not declared" in str(caught.value)


def test_a_missing_effect_is_found_but_not_on_model(check_effects, liar):
    with pytest.raises(AssertionError, match=r"effects were not observed: lit\(\)"):
        check_effects(liar, "fumble")
    with pytest.raises(errandry.InputError, match="no real effects"):
        check_effects(liar, "fumble", backend="model")


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_forced_failures_reach_the_tree(force_outcomes, greenhouse, backend):
    result = force_outcomes(greenhouse, {"water": ["succeeded", "can_empty"]}, backend)
    assert [(step.skill, step.outcome) for step in result.steps[:4]] == [
        ("water", "succeeded"),
        ("go_to", "succeeded"),
        ("water", "failed"),
        ("refill", "succeeded"),
    ]
    assert result.success


def test_a_single_outcome_is_for_every_call_and_overrules_faults(force_outcomes, greenhouse):
    result = force_outcomes(greenhouse, {"go_to": "blocked"})
    assert (result.success, [step.codes[0] for step in result.steps if step.skill == "go_to"]) == (
        False,
        ["blocked"] * 10,
    )
    doomed = errandry.load(greenhouse.path, greenhouse.registry, {"faults.water": 1})
    assert force_outcomes(doomed, {"water": "succeeded"}).success


def test_outcomes_that_are_never_used_fail_the_test(force_outcomes, greenhouse):
    with pytest.raises(AssertionError, match="refill has 1 forced outcome, and the mission made 0 calls"):
        force_outcomes(greenhouse, {"refill": ["dry"]})
    with pytest.raises(errandry.InputError, match="did you mean 'refill'"):
        force_outcomes(greenhouse, {"refil": "dry"})
