import pytest
from conftest import log, trace

import errandry


def test_a_refusal_names_the_false_condition_and_nothing_runs(play):
    run = play("tree: use")
    assert (run.result.steps[0].outcome, run.result.steps[0].reason, log(run)) == ("refused", "requires ready()", [])


def test_a_plain_function_takes_one_tick(play):
    assert play("tree: prepare").result.sim_seconds == pytest.approx(0.02)


def test_during_fails_the_call_and_cleans_up(play):
    run = play("tree: hurry")
    assert (run.result.steps[0].outcome, run.result.steps[0].reason) == ("failed", "early() stopped holding")
    assert log(run) == [("clean", "hurry")]


def test_a_left_out_object_is_the_first_that_fits_in_the_skills_order(play):
    assert trace(play("tree: {repeat: {times: 2, do: mark}}")) == [("mark(a)", "succeeded"), ("mark(bb)", "succeeded")]
    assert trace(play("tree: mark_longest")) == [("mark_longest(saw)", "succeeded")]


def test_a_predicate_that_returns_none_keeps_its_value(play):
    assert play("tree: {sequence: [{check: glimpsed()}, work, {check: glimpsed()}]}").result.success


def test_a_tree_that_succeeds_does_not_excuse_a_false_goal(play):
    result = play("tree: work\ngoal: marked(a)").result
    assert not result.success
    assert "marked(a)" in result.reason


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("{parallel: [{work: {ticks: 9}}, {check: cursed()}]}", "sensor unplugged"),
        ("{parallel: [{work: {ticks: 9}}, {timeout: {seconds: 0.05, do: messy}}]}", "dropped the mop"),
    ],
)
def test_a_predicate_or_clean_up_that_raises_ends_the_mission_with_the_robot_stopped(play, tree, cause):
    run = play(f"tree: {{fallback: [{tree}, prepare]}}")
    assert cause in run.result.reason
    assert run.result.steps[0].outcome == "halted"
    assert ("clean", "w") in log(run)
    assert run.context.backend.robot.stops


@pytest.mark.parametrize(("limits", "words"), [("{skills: 3}", "3 skills"), ("{seconds: 0.5}", "0.5 seconds")])
def test_limits(play, limits, words):
    result = play(f"limits: {limits}\ntree: {{repeat: {{times: 99, do: {{work: {{ticks: 8}}}}}}}}").result
    assert words in result.reason
    assert len(result.steps) <= 4


def test_model_runs_no_plugin_code_and_takes_the_declared_costs(play):
    result = play("tree: {sequence: [{work: {then: raise}}, {parallel: [reach, mark]}, light]}", backend="model").result
    assert result.success
    assert [step.end for step in result.steps] == [1, 4, 3, 5]
    assert "lit()" in result.facts


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_hidden_facts_are_unknown_until_they_are_looked_for(play, backend):
    run = play(
        """
        world:
          objects: {Thing: [key], Place: [shelf, drawer]}
          facts: ["stored(key, drawer)"]
        tree:
          sequence:
            - check: not stored(key, drawer) and not known(stored(key, drawer))
            - look: {place: shelf}
            - check: known(stored(key, shelf)) and not stored(key, shelf) and not stored(key, drawer)
            - look: {place: drawer}
            - take
            - look: {place: drawer}
            - check: not stored(key, drawer)
        """,
        backend=backend,
    )
    assert run.result.success, run.result.reason


@pytest.mark.parametrize("backend", ["bare", "model"])
def test_faults_are_seeded_and_have_effects(mission, backend):
    loaded = mission("""
        faults:
          mark: {chance: 0.5, effects: ready(), reason: smudged}
        tree: {retry: {times: 50, do: mark}}
    """)
    runs = [errandry.run(loaded, backend=backend, seed=seed) for seed in [*range(200), 0]]
    assert runs[0].to_json()["steps"] == runs[-1].to_json()["steps"]
    faulty = [run for run in runs if len(run.steps) > 1]
    assert 75 < len(faulty) < 125
    assert all(("ready()" in run.facts) == (run in faulty) for run in runs)
    assert faulty[0].steps[0].codes == ("smudged", "fault")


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
