"""The values that a plugin's quantities give."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from errandry.declarations import AnyQuantity
from errandry.errors import InputError, describe
from errandry.logic.joins import Row
from errandry.logic.syntax import Function, show


def as_value(value: Any) -> float:
    """Give what a quantity's function returned as a float, or raise `TypeError`."""
    if type(value).__name__ in ("bool", "bool_") or not hasattr(value, "__float__"):  # numpy's too
        raise TypeError(f"it gave a {type(value).__name__}, which is not a number")
    return float(value)


def first_value_finder(
    quantities: Mapping[str, AnyQuantity], given: Mapping[Function, float]
) -> Callable[[str, Row], float]:
    """Make the function that gives a first value: the mission's, or else a believed quantity's own, or else NaN."""

    @cache
    def find(name: str, objects: Row) -> float:
        function, declared = Function(name, objects), quantities[name]
        if function in given or declared.takes_robot:
            return given.get(function, math.nan)
        try:
            value = declared.function(*objects)
            return math.nan if value is None else as_value(value)
        except Exception as error:
            raise InputError(f"the quantity {show(function, {})} raised {describe(error)}", declared.where) from error

    return find
