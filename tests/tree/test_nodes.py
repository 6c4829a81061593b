import time

import pytest
from py_trees.blackboard import Blackboard

import errandry
from tests.support.runs import calls, log, trace


def test_sequence_stops_at_the_first_failure_and_names_its_line(play):
    run = play("""
        tree:
          sequence:
            - work: {label: a}
            - work: {label: b, then: stuck}
            - work: {label: c}
    """)
    assert [outcome for _, outcome in trace(run)] == ["succeeded", "failed"]
    assert run.result.steps[1].reason == "stuck"
    assert "test.yaml:4" in run.result.reason


def test_fallback_does_not_rerun_a_finished_child(play):
    run = play("tree: {fallback: [flaky, {work: {ticks: 5}}]}")
    assert trace(run) == [("flaky", "failed"), ("work(5)", "succeeded")]


@pytest.mark.parametrize(("failures", "success"), [(2, True), (3, False)])
def test_retry_counts_attempts_in_all(play, failures, success):
    run = play(f"tree: {{retry: {{times: 3, do: {{flaky: {{failures: {failures}}}}}}}}}")
    assert (run.result.success, len(run.result.steps)) == (success, 3)


def test_a_body_that_returns_nothing_is_judged_by_its_effects_under_retry(play):
    run = play("tree: {retry: {times: 2, do: {light: {really: false}}}}")
    assert not run.result.success
    assert [step.reason for step in run.result.steps] == ["its effects were not observed: lit()"] * 2
    assert "ready()" not in run.result.facts


@pytest.mark.parametrize("times", [0, 1, 3])
def test_repeat(play, times):
    run = play(f"tree: {{repeat: {{times: {times}, do: work}}}}")
    assert (run.result.success, len(run.result.steps)) == (True, times)


def test_for_each_covers_subtypes_and_runs_nothing_over_nothing(play):
    tree = "tree: {for_each: {t: Thing, do: {mark: {thing: t}}}}"
    assert log(play(tree)) == [("mark", "a"), ("mark", "bb"), ("mark", "saw")]
    empty = play("world: {objects: {Thing: []}}\ntree: {for_each: {t: Thing, do: work}}")
    assert (empty.result.success, empty.result.steps) == (True, [])


def test_priority_halts_the_lower_skill_before_the_higher_one_starts(play):
    run = play("""
        tree:
          priority:
            - sequence: [{check: not early()}, {work: {label: high}}]
            - work: {label: low, ticks: 100}
    """)
    assert log(run).index(("clean", "low")) == log(run).index(("start", "high")) - 1
    assert [outcome for _, outcome in trace(run)] == ["halted", "succeeded"]
    assert "higher branch" in run.result.steps[0].reason


def test_priority_looks_at_a_skill_that_cannot_start_without_calling_it_every_tick(play):
    run = play("tree: {priority: [use, {work: {ticks: 50}}]}")
    assert trace(run) == [("use", "refused"), ("work(50)", "succeeded")]


def test_priority_hands_a_limb_over(play):
    run = play("tree: {priority: [{sequence: [{check: not early()}, reach]}, {reach: {seconds: 9}}]}")
    assert [outcome for _, outcome in trace(run)] == ["halted", "succeeded"]


def test_a_skill_that_raises_fails_with_its_cause_and_its_siblings_are_halted(play):
    run = play("tree: {parallel: [{work: {label: a, ticks: 9}}, {work: {label: b, then: raise}}]}")
    halted, failed = run.result.steps
    assert (halted.outcome, failed.outcome) == ("halted", "failed")
    assert failed.reason.startswith("ValueError: b broke")
    assert "bench.py" in failed.reason
    assert log(run).count(("clean", "a")) == 1


def test_parallel_waits_for_all_and_race_for_the_first(play):
    children = "[{work: {label: a, ticks: 9}}, {work: {label: b, ticks: 2}}]"
    assert [outcome for _, outcome in trace(play(f"tree: {{parallel: {children}}}"))] == ["succeeded"] * 2
    race = play(f"tree: {{race: {children}}}")
    assert race.result.success
    assert [outcome for _, outcome in trace(race)] == ["halted", "succeeded"]


def test_a_limb_in_use_refuses_a_call(play):
    run = play("tree: {parallel: [reach, reach]}")
    assert run.result.steps[1].outcome == "refused"
    assert "needs arm" in run.result.steps[1].reason


def test_guard_takes_a_numpy_bool_and_halts_its_child(play):
    run = play("tree: {guard: {while: early(), do: {work: {ticks: 100}}}}")
    assert trace(run) == [("work(100)", "halted")]
    assert "early()" in run.result.steps[0].reason
    assert run.result.sim_seconds == pytest.approx(0.1)


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_no_skill_starts_under_a_guard_that_the_last_skill_broke(play, backend):
    run = play(
        "tree: {sequence: [prepare, {guard: {while: ready(), do: {sequence: [unprepare, work]}}}]}", backend=backend
    )
    assert [name for name, _ in trace(run)] == ["prepare", "unprepare"]


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_timeout_uses_the_backends_clock(mission, backend):
    loaded = mission("tree: {timeout: {seconds: 0.1, do: {reach: {seconds: 9}}}}")
    result = errandry.run(loaded, backend=backend, on_tick=[lambda _: time.sleep(0.03)])
    assert result.steps[0].outcome == "halted"
    assert result.sim_seconds == pytest.approx(0.1)
    assert "timeout" in result.reason


def test_recover_chooses_by_reason_and_is_bounded(play):
    tree = "tree: {recover: {do: {flaky: {failures: %d}}, on: {refused: prepare, jammed: work}, times: 3}}"
    assert [name for name, _ in trace(play(tree % 1))] == ["flaky(1)", "work", "flaky(1)"]
    hopeless = play(tree % 99)
    assert (hopeless.result.success, len(hopeless.result.steps)) == (False, 5)
    unhandled = play("tree: {recover: {do: {work: {then: other}}, on: {jammed: prepare}}}")
    assert len(unhandled.result.steps) == 1


def test_include_passes_objects_and_values(play, write):
    write(
        "parts/step.yaml", "tree: {repeat: {times: n, do: {sequence: [{work: {ticks: n}}, {check: not marked(it)}]}}}"
    )
    run = play("tree: {include: {file: parts/step.yaml, with: {it: saw, n: 2}}}")
    assert trace(run) == [("work(2)", "succeeded")] * 2


def test_a_run_leaves_nothing_on_the_blackboard(play):
    play("tree: work")
    assert (Blackboard.clients, Blackboard.storage) == ({}, {})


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
