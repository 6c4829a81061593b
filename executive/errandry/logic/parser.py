"""Text to syntax, with names and types checked. The text is parsed with `ast` and never evaluated."""

import ast
import math
from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

from errandry.declarations import Object
from errandry.errors import InputError, look_up, unknown
from errandry.logic.syntax import (
    ALWAYS,
    NEVER,
    Atom,
    Either,
    Expression,
    Junction,
    Known,
    Not,
    Operation,
    Quantified,
    Same,
    Variable,
    is_number,
    show,
)
from errandry.logic.vocabulary import Vocabulary

MAX_CHARACTERS = 100_000
MAX_NESTING = 60
MAX_PARTS = 1_000_000
"""Facts, operators and numbers in one condition, with its quantifiers written out."""
RESERVED = ("all", "any", "count", "known")

Scope: TypeAlias = Mapping[str, type[Object] | Object | float]
"""Names besides the world's: a variable with its type, or another name for an object or a number."""

_SHOWN_CHARACTERS = 200
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def parse(text: str, vocabulary: Vocabulary, scope: Scope) -> Expression:
    """Parse a condition or a number."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a condition may have at most {MAX_CHARACTERS:,} characters")
    if not text.strip():
        raise InputError("the condition is empty")
    source = f"({text}\n)"  # in brackets, it may take several lines
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {_quoted(text)}: {error.args[0]}") from None
    except (RecursionError, MemoryError):
        raise InputError(f"a condition may nest at most {MAX_NESTING} deep") from None
    if (tree.lineno, tree.col_offset) == (1, 0) and not isinstance(tree, ast.Tuple | ast.GeneratorExp):
        raise InputError(f"cannot read {_quoted(text)}: unmatched ')'")
    vocabulary.quota.spend(_count_parts(tree, vocabulary) + len(text))
    return _Parser(source, vocabulary, scope).expression(tree)


def parse_condition(text: str, vocabulary: Vocabulary, scope: Scope) -> Expression:
    """Parse something that is true or false."""
    return _as_condition(parse(text, vocabulary, scope))


def parse_effect(text: str, vocabulary: Vocabulary, scope: Scope) -> Expression:
    """Parse facts and negated facts, joined by `and`, `all(...)` and `... if ... else ...`."""
    effect = parse(text, vocabulary, scope)
    _check_effect(effect)
    return effect


def _quoted(text: str) -> str:
    text = text.strip()
    return f"'{text}'" if len(text) <= _SHOWN_CHARACTERS else f"'{text[:_SHOWN_CHARACTERS]}...'"


def _count_parts(tree: ast.expr, vocabulary: Vocabulary) -> int:
    """Find how large a condition is once it is written out, and refuse one that is too large or too deep."""
    level: list[tuple[ast.AST, int]] = [(tree, 1)]
    parts = 0
    for _ in range(MAX_NESTING):
        parts += sum(copies for node, copies in level if isinstance(node, ast.expr) and not isinstance(node, ast.Name))
        if parts > MAX_PARTS:
            raise InputError(f"a condition may have at most {MAX_PARTS:,} parts, with its quantifiers written out")
        level = [(child, copies * times) for node, copies in level for child, times in _children(node, vocabulary)]
        if not level:
            return parts
    raise InputError(f"a condition may nest at most {MAX_NESTING} deep")


def _children(node: ast.AST, vocabulary: Vocabulary) -> Iterator[tuple[ast.AST, int]]:
    """List a node's children, each with the number of times that it is written out."""
    cases, twice = 1, set[ast.AST]()
    match node:
        case ast.GeneratorExp(generators=loops):
            kinds = [vocabulary.kind(loop.iter.id) for loop in loops if isinstance(loop.iter, ast.Name)]
            cases = math.prod(len(vocabulary.members(kind)) or 1 for kind in kinds)
        case ast.IfExp(test):
            twice = {test}
        case ast.Compare(comparators=comparators):
            twice = set(comparators[:-1])
    return ((child, 2 if child in twice else cases) for child in ast.iter_child_nodes(node))


def _as_condition(expression: Expression) -> Expression:
    if is_number(expression):
        raise InputError(f"'{show(expression, {})}' is a number, not a condition; compare it with another")
    return expression


def _check_effect(effect: Expression) -> None:
    match effect:
        case Atom() | Not(Atom() | Known()):
            pass
        case Junction("and", parts):
            for part in parts:
                _check_effect(part)
        case Quantified("all", body=body) | Not(Quantified("any", body=Atom() as body)):
            _check_effect(body)
        case Either(_, then, otherwise):
            _check_effect(then)
            _check_effect(otherwise)
        case _:
            raise InputError(f"'{show(effect, {})}' cannot be an effect: it must say which facts become true or false")


class _Parser:
    def __init__(self, source: str, vocabulary: Vocabulary, scope: Scope) -> None:
        self.source = source
        self.vocabulary = vocabulary
        self.scope = scope

    def quoted(self, node: ast.expr) -> str:
        return _quoted((ast.get_source_segment(self.source, node) or "").replace("\n", ""))

    def condition(self, node: ast.expr) -> Expression:
        return _as_condition(self.expression(node))

    def expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(True) | ast.Name("true"):
                return ALWAYS
            case ast.Constant(False) | ast.Name("false"):
                return NEVER
            case ast.Constant(int() | float() as value) if abs(value) < 1e300:
                return float(value)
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
                return Either(self.condition(test), self.condition(then), self.condition(otherwise))
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
            case ast.Tuple():
                raise InputError(f"{self.quoted(node)} is a list; join conditions with 'and'")
        raise InputError(f"{self.quoted(node)} is not part of the condition language")

    def named_number(self, name: str) -> float:
        value = self.scope.get(name)
        if isinstance(value, int | float) and math.isfinite(value):
            return float(value)
        if name in self.vocabulary.predicates:
            parameters = ", ".join(self.vocabulary.predicates[name].parameters)
            raise InputError(f"'{name}' is a predicate; write {name}({parameters})")
        if value is not None or self.vocabulary.find(name) is not None:
            raise InputError(f"'{name}' is an object, not a condition or a number")
        raise InputError(unknown("predicate", name, self.vocabulary.predicates))

    def comparison(self, symbol: str, left: ast.expr, right: ast.expr) -> Expression:
        if self.is_term(left) or self.is_term(right):
            if symbol not in ("==", "!="):
                raise InputError(f"objects are compared with == and !=, not with {symbol}")
            same = Same(self.term(left, Object), self.term(right, Object))
            return same if symbol == "==" else Not(same)
        operands = self.expression(left), self.expression(right)
        for operand in operands:
            if not is_number(operand):
                raise InputError(f"'{show(operand, {})}' is true or false, so it cannot be compared with {symbol}")
        return Operation(symbol, *operands)

    def call(self, name: str, arguments: list[ast.expr]) -> Expression:
        match name, arguments:
            case "all" | "any" | "count", [ast.GeneratorExp() as loop]:
                return self.quantified("all" if name == "all" else "any" if name == "any" else "count", loop)
            case "count", [ast.Name(type_name)]:
                return float(len(self.vocabulary.members(self.vocabulary.kind(type_name))))
            case "known", [ast.Call() as fact] if isinstance(atom := self.expression(fact), Atom):
                return Known(atom)
            case "known", _:
                raise InputError("write known(FACT), with one fact")
            case "all" | "any" | "count", _:
                raise InputError(f"write {name}(CONDITION for x in Type)")
        expected = look_up("predicate", name, self.vocabulary.predicates).parameters
        if len(arguments) != len(expected):
            raise InputError(f"{name}({', '.join(expected)}) takes {len(expected)} object(s), not {len(arguments)}")
        return Atom(name, tuple(map(self.term, arguments, expected.values())))

    def quantified(self, kind: Literal["all", "any", "count"], node: ast.GeneratorExp) -> Quantified:
        types: dict[str, str] = {}
        for loop in node.generators:
            if not (isinstance(loop.target, ast.Name) and isinstance(loop.iter, ast.Name)) or loop.is_async:
                raise InputError(f"write 'for x in Type' in {self.quoted(node)}")
            if loop.target.id in types:
                raise InputError(f"the variable '{loop.target.id}' is bound twice in {self.quoted(node)}")
            types[loop.target.id] = loop.iter.id
        scope = {**self.scope, **{variable: self.vocabulary.kind(name) for variable, name in types.items()}}
        inner = _Parser(self.source, self.vocabulary, scope)
        tests = tuple(inner.condition(test) for loop in node.generators for test in loop.ifs)
        counts_objects = kind == "count" and isinstance(node.elt, ast.Name) and node.elt.id in types
        body = ALWAYS if counts_objects else inner.condition(node.elt)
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
        if isinstance(node, ast.Name):
            return not isinstance(self.scope.get(node.id), int | float)
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    def term(self, node: ast.expr, expected: type[Object]) -> str:
        match node:
            case ast.Name(name) if isinstance(declared := self.scope.get(name), type):
                if not (issubclass(declared, expected) or issubclass(expected, declared)):
                    raise InputError(f"'{name}' is a {declared.__name__}, not a {expected.__name__}")
                return Variable(name)
            case ast.Name(name):
                return self.vocabulary.get(str(self.scope.get(name, name)), expected)
            case ast.Constant(str() as name):
                return self.vocabulary.get(name, expected)
        raise InputError(f"{self.quoted(node)} is not an object's name; put a name like that in quotes")
