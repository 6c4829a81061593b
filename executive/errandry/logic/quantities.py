"""The values that a plugin's quantities give."""

import math
from collections.abc import Mapping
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


def first_value(quantities: Mapping[str, AnyQuantity], known: dict[Function, float], name: str, objects: Row) -> float:
    """Give the value that is `known`, or else a believed quantity's own, which is then known, or else NaN."""
    function, declared = Function(name, objects), quantities[name]
    if (found := known.get(function)) is not None or declared.takes_robot:
        return math.nan if found is None else found
    try:
        value = declared.function(*objects)
        return known.setdefault(function, math.nan if value is None else as_value(value))
    except Exception as error:
        raise InputError(f"the quantity {show(function, {})} raised {describe(error)}", declared.where) from error
