"""Skills that do what a test tells them to, and log it on the robot."""

import numpy as np

from errandry import Failed, Object, Robot, belief, predicate, skill


class Thing(Object): ...


class Tool(Thing): ...


class Place(Object): ...


class GraspRig(Robot):
    def __init__(self, clock):
        super().__init__(clock)
        self.log = []
        self.lit = False
        self.attempts = 0
        self.stops = 0
        self.moving = set()

    def stop(self):
        self.stops += 1
        self.moving.clear()

    def stop_limbs(self, limbs):
        self.moving -= limbs


def make_robot(hardware):
    return GraspRig(hardware)


@belief
def marked(thing: Thing): ...


@belief
def ready(): ...


@belief
def stored(thing: Thing, place: Place): ...


@predicate
def lit(robot):
    return robot.lit


@predicate
def early(robot):
    return np.bool_(robot.time < 0.1 - 1e-9)


@predicate
def glimpsed(robot):
    return True if robot.time == 0 else None


@predicate
def cursed(robot):
    raise OSError("sensor unplugged")


@skill
def work(robot, label: str = "w", ticks: int = 1, then: str = "succeed"):
    robot.log.append(("start", label))
    try:
        for _ in range(ticks):
            robot.log.append(("tick", label))
            yield
        if then == "raise":
            raise ValueError(f"{label} broke")
        if then != "succeed":
            raise Failed(then)
    finally:
        robot.log.append(("clean", label))


@skill
def flaky(robot, failures: int = 1):
    robot.attempts += 1
    if robot.attempts <= failures:
        raise Failed("jammed", "try again")


@skill(effects="marked(thing)", requires="not marked(thing)", cost=2)
def mark(robot, thing: Thing):
    robot.log.append(("mark", thing.name))


@skill(effects="ready()")
def prepare(robot): ...


@skill(effects="not ready()")
def unprepare(robot): ...


@skill(requires="ready()")
def use(robot):
    robot.log.append(("start", "use"))


@skill(effects="lit() and ready()")
def light(robot, really: bool = True):
    robot.lit = really


@skill(during="early()")
def hurry(robot):
    try:
        yield from robot.wait(1)
    finally:
        robot.log.append(("clean", "hurry"))


@skill(needs=["arm"], cost=3)
def reach(robot, seconds: float = 0.2):
    yield from robot.wait(seconds)


def _move(robot, limb, ticks, then):
    """Leave the limb moving unless it succeeds, as a skill with no `finally` does."""
    robot.moving.add(limb)
    for _ in range(ticks):
        yield
    if then == "raise":
        raise ValueError(f"the {limb} broke")
    if then != "succeed":
        raise Failed(then)
    robot.moving.discard(limb)


@skill(needs=["base"])
def drive(robot, span: int = 1, then: str = "succeed"):
    yield from _move(robot, "base", span, then)


@skill(needs=["arm"])
def wave(robot, span: int = 1, then: str = "succeed"):
    yield from _move(robot, "arm", span, then)


@skill(interruptible=False, timeout=0.5)
def sign(robot, seconds: float = 0.1):
    yield from robot.wait(seconds)


@skill
def messy(robot):
    try:
        yield from robot.wait(1)
    finally:
        raise RuntimeError("dropped the mop")


@skill(observes="all(stored(t, place) for t in Thing)")
def look(robot, place: Place): ...


@skill(requires="stored(thing, place)", effects="not stored(thing, place) and marked(thing)")
def take(robot, thing: Thing, place: Place): ...


@skill(requires="not marked(thing)", effects="marked(thing)", order=lambda robot, thing: -len(thing))
def mark_longest(robot, thing: Thing): ...
