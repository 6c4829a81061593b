import pytest

from tests.support.runs import log, trace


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
    run = play(f"tree: {{parallel: [{{drive: {{span: 9}}}}, {{fallback: [{tree}, prepare]}}]}}")
    assert cause in run.result.reason
    assert [(step.skill, step.outcome) for step in run.result.steps[:2]] == [("drive", "halted"), ("work", "halted")]
    assert ("clean", "w") in log(run)
    assert run.context.backend.robot.moving == set()
    assert run.context.backend.robot.stops >= 1


@pytest.mark.parametrize(
    ("limits", "words", "cut_short"), [("{skills: 3}", "3 skills", []), ("{seconds: 0.5}", "0.5 seconds", ["halted"])]
)
def test_limits(play, limits, words, cut_short):
    result = play(f"limits: {limits}\ntree: {{repeat: {{times: 99, do: {{work: {{ticks: 8}}}}}}}}").result
    assert words in result.reason
    assert [step.outcome for step in result.steps] == ["succeeded"] * 3 + cut_short


@pytest.mark.slow
def test_a_skill_that_blocks_is_named_once(write, cli):
    plugin = write("slow.py", "import time\nfrom errandry import skill\n@skill\ndef nap(robot):\n    time.sleep(0.3)")
    done = cli("run", write("m.yaml", "name: m\nuses: [slow]\ntree: {sequence: [nap, nap]}"), "--plugin", plugin)
    assert done.stderr.count("slow.py:3: the skill 'nap' blocked a tick") == 1
