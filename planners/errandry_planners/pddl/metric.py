"""A problem's `:metric` as the costs of its actions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from errandry.errors import InputError
from errandry.logic.numbers import OPERATIONS
from errandry.logic.syntax import Assignment, Either, Expression, Function, Junction, Operation, Quantified, Same

TOTAL_COST, TOTAL_TIME = Function("total-cost", ()), Function("total-time", ())
"""Each step takes one unit of time."""

_UNSUPPORTED = "unsupported PDDL feature: a metric "


def weights_of(metric: Expression, constant: Callable[[Function], float | None]) -> dict[Function, float]:
    """Give the weight in a linear metric of each function that is not `constant`."""

    def linear(part: Expression) -> tuple[dict[Function, float], float]:
        if isinstance(part, Function):
            return ({part: 1.0}, 0.0) if (value := constant(part)) is None else ({}, value)
        if isinstance(part, float):
            return {}, part
        assert isinstance(part, Operation)
        (left, left_rest), (right, right_rest) = linear(part.left), linear(part.right)
        operation = OPERATIONS[part.symbol]
        if part.symbol in "+-":
            weights = {each: operation(left.get(each, 0.0), right.get(each, 0.0)) for each in left | right}
        elif right and (left or part.symbol == "/"):
            raise InputError(f"{_UNSUPPORTED}that is not linear")
        else:
            weights = {each: operation(left.get(each, left_rest), right.get(each, right_rest)) for each in left | right}
        return weights, operation(left_rest, right_rest)

    weights = {function: weight for function, weight in linear(metric)[0].items() if weight}
    if weights.get(TOTAL_TIME, 0.0) < 0:
        raise InputError(f"{_UNSUPPORTED}that gains by time")
    return weights


def costs_of(effect: Expression, weights: Mapping[Function, float]) -> Iterator[Expression]:
    """List the numbers that an effect adds to a metric."""
    match effect:
        case Junction(parts=parts):
            for part in parts:
                yield from costs_of(part, weights)
        case Either(test, then):
            yield from (Either(test, cost, 0.0) for cost in costs_of(then, weights))
        case Quantified(body=body):
            yield from (replace(effect, kind="sum", body=cost) for cost in costs_of(body, weights))
        case Assignment(kind, target, amount):
            for function in (each for each in weights if each.name == target.name):
                weight = weights[function] * (1 if kind == "increase" else -1)
                if kind == "assign" or weight < 0:
                    raise InputError(f"{_UNSUPPORTED}that this action may improve, by changing {target.name}")
                cost = amount if weight == 1 else Operation("*", weight, amount)
                is_meant = Junction("and", tuple(map(Same, target.terms, function.terms)))
                yield Either(is_meant, cost, 0.0) if target.terms else cost


def balanced(symbol: str, numbers: Sequence[Expression]) -> Expression:
    """Join one or more numbers by an operation, in a tree that is not deep."""
    if not (half := len(numbers) // 2):
        return numbers[0]
    return Operation(symbol, balanced(symbol, numbers[:half]), balanced(symbol, numbers[half:]))
