"""Random trees, with failures, exceptions and halts."""

import itertools
from collections import Counter

from hypothesis import given, settings, strategies as st

import errandry
from tests.support.trees import TREES, load_tree


def _idle_limbs(execution):
    return {"arm" for call in execution.context.running if call.step.skill == "reach"}


def _outcome(execution):
    result = execution.result.to_json()
    return result["steps"], result["reason"], execution.context.backend.robot.log


@settings(max_examples=300)
@given(tree=TREES, stop_after=st.none() | st.integers(0, 20))
def test_every_started_skill_ends_once_and_is_cleaned_up_and_stopped(tmp_path_factory, registry, tree, stop_after):
    mission, text = load_tree(tree, tmp_path_factory, registry)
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
            assert not active or any(node in text for node in ("parallel", "race", "pipeline"))
            active.add(label)
        elif event == "clean":
            active.remove(label)
    assert not active
    assert sum(event == "start" for event, _ in events) == sum(step.skill == "work" for step in steps)


@settings(max_examples=60)
@given(trees=st.tuples(TREES, TREES))
def test_interleaved_missions_give_the_traces_they_give_alone(tmp_path_factory, registry, trees):
    missions = [load_tree(tree, tmp_path_factory, registry)[0] for tree in trees]
    missions.append(missions[0])
    alone = [errandry.Execution(mission, seed=seed) for seed, mission in enumerate(missions)]
    together = [errandry.Execution(mission, seed=seed) for seed, mission in enumerate(missions)]
    for execution in alone:
        execution.run()
    while sum(execution.tick() for execution in together):
        pass
    assert list(map(_outcome, together)) == list(map(_outcome, alone))
