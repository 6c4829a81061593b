"""A bakery with a quick and a slow way to shape a loaf and to bake it, and a tray that takes any number."""

from errandry import Object, belief, skill


class Loaf(Object): ...


@belief
def raw(loaf: Loaf): ...


@belief
def shaped(loaf: Loaf): ...


@belief
def baked(loaf: Loaf): ...


@belief
def on_tray(loaf: Loaf): ...


@belief
def shelved(loaf: Loaf): ...


@belief
def big(loaf: Loaf): ...


@belief
def floured(): ...


@skill(requires="raw(loaf)", effects="not raw(loaf) and shaped(loaf)", cost=5)
def knead(robot, loaf: Loaf): ...


@skill(requires="raw(loaf)", effects="not raw(loaf) and shaped(loaf)", cost=2)
def press(robot, loaf: Loaf): ...


@skill(requires="not floured()", effects="floured()", cost=3)
def flour(robot): ...


@skill(requires="shaped(loaf)", effects="not shaped(loaf) and baked(loaf)", cost=8)
def bake(robot, loaf: Loaf): ...


@skill(requires="shaped(loaf)", effects="not shaped(loaf) and baked(loaf)", cost=3)
def blast(robot, loaf: Loaf): ...


@skill(requires="baked(loaf)", effects="not baked(loaf) and on_tray(loaf)", cost=1)
def stack(robot, loaf: Loaf): ...


@skill(
    requires="any(on_tray(x) for x in Loaf)",
    effects="all(shelved(x) and not on_tray(x) for x in Loaf if on_tray(x))",
    cost=6,
)
def carry(robot): ...
