"""Random trees, with failures, exceptions and halts."""

import itertools
import json
from collections import Counter

import pytest
from conftest import HEADER, ROOT, WORLD
from hypothesis import given, settings
from hypothesis import strategies as st

import errandry

WORK = st.fixed_dictionaries(
    {"ticks": st.integers(0, 8), "then": st.sampled_from(["succeed"] * 4 + ["jammed", "raise"])}
).map(lambda arguments: {"work": arguments})
MOVES = st.builds(
    lambda skill, span, then: {skill: {"span": span, "then": then}},
    st.sampled_from(["drive", "wave"]),
    st.integers(0, 8),
    st.sampled_from(["succeed"] * 3 + ["jammed", "raise"]),
)
CONDITIONS = st.sampled_from(["early()", "not early()", "ready()", "not ready()"])
LEAVES = st.one_of(
    WORK,
    WORK,
    MOVES,
    st.sampled_from(["prepare", "unprepare", "use", "reach"]),
    CONDITIONS.map(lambda text: {"check": text}),
)


def _branches(child):
    def node(name, **parts):
        return st.fixed_dictionaries({name: st.fixed_dictionaries({"do": child, **parts})})

    lists = ("sequence", "fallback", "priority", "parallel", "race")
    return st.one_of(
        *(st.fixed_dictionaries({name: st.lists(child, min_size=1, max_size=3)}) for name in lists),
        node("guard", **{"while": CONDITIONS}),
        node("retry", times=st.integers(1, 3)),
        node("repeat", times=st.integers(0, 3)),
        node("timeout", seconds=st.sampled_from([0.03, 0.1])),
        node("recover", on=st.fixed_dictionaries({"jammed": child}), times=st.just(2)),
        WORK.map(lambda call: {"achieve": "ready()", "script": [call, "prepare"]}),
    )


TREES = st.recursive(LEAVES, _branches, max_leaves=14)


def _load(tree, folder, registry):
    """Give every `work` its own label, and load the tree as a mission."""
    labels = itertools.count()

    def label(mapping):
        return {**mapping, "label": f"w{next(labels)}"} if "ticks" in mapping else mapping

    text = json.dumps(json.loads(json.dumps(tree), object_hook=label))
    path = folder.mktemp("tree") / "tree.yaml"
    path.write_text(f"{HEADER}{WORLD}limits: {{skills: 60}}\nfaults: {{prepare: 0.3}}\ntree: {text}")
    return errandry.load(path, registry), text


def _idle_limbs(execution):
    return {"arm" for call in execution.context.running if call.step.skill == "reach"}


def _outcome(execution):
    result = execution.result.to_json()
    return result["steps"], result["reason"], execution.context.backend.robot.log


@settings(max_examples=300)
@given(tree=TREES, stop_after=st.none() | st.integers(0, 20))
def test_every_started_skill_ends_once_and_is_cleaned_up_and_stopped(tmp_path_factory, registry, tree, stop_after):
    mission, text = _load(tree, tmp_path_factory, registry)
    ended = []
    execution = errandry.Execution(mission, on_step=[ended.append])
    for tick in itertools.count():
        if tick == stop_after:
            execution.stop()
        goes_on = execution.tick()
        in_use = {limb for call in execution.context.running for limb in call.action.skill.needs}
        assert execution.context.backend.robot.moving == in_use - _idle_limbs(execution)
        if not goes_on:
            break
    steps = execution.result.steps
    assert Counter(map(id, ended)) == Counter(map(id, steps))
    assert all((step.outcome == "succeeded") == (not step.reason) and step.outcome != "running" for step in steps)

    active = set()
    events = [event for event in execution.context.backend.robot.log if event[1] != "use"]
    for event, label in events:
        assert (label in active) == (event != "start")
        if event == "start":
            assert not active or "parallel" in text or "race" in text
            active.add(label)
        elif event == "clean":
            active.remove(label)
    assert not active
    assert sum(event == "start" for event, _ in events) == sum(step.skill == "work" for step in steps)


@settings(max_examples=60)
@given(trees=st.tuples(TREES, TREES))
def test_interleaved_missions_give_the_traces_they_give_alone(tmp_path_factory, registry, trees):
    missions = [_load(tree, tmp_path_factory, registry)[0] for tree in trees]
    missions.append(missions[0])
    alone = [errandry.Execution(mission, seed=seed) for seed, mission in enumerate(missions)]
    together = [errandry.Execution(mission, seed=seed) for seed, mission in enumerate(missions)]
    for execution in alone:
        execution.run()
    while sum(execution.tick() for execution in together):
        pass
    assert list(map(_outcome, together)) == list(map(_outcome, alone))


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
    registry, path = errandry.Registry([ROOT / "tests/plugins/cleaning.py"]), tmp_path_factory.mktemp("m") / "m.yaml"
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
