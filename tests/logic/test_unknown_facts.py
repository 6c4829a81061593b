"""Goals over facts that are not known yet."""

import itertools

import pytest
from hypothesis import given, settings, strategies as st

import errandry
from tests.support.missions import CLEAN
from tests.support.paths import CLEANING


def test_nothing_that_a_selector_is_given_depends_on_the_hidden_truth(house):
    def masks(mission):
        errandry.check(mission)
        task = mission.program().tasks[0]
        return [
            value for part in (task, task.model) for value in vars(part).values() if isinstance(value, int)
        ], task.cache.keys()

    assert masks(house(CLEAN)) == masks(house(CLEAN, **{"world.facts": ["dirty(hall)"]}))


ROOMS = ("hall", "den", "loft")
FACTS = st.sampled_from([*(f"dirty({room})" for room in ROOMS), "signed()"])
COUNTS = st.builds(
    "{} {} {}".format,
    st.sampled_from(
        [
            "count(dirty(r) for r in Room)",
            "count(r != den for r in Room if not dirty(r))",
            "3 - count(dirty(r) for r in Room) * 2",
            "(dirty(hall) - dirty(den)) * 2",
            "2 / (1 + dirty(loft))",
        ]
    ),
    st.sampled_from(["<", "<=", "==", "!=", ">=", ">"]),
    st.sampled_from(["0", "1", "2", "signed() + dirty(den)"]),
)
GOALS = st.recursive(
    FACTS | COUNTS | st.sampled_from(["all(not dirty(r) for r in Room)", "any(signed() for r in Room if dirty(r))"]),
    lambda inner: st.one_of(
        inner.map("not ({})".format),
        st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner),
        st.builds("({}) if ({}) else ({})".format, inner, inner, inner),
    ),
    max_leaves=5,
)
CHORES = st.one_of(
    st.builds(lambda skill, room: {skill: {"room": room}}, st.sampled_from(["look", "clean"]), st.sampled_from(ROOMS)),
    st.just("sign"),
    GOALS.map(lambda goal: {"check": goal}),
)


def _is_true(goal, dirty, signed):
    """Evaluate a goal as Python does."""
    names = {"dirty": dirty.__contains__, "signed": lambda: signed, "Room": ROOMS, "count": sum}
    return eval(goal, {**names, **{room: room for room in ROOMS}})


@pytest.fixture(scope="module")
def cleaning(tmp_path_factory):
    registry, path = errandry.Registry([CLEANING]), tmp_path_factory.mktemp("m") / "m.yaml"
    path.write_text(f"name: m\nuses: [cleaning]\nlimits: {{skills: 30}}\nworld: {{objects: {{Room: {list(ROOMS)}}}}}")
    return lambda dirty, **more: errandry.load(path, registry, {"world.facts": [f"dirty({r})" for r in dirty], **more})


@settings(max_examples=300)
@given(
    goal=GOALS,
    dirty=st.sets(st.sampled_from(ROOMS)),
    chores=st.lists(CHORES, max_size=4),
    selector=st.sampled_from([None, "planner", "random"]),
    backend=st.sampled_from(["bare", "model"]),
)
def test_no_run_succeeds_with_its_goal_false_in_the_hidden_truth(cleaning, goal, dirty, chores, selector, backend):
    tries = [{"fallback": [each, {"check": True}]} for each in chores]
    tree = {"sequence": [*tries, {"achieve": goal} if selector else {"check": True}]}
    result = errandry.run(cleaning(sorted(dirty), goal=goal, tree=tree), selector=selector, backend=backend)
    signed = False
    for step in (step for step in result.steps if step.outcome == "succeeded"):
        signed |= step.skill == "sign" and "hall" not in dirty
        dirty = dirty - {step.args["room"]} if step.skill == "clean" else dirty
    assert result.ending != "crash"
    assert not result.success or _is_true(goal, dirty, signed)


@settings(max_examples=150)
@given(goal=GOALS, values=st.tuples(*[st.sampled_from([True, False, None])] * len(ROOMS)))
def test_a_goal_holds_only_if_it_does_for_every_value_of_what_is_unknown(cleaning, goal, values):
    model = cleaning([], goal=True).program().model
    texts = [
        f"known(dirty({room}))" + f" and dirty({room})" * v
        for room, v in zip(ROOMS, values, strict=True)
        if v is not None
    ]
    holds = model.goal(goal).holds(sum(model.condition(text).support for text in texts))
    worlds = itertools.product(*([True, False] if value is None else [value] for value in values))
    verdicts = [_is_true(goal, set(itertools.compress(ROOMS, world)), False) for world in worlds]
    assert holds == all(verdicts) or (not holds and None in values)
