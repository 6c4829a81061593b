"""Text to syntax, with names and types checked."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Literal, NamedTuple

from errandry.declarations import Object
from errandry.errors import InputError, unknown
from errandry.logic.python_text import MAX_NESTING, quoted_part, read_tree
from errandry.logic.references import PENDING, Reference, unsaved
from errandry.logic.syntax import (
    ALWAYS,
    ASSIGNMENTS,
    NEVER,
    Assignment,
    Atom,
    Either,
    Expression,
    Function,
    Junction,
    Known,
    Not,
    Operation,
    Population,
    Quantified,
    Same,
    Variable,
    changed_quantities,
    is_number,
    show,
)
from errandry.logic.vocabulary import Vocabulary

RESERVED = ("all", "any", "count", "known")


class Wanted(NamedTuple):
    """The facts that a goal asks to be true, and false. As `wanted` in a scope, it allows `wanted(FACT)`."""

    true: Sequence[Atom]
    false: Sequence[Atom]


type Scope = Mapping[str, type[Object] | Object | float | Reference | Wanted]
"""Names besides the world's: a variable with its type, a saved value, or another name for an object or a number."""

_QUANTIFIERS: dict[str, Literal["all", "any", "count", "sum"]] = {
    "all": "all",
    "any": "any",
    "count": "count",
    "sum": "sum",
}
_USAGES = {
    **dict.fromkeys(("all", "any", "count"), "write {}(CONDITION for x in Type)"),
    **dict.fromkeys(("min", "max"), "write {}(NUMBER, NUMBER)"),
    "sum": "write sum(NUMBER for x in Type)",
    "abs": "write abs(NUMBER)",
    "known": "write known(FACT), with one fact",
    "wanted": "write wanted(FACT), with one fact, in a hand rule or a feature",
}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def parse(text: str, vocabulary: Vocabulary, scope: Scope) -> Expression:
    """Parse a condition or a number."""
    parser = _Parser(text, vocabulary, scope)
    return parser.expression(parser.tree())


def parse_condition(text: str, vocabulary: Vocabulary, scope: Scope) -> Expression:
    """Parse something that is true or false."""
    parser = _Parser(text, vocabulary, scope)
    return parser.condition(parser.tree())


def parse_effect(text: str, vocabulary: Vocabulary, scope: Scope) -> Expression:
    """Parse facts, negated facts and assignments, joined by `and`, `all(...)` and `... if ... else ...`."""
    parser = _Parser(text, vocabulary, scope, is_effect=True)
    effect = parser.expression(parser.tree())
    _check_effect(effect)
    return effect


def _as_condition(expression: Expression) -> Expression:
    if is_number(expression):
        raise InputError(f"'{show(expression, {})}' is a number, not a condition; compare it with another")
    return expression


def _check_effect(effect: Expression) -> None:
    match effect:
        case Atom() | Assignment() | Not(Atom() | Known(Atom())):
            pass
        case Operation("==", Function() as target, amount):
            raise InputError(f"'{show(effect, {})}' is a test; write {show(Assignment('assign', target, amount), {})}")
        case Junction("and", parts):
            for part in parts:
                _check_effect(part)
        case Quantified("all", test=test, body=body) | Not(Quantified("any", test=test, body=Atom() as body)):
            _check_effect(Either(test, body, ALWAYS))
        case Either(test, then, otherwise) if not any(changed_quantities(test)):
            _check_effect(then)
            _check_effect(otherwise)
        case _:
            raise InputError(f"'{show(effect, {})}' cannot be an effect: it must say which facts become true or false")


def _is_wanted(literal: Expression, goal: Wanted) -> Expression:
    atom, atoms = (literal.body, goal.false) if isinstance(literal, Not) else (literal, goal.true)
    if not isinstance(atom, Atom):
        raise InputError(_USAGES["wanted"])
    alike = [each.terms for each in atoms if each.predicate == atom.predicate]
    return Junction("or", tuple(Junction("and", tuple(map(Same, atom.terms, terms))) for terms in alike))


@dataclass
class _Parser:
    text: str
    vocabulary: Vocabulary
    scope: Scope
    is_effect: bool = False

    def tree(self) -> ast.expr:
        return read_tree(self.text, self.vocabulary)

    def quoted(self, node: ast.expr) -> str:
        return quoted_part(self.text, node)

    def condition(self, node: ast.expr) -> Expression:
        if (saved := self.reference(node)) is not None:
            return ALWAYS if saved.as_truth() else NEVER
        return _as_condition(self.expression(node))

    def number(self, node: ast.expr) -> Expression:
        number = self.expression(node)
        if not is_number(number):
            raise InputError(f"'{show(number, {})}' is true or false, and a number is needed here")
        return number

    def reference(self, node: ast.expr) -> Reference | None:
        match node:
            case ast.Name(name) if isinstance(found := self.scope.get(name), Reference):
                return found
            case ast.Attribute(whole, field) if found := self.reference(whole):
                return found.part(field)
            case ast.Subscript(whole, ast.Constant(int() as position)) if found := self.reference(whole):
                return found.part(position)
            case ast.Attribute(ast.Name(name)):
                saved = [name for name, value in self.scope.items() if isinstance(value, Reference)]
                raise InputError(f"{self.quoted(node)} is not part of the condition language: {unsaved(name, saved)}")
        return None

    def expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(True) | ast.Name("true"):
                return ALWAYS
            case ast.Constant(False) | ast.Name("false"):
                return NEVER
            case ast.Constant(int() | float() as value) if abs(value) < 1e300:
                return float(value)
            case ast.Name() | ast.Attribute() | ast.Subscript() if saved := self.reference(node):
                return saved.as_number()
            case ast.Name(name):
                return self.named_number(name)
            case ast.BoolOp(op, values):
                return Junction("and" if isinstance(op, ast.And) else "or", tuple(map(self.condition, values)))
            case ast.UnaryOp(ast.Not(), operand):
                return Not(self.condition(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return Operation("-", 0.0, self.expression(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                divisor = self.expression(right)
                if isinstance(operator, ast.Div) and divisor == 0:
                    raise InputError(f"{self.quoted(node)} divides by zero")
                return Operation(_ARITHMETIC[type(operator)], self.expression(left), divisor)
            case ast.Compare(left, ops, rights) if all(type(each) in _COMPARISONS for each in ops):
                symbols = [_COMPARISONS[type(each)] for each in ops]
                parts = tuple(map(self.comparison, symbols, [left, *rights], rights))
                return parts[0] if len(parts) == 1 else Junction("and", parts)
            case ast.IfExp(test, then, otherwise):
                choice, first = self.condition(test), self.expression(then)
                return Either(choice, first, (self.number if is_number(first) else self.condition)(otherwise))
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
            case ast.Tuple():
                raise InputError(f"{self.quoted(node)} is a list; join conditions with 'and'")
        raise InputError(f"{self.quoted(node)} is not part of the condition language")

    def named_number(self, name: str) -> float:
        value = self.scope.get(name)
        if isinstance(value, int | float) and math.isfinite(value):
            return float(value)
        for kind, table in (("predicate", self.vocabulary.predicates), ("quantity", self.vocabulary.quantities)):
            if name in table:
                raise InputError(f"'{name}' is a {kind}; write {name}({', '.join(table[name].parameters)})")
        if value is not None or self.vocabulary.find(name) is not None:
            raise InputError(f"'{name}' is an object, not a condition or a number")
        if saved := [name for name, value in self.scope.items() if isinstance(value, Reference)]:
            raise InputError(unsaved(name, saved))
        raise InputError(self.unknown(name))

    def unknown(self, name: str) -> str:
        predicates, quantities = self.vocabulary.predicates, self.vocabulary.quantities
        return unknown("predicate or quantity" if quantities else "predicate", name, [*predicates, *quantities])

    def comparison(self, symbol: str, left: ast.expr, right: ast.expr) -> Expression:
        if self.is_term(left) or self.is_term(right):
            if symbol not in ("==", "!="):
                for each in (left, right):
                    if isinstance(each, ast.Name) and not (each.id in self.scope or self.vocabulary.find(each.id)):
                        self.named_number(each.id)
                raise InputError(f"objects are compared with == and !=, not with {symbol}")
            read = self.word if self.reference(left) or self.reference(right) else partial(self.term, expected=Object)
            same = Same(read(left), read(right))
            return same if symbol == "==" else Not(same)
        operands = self.expression(left), self.expression(right)
        for operand in operands:
            if not is_number(operand):
                raise InputError(f"'{show(operand, {})}' is true or false, so it cannot be compared with {symbol}")
        return Operation(symbol, *operands)

    def call(self, name: str, arguments: list[ast.expr]) -> Expression:
        declared = self.vocabulary.predicates.get(name) or self.vocabulary.quantities.get(name)
        if declared is None:
            return self.built_in(name, arguments)
        if len(arguments) != len(expected := declared.parameters):
            raise InputError(f"{name}({', '.join(expected)}) takes {len(expected)} object(s), not {len(arguments)}")
        terms = tuple(map(self.term, arguments, expected.values()))
        awaited = self.vocabulary.awaited
        if awaited and any(isinstance(term, Object) and not self.vocabulary.find(term) for term in terms):
            return NEVER if name in self.vocabulary.predicates else math.nan
        return Atom(name, terms) if name in self.vocabulary.predicates else Function(name, terms)

    def built_in(self, name: str, arguments: list[ast.expr]) -> Expression:
        match name, arguments:
            case _, [ast.GeneratorExp() as loop] if name in _QUANTIFIERS:
                return self.quantified(_QUANTIFIERS[name], loop)
            case "count", [ast.Name(type_name)]:
                return Population.of(type_name, len(self.vocabulary.members(self.vocabulary.kind(type_name))))
            case "known", [ast.Call() as fact] if isinstance(atom := self.expression(fact), Atom | Function):
                return Known(atom)
            case "min" | "max", [_, _, *_] if len(arguments) <= MAX_NESTING:
                return reduce(partial(Operation, name), map(self.number, arguments))
            case "abs", [argument]:
                return Operation("max", number := self.number(argument), Operation("-", 0.0, number))
            case _ if name in ASSIGNMENTS:
                return self.assignment(name, arguments)
            case "wanted", [argument] if isinstance(goal := self.scope.get(name), Wanted):
                return _is_wanted(self.condition(argument), goal)
        raise InputError(_USAGES[name].format(name) if name in _USAGES else self.unknown(name))

    def assignment(self, kind: str, arguments: list[ast.expr]) -> Assignment:
        if not self.is_effect:
            raise InputError(f"{kind}(...) is an effect, not a condition")
        if len(arguments) != 2 or not isinstance(target := self.expression(arguments[0]), Function):
            raise InputError(f"write {kind}(QUANTITY, AMOUNT), as in {kind}(battery(), 5)")
        return Assignment(kind, target, replace(self, is_effect=False).number(arguments[1]))

    def quantified(self, kind: Literal["all", "any", "count", "sum"], node: ast.GeneratorExp) -> Quantified:
        types: dict[str, str] = {}
        for loop in node.generators:
            if not (isinstance(loop.target, ast.Name) and isinstance(loop.iter, ast.Name)) or loop.is_async:
                raise InputError(f"write 'for x in Type' in {self.quoted(node)}")
            if loop.target.id in types:
                raise InputError(f"the variable '{loop.target.id}' is bound twice in {self.quoted(node)}")
            types[loop.target.id] = loop.iter.id
        scope = {**self.scope, **{variable: self.vocabulary.kind(name) for variable, name in types.items()}}
        inner = replace(self, scope=scope)
        tests = tuple(inner.condition(test) for loop in node.generators for test in loop.ifs)
        counts_objects = kind == "count" and isinstance(node.elt, ast.Name) and node.elt.id in types
        body = ALWAYS if counts_objects else (inner.number if kind == "sum" else inner.condition)(node.elt)
        mentioned = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        free = [name for name, value in self.scope.items() if name in mentioned and isinstance(value, type)]
        return Quantified(
            kind,
            tuple((Variable(name), type_name) for name, type_name in types.items()),
            tests[0] if len(tests) == 1 else Junction("and", tests),
            body,
            tuple(map(Variable, free)),
        )

    def is_term(self, node: ast.expr) -> bool:
        if (saved := self.reference(node)) is not None:
            return isinstance(saved.read(), str) or (saved.may_be(str) and not saved.may_be(float | bool))
        if isinstance(node, ast.Name):
            return not isinstance(self.scope.get(node.id), int | float)
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    def word(self, node: ast.expr) -> str:
        """Read a side of a comparison with a saved text, which need not name an object."""
        if (saved := self.reference(node)) is not None:
            return saved.as_text()
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else self.term(node, Object)

    def term(self, node: ast.expr, expected: type[Object]) -> str:
        match node:
            case _ if saved := self.reference(node):
                name = saved.as_text(expected)
                return name if saved.read() is PENDING else self.vocabulary.get(name, expected)
            case ast.Name(name) if isinstance(declared := self.scope.get(name), type):
                if not (issubclass(declared, expected) or issubclass(expected, declared)):
                    raise InputError(f"'{name}' is a {declared.__name__}, not a {expected.__name__}")
                return Variable(name)
            case ast.Name(name):
                return self.vocabulary.get(str(self.scope.get(name, name)), expected, may_await=True)
            case ast.Constant(str() as name):
                return self.vocabulary.get(name, expected, may_await=True)
        raise InputError(f"{self.quoted(node)} is not an object's name; put a name like that in quotes")
