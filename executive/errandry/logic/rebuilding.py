"""A model made anew for a world whose objects or facts have changed, and the way from the old bits to the new."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from errandry.declarations import Object
from errandry.logic.effects import Effect
from errandry.logic.facts import Fact, Facts
from errandry.logic.model import Model
from errandry.logic.numbers import Fluent
from errandry.logic.statements import Statements
from errandry.logic.syntax import Atom, Function
from errandry.logic.vocabulary import canonical


class Change(NamedTuple):
    """Objects that leave a world with their facts, those that then join it, and what is then told of it in turn.

    Objects with a greater `urgency` come before those with a smaller one, and after those with none.
    """

    added: Sequence[Object] = ()
    removed: Collection[str] = ()
    told: Sequence[Statements] = ()
    urgency: Mapping[Object, float] = {}


def statements_of(model: Model, state: int) -> Statements:
    """Spell out a state, with what never changes."""
    facts = model.facts
    true = [*model.fixed, *(Atom(*fact[:2]) for fact in facts.among(state) if not fact.knowledge)]
    values = {Function(*facts.listed[index][:2]): fluent.value(state) for index, fluent in facts.fluents.items()}
    return Statements(true, [], {**model.values_read, **values})


def statements_about(name: str, statements: Statements) -> Statements:
    """Pick what is true of an object."""
    values = {function: value for function, value in statements.values.items() if name in function.terms}
    return Statements([atom for atom in statements.true if name in atom.terms], [], values)


def rebuild(model: Model, known: Statements, possible: Sequence[Atom], change: Change) -> Model:
    """Ground the same skills after a change. `possible` are facts that may be true besides those that are `known`."""
    removed = frozenset(change.removed)
    objects = [*(each for each in model.vocabulary.objects.values() if each not in removed), *change.added]
    objects.sort(key=lambda each: (each in change.urgency, -change.urgency.get(each, 0)))
    true = dict.fromkeys(atom for atom in known.true if removed.isdisjoint(atom.terms))
    values = {function: value for function, value in known.values.items() if removed.isdisjoint(function.terms)}
    present = frozenset(objects)
    for told in change.told:
        for atom in told.false:
            true.pop(atom, None)
        true |= dict.fromkeys(atom for atom in told.true if present.issuperset(atom.terms))
        values |= {function: value for function, value in told.values.items() if present.issuperset(function.terms)}
    vocabulary = replace(model.vocabulary, objects={canonical(each): each for each in objects})
    faults = {name: operator.faults for name, operator in model.operators.items()}
    hoped = [atom for atom in possible if removed.isdisjoint(atom.terms)]
    return Model(vocabulary, list(true), faults, values, hoped)


@dataclass(frozen=True)
class Translation:
    """The way from one table's bits to another model's. What is about a removed object is lost."""

    old: Facts
    model: Model
    removed: frozenset[str]

    def __call__(self, bits: int) -> int:
        """Translate a state or a mask."""
        new = 0
        for fact in filter(self._survives, self.old.among(bits)):
            new |= 1 << self.model.facts.index(fact.predicate, fact.objects) + fact.knowledge
        for fluent in self.old.fluents_in(bits):
            if (moved := self.fluent(fluent)) is not None:
                new |= (bits & fluent.mask) >> fluent.index << moved.index
        return new

    def fluent(self, old: Fluent) -> Fluent | None:
        """Translate a fluent."""
        fact = self.old.listed[old.index]
        found = self.model.grounder.number(Function(*fact[:2]), {}) if self._survives(fact) else None
        return found if isinstance(found, Fluent) else None

    def effect(self, decided: Effect) -> Effect:
        """Translate an effect whose tests and amounts are decided."""
        updates = [each._replace(fluent=moved) for each in decided.updates if (moved := self.fluent(each.fluent))]
        return Effect(self(decided.add), self(decided.delete), updates=tuple(updates))

    def _survives(self, fact: Fact) -> bool:
        return self.removed.isdisjoint(fact.objects)
