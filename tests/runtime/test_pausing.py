"""Pauses, breakpoints and single steps."""

import pytest

import errandry
from tests.support.runs import log


def test_the_lifecycle_pauses_resumes_and_stops(mission):
    execution = errandry.Execution(mission("tree: {work: {ticks: 100}}"))
    states = [execution.state]
    for request in (None, execution.pause, None, execution.resume, execution.stop):
        if request:
            request()
        execution.tick()
        states.append(execution.state)
    assert states == ["ready", "running", "paused", "paused", "running", "stopped"]
    assert log(execution) == [("start", "w"), ("tick", "w"), ("clean", "w")]
    assert not execution.tick()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "skill"), [("sorting", "to_back"), ("sorting", "walk_to_door"), ("fetch_mug", "place")]
)
def test_a_pause_rests_the_robot_with_what_it_holds_and_stops_the_clock(name, skill):
    execution = errandry.Execution(errandry.load(name, settings=["world.cubes=1"] * (name == "sorting")), seed=10_001)
    context = execution.context
    while not any(call.step.skill == skill and context.time > call.step.start + 0.25 for call in context.running):
        execution.tick()
    paused_at, held = (
        context.time,
        {fact for fact in context.model.facts.names(context.knowledge.current()) if "holding" in fact},
    )
    execution.pause()
    for _ in range(5):
        execution.tick()
    assert (execution.state, context.backend.robot.at_rest, context.time) == ("paused", True, pytest.approx(paused_at))
    assert all(context.backend.simulation.truth("holding", [fact[8:-1]]) for fact in held)
    execution.resume()
    assert all(step.outcome == "succeeded" for step in execution.run().steps)


def _run_until_paused(execution):
    while execution.tick() and execution.state != "paused":
        pass
    return [label for event, label in log(execution) if event == "start"]


def test_a_breakpoint_pauses_before_its_skill_and_a_step_runs_one(mission):
    calls = [f"{{work: {{label: {label}}}}}" for label in "abcd"]
    execution = errandry.Execution(mission(f"tree: {{sequence: [{calls[0]}, {{sequence: [{', '.join(calls[1:])}]}}]}}"))
    execution.breakpoints.add("0.1")
    assert (_run_until_paused(execution), execution.paused_at) == (["a"], "0.1")
    execution.step()
    assert (_run_until_paused(execution), execution.paused_at) == (["a", "b"], None)
    execution.resume()
    assert (_run_until_paused(execution), execution.state) == (list("abcd"), "succeeded")
