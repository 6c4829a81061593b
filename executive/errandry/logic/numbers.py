"""Numbers in a state, and the arithmetic on them. NaN stands for a quantity that has no value."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass

FIELD_BITS = 65
"""A fluent's: the fact that it has a value, and above that a float64."""

TOLERANCE = 1e-12
"""Numbers that differ by a smaller share than this are equal, so that 0.02 * 35 is 0.7."""

_FIELD = (1 << FIELD_BITS) - 1
_FLOAT = struct.Struct("<d")


@dataclass(frozen=True, slots=True)
class Fluent:
    """A ground quantity that changes or is sensed. Its bits in a state start at `index`."""

    index: int

    @property
    def mask(self) -> int:
        """Its bits."""
        return _FIELD << self.index

    @property
    def digits(self) -> int:
        """Its bits, less the one that says that it has a value."""
        return _FIELD - 1 << self.index

    def value(self, state: int) -> float:
        """Read it."""
        field = state >> self.index & _FIELD
        value: float = _FLOAT.unpack((field >> 1).to_bytes(8, "little"))[0] if field & 1 else math.nan
        return value

    def encoded(self, value: float) -> int:
        """Give the bits that say that it has this value."""
        return 0 if math.isnan(value) else (int.from_bytes(_FLOAT.pack(value + 0.0), "little") << 1 | 1) << self.index

    def written(self, state: int, value: float) -> int:
        """Give a state in which it has this value."""
        return state & ~(_FIELD << self.index) | self.encoded(value)


def difference(left: float, right: float) -> float:
    """Subtract, and give 0 for what is only an error of rounding."""
    return 0.0 if left == right or abs(left - right) < TOLERANCE * abs(left) else left - right


def product(left: float, right: float) -> float:
    """Multiply. Infinity times 0 is 0, so that only a missing value gives NaN."""
    value = left * right
    return 0.0 if math.isnan(value) and not (math.isnan(left) or math.isnan(right)) else value


def quotient(left: float, right: float) -> float:
    """Divide. 1 / 0 and infinity / infinity give 0."""
    return product(left, 0.0) if right == 0 or math.isinf(right) else left / right


def rounded(value: float, scale: float) -> float:
    """Keep 14 digits of the larger of the two, so that the order of increases does not show in a state."""
    magnitude = max(abs(value), abs(scale))
    if not 1e-8 < magnitude < 1e14:
        return value
    unit = 10.0 ** (13 - math.floor(math.log10(magnitude)))
    return round(value * unit) / unit


OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": lambda left, right: difference(left, -right),
    "-": difference,
    "*": product,
    "/": quotient,
    "min": lambda left, right: left if left < right or math.isnan(left) else right,
    "max": lambda left, right: left if left > right or math.isnan(left) else right,
    "if": lambda left, right: right if left else 0.0,
}
