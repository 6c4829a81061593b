import json

import pytest

import errandry
from tests.support.yard import DOORS, YARD


def findings(mission):
    return {finding.kind: finding for finding in errandry.check(mission)}


def test_sorting_has_a_dead_end_and_nothing_else():
    assert {kind: each.example for kind, each in findings(errandry.load("sorting")).items()} == {
        "dead_end": ["walk_to_door"]
    }


@pytest.mark.slow
def test_the_naive_reward_is_flagged_with_exit_0(cli):
    done = cli("check", "sorting", "--shaping", "naive", "--json")
    flagged = json.loads(done.stdout)["warnings"][-1]
    assert (done.returncode, flagged["kind"]) == (0, "reward_pays_for_failure")
    assert flagged["example"] == ["walk_to_door", "open_door", "walk_through"]


def test_a_goal_out_of_reach_and_skills_that_never_start(building):
    found = errandry.check(building("at(study) and carried(p1)"))
    assert [each.kind for each in found] == ["never_starts", "never_starts", "unreachable_goal"]
    assert "'load' can never start" in found[0].message
    assert "it lacks carried(p1)" in found[2].message


def test_two_goals_that_exclude_each_other(building):
    assert "unreachable_goal" in findings(building("at(study) and at(hall)"))


@pytest.mark.parametrize(
    ("rules", "kind", "words"),
    [
        ([{"do": {"walk": {"a": "hall", "b": "porch"}}}], "hand_stalls", "after walk(hall, porch) they have no rule"),
        (
            [{"do": {"walk": {"b": "hall"}}}, {"do": "walk"}],
            "hand_loops",
            "repeat walk(hall, vault), walk(vault, hall)",
        ),
    ],
)
def test_hand_rules_that_stall_or_loop(building, rules, kind, words):
    assert words in findings(building("at(cellar)", hand=rules))[kind].message


@pytest.mark.slow
def test_it_says_when_the_space_is_too_large():
    assert set(findings(errandry.load("sorting", settings={"world.cubes": 100}))) == {"dead_end", "too_large"}


@pytest.mark.parametrize("setting", ["learning.progres=1", "learning.features.x=lyng()", "planning.optimal=1"])
def test_mistakes_in_the_selectors_sections_are_errors(setting):
    with pytest.raises(errandry.InputError, match="--set"):
        errandry.check(errandry.load("sorting", settings=[setting]))


def kinds(mission):
    return [finding.kind for finding in errandry.check(mission)]


@pytest.mark.parametrize("rest", ["goal: inside()", "tree: enter"])
def test_check_warns_of_a_skill_that_can_start_blind(own, rest):
    (finding,) = errandry.check(own(DOORS.format("not locked(door)"), YARD + rest))
    assert (finding.kind, finding.example) == ("starts_blind", [])
    assert "enter(front) can start blind at the start" in finding.message
    assert "known(locked(front))" in finding.message
    assert kinds(own(DOORS.format("known(locked(door)) and not locked(door)"), YARD + rest)) == []


def test_check_warns_of_a_rule_that_starts_a_skill_blind(own):
    rules = "goal: inside()\nhand: [{{if: {}, do: enter}}, {{do: scan}}]"
    assert kinds(own(DOORS.format("True"), YARD + rules.format("not locked(back)"))) == ["starts_blind"]
    assert kinds(own(DOORS.format("True"), YARD + rules.format("locked(front)"))) == []


@pytest.mark.parametrize("name", ["sorting", "fetch_mug", "fetch_2d"])
def test_no_built_in_skill_starts_blind(name):
    assert not {"starts_blind", "never_starts", "unreachable_goal"} & set(kinds(errandry.load(name)))


LIFT = """
    @{}
    def lift_here({}):
        return robot.time > 1 and not hasattr(robot, "is_aboard")

    @belief
    def aboard(): ...

    @belief
    def upstairs(): ...

    @skill
    def idle(robot): ...

    @skill(requires="lift_here()", effects="aboard(){}")
    def board(robot):
        robot.is_aboard = True

    @skill(requires="aboard()", effects="upstairs()")
    def ride(robot): ...
"""


@pytest.mark.parametrize("effect", ["", " and not lift_here()"])
def test_check_allows_for_a_sensed_fact_that_changes_by_itself(own, effect):
    text = "goal: upstairs()\nhand: [do: ride, do: board, do: idle]"
    mission = own(LIFT.format("predicate", "robot", effect), text)
    assert (errandry.run(mission).success, kinds(mission)) == (True, [])
    assert kinds(own(LIFT.format("belief", "", effect), text)) == ["never_starts", "never_starts", "unreachable_goal"]


def test_check_allows_for_first_facts_that_are_left_to_the_sensors(own):
    code = """
    class Stop(Object): ...

    @predicate
    def at(robot, stop: Stop): ...

    @skill(requires="at(a) and a != b", effects="not at(a) and at(b)")
    def go(robot, a: Stop, b: Stop): ...
    """
    assert kinds(own(code, "world: {objects: {Stop: [x, y]}}\ngoal: at(y)")) == []
