"""Numbers as a person reads them: with no exponent, and never rounded to nothing or to everything."""

import math
from collections.abc import Callable, Mapping
from typing import Any

_MAX_DECIMALS = 6


def significant(value: float, digits: int = 3) -> str:
    """Write a number to some significant digits, and its whole part in full."""
    decimals = min(max(digits - 1 - math.floor(math.log10(abs(value))), 0), _MAX_DECIMALS) if value else 0
    text = f"{value:z,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def decimal(value: float) -> str:
    """Write a number to one decimal or, if that would read as zero, to its first digit."""
    return significant(value, 1) if 0 < abs(value) < 0.05 else f"{value:z,.1f}"


def percent(share: float) -> str:
    """Write a share as a percentage. It has decimals if it is under 10%, or if it would pass for 100%."""
    value = 100 * share
    if 99 < value < 100:
        return f"{significant(100 - float(significant(100 - value, 1)), 8)}%"
    return f"{significant(value, 2 if abs(value) >= 1 else 1)}%"


def points(share: float) -> str:
    """Write a difference between two shares in percentage points."""
    return percent(share).removesuffix("%")


def signed(form: Callable[[float], str]) -> Callable[[float], str]:
    """Give a form that writes a plus before a positive number."""
    return lambda value: f"+{form(value)}" if value > 0 else form(value)


def bounds(estimate: Mapping[str, Any], form: Callable[[float], str] = decimal) -> str:
    """Write an estimate's interval after a space, or nothing if that has no width."""
    low, high = map(form, estimate["ci"])
    return "" if low == high else f" [{low}, {high}]"


def interval(estimate: Mapping[str, Any] | None, form: Callable[[float], str] = decimal) -> str:
    """Write a mean, and its interval if that has any width."""
    return form(estimate["mean"]) + bounds(estimate, form) if estimate else ""
