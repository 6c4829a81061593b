"""The planner with facts that must be looked for."""

import pytest

import errandry
from errandry_planners.pddl.solving import plan
from errandry_planners.pddl.writer import write_pddl
from tests.support.missions import CLEAN
from tests.support.runs import calls
from tests.support.yard import DOORS, YARD

ENGINES = pytest.mark.parametrize("engine", [None, pytest.param("fast-downward", marks=pytest.mark.slow)])


@ENGINES
@pytest.mark.parametrize("goal", [CLEAN, "count(dirty(r) for r in Room) == 0", "not any(dirty(r) for r in Room)"])
def test_the_planner_looks_and_then_cleans(house, goal, engine):
    result = errandry.run(house(goal, planning={"engine": engine}))
    assert (result.success, sorted(calls(result))) == (True, ["clean(kitchen)", "look(hall)", "look(kitchen)"])


def test_it_looks_no_further_than_the_goal_needs(house):
    result = errandry.run(house("count(dirty(r) for r in Room) <= 1", **{"world.facts": []}))
    assert (result.success, [step.skill for step in result.steps]) == (True, ["look"])


@ENGINES
@pytest.mark.parametrize("more", ["", " and locked(front) and locked(side) and not locked(back)"])
def test_a_look_may_find_some_things_and_not_others(own, engine, more):
    text = f"{YARD}goal: inside(){more}\nplanning: {{engine: {engine or 'null'}}}"
    result = errandry.run(own(DOORS.format("known(locked(door)) and not locked(door)"), text))
    assert (result.success, calls(result)) == (True, ["scan", "enter(back)"])


def test_an_exported_look_has_a_plan(own, tmp_path):
    mission = own(DOORS.format("known(locked(door)) and not locked(door)"), YARD + "goal: inside()")
    assert plan(*write_pddl(mission, tmp_path)).plan == ["(scan)", "(enter front)"]
