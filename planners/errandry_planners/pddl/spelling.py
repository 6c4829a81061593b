"""A task's names, conditions and numbers in PDDL.

Counts are written out as formulas over their facts. PDDL has no `min`, `max` or `if` either, so a number that has them
is split into cases.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import product

from errandry.errors import InputError
from errandry.logic.formulas import Arithmetic, Comparison, Count, Number, union
from errandry.logic.joins import Row
from errandry.logic.syntax import (
    Atom,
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
    is_number,
    show,
    values_needed,
    walk,
)
from errandry.selectors.base import Task
from errandry_planners.pddl.counts import FALSE, TRUE, joined, negated, spell_out

MAX_BRANCHES = 256
_KEYWORDS = """and or not imply exists forall when either object number define domain problem oneof assign increase
decrease scale-up scale-down minimize maximize total-cost always sometime preference undefined"""

Scope = Mapping[str, str]
"""The PDDL text of each variable."""
Cases = list[tuple[str, str]]
"""A number, as conditions that exclude each other, each with the term that it is there."""


class Speller:
    """The giver of PDDL names, for a task in one state.

    Attributes:
        constants: The objects that it has written.
        quantities: Those that it has written, each with its values, or NaN.
        partial: The names of those that lack some. Not every planner takes that, so a predicate says which count.
    """

    def __init__(self, task: Task, state: int) -> None:
        self.task, self.state = task, state
        self.model = task.model
        self.vocabulary = task.model.vocabulary
        self.names: dict[tuple[str, str], str] = {("type", "Object"): "object"}
        self.taken = set(_KEYWORDS.split())
        self.constants: dict[str, None] = {}
        self.quantities: dict[str, dict[Row, float]] = {}
        self.partial: list[str] = []
        self.hidden = self.model.facts.hidden_predicates
        for kind, table in (("skill", self.vocabulary.skills), ("predicate", self.vocabulary.predicates)):
            for name in table:
                self.name(kind, name)

    def name(self, kind: str, name: str) -> str:
        """Give a thing a PDDL name of its own: PDDL has one namespace, in lower-case ASCII."""
        if (kind, name) not in self.names:
            plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
            stem = re.sub(r"[^a-z0-9_-]+", "_", plain)
            stem = stem if stem[:1].isalpha() else kind + stem
            unique, number = stem, 1
            while unique in self.taken:
                unique, number = f"{stem}-{kind}{number if number > 1 else ''}", number + 1
            self.taken.add(unique)
            self.names[kind, name] = unique
        return self.names[kind, name]

    def known(self, predicate: str) -> str:
        """Name the predicate that says where another, or a quantity, is known."""
        return self.name("knowledge", f"known-{predicate}")

    def declare(self, variables: Sequence[tuple[str, str]], outer: Scope) -> tuple[list[str], Scope]:
        """Write `?v - type` for each variable, under a name that hides no outer one."""
        scope, texts, used = dict(outer), [], set(outer.values())
        for variable, kind in variables:
            text = "?" + (variable.lower() if re.fullmatch(r"[a-zA-Z]\w*", variable, re.ASCII) else "x")
            while text in used:
                text += "_"
            used.add(text)
            scope[variable] = scope[f"{text} hidden"] = text
            texts.append(f"{text} - {self.name('type', kind)}")
        return texts, scope

    def term(self, term: str, scope: Scope) -> str:
        """Write a variable or an object."""
        if type(term) is Variable:
            return scope[term]
        self.constants[term] = None
        return self.name("object", term)

    def atom(self, atom: Atom, scope: Scope, companion: Callable[[str], str] | None = None) -> str:
        """Write an atom, under its own name or the one that `companion` gives."""
        name = companion(atom.predicate) if companion else self.name("predicate", atom.predicate)
        return f"({' '.join([name, *(self.term(term, scope) for term in atom.terms)])})"

    def condition(self, condition: Expression, scope: Scope, wanted: bool = True) -> str:
        """Write a condition. A comparison that lacks a value is the opposite of what is `wanted`."""
        match condition:
            case Atom():
                return self.atom(condition, scope)
            case Known(Function() as function):
                return self.has_value(function, scope)
            case Known(Atom() as atom):
                return self.atom(atom, scope, self.known) if atom.predicate in self.hidden else TRUE
            case Same(left, right):
                return f"(= {self.term(left, scope)} {self.term(right, scope)})"
            case Not(body):
                return negated(self.condition(body, scope, not wanted))
            case Junction(kind, parts):
                return joined(kind, [self.condition(part, scope, wanted) for part in parts])
            case Either(test, then, otherwise):
                branches = (Junction("and", (test, then)), Junction("and", (Not(test), otherwise)))
                return self.condition(Junction("or", branches), scope, wanted)
            case Quantified(kind, variables, _, _):
                declared, inner = self.declare(variables, scope)
                word = "forall" if kind == "all" else "exists"
                return f"({word} ({' '.join(declared)}) {self.condition(condition.instance, inner, wanted)})"
            case Operation(symbol, left, right) if any(map(_needs_cases, walk(condition))):
                sides = self.cases(left, scope), self.cases(right, scope)
                symbols = {"==": ["="], "!=": ["<", ">"]}.get(symbol, [symbol])
                cases = [case for each in symbols for case in self._combined(each, *sides, condition)]
                text = joined("or", [joined("and", case) for case in cases])
                known = self.condition(Junction("and", tuple(values_needed(condition))), scope)
                return joined("and", [known, text]) if wanted else joined("or", [negated(known), text])
            case Operation(symbol, left, right):
                leaves: dict[str, int] = {}
                comparison = Comparison(symbol, self.number(left, scope, leaves), self.number(right, scope, leaves))
                try:
                    return spell_out(comparison, list(leaves))
                except (OverflowError, RecursionError):
                    cause = f"PDDL has no counts, and '{show(condition, {})}' has too many cases to write out"
                    raise InputError(cause, self.task.where) from None
        raise TypeError(f"{condition} is not a condition")

    def number(self, expression: Expression, scope: Scope, leaves: dict[str, int]) -> Number:
        """Ground a number over `leaves`, which gives a bit to the text of each condition that it counts."""
        match expression:
            case float():
                return Count(expression)
            case Operation(symbol, left, right) if is_number(expression):
                return Arithmetic(symbol, self.number(left, scope, leaves), self.number(right, scope, leaves))
            case Quantified("count"):
                texts = [self.condition(expression.instance, inner) for inner in self._scopes(expression, scope)]
            case _:
                texts = [self.condition(expression, scope)]
        bits = [leaves.setdefault(text, 1 << len(leaves)) for text in texts]
        if len(set(bits)) == len(bits):
            return Count(true=union(bits))
        return Count(rest=tuple(Comparison(">", Count(true=bit), Count()) for bit in bits))

    def function(self, function: Function, scope: Scope) -> str:
        """Write a quantity, and note its values."""
        name, facts = function.name, self.model.facts
        if name not in self.quantities:
            values = self.quantities[name] = {}
            for objects in product(*map(self.vocabulary.members, self.vocabulary.quantities[name].parameters.values())):
                values[objects] = math.nan
                with suppress(InputError):  # its function need not be right for objects that no action has together
                    index, first = facts.find(name, objects), self.model.grounder.tables.first_value(name, objects)
                    values[objects] = first if index is None else facts.fluents[index].value(self.state)
            self.partial += [name] if any(map(math.isnan, values.values())) else []
        return self.atom(Atom(name, function.terms), scope, lambda name: self.name("quantity", name))

    def has_value(self, function: Function, scope: Scope) -> str:
        """Write the fact that a quantity has a value, if it may lack one."""
        self.function(function, scope)
        is_partial = function.name in self.partial
        return self.atom(Atom(function.name, function.terms), scope, self.known) if is_partial else TRUE

    def cases(self, number: Expression, scope: Scope) -> Cases:
        """Write a number. A condition counts as 0 or 1."""
        match number:
            case float():
                return [(TRUE, decimal(number))]
            case Function():
                return [(TRUE, self.function(number, scope))]
            case Operation(symbol, left, right) if is_number(number):
                return self._combined(symbol, self.cases(left, scope), self.cases(right, scope), number)
            case Quantified("sum" | "count"):
                total = [(TRUE, "0")]
                for inner in self._scopes(number, scope):
                    total = self._combined("+", total, self.cases(number.instance, inner), number)
                return total
        choice = number if isinstance(number, Either) and is_number(number) else Either(number, 1.0, 0.0)
        test = self.condition(choice.test, scope)
        branches = (test, self.cases(choice.then, scope)), (negated(test), self.cases(choice.otherwise, scope))
        return [(joined("and", [holds, when]), term) for holds, cases in branches for when, term in cases]

    def _combined(self, symbol: str, lefts: Cases, rights: Cases, whole: Expression) -> Cases:
        if len(lefts) * len(rights) > MAX_BRANCHES:
            cause = f"PDDL has no min, max, if or count, and '{show(whole, {})}' has too many cases to write out"
            raise InputError(cause, self.task.where)
        found = []
        for (first, left), (second, right) in product(lefts, rights):
            options = [(TRUE, f"({symbol} {left} {right})")]
            if symbol in ("min", "max"):
                less, more = (left, right) if symbol == "min" else (right, left)
                options = [(f"(<= {left} {right})", less), (f"(> {left} {right})", more)]
            found += [(joined("and", [first, second, third]), term) for third, term in options]
        return [(when, term) for when, term in found if when != FALSE]

    def _scopes(self, loop: Quantified, outer: Scope) -> Iterator[Scope]:
        ranges = [self.vocabulary.members(self.vocabulary.kind(kind)) for _, kind in loop.variables]
        for names in product(*([self.term(each, {}) for each in objects] for objects in ranges)):
            yield {**outer, **dict(zip(dict(loop.variables), names, strict=True))}


def decimal(value: float) -> str:
    """Write a number with no exponent."""
    if math.isinf(value):
        raise InputError("PDDL has no infinite numbers")
    return f"{Decimal(repr(value + 0.0)):f}".removesuffix(".0")


def _needs_cases(part: Expression) -> bool:
    is_sum = isinstance(part, Quantified) and part.kind == "sum"
    return is_sum or (isinstance(part, Function | Either) and is_number(part))
