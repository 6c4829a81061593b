"""A comparison of counts written as a PDDL formula, by splitting on one counted condition after another."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from errandry.logic.formulas import Arithmetic, Comparison, Count, Number, support

MAX_CASES = 50_000
TRUE, FALSE = "(and)", "(or)"


def joined(word: str, parts: Iterable[str]) -> str:
    """Write `and` or `or` of some formulas, simplified."""
    unit, zero = (TRUE, FALSE) if word == "and" else (FALSE, TRUE)
    kept = [part for part in parts if part != unit]
    if len(kept) > 1:
        kept = [part[len(word) + 2 : -1] if part.startswith(f"({word} ") else part for part in kept]
    return zero if zero in kept else kept[0] if len(kept) == 1 else f"({' '.join([word, *kept])})"


def negated(text: str) -> str:
    """Write `not` of a formula, simplified."""
    return {TRUE: FALSE, FALSE: TRUE}.get(text, f"(not {text})")


def spell_out(comparison: Comparison, leaves: Sequence[str]) -> str:
    """Write a comparison whose bit i stands for the formula `leaves[i]`. Raises `OverflowError` if it is too long."""
    is_count = isinstance(comparison.left, Count) and not support(comparison.right)
    if is_count and comparison.symbol in ("==", "!="):
        word, symbols = ("and", ("<=", ">=")) if comparison.symbol == "==" else ("or", ("<", ">"))
        return joined(word, [spell_out(replace(comparison, symbol=symbol), leaves) for symbol in symbols])
    cases, everything = itertools.count(), (1 << len(leaves)) - 1

    def split(settled: int, true: int) -> str:
        if next(cases) > MAX_CASES:
            raise OverflowError
        if settled == len(leaves) or _is_decided(comparison, true, true | everything >> settled << settled):
            return TRUE if comparison.holds(true) else FALSE
        leaf, yes, no = leaves[settled], split(settled + 1, true | 1 << settled), split(settled + 1, true)
        if is_count and yes != no:  # one case implies the other, so the longer need not nest
            helps, better, worse = (leaf, yes, no) if comparison.symbol[0] == ">" else (negated(leaf), no, yes)
            if len(better) < len(worse):
                return joined("or", [joined("and", [helps, better]), worse])
            return joined("and", [joined("or", [helps, worse]), better])
        return yes if yes == no else joined("or", [joined("and", [leaf, yes]), joined("and", [negated(leaf), no])])

    return split(0, 0)


def _is_decided(comparison: Comparison, sure: int, possible: int) -> bool:
    (low, high), (other_low, other_high) = (
        _span(comparison.left, sure, possible),
        _span(comparison.right, sure, possible),
    )
    if comparison.symbol in ("==", "!="):
        return high < other_low or other_high < low
    extremes = ((low, other_high), (high, other_low))
    return len({Comparison(comparison.symbol, Count(a), Count(b)).holds(0) for a, b in extremes}) == 1


def _span(number: Number, sure: int, possible: int) -> tuple[float, float]:
    """Bound a number, given the leaves that are surely true and those that may be."""
    if not isinstance(number, Arithmetic):
        return number.value(sure), number.value(possible)
    left, right = _span(number.left, sure, possible), _span(number.right, sure, possible)
    values = [Arithmetic(number.symbol, Count(a), Count(b)).value(0) for a in left for b in right]
    if (number.symbol == "/" and right[0] <= 0 <= right[1]) or any(map(math.isnan, values)):
        return -math.inf, math.inf
    return min(values), max(values)
