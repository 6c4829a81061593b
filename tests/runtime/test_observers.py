"""What an observer hears, and the bounded wait."""

import pytest

import errandry
from errandry.runtime.observer import Observer

PLUGIN = """
    from errandry.robot import wait_until
    @skill
    def nod(robot): ...
    @skill
    def listen(robot, rings_at: float = 0.0):
        robot.heard = yield from wait_until(robot, lambda: robot.time >= rings_at, seconds=0.1)
    @skill
    def doze(robot):
        wait_until(robot, lambda: False, seconds=1)
"""


class Diary(Observer):
    def __init__(self, visits_nodes):
        self.visits_nodes, self.events = visits_nodes, []

    def on_start(self):
        self.events.append("start")

    def on_false_start(self):
        self.events.append("false start")

    def on_visit(self, node):
        self.events.append(node.status.name)

    def on_call(self, step):
        self.events.append(f"call {step}")

    def on_step(self, step):
        self.events.append(step.describe())

    def on_tick(self):
        self.events.append("tick")

    def on_end(self, result):
        self.events.append(f"end {result.status}")


@pytest.mark.parametrize("visits_nodes", [True, False])
def test_an_observer_hears_a_run_in_order_and_before_the_listeners(own, visits_nodes):
    diary = Diary(visits_nodes)
    listeners = {name: [lambda _, name=name: diary.events.append(name)] for name in ("on_step", "on_tick")}
    execution = errandry.Execution(own(PLUGIN, "tree: nod"), **listeners)
    execution.context.observers.append(diary)
    execution.run()
    events = ["start", "call nod", "RUNNING", "tick", "on_tick", "nod succeeded", "on_step", "SUCCESS", "end succeeded"]
    assert diary.events == [each for each in events if visits_nodes or not each.isupper()]


def test_an_observer_hears_of_a_backend_that_cannot_start(own):
    execution = errandry.Execution(own(PLUGIN, "tree: nod"), backend="pybullet")
    execution.context.observers.append(diary := Diary(visits_nodes=True))
    with pytest.raises(errandry.InputError, match="needs a `scene`"):
        execution.run()
    assert diary.events == ["false start"]


@pytest.mark.parametrize(
    ("rings_at", "heard", "seconds"), [(0, True, 0), (0.05, True, 0.06), (0.1, True, 0.1), (0.11, False, 0.1)]
)
def test_a_bounded_wait_ends_at_the_event_or_at_its_limit(own, rings_at, heard, seconds):
    execution = errandry.Execution(own(PLUGIN, f"tree: {{listen: {{rings_at: {rings_at}}}}}"))
    assert execution.run().sim_seconds == pytest.approx(seconds)
    assert execution.context.backend.robot.heard is heard


def test_a_bounded_wait_needs_yield_from(own):
    assert "wait_until(...) does nothing without `yield from`" in errandry.run(own(PLUGIN, "tree: doze")).reason
