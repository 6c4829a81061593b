"""The nodes that wait, loop and take turns, and skills with a timeout or that cannot be interrupted."""

import pytest

from tests.support.runs import trace


def starts(execution):
    return [(str(step), round(step.start, 2)) for step in execution.result.steps]


def test_wait_until_leaves_no_step(play):
    assert starts(play("tree: {sequence: [wait_until: not early(), prepare]}")) == [("prepare", 0.1)]


def test_the_models_clock_jumps_over_a_wait(play):
    execution = play("tree: {timeout: {seconds: 30000, do: {wait_until: ready()}}}", backend="model")
    assert (execution.result.sim_seconds, execution.context.ticks, execution.result.steps) == (30000, 1, [])


def test_forever_goes_on_until_its_child_fails(play):
    assert [outcome for _, outcome in trace(play("tree: {forever: mark}"))][-2:] == ["succeeded", "refused"]


@pytest.mark.parametrize(("child", "success"), [("use", True), ("prepare", False)])
def test_invert(play, child, success):
    result = play(f"tree: {{invert: {child}}}").result
    assert (result.success, "prepare succeeded, inverted" in result.reason) == (success, not success)


@pytest.mark.parametrize("backend", ["bare", "model"])
@pytest.mark.parametrize("loop", ["{rate: {hz: 0.5, do: prepare}}", "{sequence: [rate: {hz: 0.5, do: prepare}]}"])
def test_rate(play, backend, loop):
    execution = play(f"tree: {{timeout: {{seconds: 7.5, do: {{forever: {loop}}}}}}}", backend=backend)
    assert [start for _, start in starts(execution)] == [0, 2, 4, 6]


def test_round_robin_takes_turns_and_passes_over_a_failure(play):
    turns = "{round_robin: [work: {label: a}, use, work: {label: b}]}"
    execution = play(f"tree: {{repeat: {{times: 3, do: {turns}}}}}")
    assert [call for call, _ in trace(execution)] == ["work(a)", "use", "work(b)", "work(a)"]
    assert trace(play("tree: {round_robin: [use, use]}")) == [("use", "refused")] * 2


def test_a_pipeline_reruns_its_earlier_children_beside_the_running_one(play):
    execution = play("tree: {pipeline: [rate: {hz: 2, do: prepare}, reach: {seconds: 1.2}]}")
    assert starts(execution) == [("prepare", 0), ("reach(1.2)", 0.02), ("prepare", 0.5), ("prepare", 1)]
    assert execution.result.success


def test_an_earlier_childs_failure_halts_the_pipeline(play):
    execution = play("tree: {pipeline: [check: early(), reach: {seconds: 5}]}")
    assert (trace(execution), execution.result.success) == ([("reach(5.0)", "halted")], False)


@pytest.mark.parametrize("tree", ["{sign: {seconds: 9}}", "{achieve: ready(), script: [sign: {seconds: 9}]}"])
@pytest.mark.parametrize("backend", ["bare", "model"])
def test_a_skills_timeout_fails_it_under_any_node(play, tree, backend):
    step = play(f"tree: {tree}", backend=backend).result.steps[0]
    assert (step.outcome, step.reason, step.codes, step.end) == ("failed", "timeout", ("timeout",), pytest.approx(0.5))


@pytest.mark.parametrize("lower", ["{sign: {seconds: 0.3}}", "{sequence: [sign: {seconds: 0.3}, reach]}"])
def test_a_priority_waits_for_a_call_that_cannot_be_interrupted(play, lower):
    execution = play(f"tree: {{priority: [{{sequence: [check: not early(), prepare]}}, {lower}]}}")
    assert starts(execution) == [("sign(0.3)", 0), ("prepare", 0.3)]
    assert [outcome for _, outcome in trace(execution)] == ["succeeded"] * 2


@pytest.mark.parametrize("watch", ["guard: {while: early()", "timeout: {seconds: 0.1"])
def test_a_guard_or_a_timeout_still_halts_it(play, watch):
    assert trace(play(f"tree: {{{watch}, do: {{sign: {{seconds: 0.3}}}}}}}}")) == [("sign(0.3)", "halted")]
