"""Facts written relative to a call, so that what is learnt of one object holds for the next.

A pattern is a predicate or a quantity, and then its terms:

    ?cube   the call's object for that parameter
    <at>    each object that the predicate `at` held of when the call started
    *       any object. The pattern's value is the count of true facts that fit
    table   that object. A name that starts with one of the signs ? < * = has = put before it

`known on` stands for the knowledge of `on`. The pattern ("=", "?room", "lab") tells whether an argument is that object.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import product

from errandry.logic.actions import Action
from errandry.logic.facts import Fact
from errandry.logic.formulas import (
    FALSE,
    TRUE,
    All,
    Comparison,
    Count,
    Formula,
    Number,
    Some,
    join,
    mask_of,
    support,
    union,
)
from errandry.logic.model import Model
from errandry.logic.numbers import Fluent
from errandry_learners.adaptive.model import Change, Clause, Pattern

ANY, IS, KNOWN = "*", "=", "known "

type Arguments = tuple[tuple[str, str], ...]
"""A call's parameters, each with its object."""


def arguments_of(action: Action) -> Arguments:
    """List a call's parameters and objects."""
    return tuple(action.arguments.items())


def constant(name: str) -> str:
    """Write an object's name as a term."""
    return f"={name}" if name.startswith(tuple("?<*=")) else str(name)


def only_for(arguments: Arguments) -> tuple[Clause, ...]:
    """Give the clauses that hold of the calls on just these objects."""
    return tuple(Clause((IS, f"?{parameter}", constant(name))) for parameter, name in arguments)


def constants_in(patterns: Iterable[Pattern]) -> set[str]:
    """Collect the objects that some patterns name."""
    return {term.removeprefix("=") for _, *terms in patterns for term in terms if not term.startswith(tuple("?<*"))}


def _head(fact: Fact) -> str:
    return KNOWN + fact.predicate if fact.knowledge else fact.predicate


def _fits(pattern: Pattern, objects: tuple[str, ...], row: tuple[str, ...]) -> bool:
    terms = zip(pattern[1:], objects, row, strict=False)
    return len(row) == len(objects) and all(term == ANY or name == other for term, name, other in terms)


class Patterns:
    """The way between patterns and one model's bits. It gives no new fact a bit."""

    def __init__(self, model: Model) -> None:
        self._model, self._facts = model, model.facts
        self._positions: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
        for position, fact in enumerate(model.facts.listed):
            self._positions[_head(fact)].setdefault(fact.objects, position)
        self._fixed: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        self._fixed_about: dict[str, list[Fact]] = defaultdict(list)
        for atom in model.fixed:
            self._fixed[atom.predicate].append(atom.terms)
            for name in atom.terms:
                self._fixed_about[name].append(Fact(atom.predicate, atom.terms))
        self._constants = {(each.name, each.terms): value for each, value in model.values_read.items()}
        unary = [name for name, each in model.vocabulary.predicates.items() if len(each.parameters) == 1]
        self._unary = {name: mask_of(self._positions[name].values()) for name in sorted(unary)}
        self.number, self._corrections = cache(self._number), cache(self._correct)
        self._arguments = cache(arguments_of)
        self._deictic_facts = cache(self._facts_referred_to)

    def value(self, pattern: Pattern, action: Action, state: int) -> float:
        """Give a pattern's value for a call that starts in a state."""
        return self.number(pattern, self._arguments(action)).value(state)

    def _number(self, pattern: Pattern, arguments: Arguments) -> Number:
        head, objects = pattern[0], next(self._rows(pattern, dict(arguments), 0), None)
        if objects is None:
            return Count(math.nan)
        if head == IS:
            return Count(float(len(set(objects)) == 1))
        if head in self._model.vocabulary.quantities:
            position = self._positions[head].get(objects)
            return Count(self._constants.get((head, objects), math.nan)) if position is None else Fluent(position)
        fixed = sum(_fits(pattern, objects, row) for row in self._fixed[head])
        return Count(float(fixed), self._mask(pattern, dict(arguments), 0))

    def _mask(self, pattern: Pattern, arguments: Mapping[str, str], state: int) -> int:
        """Find the facts that fit a pattern."""
        positions, rows = self._positions[pattern[0]], list(self._rows(pattern, arguments, state))
        if ANY in pattern:
            rows = [row for objects in rows for row in positions if _fits(pattern, objects, row)]
        return mask_of(positions[row] for row in rows if row in positions)

    def formula(self, clauses: Iterable[Clause], arguments: Arguments) -> Formula:
        """Give the condition that some clauses hold of a call."""
        tests: list[Formula] = []
        for clause in clauses:
            number = self.number(clause.of, arguments)
            test: Formula = Comparison(">=" if clause.holds else "<", number, Count(clause.at_least))
            if not support(number):
                test = TRUE if test.holds(0) else FALSE
            elif isinstance(number, Count) and clause.at_least == 1 and not number.base:  # which planners prefer
                test = Some(true=number.true) if clause.holds else All(false=number.true)
            tests.append(test)
        return join(All, tests)

    def around(self, action: Action, state: int) -> Iterator[Pattern]:
        """List the patterns that may bear on a call: of its objects, and of facts with at most one."""
        terms = {name: f"?{parameter}" for parameter, name in arguments_of(action)}
        fixed = [fact for name in terms for fact in self._fixed_about[name]]
        for fact in (*self._facts.among(state), *fixed):
            if len(fact.objects) < 2 or not terms.keys().isdisjoint(fact.objects):
                yield _head(fact), *(terms.get(name, ANY) for name in fact.objects)
                yield _head(fact), *(terms.get(name, constant(name)) for name in fact.objects)
                yield _head(fact), *[ANY] * len(fact.objects)
        for name, quantity in self._model.vocabulary.quantities.items():
            yield from ((name, *row) for row in product(terms.values(), repeat=len(quantity.parameters)))
        if not action.skill.order:  # which knows more of its objects than their names can say
            yield from ((IS, term, constant(name)) for name, term in terms.items())

    def change(self, action: Action, before: int, after: int, succeeded: bool) -> Change:
        """Describe what a call did, as the smaller correction of its declared effects or of nothing happening."""
        facts = self._facts
        declared = action.apply(before, after & action.observes)
        moved = facts.fluents_in((declared ^ before) | (after ^ before)) if not succeeded else []

        def distance(guess: int) -> tuple[int, float]:
            gaps = (abs(each.value(after) - each.value(guess)) for each in moved)
            return ((guess ^ after) & ~facts.numbers).bit_count(), sum(gap for gap in gaps if math.isfinite(gap))

        as_declared = succeeded or (
            not action.observes and declared != before and distance(declared) <= distance(before)
        )
        base = declared if as_declared else before
        own = {name: f"?{parameter}" for parameter, name in arguments_of(action)}

        def lifted(fact: Fact, barred: int) -> Pattern:
            """Write a fact as the pattern that says most of others, and fits none that is barred."""
            terms = [[own[name]] if name in own else self._terms(name, before, after) for name in fact.objects]
            patterns = ((_head(fact), *each) for each in product(*terms))
            return next(each for each in patterns if not self._mask(each, action.arguments, before) & barred)

        gains = []
        for fluent in moved:
            digits = 1 if fluent.mask & facts.observed else 6  # a reading's noise must not make each call unique
            if (gain := float(f"{fluent.value(after) - fluent.value(base):.{digits}g}")) and math.isfinite(gain):
                gains.append((lifted(facts.listed[fluent.index], ~fluent.mask), gain))
        adds, deletes, cleared = {lifted(fact, ~after) for fact in facts.among(after & ~base)}, set[Pattern](), 0
        for fact in facts.among(base & ~after):
            wide = _head(fact), *(own.get(name, ANY) for name in fact.objects)
            if ANY in wide and not (mask := self._mask(wide, action.arguments, before)) & after:
                deletes, cleared = {*deletes, wide}, cleared | mask  # none is left, so the names do not matter
        deletes |= {lifted(fact, after) for fact in facts.among(base & ~after & ~cleared)}
        return Change(succeeded, as_declared, tuple(sorted(adds)), tuple(sorted(deletes)), tuple(gains))

    def _terms(self, name: str, before: int, after: int) -> list[str]:
        """List the terms that stand for an object: by what the call undid of it, by what held of most, by name."""
        places = {head: self._positions[head].get((name,)) for head in self._unary}
        held = {head: place for head, place in places.items() if place is not None and before >> place & 1}
        heads = sorted(held, key=lambda head: (after >> held[head] & 1, -(before & self._unary[head]).bit_count()))
        return [*(f"<{head}>" for head in heads), constant(name)]

    def apply(self, change: Change, action: Action, state: int, found: int = 0) -> int:
        """Give the state after a call that turns out so."""
        after = action.apply(state, found) if change.as_declared else state
        if not (change.adds or change.deletes or change.increases):
            return after
        add, delete, gains = self._corrections(change, action, state & self._deictic_facts(change))
        after = after & ~delete | add
        for fluent, gain in gains:
            after = fluent.written(after, fluent.value(after) + gain)
        return after

    def _facts_referred_to(self, change: Change) -> int:
        patterns = (*change.adds, *change.deletes, *(pattern for pattern, _ in change.increases))
        return union(self._unary.get(term[1:-1], 0) for each in patterns for term in each if term.startswith("<"))

    def _correct(self, change: Change, action: Action, state: int) -> tuple[int, int, list[tuple[Fluent, float]]]:
        mask, facts = partial(self._mask, arguments=action.arguments, state=state), self._facts
        add, delete = (union(map(mask, each)) & ~facts.numbers for each in (change.adds, change.deletes))
        return (
            add,
            delete,
            [(fluent, gain) for each, gain in change.increases for fluent in facts.fluents_in(mask(each))],
        )

    def _rows(self, pattern: Pattern, arguments: Mapping[str, str], state: int) -> Iterator[tuple[str, ...]]:
        """List the objects that a pattern's terms stand for here."""

        def objects(term: str) -> list[str]:
            if term.startswith("?"):
                return [arguments[term[1:]]] if term[1:] in arguments else []
            if term.startswith("<"):
                return [fact.objects[0] for fact in self._facts.among(state & self._unary.get(term[1:-1], 0))]
            return [term.removeprefix("=")]

        return product(*map(objects, pattern[1:]))
