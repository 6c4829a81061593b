"""Ground conditions and numbers. A state is an int with one bit for each fact that is true, and its fluents."""

import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from errandry.logic.numbers import OPERATIONS, Fluent, difference

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": lambda left, right: left < right or left > right,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

_FEW_BITS = 24
"""With more bits than this, reading a mask's digits is quicker than taking its bits off one by one."""


def indices(mask: int) -> Iterator[int]:
    """List the positions of the bits that are set, lowest first."""
    if mask.bit_count() > _FEW_BITS:
        yield from (found.start() for found in re.finditer("1", f"{mask:b}"[::-1]))
        return
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def bits(mask: int) -> list[int]:
    """Split a mask into its single bits, lowest first."""
    return [1 << index for index in indices(mask)]


def subsets(mask: int) -> Iterator[int]:
    """List every subset of a mask's bits, from all of them to none."""
    return map(union, itertools.product(*((bit, 0) for bit in bits(mask))))


def union(masks: Iterable[int]) -> int:
    """Join bit masks."""
    return reduce(operator.or_, masks, 0)


def mask_of(positions: Iterable[int]) -> int:
    """Give the mask that has these bits set."""
    mask = 0
    for position in positions:
        mask |= 1 << position
    return mask


@dataclass(frozen=True, slots=True)
class All:
    """A conjunction: every fact in `true` is true, every one in `false` is false, and each of `rest` holds."""

    true: int = 0
    false: int = 0
    rest: tuple["Formula", ...] = ()

    def holds(self, state: int) -> bool:
        """Evaluate it."""
        if state & self.true != self.true or state & self.false:
            return False
        for part in self.rest:  # noqa: SIM110 (a loop is three times as fast as all() here)
            if not part.holds(state):
                return False
        return True


@dataclass(frozen=True, slots=True)
class Some:
    """A disjunction: a fact in `true` is true, or one in `false` is false, or one of `rest` holds."""

    true: int = 0
    false: int = 0
    rest: tuple["Formula", ...] = ()

    def holds(self, state: int) -> bool:
        """Evaluate it."""
        if state & self.true or state & self.false != self.false:
            return True
        for part in self.rest:  # noqa: SIM110
            if part.holds(state):
                return True
        return False


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two numbers compared. Where one has no value, both it and its opposite are false."""

    symbol: str
    left: "Number"
    right: "Number"

    def holds(self, state: int) -> bool:
        """Evaluate it."""
        return _COMPARISONS[self.symbol](difference(self.left.value(state), self.right.value(state)), 0.0)


@dataclass(frozen=True, slots=True)
class Count:
    """A sum: `base`, plus the true facts in `true`, the false ones in `false`, and those of `rest` that hold."""

    base: float = 0.0
    true: int = 0
    false: int = 0
    rest: tuple["Formula", ...] = ()

    def value(self, state: int) -> float:
        """Evaluate it."""
        total = self.base + (state & self.true).bit_count() + (~state & self.false).bit_count()
        for part in self.rest:
            total += part.holds(state)
        return total


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Two numbers combined, by one of `OPERATIONS`."""

    symbol: str
    left: "Number"
    right: "Number"

    def value(self, state: int) -> float:
        """Evaluate it."""
        return OPERATIONS[self.symbol](self.left.value(state), self.right.value(state))


type Formula = All | Some | Comparison
type Number = Count | Arithmetic | Fluent

TRUE = All()
FALSE = Some()


def _is_literal(part: All | Some) -> bool:
    return not part.rest and part.true.bit_count() + part.false.bit_count() == 1


def join(kind: type[All] | type[Some], parts: Iterable[Formula]) -> Formula:
    """Join formulas with `and` (All) or `or` (Some), flattened. It stops reading `parts` once they decide it."""
    decided = FALSE if kind is All else TRUE
    true = false = 0
    rest: list[Formula] = []
    for part in parts:
        if part is decided:
            return decided
        if not isinstance(part, Comparison) and (type(part) is kind or _is_literal(part)):
            true |= part.true
            false |= part.false
            rest += part.rest
        else:
            rest.append(part)
    if true & false:
        return decided
    if not (true or false) and len(rest) <= 1:
        return rest[0] if rest else TRUE if kind is All else FALSE
    joined = kind(true, false, tuple(rest))
    return All(true, false) if _is_literal(joined) else joined


def conjuncts(formula: Formula) -> list[Formula]:
    """Split a formula at its top-level `and`."""
    if not isinstance(formula, All):
        return [formula]
    return [
        *(All(true=bit) for bit in bits(formula.true)),
        *(All(false=bit) for bit in bits(formula.false)),
        *formula.rest,
    ]


def negation(formula: Formula) -> Formula:
    """Give the formula that holds where this one does not."""
    if isinstance(formula, Comparison):
        return Comparison(OPPOSITES[formula.symbol], formula.left, formula.right)
    return (Some if isinstance(formula, All) else All)(formula.false, formula.true, tuple(map(negation, formula.rest)))


def count(parts: Iterable[Formula]) -> Count:
    """Count the formulas that hold."""
    base = true = false = 0
    rest = []
    for part in parts:
        if part is TRUE or part is FALSE:
            base += part is TRUE
        elif isinstance(part, All) and _is_literal(part) and not (part.true & true or part.false & false):
            true |= part.true
            false |= part.false
        else:
            rest.append(part)
    return Count(base, true, false, tuple(rest))


def combine(symbol: str, left: Number, right: Number) -> Number:
    """Combine two numbers, at once if that needs no state."""
    if symbol == "if" and not support(left):
        return right if left.value(0) else Count()
    combined = Arithmetic(symbol, left, right)
    return combined if _varies(left) or _varies(right) else Count(combined.value(0))


def total(numbers: Sequence[Number]) -> Number:
    """Add numbers up, in a tree that is not deep."""
    if len(numbers) < 2:
        return numbers[0] if numbers else Count()
    return combine("+", total(numbers[: len(numbers) // 2]), total(numbers[len(numbers) // 2 :]))


def _varies(number: Number) -> bool:
    return not isinstance(number, Count) or bool(number.true or number.false or number.rest)


def support(formula: Formula | Number) -> int:
    """Find the bits that a formula or a number depends on."""
    if isinstance(formula, Fluent):
        return formula.mask
    if isinstance(formula, Comparison | Arithmetic):
        return support(formula.left) | support(formula.right)
    return formula.true | formula.false | union(map(support, formula.rest))


def polarities(formula: Formula, directed: bool = False) -> tuple[int, int]:
    """Find the facts that a formula may want true, and false. A comparison wants both, unless `directed`."""
    if isinstance(formula, Comparison):
        facts, is_upper_bound = support(formula), formula.symbol in ("<", "<=")
        return ((0, facts) if is_upper_bound else (facts, 0)) if directed else (facts, facts)
    inner = [polarities(part, directed) for part in formula.rest]
    return formula.true | union(true for true, _ in inner), formula.false | union(false for _, false in inner)
