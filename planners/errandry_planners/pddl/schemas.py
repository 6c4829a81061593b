"""A description's actions as schemas, with their costs and the values that they need."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from errandry.errors import blaming
from errandry.logic.schemas import Schema, VariableCost
from errandry.logic.syntax import (
    ALWAYS,
    Assignment,
    Either,
    Expression,
    Function,
    Junction,
    Quantified,
    changed_quantities,
    parts_of,
    values_needed,
)
from errandry_planners.pddl.description import TOO_LARGE, Description
from errandry_planners.pddl.metric import TOTAL_COST, TOTAL_TIME, balanced, costs_of, weights_of


def schemas_of(description: Description) -> Iterator[Schema]:
    """List the actions. A total that only the metric reads becomes their costs, and is no part of a state."""
    actions, values = description.actions.values(), description.values
    changed = {name for action in actions for name in changed_quantities(action.effects)} | {TOTAL_TIME.name}
    with blaming(description.metric_where):
        weights = weights_of(
            description.metric, lambda each: None if each.name in changed else values[each.name].get(each.terms, 0.0)
        )
    parts = [description.goal, *(rule.body for rules in description.rules.values() for rule in rules)]
    parts += [part for action in actions for part in (action.requires, action.effects)]
    totals = {name for name in changed if not math.isnan(description.first_value(name, ()))}
    totals -= {name for part in parts for name in _read(part)}
    tabled = {name for name in description.functions.keys() - changed if min(values[name].values(), default=0) >= 0}
    for name, parameters, requires, effects, where in actions:
        with blaming(where):
            costs = [weights.get(TOTAL_TIME, 0.0), *costs_of(effects, weights)]
        fixed, variable, rest = list[float](), list[VariableCost](), list[Expression]()
        for cost in costs:
            if isinstance(cost, float) and cost >= 0:
                fixed.append(cost)
            elif isinstance(cost, Function) and cost.name in tabled:
                variable.append(VariableCost(cost.terms, values[cost.name]))
            else:
                rest.append(cost)
        needed = values_needed(Junction("and", (_without(effects, totals & {TOTAL_COST.name}), *rest)))
        requires = Junction("and", (requires, *needed)) if needed else requires
        cost, blame = balanced("+", [math.fsum(fixed), *rest]), f"the action '{name}' {TOO_LARGE}"
        yield Schema(name, parameters, requires, _without(effects, totals), cost, where, blame, variable)


def _read(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Function):
        yield expression.name
    for part in [expression.amount] if isinstance(expression, Assignment) else parts_of(expression):
        yield from _read(part)


def _without(effect: Expression, functions: Collection[str]) -> Expression:
    """Take the changes of some functions out of an effect."""
    match effect:
        case Junction(parts=parts):
            return Junction("and", tuple(_without(part, functions) for part in parts))
        case Either(then=then):
            return replace(effect, then=_without(then, functions))
        case Quantified(body=body):
            return replace(effect, body=_without(body, functions))
    return ALWAYS if isinstance(effect, Assignment) and effect.target.name in functions else effect
