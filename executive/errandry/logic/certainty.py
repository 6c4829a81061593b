"""Conditions rewritten to hold only if they do whatever the unknown facts turn out to be.

This is Kleene's three-valued logic, with a count taken as the range of values that it may have.
"""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import Literal

from errandry.logic.formulas import OPPOSITES
from errandry.logic.syntax import (
    ALWAYS,
    Atom,
    Either,
    Expression,
    Function,
    Junction,
    Known,
    Not,
    Operation,
    Quantified,
    is_number,
    parts_of,
    walk,
)

_DUAL_JUNCTIONS: dict[str, Literal["and", "or"]] = {"and": "or", "or": "and"}
_DUAL_QUANTIFIERS: dict[str, Literal["all", "any"]] = {"all": "any", "any": "all"}


def certainly(condition: Expression, hidden: Set[str]) -> Expression:
    """Rewrite a condition, in which the facts of the `hidden` predicates may be unknown."""
    return _Rewriter(hidden).has_value(condition, True)


def predicates_read(expression: Expression) -> Iterator[str]:
    """List the predicates whose values an expression depends on. `known` does not read its fact."""
    if isinstance(expression, Atom):
        yield expression.predicate
    elif not isinstance(expression, Known):
        for part in parts_of(expression):
            yield from predicates_read(part)


class _Rewriter:
    def __init__(self, hidden: Set[str]) -> None:
        self._hidden = hidden
        self._done: dict[tuple[int, bool], tuple[Expression, Expression]] = {}

    def has_value(self, condition: Expression, wanted: bool) -> Expression:
        """Give the condition that this one certainly has that value. Parts are shared, so nesting stays cheap."""
        if (key := (id(condition), wanted)) not in self._done:
            self._done[key] = condition, self._rewrite(condition, wanted)  # holding it keeps its id its own
        return self._done[key][1]

    def _is_doubtful(self, expression: Expression) -> bool:
        return not self._hidden.isdisjoint(predicates_read(expression))

    def _rewrite(self, condition: Expression, wanted: bool) -> Expression:
        match condition:
            case _ if not self._is_doubtful(condition):
                return condition if wanted else Not(condition)
            case Atom():  # an unknown fact reads as false, so one that reads as true is known
                return condition if wanted else _both(Known(condition), Not(condition))
            case Not(body):
                return self.has_value(body, not wanted)
            case Junction(kind, parts):
                rewritten = tuple(self.has_value(part, wanted) for part in parts)
                return Junction(kind if wanted else _DUAL_JUNCTIONS[kind], rewritten)
            case Either(test, then, otherwise):
                then, otherwise = self.has_value(then, wanted), self.has_value(otherwise, wanted)
                decided = _both(self.has_value(test, True), then), _both(self.has_value(test, False), otherwise)
                return Junction("or", (*decided, _both(then, otherwise)))
            case Quantified(kind):
                loop = self._unfiltered(condition)
                quantifier = kind if wanted else _DUAL_QUANTIFIERS[kind]
                return replace(loop, kind=quantifier, body=self.has_value(loop.body, wanted))
            case Operation(symbol, left, right):
                return self._comparison(symbol if wanted else OPPOSITES[symbol], left, right)
        raise TypeError(f"{condition} is not a condition")

    def _unfiltered(self, loop: Quantified) -> Quantified:
        """Fold a quantifier's `if` into its body, where that may be unknown."""
        return replace(loop, test=ALWAYS, body=loop.instance) if self._is_doubtful(loop.test) else loop

    def _comparison(self, symbol: str, left: Expression, right: Expression) -> Expression:
        if symbol == "==":
            return _both(self._comparison("<=", left, right), self._comparison(">=", left, right))
        if symbol == "!=":
            return Junction("or", (self._comparison("<", left, right), self._comparison(">", left, right)))
        is_less = symbol.startswith("<")
        worst_left, worst_right = self._bound(left, upper=is_less), self._bound(right, upper=not is_less)
        if worst_left is None or worst_right is None:
            comparison = Operation(symbol, left, right)
            return _both(self._all_known(comparison), comparison)
        return Operation(symbol, worst_left, worst_right)

    def _bound(self, number: Expression, upper: bool) -> Expression | None:
        """Give the largest or the smallest value that a number may have, or None if a sign is in doubt."""
        match number:
            case _ if not self._is_doubtful(number):
                return number
            case Quantified("count"):
                loop = self._unfiltered(number)
                return replace(loop, body=self._as_digit(loop.body, upper))
            case Quantified("sum") | Either() if is_number(number):
                return None
            case Operation(symbol, left, right) if is_number(number):
                if symbol in "*/" and (_may_be_negative(number) or (symbol == "/" and self._is_doubtful(right))):
                    return None
                low, high = self._bound(left, upper), self._bound(right, upper != (symbol == "-"))
                return None if low is None or high is None else Operation(symbol, low, high)
        return self._as_digit(number, upper)

    def _as_digit(self, condition: Expression, upper: bool) -> Expression:
        return Not(self.has_value(condition, False)) if upper else self.has_value(condition, True)

    def _all_known(self, expression: Expression) -> Expression:
        if isinstance(expression, Atom):
            return Known(expression)
        if isinstance(expression, Quantified):
            loop = self._unfiltered(expression)
            return replace(loop, kind="all", body=self._all_known(loop.body))
        return _both(*map(self._all_known, filter(self._is_doubtful, parts_of(expression))))


def _both(*parts: Expression) -> Junction:
    return Junction("and", parts)


def _may_be_negative(number: Expression) -> bool:
    if isinstance(number, Operation) and is_number(number):
        return number.symbol == "-" or _may_be_negative(number.left) or _may_be_negative(number.right)
    return number < 0 if isinstance(number, float) else any(isinstance(each, Function) for each in walk(number))
