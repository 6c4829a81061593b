"""A van on a map of roads. It can fit snow chains, and dig itself out."""

from errandry import Object, belief, quantity, skill


class Town(Object): ...


@belief
def at(town: Town): ...


@belief
def muddy(town: Town): ...


@belief
def stuck(): ...


@belief
def chains(): ...


@belief
def served(town: Town): ...


@quantity
def km(a: Town, b: Town) -> float | None: ...


@skill(requires="at(a) and not stuck()", effects="not at(a) and at(b)", cost="km(a, b)")
def go(robot, a: Town, b: Town): ...


@skill(requires="stuck()", effects="not stuck()", cost=30)
def dig(robot): ...


@skill(requires="not chains()", effects="chains()", cost=9)
def fit(robot): ...


@skill(requires="at(town)", effects="served(town)", cost=1)
def serve(robot, town: Town): ...
