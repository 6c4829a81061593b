"""Syntax and objects to formulas over bits."""

import copy
import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from errandry.errors import InputError
from errandry.logic.effects import Effect, Update, literal_changes
from errandry.logic.facts import Fact, Facts
from errandry.logic.formulas import (
    FALSE,
    OPPOSITES,
    TRUE,
    All,
    Comparison,
    Count,
    Formula,
    Number,
    Some,
    combine,
    count,
    join,
    support,
    total,
)
from errandry.logic.joins import Join, Relation, Row
from errandry.logic.numbers import FIELD_BITS, Fluent
from errandry.logic.quota import Quota
from errandry.logic.syntax import (
    ALWAYS,
    Assignment,
    Atom,
    Binding,
    Either,
    Expression,
    Function,
    Junction,
    Known,
    Not,
    Operation,
    Quantified,
    Same,
    Variable,
    bound,
    changed_atoms,
    is_number,
)
from errandry.logic.tables import Tables

MAX_FACTS = 50_000
MAX_FLUENTS = 2_000
_FACTS_PER_PART = 2_000
"""A mask this wide takes as much memory as the rest of a part, so parts count for more in a world of many facts."""


class Grounder:
    """The compiler of expressions to formulas over one world's facts.

    Args:
        tables: The objects, and the facts that never change, which become constants.
        types: The types of the predicates' parameters, where variables may range wider than those.
        quota: Limits the parts that are ground.

    Attributes:
        possible: For some predicates that change, the only facts that can be true. The others become constants.
    """

    def __init__(
        self,
        facts: Facts,
        tables: Tables,
        types: Mapping[str, Sequence[type]] | None = None,
        quota: Quota | None = None,
    ) -> None:
        self.facts = facts
        self.tables = tables
        self.fixed = tables.fixed
        self.quota = quota or Quota()
        self.possible: Mapping[str, Relation] = {}
        self._overrule: Callable[[Fact, bool], bool] | None = None
        self._types = types or {}
        self._quantified: dict[tuple[Quantified, tuple[str, ...], bool], Formula] = {}
        self._joins: dict[Quantified, Join | None] | None = {}

    def formula(self, condition: Expression, binding: Binding, wanted: bool = True) -> Formula:
        """Ground a condition or, with `wanted` false, its negation."""
        match condition:
            case Atom(predicate, terms):
                key = predicate, bound(terms, binding)
                table = self.fixed.get(predicate) or self.possible.get(predicate)
                value = table is not None and key[1] in table.rows
                may_change = predicate not in self.fixed and (value or table is None)
                if may_change and (bit := self.bit(condition, binding)):
                    return All(true=bit) if wanted else All(false=bit)
                self.quota.spend(1)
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
                self.quota.spend(len(getattr(ground, "rest", ())))  # joining it to others copies these
                return ground
            case Same(left, right):
                self.quota.spend(1)
                left, right = bound((left, right), binding)
                return _constant((left == right) == wanted)
            case Known(Function() as function):
                return self._has_value(function, binding, wanted)
            case Known(Atom() as atom):
                if known := self.facts.knowledge_of(self.bit(atom, binding)):
                    return All(true=known) if wanted else All(false=known)
                return _constant(wanted)
            case Either(test, then, otherwise):
                cases = (Junction("and", (test, then)), Junction("and", (Not(test), otherwise)))
                return self.formula(Junction("or", cases), binding, wanted)
            case Operation(symbol, left, right):
                self.quota.spend(1)
                numbers = self.number(left, binding), self.number(right, binding)
                comparison = Comparison(symbol if wanted else OPPOSITES[symbol], *numbers)
                if any(isinstance(each, Count) and math.isnan(each.base) for each in numbers):
                    return FALSE
                return comparison if support(comparison) else _constant(comparison.holds(0))
        raise TypeError(f"{condition} is not a condition")

    def number(self, expression: Expression, binding: Binding) -> Number:
        """Ground a number. A condition counts as 0 or 1."""
        match expression:
            case float():
                self.quota.spend(1)
                return Count(float(expression))
            case Operation(symbol, left, right) if is_number(expression):
                return combine(symbol, self.number(left, binding), self.number(right, binding))
            case Function():
                return self._quantity(expression, binding)
            case Either(test, then, otherwise) if is_number(expression):
                yes, no = (count([self.formula(test, binding, wanted)]) for wanted in (True, False))
                branches = (yes, self.number(then, binding)), (no, self.number(otherwise, binding))
                return total([combine("if", *branch) for branch in branches])
            case Quantified("sum"):
                return total([self.number(expression.instance, inner) for inner in self.bindings(expression, binding)])
            case Quantified("count"):
                instance = expression.instance
                return count(self.formula(instance, inner) for inner in self.bindings(expression, binding))
        return count([self.formula(expression, binding)])

    def _quantity(self, function: Function, binding: Binding) -> Fluent | Count:
        name, objects, facts = function.name, bound(function.terms, binding), self.facts
        self.quota.spend(1)
        if not all(map(isinstance, objects, self._types.get(name, ()))):
            return Count(math.nan)
        if name in self.tables.constants:
            return Count(self.tables.first_value(name, objects))
        if (index := facts.find(name, objects)) is not None:
            return facts.fluents[index]
        if len(facts.fluents) >= MAX_FLUENTS:
            raise InputError(f"there are more than {MAX_FLUENTS:,} ground quantities that change or are sensed")
        return facts.add_fluent(name, objects, self.tables.first_value(name, objects))

    def _has_value(self, function: Function, binding: Binding, wanted: bool) -> Formula:
        number = self._quantity(function, binding)
        if isinstance(number, Count):
            return _constant(math.isnan(number.base) != wanted)
        bit = 1 << number.index
        if bit & self.facts.first_values & ~self.facts.observed:  # only a sensor can take a value away
            return _constant(wanted)
        return All(true=bit) if wanted else All(false=bit)

    def effect(self, effect: Expression, binding: Binding, hidden: bool = False) -> Effect:
        """Ground an effect. `hidden` marks the facts that it adds as ones to be looked for."""
        changes: dict[Formula, list[int]] = {TRUE: [0, 0]}
        updates = []
        for test, literal, inner in self._literals(effect, binding, TRUE):
            if not isinstance(literal, Assignment):
                (atom,) = changed_atoms(literal)
                bit = self.bit(atom, inner, hidden and literal is atom)
                add, delete = literal_changes(literal, bit, self.facts.knowledge_of(bit))
            elif isinstance(fluent := self._quantity(literal.target, inner), Fluent):
                updates.append(Update(literal.kind, fluent, self.number(literal.amount, inner), test))
                if literal.kind != "assign":
                    continue
                add, delete = 1 << fluent.index, 0
            else:
                continue
            masks = changes.setdefault(test, [0, 0])
            masks[0] |= add
            masks[1] |= delete
        add, delete = changes.pop(TRUE)
        when = tuple((test, masks[0], masks[1]) for test, masks in changes.items())
        return Effect(add, delete & ~add, when, tuple(updates))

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
                for inner in self.bindings(loop, binding, is_effect=True):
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
        self.quota.spend(1 + len(self.facts.listed) // _FACTS_PER_PART)
        return 1 << self.index(atom.predicate, objects, hidden)

    def index(self, predicate: str, objects: tuple[str, ...], hidden: bool = False) -> int:
        """Give the position of a fact's bit."""
        if len(self.facts.listed) > MAX_FACTS + FIELD_BITS * len(self.facts.fluents):
            raise InputError(f"there are more than {MAX_FACTS:,} ground facts")
        return self.facts.index(predicate, objects, hidden)

    def is_well_typed(self, atom: Atom, variables: Sequence[tuple[Variable, str]]) -> bool:
        """Tell whether an atom's predicate is about every object that its variables may hold."""
        ranges = {name: self.tables.members[kind] for name, kind in variables}
        return all(
            isinstance(each, kind)
            for term, kind in zip(atom.terms, self._types.get(atom.predicate, ()), strict=False)
            for each in (ranges[term] if type(term) is Variable else [term])
        )

    def bindings(self, loop: Quantified, outer: Binding, is_effect: bool = False) -> Iterator[Binding]:
        """List the values of a quantifier's variables, less some for which the fixed facts make it say nothing."""
        names = [variable for variable, _ in loop.variables]
        given = tuple(variable for variable in loop.free if variable not in names)
        if self._joins is not None and loop not in self._joins:
            patterns = self.tables.patterns(*_relevance(loop, is_effect), self.possible)
            self._joins[loop] = Join(patterns, names, self.tables.ranges(loop.variables), given) if patterns else None
        rows: Iterable[Row]
        if self._joins and (search := self._joins[loop]):
            rows = self.tables.ordered(search(bound(given, outer)))
            self.quota.spend(1 + len(rows))
        else:
            ranges = [self.tables.members[type_name] for _, type_name in loop.variables]
            self.quota.spend(math.prod(map(len, ranges)))
            rows = itertools.product(*ranges)
        return ({**outer, **dict(zip(names, values, strict=True))} for values in rows)

    def unlimited(self) -> "Grounder":
        """Give a copy for grounding again what has been compiled, which any number of runs may do."""
        other = copy.copy(self)
        other.quota = Quota(sys.maxsize)
        return other

    def refresh(self) -> None:
        """Forget what it has cached and spent, so that a long run may compile again and again."""
        self.quota.spent, self._quantified, self._joins = 0, {}, {}

    def overruled(self, value_of: Callable[[Fact, bool], bool]) -> "Grounder":
        """Give a copy that takes each fixed fact's value from `value_of(fact, its first value)`, and skips no case."""
        other = self.unlimited()
        other._overrule, other._quantified, other._joins = value_of, {}, None
        return other


def _relevance(loop: Quantified, is_effect: bool) -> tuple[Expression, bool]:
    """Give a condition, and the value that it has in every case of a quantifier that matters."""
    if not is_effect and loop.kind != "sum":
        return loop.instance, loop.kind != "all"
    if isinstance(loop.body, Either) and loop.body.otherwise == ALWAYS:
        return Junction("and", (loop.test, loop.body.test)), True
    return loop.test, True


def _constant(value: bool) -> Formula:
    return TRUE if value else FALSE
