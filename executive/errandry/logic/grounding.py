"""Syntax and objects to formulas over bits."""

import copy
import itertools
import math
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from errandry.errors import InputError
from errandry.logic.effects import Effect, literal_changes
from errandry.logic.facts import Fact, Facts
from errandry.logic.formulas import (
    FALSE,
    OPPOSITES,
    TRUE,
    All,
    Arithmetic,
    Comparison,
    Count,
    Formula,
    Number,
    Some,
    count,
    join,
    support,
)
from errandry.logic.quota import Quota
from errandry.logic.syntax import (
    Atom,
    Binding,
    Either,
    Expression,
    Junction,
    Known,
    Not,
    Operation,
    Quantified,
    Same,
    bound,
    changed_atoms,
    is_number,
    show,
)

MAX_FACTS = 50_000
_FACTS_PER_PART = 2_000
"""A mask this wide takes as much memory as the rest of a part, so parts count for more in a world of many facts."""


class Grounder:
    """The compiler of expressions to formulas over one world's facts.

    Args:
        members: The objects of each type.
        fixed: The predicates that never change. Their facts become constants, true if they are among `first_facts`.
        types: The types of the predicates' parameters, where variables may range wider than those.
        quota: Limits the parts that are ground.
    """

    def __init__(
        self,
        facts: Facts,
        members: Mapping[str, Sequence[str]],
        fixed: Collection[str],
        first_facts: Collection[Atom],
        types: Mapping[str, Sequence[type]] | None = None,
        quota: Quota | None = None,
    ) -> None:
        self.facts = facts
        self._members = members
        self.fixed = fixed
        self._first = {(atom.predicate, atom.terms) for atom in first_facts}
        self._overrule: Callable[[Fact, bool], bool] | None = None
        self._types = types or {}
        self._quantified: dict[tuple[Quantified, tuple[str, ...], bool], Formula] = {}
        self._quota = quota or Quota()

    def formula(self, condition: Expression, binding: Binding, wanted: bool = True) -> Formula:
        """Ground a condition or, with `wanted` false, its negation."""
        match condition:
            case Atom(predicate, terms):
                if predicate not in self.fixed and (bit := self.bit(condition, binding)):
                    return All(true=bit) if wanted else All(false=bit)
                self._quota.spend(1)
                key = predicate, bound(terms, binding)
                value = key in self._first
                return _constant((self._overrule(Fact(*key), value) if self._overrule else value) == wanted)
            case Not(body):
                return self.formula(body, binding, not wanted)
            case Junction(kind, parts):
                joint = All if (kind == "and") == wanted else Some
                return join(joint, (self.formula(part, binding, wanted) for part in parts))
            case Quantified(kind, free=free):
                case = (condition, bound(free, binding), wanted)
                if case not in self._quantified:
                    joint = All if (kind == "all") == wanted else Some
                    instance = condition.instance
                    instances = (self.formula(instance, inner, wanted) for inner in self.bindings(condition, binding))
                    self._quantified[case] = join(joint, instances)
                ground = self._quantified[case]
                self._quota.spend(len(getattr(ground, "rest", ())))  # joining it to others copies these
                return ground
            case Same(left, right):
                self._quota.spend(1)
                left, right = bound((left, right), binding)
                return _constant((left == right) == wanted)
            case Known(atom):
                if known := self.facts.knowledge_of(self.bit(atom, binding)):
                    return All(true=known) if wanted else All(false=known)
                return _constant(wanted)
            case Either(test, then, otherwise):
                cases = (Junction("and", (test, then)), Junction("and", (Not(test), otherwise)))
                return self.formula(Junction("or", cases), binding, wanted)
            case Operation(symbol, left, right):
                self._quota.spend(1)
                numbers = self.number(left, binding), self.number(right, binding)
                comparison = Comparison(symbol if wanted else OPPOSITES[symbol], *numbers)
                return comparison if support(comparison) else _constant(comparison.holds(0))
        raise TypeError(f"{condition} is not a condition")

    def number(self, expression: Expression, binding: Binding) -> Number:
        """Ground a number. A condition counts as 0 or 1."""
        match expression:
            case float():
                self._quota.spend(1)
                return Count(expression)
            case Operation(symbol, left, right) if is_number(expression):
                return Arithmetic(symbol, self.number(left, binding), self.number(right, binding))
            case Quantified("count"):
                instance = expression.instance
                return count(self.formula(instance, inner) for inner in self.bindings(expression, binding))
        return count([self.formula(expression, binding)])

    def effect(self, effect: Expression, binding: Binding, hidden: bool = False) -> Effect:
        """Ground an effect. `hidden` marks the facts that it adds as ones to be looked for."""
        changes: dict[Formula, list[int]] = {TRUE: [0, 0]}
        for test, literal, inner in self._literals(effect, binding, TRUE):
            (atom,) = changed_atoms(literal)
            bit = self.bit(atom, inner, hidden and literal is atom)
            add, delete = literal_changes(literal, bit, self.facts.knowledge_of(bit))
            masks = changes.setdefault(test, [0, 0])
            masks[0] |= add
            masks[1] |= delete
        add, delete = changes.pop(TRUE)
        return Effect(add, delete & ~add, tuple((test, masks[0], masks[1]) for test, masks in changes.items()))

    def _literals(
        self, effect: Expression, binding: Binding, test: Formula
    ) -> Iterator[tuple[Formula, Expression, Binding]]:
        if test is FALSE:
            return
        match effect:
            case Junction(parts=parts):
                for part in parts:
                    yield from self._literals(part, binding, test)
            case (Quantified() as loop) | Not(Quantified() as loop):
                body = loop.body if loop is effect else Not(loop.body)
                for inner in self.bindings(loop, binding):
                    yield from self._literals(body, inner, join(All, (test, self.formula(loop.test, inner))))
            case Either(choice, then, otherwise):
                for branch, wanted in ((then, True), (otherwise, False)):
                    yield from self._literals(branch, binding, join(All, (test, self.formula(choice, binding, wanted))))
            case _:
                yield test, effect, binding

    def bit(self, atom: Atom, binding: Binding, hidden: bool = False) -> int:
        """Give an atom's bit, or 0 where a variable of a wider type holds an object that the predicate is not about."""
        objects = bound(atom.terms, binding)
        if not all(map(isinstance, objects, self._types.get(atom.predicate, ()))):
            return 0
        if (width := len(self.facts.listed)) > MAX_FACTS:
            raise InputError(f"there are more than {MAX_FACTS:,} ground facts")
        self._quota.spend(1 + width // _FACTS_PER_PART)
        return self.facts.bit(atom.predicate, objects, hidden)

    def bindings(self, loop: Quantified, outer: Binding) -> Iterator[Binding]:
        """List the values that a quantifier's variables take."""
        names = [variable for variable, _ in loop.variables]
        ranges = [self._members[type_name] for _, type_name in loop.variables]
        self._quota.spend(math.prod(map(len, ranges)))
        return ({**outer, **dict(zip(names, values, strict=True))} for values in itertools.product(*ranges))

    def unlimited(self) -> "Grounder":
        """Give a copy for grounding again what has been compiled, which any number of runs may do."""
        other = copy.copy(self)
        other._quota = Quota(sys.maxsize)
        return other

    def overruled(self, value_of: Callable[[Fact, bool], bool]) -> "Grounder":
        """Give a copy that takes each fixed fact's value from `value_of(fact, its first value)`."""
        other = self.unlimited()
        other._overrule, other._quantified = value_of, {}
        return other

    def culprits(self, condition: Expression, binding: Binding, state: int, wanted: bool = True) -> Iterator[str]:
        """List the smallest parts of a condition that keep it from having the wanted value in a state."""
        if self.formula(condition, binding, wanted).holds(state):
            return
        match condition:
            case Not(body):
                yield from self.culprits(body, binding, state, not wanted)
            case Junction(kind, parts) if parts and (kind == "and") == wanted:
                for part in parts:
                    yield from self.culprits(part, binding, state, wanted)
            case Quantified(kind, test=test, body=body) if (kind == "all") == wanted:
                for inner in self.bindings(condition, binding):
                    if self.formula(test, inner).holds(state):
                        yield from self.culprits(body, inner, state, wanted)
            case _:
                yield show(condition if wanted else Not(condition), binding)


def _constant(value: bool) -> Formula:
    return TRUE if value else FALSE
