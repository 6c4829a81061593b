"""Slips in a plugin's code that would pass for success."""

import pytest

import errandry

HELPERS = """
    import itertools
    import numpy as np
    from collections.abc import Generator
    from py_trees.common import Status

    class Arm:
        def fold(self):
            yield

        def shake(self):
            self.fold()
            yield

    class Machine(Robot):
        def __init__(self, clock):
            super().__init__(clock)
            self.arm = Arm()

    def make_robot(hardware):
        return Machine(hardware)

    def helper(robot):
        yield

    def careless(machine):
        machine.wait(1)
        yield

    async def fetch(): ...

    @skill
    def other(robot):
        yield
"""


def act(own, body, returns=""):
    lines = "".join(f"        {line}\n" for line in body.split("|"))
    return errandry.run(own(f"{HELPERS}\n    @skill\n    def act(robot){returns}:\n{lines}", "tree: act"))


@pytest.mark.filterwarnings("ignore:coroutine 'fetch' was never awaited")
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("yield helper(robot)", "it yielded helper(...), which never ran; write `yield from`"),
        ("yield off_tick(robot, print)", "it yielded off_tick(...), which never ran; write `yield from`"),
        ("yield helper", "it yielded the function helper without calling it"),
        ("yield fetch()", "it yielded fetch(...), which nothing awaits"),
        ("robot.wait(5)", "robot.wait(...) does nothing without `yield from`"),
        ("yield|robot.wait(5)|yield", "robot.wait(...) does nothing without `yield from`"),
        ("helper(robot)", "helper(...) does nothing without `yield from`"),
        ("other(robot)", "other(...) does nothing without `yield from`"),
        ("robot.arm.fold()", "robot.arm.fold(...) does nothing without `yield from`"),
        ("yield from robot.arm.shake()", "self.fold(...) does nothing without `yield from`"),
        ("yield from careless(robot)", "machine.wait(...) does nothing without `yield from`"),
        ("def inner():|    yield|inner()", "inner(...) does nothing without `yield from`"),
        ("alias = robot|alias.wait(5)", "wait(...) never ran, since `yield from` is missing"),
        ("result = off_tick(robot, print)|yield", "off_tick(...) never ran, since `yield from` is missing"),
        ("fetch()", "fetch(...) does nothing without `yield from errandry.off_tick`"),
        ("yield|return helper(robot)", "it returned helper(...), which never ran"),
        ("Failed('jam')", "Failed(...) does nothing without `raise`"),
        ("return Failed('jam')", "it returned Failed; write `raise`"),
        ("return False", "it returned False"),
        ("yield|return np.float64(1) < 0", "it returned False"),
        ("return Status.FAILURE", "it returned the py_trees status FAILURE"),
        ("yield|return Status.SUCCESS", "it returned the py_trees status SUCCESS"),
        ("yield Status.FAILURE", "it yielded the py_trees status FAILURE"),
    ],
)
def test_a_slip_fails_the_call_and_is_named(own, body, words):
    (step,) = act(own, body).steps
    assert (step.outcome, step.codes) == ("failed", ("mistake", "error"))
    assert words in step.reason
    assert "own.py:" in step.reason


@pytest.mark.parametrize(
    ("body", "returns", "ticks"),
    [
        ("return False", " -> bool", 1),
        ("yield|return False", " -> Generator[None, None, bool]", 1),
        ("return 0", "", 1),
        ("return True", "", 1),
        ("return robot.wait(0.1)", "", 5),
        ("later = robot.wait(0.1)|yield|yield from later", "", 6),
        ("yield from range(3)", "", 3),
        ("return itertools.chain(helper(robot), robot.arm.fold())", "", 2),
        ("helper = print|helper(robot)", "", 1),
        ("import threading|robot = threading.Event()|robot.wait(0)", "", 1),
    ],
)
def test_what_only_looks_like_one_succeeds(own, body, returns, ticks):
    result = act(own, body, returns)
    assert (result.success, result.sim_seconds) == (True, pytest.approx(0.02 * ticks))


@pytest.mark.parametrize("body", ["yield False", "return Status.FAILURE", "return robot.arm.fold"])
def test_a_predicate_that_would_always_be_true_ends_the_mission(own, body):
    result = errandry.run(own(f"{HELPERS}\n    @predicate\n    def done(robot):\n        {body}", "goal: done()"))
    assert not result.success
    assert "which is neither true nor false" in result.reason
