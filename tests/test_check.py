import json

import pytest

import errandry


def findings(mission):
    return {finding.kind: finding for finding in errandry.check(mission)}


def test_sorting_has_a_dead_end_and_nothing_else():
    assert {kind: each.example for kind, each in findings(errandry.load("sorting")).items()} == {
        "dead_end": ["walk_to_door"]
    }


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


def test_it_says_when_the_space_is_too_large():
    assert set(findings(errandry.load("sorting", settings={"world.cubes": 100}))) == {"dead_end", "too_large"}


@pytest.mark.parametrize("setting", ["learning.progres=1", "learning.features.x=lyng()", "planning.optimal=1"])
def test_mistakes_in_the_selectors_sections_are_errors(setting):
    with pytest.raises(errandry.InputError, match="--set"):
        errandry.check(errandry.load("sorting", settings=[setting]))
