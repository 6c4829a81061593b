"""A cell that finds parts on a belt, measures them and packs them. Each scan finds the next batch."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from errandry import Object, Robot, Ticks, belief, predicate, quantity, skill


class Part(Object): ...


class Bin(Object): ...


@dataclass
class Reading:
    width: float
    colour: str
    is_good: bool
    bin: Bin
    pose: np.ndarray


class Cell(Robot):
    def __init__(self, clock):
        super().__init__(clock)
        self.batches, self.boxed, self.log = [["a", "b", "c"], ["c", "d", "e"]], [], []


def make_robot(hardware):
    return Cell(hardware)


@predicate
def packed(robot, part: Part):
    return part in robot.boxed


@belief
def scanned(): ...


@belief
def seen(part: Part): ...


@belief
def used(bin: Bin): ...


@quantity
def heat(robot) -> float:
    return np.float32(20 + 10 * robot.time)


@skill(discovers=Part, effects="scanned() and all(seen(p) for p in Part)")
def scan(robot):
    yield
    return robot.batches.pop(0) if robot.batches else []


@skill(requires="seen(part) and not packed(part)", effects="packed(part)")
def pack(robot, part: Part) -> Ticks:
    yield from robot.wait(0.1)
    robot.boxed.append(part)


@skill
def measure(robot, part: Part) -> Generator[None, None, Reading]:
    yield
    return Reading(len(part) / 100, "red", True, Bin("right"), np.arange(3.0))


@skill
def grip(robot, part: Part, width: float = 0.0, label: str = "", reading: Reading | None = None):
    robot.log.append((part, width, label, reading and reading.pose.sum()))


@skill(effects="used(bin)")
def use(robot, bin: Bin): ...


@skill
def tally(robot):
    return {"packed": len(robot.boxed), "names": list(robot.boxed)}


@skill(during="heat() < 1000", effects="used(bin)", cost=9)
def watch(robot, bin: Bin, seconds: float = 1.0):
    yield from robot.wait(seconds)
