"""The last word on a goal: unknown facts, the referee, and what nothing confirmed."""

import pytest

import errandry
from tests.support.missions import CLEAN


def test_a_tree_that_never_looked_does_not_succeed(house):
    result = errandry.run(house(CLEAN, tree={"check": CLEAN}))
    assert result.reason == "the tree succeeded, but the goal still needs known(dirty(hall)), known(dirty(kitchen))"


def test_an_effect_that_was_believed_blind_is_caught_by_the_referee(house):
    result = errandry.run(house("signed()", **{"world.facts": ["dirty(hall)"], "tree": "sign"}))
    assert (result.ending, result.reason) == ("referee", "the referee finds that the goal still needs signed()")


def test_a_result_lists_what_nothing_confirmed(own):
    code = """
    @predicate
    def seen(robot):
        return True

    @predicate
    def silent(robot): ...

    @belief
    def told(): ...

    @belief
    def done(): ...

    @skill(effects="done()")
    def do(robot): ...
    """
    mission = own(code, "world: {facts: [silent(), told(), seen()]}\ngoal: seen() and silent() and told() and done()")
    assert sorted(errandry.run(mission).unverified) == ["done()", "silent()", "told()"]
    assert len(errandry.run(mission, backend="model").to_json()["unverified"]) == 4


@pytest.mark.parametrize("rest", ["goal: lying()", "tree: {achieve: lying()}"])
def test_the_referee_judges_a_belief_that_no_skill_changes(own, rest):
    code = """
    class Cube(Object): ...
    class Zone(Object): ...

    @belief
    def lying(): ...

    @belief
    def door_latched(): ...

    @belief
    def at(zone: Zone): ...

    @belief
    def on_floor(cube: Cube, zone: Zone): ...
    """
    result = errandry.run(own(code, "world: {scene: door_lane, facts: [lying()]}\n" + rest))
    assert (result.ending, result.reason) == ("referee", "the referee finds that the goal still needs lying()")
    assert errandry.run(own(code, "world: {scene: door_lane}\ngoal: at(start)")).unverified == []


def test_the_referee_has_the_last_word(write):
    source = """
        from errandry import predicate
        from errandry_skills.sorting import Cube, Zone, at, door_latched, make_robot, on_floor

        @predicate
        def in_box(robot, cube: Cube):
            return True
    """
    text = "name: m\nuses: [wishful]\nworld: {scene: door_lane}\ngoal: in_box(cube1)\ntree: {check: in_box(cube1)}"
    result = errandry.run(errandry.load(write("m.yaml", text), [write("wishful.py", source)]))
    assert result.reason == "the referee finds that the goal still needs in_box(cube1)"
