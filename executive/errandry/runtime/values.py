"""What skills return."""

import reprlib
from collections.abc import Iterable, Set
from typing import Any

from pydantic_core import from_json, to_json

from errandry.backends.bodies import Mistake
from errandry.declarations import AnySkill, Object
from errandry.logic.vocabulary import Vocabulary, canonical
from errandry.text import composed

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


def discovered(skill: AnySkill, value: Any, vocabulary: Vocabulary) -> list[Object]:
    """Give the new objects among the names that a skill returned, or raise `Mistake`."""
    kind = skill.discovers
    assert kind is not None
    is_one = isinstance(value, str) or not isinstance(value, Iterable | None)
    names = [value] if is_one else [] if value is None else value
    found = {}
    for name in sorted(names, key=str) if isinstance(names, Set) else names:  # a set's order differs between runs
        if not (isinstance(name, str) and name):
            cause = f"it discovers {kind.__name__}, so it must return names, and gave {reprlib.repr(name)}"
            raise Mistake(cause, skill.where)
        if (twin := vocabulary.find(name)) is None:
            found[canonical(name)] = kind(composed(name))
        elif not isinstance(twin, kind):
            raise Mistake(f"it discovered the {kind.__name__} '{name}', which is a {type(twin).__name__}", skill.where)
    return list(found.values())
