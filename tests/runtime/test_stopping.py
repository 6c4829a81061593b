"""No limb is left moving: by a call that goes wrong, a pause, a signal or the program's end."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import errandry
from errandry.runtime.signals import deferring_interrupts
from tests.support.paths import ERRANDRY

CART = """
    import time

    def note(text):
        with open("log", "a") as file:
            print(text, file=file)

    class Cart(Robot):
        speed = metres = 0
        def update(self):
            self.metres += self.speed * self.clock.period
        def stop(self):
            self.speed = 0
            note("stop")

    def make_robot(hardware):
        return Cart(hardware)

    @predicate
    def arrived(robot):
        return False

    def roll(robot, seconds):
        robot.speed = 1
        yield from robot.wait(seconds)

    @skill(needs=["base"])
    def drive(robot, seconds: float = 10):
        yield from roll(robot, seconds)
        robot.speed = 0

    @skill
    def undeclared(robot):
        yield from roll(robot, 10)

    @skill(needs=["base"])
    def bump(robot):
        yield from roll(robot, 1)
        raise Failed("bumped")

    @skill(needs=["base"], effects="arrived()")
    def miss(robot):
        yield from roll(robot, 1)

    @skill
    def idle(robot):
        yield from robot.wait(5)

    @skill
    def stutter(robot):
        yield from robot.wait(1)
        raise Failed("mute")

    @skill
    def cruise(robot, blocking: bool = False):
        note("on")
        try:
            time.sleep(60 * blocking)
            yield from roll(robot, 60)
        finally:
            time.sleep(0.2)
            note("clean-up")
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def metres(mission):
    execution = errandry.Execution(mission)
    assert execution.run().success
    return execution.context.backend.robot.metres


@pytest.mark.parametrize("beside", [False, True], ids=["alone", "beside a sibling"])
@pytest.mark.parametrize(
    "call", ["bump", "miss", "{timeout: {seconds: 1, do: drive}}", "{timeout: {seconds: 1, do: undeclared}}"]
)
def test_a_call_that_fails_or_is_halted_stops_at_once(own, call, beside):
    branch = f"{{fallback: [{call}, idle]}}"
    assert metres(own(CART, f"tree: {{parallel: [{branch}{', idle' * beside}]}}")) == pytest.approx(1)


def test_a_call_that_names_no_limb_does_not_stop_a_skill_that_does(own):
    assert metres(own(CART, "tree: {parallel: [drive, {fallback: [stutter, idle]}]}")) == pytest.approx(10)


def test_a_robot_that_can_stop_one_limb_lets_the_other_go_on(mission):
    tree = "tree: {parallel: [{wave: {span: 9}}, {fallback: [{drive: {then: jammed}}, work]}]}"
    moving = {}
    execution = errandry.Execution(mission(tree))
    execution.on_step.append(lambda step: moving.update({step.skill: {*execution.context.backend.robot.moving}}))
    assert execution.run().success
    assert moving == {"drive": {"arm"}, "work": {"arm"}, "wave": set()}


def test_a_robot_with_no_pause_of_its_own_is_stopped_by_one(own):
    execution = errandry.Execution(own(CART, "tree: drive"))
    execution.tick()
    execution.pause()
    execution.tick()
    assert (execution.state, execution.context.backend.robot.speed) == ("paused", 0)


def test_a_real_robot_is_sent_its_stop_though_it_seems_at_rest(own):
    backend = """
    from errandry.backends.wall import WallClockBackend

    class Radio(WallClockBackend):
        sent = []
        def exchange(self):
            self.sent.append(self.robot.speed)

    def register_backends():
        return {"radio": Radio}
    """
    execution = errandry.Execution(own(CART + backend, "tree: {timeout: {seconds: 0.1, do: drive}}"), backend="radio")
    execution.run()
    assert execution.context.backend.sent[-2:] == [1, 0]


def logged(word):
    """Wait for a word in the log, and give the log's distinct words in order."""
    deadline = time.monotonic() + 30
    while word not in (words := Path("log").read_text().split() if Path("log").exists() else []):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return list(dict.fromkeys(words))


@pytest.fixture
def start(own):
    started = []

    def start(tree="cruise", ignoring=()):
        own(CART, f"tree: {tree}")
        command = [ERRANDRY, "run", "own.yaml", "--plugin", "own.py", "--backend", "wall"]

        def prepare():
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
                signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=prepare, process_group=0))
        logged("on")
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tree", "numbers", "ignoring"),
    [
        ("cruise", [signal.SIGHUP, signal.SIGHUP], []),
        ("cruise", [signal.SIGQUIT], []),
        ("cruise", [signal.SIGTERM], [signal.SIGINT, signal.SIGQUIT]),
        ("{cruise: {blocking: true}}", [signal.SIGTERM], [signal.SIGINT, signal.SIGQUIT]),
    ],
    ids=["a terminal closes", "quit", "a background job", "a background job that blocks"],
)
def test_a_signal_winds_the_mission_down(start, tree, numbers, ignoring):
    process = start(tree, ignoring)
    for number in numbers:
        process.send_signal(number)
        time.sleep(0.1)
    assert (process.wait(20), logged("stop")) == (130, ["on", "clean-up", "stop"])


@pytest.mark.slow
def test_a_mission_under_nohup_outlives_its_terminal(start):
    process = start(ignoring=[signal.SIGHUP])
    process.send_signal(signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.6)
    assert logged("on") == ["on"]


@pytest.mark.slow
def test_ctrl_z_stops_the_robot_before_it_freezes_the_process(start):
    process = start("{timeout: {seconds: 2, do: cruise}}")
    process.send_signal(signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    assert logged("stop") == ["on", "stop"]
    process.send_signal(signal.SIGCONT)
    assert (process.wait(20), logged("clean-up")) == (1, ["on", "stop", "clean-up"])


@pytest.mark.slow
def test_a_program_that_dies_between_ticks_stops_its_real_robot(own):
    own(CART, "tree: cruise")
    program = "import errandry; errandry.Execution(errandry.load('own.yaml', ['own.py']), backend='wall').tick(); 1 / 0"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 1
    assert logged("stop") == ["on", "clean-up", "stop"]


def test_a_signal_that_was_heard_is_not_repeated_to_the_next_run():
    with pytest.raises(KeyboardInterrupt), deferring_interrupts(lambda: None, lambda: True):
        signal.raise_signal(signal.SIGINT)
    stops = []
    with deferring_interrupts(lambda: stops.append("stop"), lambda: True):
        time.sleep(0.4)
    assert stops == []
