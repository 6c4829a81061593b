"""The migration of a version 1 tape, which gives facts as bit masks, to one that names them.

Its bits are in the order in which facts are first mentioned when every skill is ground on every choice of objects.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from errandry.logic.facts import Facts
from errandry.logic.formulas import FALSE
from errandry.logic.model import Model


def with_names(entries: Iterable[Sequence[Any]], model: Model) -> Iterator[Sequence[Any]]:
    """Replace each entry `[moment, "facts", changed, true]` by `[moment, "sensed", true, false]`."""
    facts = None
    for entry in entries:
        if entry[1] == "facts":
            facts = facts or _table(model)
            changed, true = (int(mask, 16) & (1 << len(facts.listed)) - 1 for mask in entry[2:])
            yield [entry[0], "sensed", facts.names(changed & true), facts.names(changed & ~true)]
        else:
            yield entry


def _table(model: Model) -> Facts:
    grounder = model.grounder.overruled(lambda _, value: value)
    grounder.facts = Facts()
    calls = [
        (operator, operator.bind(objects))
        for operator in model.operators.values()
        for objects in itertools.product(*map(model.vocabulary.members, operator.skill.parameters.values()))
    ]
    for operator, binding in calls:
        grounder.effect(operator.observes, binding, hidden=True)
    for operator, binding in calls:
        if grounder.formula(operator.requires, binding) is not FALSE:
            grounder.formula(operator.prefer, binding)
            grounder.effect(operator.effects, binding)
            for fault in operator.faults:
                grounder.formula(fault.test, binding)
                grounder.effect(fault.effects, binding)
    for expression, objects in (*((atom, {}) for atom in model.first_facts), *model.compiled):
        grounder.number(expression, objects)
    return grounder.facts
