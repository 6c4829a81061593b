"""Backends on the wall's clock: timeouts in real seconds, and selectors that think beside the ticks."""

import threading

import pytest

import errandry
from errandry.selectors.base import Halted
from tests.support.runs import crash

PLUGIN = """
    import threading
    import time
    from errandry.backends.wall import WallClockBackend

    class Item(Object): ...

    @belief
    def done(item: Item): ...

    @predicate
    def late(robot):
        return robot.time > 0.2

    class Cart(Robot):
        stops = 0
        def stop(self):
            self.stops += 1

    def make_robot(hardware):
        return Cart(hardware)

    def nearest(robot, item):
        assert threading.current_thread() is threading.main_thread()
        return -ord(item)

    @skill(requires="not done(item)", effects="done(item)", order=nearest)
    def do(robot, item: Item):
        yield from robot.wait(0.05)

    @skill
    def roll(robot, ticks: int = 10):
        for _ in range(ticks):
            yield

    class Slow(Selector):
        \"""It answers when the test lets it, or after its `planning` seconds.\"""

        def __init__(self, task, episode):
            self.seconds, self.gate = task.planning.data["seconds"], threading.Event()
            self.inside, self.situations = 0, []

        def choose(self, situation):
            self.inside += 1
            assert self.inside == 1
            self.situations.append(situation)
            self.gate.wait(self.seconds)
            self.inside -= 1
            if (action := situation.resolve(situation.model.request("do", {}, {}))) is None:
                raise Stuck("nothing is left")
            return Choice(action)

    class Laggy(WallClockBackend):
        def exchange(self):
            time.sleep(0.1)

    def register_selectors():
        return {"slow": Slow}

    def register_backends():
        return {"laggy": Laggy}
"""
ALL = "{achieve: all(done(i) for i in Item)}"


@pytest.fixture
def load(own):
    def load(tree, seconds=60):
        world = "world: {objects: {Item: [a, b, c]}}\nselector: slow\n"
        return own(PLUGIN, f"{world}planning: {{seconds: {seconds}}}\ntree: {tree}")

    return load


def selector_of(execution):
    return next(node.selector for node in execution.node_ids if hasattr(node, "selector"))


@pytest.mark.slow
def test_a_timeout_is_in_real_seconds_however_slow_the_driver(load):
    execution = errandry.Execution(load("{timeout: {seconds: 0.5, do: {roll: {ticks: 99}}}}"), backend="laggy")
    assert "timeout after 0.5 s" in execution.run().reason
    assert execution.context.ticks <= 5


def test_the_time_that_a_robot_takes_to_start_is_not_the_missions(own, tmp_path):
    code = PLUGIN.replace("return Cart(hardware)", "return time.sleep(0.3) or Cart(hardware)")
    result = errandry.run(own(code, "tree: roll"), backend="wall", record=tmp_path / "record")
    assert result.steps[0].start < 0.1 < result.steps[0].end


def test_skills_and_timeouts_go_on_while_a_selector_thinks(load):
    tree = f"{{sequence: [{{race: [roll, {ALL}]}}, {{timeout: {{seconds: 0.1, do: {ALL}}}}}]}}"
    execution = errandry.Execution(load(tree), backend="wall")
    result = execution.run()
    assert [step.describe() for step in result.steps] == ["roll succeeded"]
    assert "timeout after 0.1 s" in result.reason
    assert [situation.is_halted() for situation in selector_of(execution).situations] == [True]


def test_halting_a_choice_stops_a_robot_that_the_last_skill_left_rolling(load):
    tree = f"{{fallback: [{{timeout: {{seconds: 0.1, do: {ALL}}}}}, roll]}}"
    execution = errandry.Execution(load(tree), backend="wall")
    while not execution.context.steps:
        execution.tick()
    assert execution.context.backend.robot.stops == 1
    assert execution.run().success


@pytest.mark.slow
def test_a_halted_selector_is_never_asked_twice_at_once(load):
    tree = f"{{retry: {{times: 99, do: {{timeout: {{seconds: 0.2, do: {ALL}}}}}}}}}"
    execution = errandry.Execution(load(tree), backend="wall")
    threading.Timer(0.7, selector_of(execution).gate.set).start()
    result = execution.run()
    assert result.success
    assert [step.args["item"] for step in result.steps if step.outcome == "succeeded"] == ["c", "b", "a"]


def test_a_goal_that_comes_true_meanwhile_ends_the_choice(load):
    result = errandry.run(load("{achieve: late()}"), backend="wall")
    assert (result.success, result.steps) == (True, [])


@pytest.mark.slow
def test_a_choice_that_the_facts_have_overtaken_is_made_again(load):
    result = errandry.run(load(f"{{parallel: [{ALL}, {{do: {{item: c}}}}]}}", 0.3), backend="wall")
    assert [step.describe() for step in result.steps] == [f"do({item}) succeeded" for item in "cba"]


@pytest.mark.slow
def test_a_slow_selector_with_nothing_to_offer_does_not_starve_a_lower_branch(load):
    tree = "{sequence: [do, do, do, {priority: [{achieve: 'False'}, {roll: {ticks: 20}}]}]}"
    result = errandry.run(load(tree, 0.1), backend="wall")
    assert [step.outcome for step in result.steps if step.skill == "roll"][-1] == "succeeded"


def test_a_simulated_clock_stands_still_while_a_selector_thinks(load):
    assert errandry.run(load(ALL, 0.1)).sim_seconds == pytest.approx(0.18)


@pytest.mark.slow
def test_a_run_with_slow_choices_resumes(load, tmp_path):
    record = tmp_path / "record"
    tree = f"{{parallel: [{ALL}, {{repeat: {{times: 6, do: {{roll: {{ticks: 3}}}}}}}}]}}"
    execution = errandry.Execution(load(tree, 0.1), backend="wall", record=record)
    copy = crash(execution, record, lambda context: sum(step.skill == "do" for step in context.steps) == 3)
    before = [step.to_json() for step in execution.result.steps if step.outcome == "succeeded"]
    result = errandry.resume(copy).run()
    assert result.success
    assert [step for step in result.to_json()["steps"] if step in before] == before


@pytest.mark.slow
@pytest.mark.parametrize("engine", [None, "fast-downward"])
def test_the_planner_leaves_off_when_it_is_halted(engine):
    mission = errandry.load("sorting", settings={"planning.engine": engine})
    planner, model = errandry.Execution(mission, selector="planner").root.selector, mission.program().model
    raised = []

    def choose():
        with pytest.raises(Halted) as caught:
            planner.choose(errandry.Situation(model.start, model, lambda request: None, lambda: True))
        raised.append(caught.type)

    (thread := threading.Thread(target=choose)).start()
    thread.join()
    assert raised == [Halted]


@pytest.mark.slow
def test_an_outside_engine_plans_for_a_real_robot(load):
    mission = errandry.load(load(ALL).path, load(ALL).registry, {"planning.engine": "fast-downward"})
    result = errandry.run(mission, selector="planner", backend="wall")
    assert (result.success, len(result.steps)) == (True, 3)
