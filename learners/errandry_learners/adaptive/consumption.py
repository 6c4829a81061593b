"""How much of a sensed quantity a skill really uses up, as a ratio to the `decrease` that it declares."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from errandry.logic.actions import Action
from errandry.logic.effects import Update
from errandry.logic.facts import Facts
from errandry.logic.formulas import Comparison, Count, combine, support
from errandry.logic.schemas import GroundAction
from errandry_learners.adaptive.model import TOLERANCE, Usage

_DEVIATIONS = 3
"""Above the mean, since a robot that is short of charge once may be stranded."""
_MAX_MARGIN = 1.25
"""Over a mean that is above the declared. A coarse gauge must not make every plan impossible."""
_STEPS = 20

type Allowances = Mapping[tuple[str, str], float]
"""By skill and quantity, what plans multiply a declared decrease by. Those of 1 are left out."""


def ratios(action: Action, before: int, after: int, facts: Facts) -> Iterator[tuple[str, float]]:
    """List the sensed quantities that a call declares to use up, each with the ratio that it did."""
    updates, predicted = action.effect.updates, action.effect.apply(before)
    for fluent in dict.fromkeys(each.fluent for each in updates if each.fluent.mask & facts.observed):
        declared, used = (fluent.value(before) - fluent.value(state) for state in (predicted, after))
        is_decrease = all(each.kind == "decrease" for each in updates if each.fluent == fluent)
        if is_decrease and declared > 0 and math.isfinite(used):
            yield facts.listed[fluent.index].predicate, used / declared


def allowance(usage: Usage) -> float:
    """Give the ratio to plan with. The declaration counts as one call."""
    usage = usage.plus(1.0)
    most = usage.ratio + _DEVIATIONS * usage.deviation
    most = min(most, _MAX_MARGIN * usage.ratio if usage.ratio > 1 + TOLERANCE else 1.0)
    return max(1, math.ceil(round(most * _STEPS, 6))) / _STEPS


def with_allowances(action: GroundAction, allowances: Allowances, facts: Facts) -> GroundAction:
    """Scale an action's decreases. If it needs some of a quantity to start, it needs all that it will use."""
    tests, effects = list(action.tests), []

    def scaled(update: Update) -> Update:
        factor = allowances.get((action.name, facts.listed[update.fluent.index].predicate))
        if factor is None or update.kind != "decrease":
            return update
        amount = combine("*", Count(factor), update.amount)
        if factor > 1 and any(support(test) & update.fluent.mask for test in action.tests):
            tests.append(Comparison(">=", update.fluent, amount))
        return update._replace(amount=amount)

    for effect in action.effects:
        effects.append(replace(effect, updates=tuple(map(scaled, effect.updates))) if effect.updates else effect)
    return action._replace(tests=tests, effects=effects)
