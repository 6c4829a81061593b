"""Random trees, with failures, exceptions and halts."""

import itertools
import json
from collections import Counter

from conftest import HEADER, WORLD
from hypothesis import given, settings
from hypothesis import strategies as st

import errandry

WORK = st.fixed_dictionaries(
    {"ticks": st.integers(0, 8), "then": st.sampled_from(["succeed"] * 4 + ["jammed", "raise"])}
).map(lambda arguments: {"work": arguments})
CONDITIONS = st.sampled_from(["early()", "not early()", "ready()", "not ready()"])
LEAVES = st.one_of(
    WORK, WORK, st.sampled_from(["prepare", "unprepare", "use", "reach"]), CONDITIONS.map(lambda text: {"check": text})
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


def _outcome(execution):
    result = execution.result.to_json()
    return result["steps"], result["reason"], execution.context.backend.robot.log


@settings(max_examples=300)
@given(tree=TREES, stop_after=st.none() | st.integers(0, 20))
def test_every_started_skill_ends_once_and_is_cleaned_up_before_the_next(tmp_path_factory, registry, tree, stop_after):
    mission, text = _load(tree, tmp_path_factory, registry)
    ended = []
    execution = errandry.Execution(mission, on_step=[ended.append])
    for tick in itertools.count():
        if tick == stop_after:
            execution.stop()
        if not execution.tick():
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
