"""The state after an action is the same for the executive, for a user's search, for the planner and in PDDL."""

import pytest
from hypothesis import given, strategies as st

import errandry
from errandry.logic.formulas import union
from errandry.runtime.rehearsal import Rehearsal
from errandry_planners.domains import outcome

PLUGIN = """
    class Box(Object): ...
    @belief
    def full(box: Box): ...
    @belief
    def lit(): ...
    @skill(observes="all(full(b) for b in Box)")
    def scan(robot): ...
    @skill(observes="full(box)", effects="not full(box) if lit() else lit()")
    def tip_if_lit(robot, box: Box): ...
    @skill(observes="full(box)", effects="(not known(full(box)) and not lit()) if lit() else lit()")
    def glance(robot, box: Box): ...
    @skill(effects="not known(full(box))")
    def forget(robot, box: Box): ...
"""


@pytest.fixture
def boxes(own):
    return own(PLUGIN, "world: {objects: {Box: [a, b]}, facts: [full(a)]}\ngoal: full(b)")


def named(model, name):
    return next(action for action in model.actions if str(action) == name)


def test_a_look_has_a_successor_for_each_thing_that_it_may_find(boxes):
    model = boxes.program().model
    scan, known = named(model, "scan"), {"known(full(a))", "known(full(b))"}
    after = [set(model.facts.names(state)) for state in scan.successors(model.start)]
    assert after == [known | {"full(a)", "full(b)"}, known | {"full(a)"}, known | {"full(b)"}, known]
    seen = scan.apply(model.start, found=model.condition("full(a)").support)
    assert set(model.facts.names(seen)) == known | {"full(a)"}
    assert list(scan.successors(seen)) == [seen], "a second look finds nothing new"


@pytest.mark.parametrize(
    ("name", "facts"), [("tip_if_lit(a)", ["known(full(a))", "lit()"]), ("glance(a)", [])], ids=["clears", "forgets"]
)
def test_what_an_action_clears_or_forgets_wins_over_its_own_look(boxes, name, facts):
    model = boxes.program().model
    states = named(model, name).successors(model.condition("lit()").support)
    assert [model.facts.names(state) for state in states] == [facts, facts]


def test_the_executive_and_the_planner_agree_with_apply(boxes):
    model = boxes.program().model

    @given(st.lists(st.sampled_from(model.actions), max_size=8))
    def check(actions):
        rehearsal = Rehearsal(boxes, backend="model")
        for action in actions:
            before, truth = rehearsal.facts, rehearsal.context.knowledge.for_referee()
            rehearsal.call(action.request)
            operator = outcome(action, truth & action.observes, model.facts).effect()
            assert rehearsal.facts == action.apply(before, found=truth) == operator.apply(before)
            assert rehearsal.facts in action.successors(before)

    check()


def test_with_no_look_there_is_one_successor():
    model = errandry.load("sorting").program().model
    assert union(action.observes for action in model.actions) == 0
    for action in model.applicable(model.start):
        assert list(action.successors(model.start)) == [action.effect.apply(model.start)]
