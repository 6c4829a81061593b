"""Parsed conditions. They still have variables; `grounding` turns them into formulas over bits."""

import keyword
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal


class Variable(str):
    """A skill's parameter or a quantifier's variable. Any other term is an object's name."""


type Binding = Mapping[str, str]


@dataclass(frozen=True)
class Atom:
    """A predicate on terms: `on(mug, table)`."""

    predicate: str
    terms: tuple[str, ...]

    def __str__(self) -> str:
        return show(self, {})


class Population(float):
    """The number of a type's objects when it was parsed: `count(Cube)`."""

    type_name: str

    @classmethod
    def of(cls, type_name: str, size: int) -> "Population":
        """Make one."""
        made = cls(size)
        made.type_name = type_name
        return made


@dataclass(frozen=True)
class Function:
    """A quantity on terms: `metres(a, b)`."""

    name: str
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Assignment:
    """An effect on a quantity: `decrease(battery(), 5)`."""

    kind: str
    target: Function
    amount: "Expression"


@dataclass(frozen=True)
class Known:
    """The test that a fact need not be looked for, or has been, or that a quantity has a value: `known(...)`."""

    atom: Atom | Function


@dataclass(frozen=True)
class Same:
    """An equality of objects: `a == b`."""

    left: str
    right: str


@dataclass(frozen=True)
class Not:
    """A negation: `not body`."""

    body: "Expression"


@dataclass(frozen=True)
class Junction:
    """A conjunction or a disjunction: `a and b`, `a or b`. With no parts they are true and false."""

    kind: Literal["and", "or"]
    parts: tuple["Expression", ...]


@dataclass(frozen=True)
class Either:
    """A choice between conditions, effects or numbers: `then if test else otherwise`."""

    test: "Expression"
    then: "Expression"
    otherwise: "Expression"


@dataclass(frozen=True, eq=False)
class Quantified:
    """A quantifier: `all(body for v in Type if test)`, and likewise `any`, `count` and `sum`."""

    kind: Literal["all", "any", "count", "sum"]
    variables: tuple[tuple[Variable, str], ...]
    test: "Expression"
    body: "Expression"
    free: tuple[Variable, ...]
    """The outer variables that it mentions."""

    @property
    def instance(self) -> "Expression":
        """What it asks of one binding, with its `if` folded in."""
        if self.test == ALWAYS:
            return self.body
        if self.kind == "all":
            return Junction("or", (Not(self.test), self.body))
        if self.kind == "sum":
            return Either(self.test, self.body, 0.0)
        return Junction("and", (self.test, self.body))


@dataclass(frozen=True)
class Operation:
    """Arithmetic or a comparison on two numbers. Inside arithmetic, a condition counts as 0 or 1."""

    symbol: str
    left: "Expression"
    right: "Expression"


type Expression = Atom | Known | Same | Not | Junction | Either | Quantified | Operation | Function | Assignment | float

ALWAYS = Junction("and", ())
NEVER = Junction("or", ())
ARITHMETIC = frozenset([*"+-*/", "min", "max"])
ASSIGNMENTS = ("increase", "decrease", "assign")


def is_number(expression: Expression) -> bool:
    """Tell a number from a condition."""
    match expression:
        case Operation(symbol=symbol):
            return symbol in ARITHMETIC
        case Quantified(kind=kind):
            return kind in ("count", "sum")
        case Either(then=then):
            return is_number(then)
    return isinstance(expression, float | Function)


def bound(terms: tuple[str, ...], binding: Binding) -> tuple[str, ...]:
    """Replace the variables that have a value."""
    return tuple([binding.get(term, term) if type(term) is Variable else term for term in terms])


def changed_atoms(effect: Expression) -> Iterator[Atom]:
    """List the atoms that an effect may set or clear."""
    match effect:
        case Atom():
            yield effect
        case Known(body) | Not(body) | Quantified(body=body):
            yield from changed_atoms(body)
        case Junction(parts=parts):
            for part in parts:
                yield from changed_atoms(part)
        case Either(then=then, otherwise=otherwise):
            yield from changed_atoms(then)
            yield from changed_atoms(otherwise)


def changed_quantities(effect: Expression) -> Iterator[str]:
    """Name the quantities that an effect may change."""
    return (part.target.name for part in walk(effect) if isinstance(part, Assignment))


def values_needed(expression: Expression) -> list[Expression]:
    """List the conditions under which all the quantities that an effect or a number reads have values."""
    match expression:
        case Known():
            return []
        case Function():
            return [Known(expression)]
        case Assignment("assign", amount=amount):
            return values_needed(amount)
        case Either(test, then, otherwise):
            branches = [Junction("and", tuple(values_needed(each))) for each in (then, otherwise)]
            is_safe = branches == [ALWAYS, ALWAYS] and not values_needed(test)
            return [] if is_safe else [Either(test, *branches)]  # a test that lacks a value takes neither branch
        case Quantified(test=test, body=body):
            needed = values_needed(Either(test, body, ALWAYS))
            return [replace(expression, kind="all", test=ALWAYS, body=each) for each in needed]
    return list(dict.fromkeys(each for part in parts_of(expression) for each in values_needed(part)))


def walk(expression: Expression) -> Iterator[Expression]:
    """List an expression and all those inside it."""
    yield expression
    for part in parts_of(expression):
        yield from walk(part)


def parts_of(expression: Expression) -> tuple[Expression, ...]:
    """List the expressions directly inside one."""
    match expression:
        case Known(part) | Not(part):
            return (part,)
        case Junction(parts=parts):
            return parts
        case Either(test, then, otherwise):
            return test, then, otherwise
        case Quantified(test=test, body=body):
            return test, body
        case Operation(_, left, right) | Assignment(_, left, right):
            return left, right
    return ()


def mentioned_terms(expression: Expression) -> Iterator[str]:
    """List the objects and variables that an expression names."""
    if isinstance(expression, Atom | Function):
        yield from expression.terms
    elif isinstance(expression, Same):
        yield from (expression.left, expression.right)
    for part in parts_of(expression):
        yield from mentioned_terms(part)


def asks_if_known(expression: Expression) -> bool:
    """Tell whether an expression has a `known` in it."""
    return isinstance(expression, Known) or any(map(asks_if_known, parts_of(expression)))


def spell(name: str) -> str:
    """Write an object's name as a condition must: in quotes unless it is an identifier."""
    return str(name) if name.isidentifier() and not keyword.iskeyword(name) else repr(str(name))


def show(expression: Expression, binding: Binding) -> str:
    """Write an expression out, with objects in place of the bound variables."""

    def operand(part: Expression) -> str:
        loose = isinstance(part, Either | Operation | Same) or (isinstance(part, Junction) and part.parts)
        return f"({show(part, binding)})" if loose else show(part, binding)

    match expression:
        case Atom(name, terms) | Function(name, terms):
            return f"{name}({', '.join(map(spell, bound(terms, binding)))})"
        case Assignment(word, first, second) | Operation("min" | "max" as word, first, second):
            return f"{word}({show(first, binding)}, {show(second, binding)})"
        case Known(atom):
            return f"known({show(atom, binding)})"
        case Same(left, right):
            return " == ".join(map(spell, bound((left, right), binding)))
        case Not(Same(left, right)):
            return " != ".join(map(spell, bound((left, right), binding)))
        case Not(body):
            return f"not {operand(body)}"
        case Junction(kind, parts):
            return f" {kind} ".join(map(operand, parts)) or str(kind == "and")
        case Either(test, then, otherwise):
            return f"{operand(then)} if {operand(test)} else {operand(otherwise)}"
        case Quantified(kind, variables, test, body):
            outer = {name: value for name, value in binding.items() if name not in dict(variables)}
            loops = " ".join(f"for {variable} in {type_name}" for variable, type_name in variables)
            return f"{kind}({show(body, outer)} {loops}{'' if test == ALWAYS else f' if {show(test, outer)}'})"
        case Operation(symbol, left, right):
            sides = (f"({show(side, binding)})" if isinstance(side, Not) else operand(side) for side in (left, right))
            return f" {symbol} ".join(sides)
    return f"{expression:g}"
