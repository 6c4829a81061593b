"""A packing bench, with several ways to pack a part and to find the tape."""

import random

from errandry import Failed, Object, belief, hook, quantity, skill
from errandry.scene import Inventory, Scene


class Part(Object):
    pass


class Shelf(Object):
    pass


@belief
def packed(part: Part): ...


@belief
def broken(part: Part): ...


@belief
def fallen(part: Part): ...


@belief
def fragile(part: Part): ...


@belief
def tape_on(shelf: Shelf): ...


@belief
def taped(): ...


@quantity
def reach(shelf: Shelf) -> float:
    return 4


LOOSE = "not packed(part) and not broken(part) and not fallen(part)"


@skill(requires=LOOSE, effects="packed(part)", cost=6)
def lay(robot, part: Part):
    for _ in range(10):
        yield


@skill(requires=LOOSE, effects="packed(part)", cost=2)
def slide(robot, part: Part):
    yield
    raise Failed("stuck")


@skill(requires=LOOSE, effects="packed(part)", cost=1)
def throw(robot, part: Part):
    start = robot.time
    while robot.time < start + 20:
        yield


@skill(requires="fallen(part)", effects="not fallen(part)", cost=10)
def gather(robot, part: Part): ...


@skill(requires="not known(tape_on(shelf))", observes="tape_on(shelf)", cost="reach(shelf)")
def look(robot, shelf: Shelf): ...


@skill(requires="tape_on(shelf)", effects="taped()", cost=1)
def tape(robot, shelf: Shelf): ...


class Store(Scene):
    """Shelves, with the tape on one of them by the given odds."""

    odds: dict[str, float]

    def inventory(self, seed):
        (shelf,) = random.Random(seed).choices(list(self.odds), self.odds.values())
        return Inventory({"Shelf": list(self.odds)}, [f"tape_on({shelf})"])


@hook
def register_scenes():
    return {"store": Store}
