"""Goals over unknown facts, the referee, and the reasons that failures and `check` give."""

import pytest
from conftest import ROOT

import errandry
from errandry_planners.pddl.solving import plan
from errandry_planners.pddl.writer import write_pddl

CLEAN = "all(not dirty(r) for r in Room)"
ENGINES = pytest.mark.parametrize("engine", [None, "fast-downward"])


@pytest.fixture
def house(write):
    def house(goal, **settings):
        text = "name: m\nuses: [cleaning]\nworld: {objects: {Room: [hall, kitchen]}, facts: [dirty(kitchen)]}"
        return errandry.load(write("m.yaml", text), [ROOT / "tests/plugins/cleaning.py"], {"goal": goal, **settings})

    return house


def calls(result):
    return list(map(str, result.steps))


def kinds(mission):
    return [finding.kind for finding in errandry.check(mission)]


@ENGINES
@pytest.mark.parametrize("goal", [CLEAN, "count(dirty(r) for r in Room) == 0", "not any(dirty(r) for r in Room)"])
def test_the_planner_looks_and_then_cleans(house, goal, engine):
    result = errandry.run(house(goal, planning={"engine": engine}))
    assert (result.success, sorted(calls(result))) == (True, ["clean(kitchen)", "look(hall)", "look(kitchen)"])


def test_it_looks_no_further_than_the_goal_needs(house):
    result = errandry.run(house("count(dirty(r) for r in Room) <= 1", **{"world.facts": []}))
    assert (result.success, [step.skill for step in result.steps]) == (True, ["look"])


def test_a_tree_that_never_looked_does_not_succeed(house):
    result = errandry.run(house(CLEAN, tree={"check": CLEAN}))
    assert result.reason == "the tree succeeded, but the goal still needs known(dirty(hall)), known(dirty(kitchen))"


def test_an_effect_that_was_believed_blind_is_caught_by_the_referee(house):
    result = errandry.run(house("signed()", **{"world.facts": ["dirty(hall)"], "tree": "sign"}))
    assert (result.ending, result.reason) == ("referee", "the referee finds that the goal still needs signed()")


DOORS = """
    class Door(Object): ...

    @belief
    def locked(door: Door): ...

    @belief
    def inside(): ...

    @skill(observes="all(locked(d) for d in Door)")
    def scan(robot): ...

    @skill(requires="{}", effects="inside()")
    def enter(robot, door: Door): ...
"""
YARD = "world: {objects: {Door: [front, back, side]}, facts: [locked(front), locked(side)]}\n"


@ENGINES
@pytest.mark.parametrize("more", ["", " and locked(front) and locked(side) and not locked(back)"])
def test_a_look_may_find_some_things_and_not_others(own, engine, more):
    text = f"{YARD}goal: inside(){more}\nplanning: {{engine: {engine or 'null'}}}"
    result = errandry.run(own(DOORS.format("known(locked(door)) and not locked(door)"), text))
    assert (result.success, calls(result)) == (True, ["scan", "enter(back)"])


def test_an_exported_look_has_a_plan(own, tmp_path):
    mission = own(DOORS.format("known(locked(door)) and not locked(door)"), YARD + "goal: inside()")
    assert plan(*write_pddl(mission, tmp_path)).plan == ["(scan)", "(enter front)"]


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


def test_nothing_that_a_selector_is_given_depends_on_the_hidden_truth(house):
    def masks(mission):
        errandry.check(mission)
        task = mission.program().tasks[0]
        return [
            value for part in (task, task.model) for value in vars(part).values() if isinstance(value, int)
        ], task.cache.keys()

    assert masks(house(CLEAN)) == masks(house(CLEAN, **{"world.facts": ["dirty(hall)"]}))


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


ARM = """
    @belief
    def a(): ...

    @belief
    def b(): ...

    @skill(effects="a()", cost=4, needs=["arm"])
    def do_a(robot):
        yield from robot.wait(4)

    @skill(requires="not b()", effects="b()", cost=4, needs=["arm"])
    def do_b(robot):
        yield from robot.wait(4)
"""


@pytest.mark.parametrize("backend", ["bare", "model"])
@pytest.mark.parametrize(
    ("first", "steps"),
    [("{achieve: a()}", ["do_a", "do_b"]), ("do_a", ["do_a", "do_b"]), ("{achieve: b()}", ["do_b"])],
)
def test_an_achieve_waits_for_a_limb_that_is_in_use(own, backend, first, steps):
    result = errandry.run(own(ARM, f"tree: {{parallel: [{first}, {{achieve: b()}}]}}"), backend=backend)
    assert (result.success, calls(result), result.sim_seconds) == (True, steps, pytest.approx(4 * len(steps)))
