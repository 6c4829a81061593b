"""What skills return, as plain data."""

import reprlib
from typing import Any

from pydantic_core import from_json, to_json

MAX_SHOWN_BYTES = 10_000
"""A value with more JSON than this is abridged in results and in the viewer."""


def plain(value: Any, whole: bool = False) -> Any:
    """Give a value as JSON's data or, if that cannot be done or is long and need not be `whole`, as short text."""
    if value is None:
        return None
    try:
        text = to_json(value, fallback=_simpler, inf_nan_mode="null", bytes_mode="hex")
        return from_json(text) if whole or len(text) <= MAX_SHOWN_BYTES else reprlib.repr(value)
    except ValueError:
        return reprlib.repr(value)


def _simpler(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist() if getattr(value, "size", 0) <= MAX_SHOWN_BYTES else reprlib.repr(value)
    fields = {name: each for name, each in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return fields or reprlib.repr(value)
