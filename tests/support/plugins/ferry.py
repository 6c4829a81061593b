"""A ferry with a backend of its own, and a selector and a learner whose answers come from files."""

import os
import signal
import time
from pathlib import Path

from errandry import Choice, Failed, Robot, Selector, Stuck, belief, hook, skill
from errandry.backends.robot import BareBackend
from errandry.training import Attempt, Trainer, TrainerKind


def note(event):
    with Path("events").open("a") as file:
        print(event, os.getpid(), file=file)


@belief
def moored(): ...


@belief
def loaded(): ...


@skill(effects="moored()")
def moor(robot): ...


@skill(effects="loaded()")
def load(robot): ...


@skill
def sink(robot):
    raise Failed("leak")


@skill
def sail(robot, seconds: float = 1e9):
    note("sail")
    end = robot.time + seconds
    while robot.time < end:
        time.sleep(0.005)
        yield


@skill
def hang(robot):
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    note("hang")
    time.sleep(600)


class Ferry(Robot):
    def stop(self):
        if os.environ.get("SLOW_BRAKES"):
            note("braking")
            time.sleep(0.1)
            note("stopped")


class River(BareBackend):
    is_real = True


class Naming(Selector):
    """Calls the skill that `name` gives."""

    def __init__(self, name):
        self.name = name

    def choose(self, situation):
        if not (actions := [each for each in situation.applicable if each.skill.name == self.name]):
            raise Stuck("it is lost")
        return Choice(actions[0])


class Copying(Trainer):
    """Its model is a copy of a file."""

    def __init__(self, name):
        self.text = Path(name).read_text()

    def attempts(self):
        note("train")
        yield Attempt(True, 0.0, 1, 1.0)

    def save(self, path):
        path.write_text(self.text)


def unseen(name):
    """Read a file as a compiled library does, without Python's `open`."""
    with os.popen(f"cat {name}") as output:
        return output.read()


def declared(task, episode):
    episode.models_read.append(Path("weights"))
    return Naming(unseen("weights"))


def helped(task, episode):
    import ferry_helper

    return Naming(ferry_helper.NAME)


def learned(task, episode):
    return Naming(episode.model_file.read_text())


def slow(task, episode):
    selector = Naming("load")
    selector.choose = lambda situation: time.sleep(0.3) or Naming.choose(selector, situation)
    return selector


@hook
def register_selectors():
    return {
        "opening": lambda task, episode: Naming(Path("weights").read_text()),
        "unseen": lambda task, episode: Naming(unseen("weights")),
        "dynamic": lambda task, episode: Naming(__import__("ferry_" + "extra").NAME),
        "copying": learned,
        "rival": learned,
        **{each.__name__: each for each in (declared, helped, slow)},
    }


@hook
def register_trainers():
    return {
        "copying": TrainerKind(lambda spec: Copying("weights"), ".txt"),
        "rival": TrainerKind(lambda spec: Copying("other"), ".txt"),
    }


@hook
def register_backends():
    return {"river": River}


@hook
def check_robot(options): ...


@hook
def make_robot(hardware):
    return Ferry(hardware)
