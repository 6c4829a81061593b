"""The objects that a world can do without, given that no skill will be called on them again."""

import itertools
from collections.abc import Iterable, Sequence

from errandry.declarations import Object
from errandry.logic.formulas import All, mask_of, polarities, support, union
from errandry.logic.model import Model
from errandry.logic.statements import Statements
from errandry.logic.syntax import (
    Atom,
    Binding,
    Either,
    Expression,
    Junction,
    Not,
    Population,
    Quantified,
    Variable,
    bound,
    walk,
)

_MAX_CASES = 2_000
"""A quantifier with more than these for one object is taken to need it."""


def inert_objects(
    candidates: Sequence[Object], model: Model, state: int, known: Statements, conditions: Iterable[Expression]
) -> list[Object]:
    """Pick those that count in no quantifier of a skill or of the conditions, and that hold nothing else up."""
    if not candidates:
        return []
    declared = [part for each in model.operators.values() for part in (each.requires, each.effects, each.cost)]
    parts = [part for each in (*declared, *conditions) for part in walk(each)]
    ranging = [part for part in parts if isinstance(part, Quantified | Population)]
    holding = _holding_up(model, state, frozenset(candidates))
    return [each for each in candidates if each not in holding and _Judge(each, model, known).is_neutral(ranging)]


def _holding_up(model: Model, state: int, candidates: frozenset[str]) -> set[str]:
    """Find the objects with a true fact that an action needs in order to bring about something of use elsewhere.

    That is the place where the robot stands, or the parcel that fills its hand.
    """
    ground, found = model.actions.ground, set()
    tests = {id(test): test for action in ground for test in action.tests}
    wanted_true, wanted_false = polarities(All(rest=tuple(tests.values())))
    wanted_true |= mask_of({fact for action in ground for fact in action.true})
    wanted_false |= mask_of({fact for action in ground for fact in action.false})
    for action in ground:
        if not candidates.isdisjoint(action.objects):
            effect = action.effect()
            needed = state & (mask_of(action.true) | union(map(support, action.tests)))
            gains = effect.may_add & wanted_true & ~state | effect.may_delete & wanted_false & state
            for name in {name for fact in model.facts.among(needed) for name in fact.objects} & candidates:
                found |= {name for fact in model.facts.among(gains) if name not in fact.objects}
    return found


class _Judge:
    """An evaluator in three values, for which only one object's facts are settled. None is "it depends"."""

    def __init__(self, subject: Object, model: Model, known: Statements) -> None:
        self._subject, self._vocabulary, self._members = subject, model.vocabulary, model.grounder.tables.members
        self._true = [atom for atom in known.true if subject in atom.terms]

    def is_neutral(self, parts: Iterable[Quantified | Population]) -> bool:
        for part in parts:
            if isinstance(part, Population):
                if self._is_a(part.type_name):
                    return False
                continue
            for variable in (variable for variable, kind in part.variables if self._is_a(kind)):
                if self._cases(part, {variable: self._subject}, variable) - {part.kind == "all"}:
                    return False
        return True

    def _is_a(self, type_name: str) -> bool:
        return isinstance(self._subject, self._vocabulary.kind(type_name))

    def _cases(self, loop: Quantified, outer: Binding, given: str | None = None) -> set[bool | None]:
        ranges = {variable: self._members[kind] for variable, kind in loop.variables if variable != given}
        rows = list(itertools.islice(itertools.product(*ranges.values()), _MAX_CASES + 1))
        if len(rows) > _MAX_CASES:
            return {None}
        return {self._value(loop.instance, {**outer, **dict(zip(ranges, row, strict=True))}) for row in rows}

    def _value(self, condition: Expression, binding: Binding) -> bool | None:
        match condition:
            case Atom(predicate, terms) if self._subject in (objects := bound(terms, binding)):
                alike = (atom.terms for atom in self._true if atom.predicate == predicate)
                if not any(
                    all(type(a) is Variable or a == b for a, b in zip(objects, each, strict=True)) for each in alike
                ):
                    return False
                return None if Variable in map(type, objects) else True
            case Not(body):
                return None if (value := self._value(body, binding)) is None else not value
            case Junction(kind, parts):
                return _joined({self._value(part, binding) for part in parts}, kind == "and")
            case Quantified("all" | "any" as kind):
                return _joined(self._cases(condition, binding), kind == "all")
            case Either(test, then, otherwise) if (value := self._value(test, binding)) is not None:
                return self._value(then if value else otherwise, binding)
            case 0.0:
                return False
        return None


def _joined(values: set[bool | None], is_conjunction: bool) -> bool | None:
    return not is_conjunction if (not is_conjunction) in values else None if None in values else is_conjunction
