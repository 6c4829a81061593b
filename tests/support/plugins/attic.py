"""A locked attic. The key may be in one of its chests, and the lock can be picked."""

from errandry import Object, belief, skill


class Chest(Object): ...


@belief
def key_in(chest: Chest): ...


@belief
def out(): ...


@skill(observes="key_in(chest)", cost=4)
def rummage(robot, chest: Chest): ...


@skill(requires="key_in(chest)", effects="out()", cost=3)
def unlock(robot, chest: Chest): ...


@skill(effects="out()", cost=12)
def pick_lock(robot): ...
