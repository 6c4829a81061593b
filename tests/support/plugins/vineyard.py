"""A tractor with a tank, which sprays rows and carries the crates that orders bring."""

from errandry import Object, belief, hook, quantity, skill


class Row(Object): ...


class Crate(Object): ...


@belief
def at(row: Row): ...


@belief
def sprayed(row: Row): ...


@belief
def stands_in(crate: Crate, row: Row): ...


@belief
def holding(crate: Crate): ...


@quantity
def fuel() -> float:
    return 47


@skill(requires="at(a) and a != b and fuel() >= 9.7", effects="not at(a) and at(b) and decrease(fuel(), 9.7)", cost=5)
def drive(robot, a: Row, b: Row): ...


@skill(requires="at(shed) and fuel() < 47", effects="assign(fuel(), 47)", cost="47 - fuel()")
def refuel(robot): ...


@skill(requires="at(row) and not sprayed(row) and fuel() >= 21", effects="sprayed(row) and decrease(fuel(), 21)")
def spray(robot, row: Row): ...


@skill(
    requires="at(row) and stands_in(crate, row) and not any(holding(c) for c in Crate)",
    effects="holding(crate) and not stands_in(crate, row)",
)
def lift(robot, crate: Crate, row: Row): ...


@skill(requires="at(row) and holding(crate)", effects="not holding(crate) and stands_in(crate, row)")
def lower(robot, crate: Crate, row: Row): ...


@hook
def measures(result):
    return {"refuellings": sum(step.skill == "refuel" for step in result.steps)}
