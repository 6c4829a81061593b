"""A call's arguments, checked against its skill's parameters. Any may name a saved value."""

import keyword
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from inspect import Parameter
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from errandry.errors import InputError
from errandry.logic.references import PENDING, DryRun, Reference, find_reference, unsaved
from errandry.logic.vocabulary import Vocabulary, canonical
from errandry.reading.entry import Entry
from errandry.runtime.values import plain


def option_type(option: Parameter) -> Any:
    """Give the type of a skill's option: its annotation, or else what its default suggests."""
    if option.annotation is not option.empty:
        return option.annotation | None if option.default is None else option.annotation
    return {bool: bool, str: str, int: int | float, float: float}.get(type(option.default), Any)


def reference_in(entry: Entry, scope: Mapping[str, Any]) -> Reference | None:
    """Give the saved value that an entry names, if it does."""
    try:
        return find_reference(canonical(entry.data), scope) if scope and isinstance(entry.data, str) else None
    except InputError as error:
        raise entry.error(error.cause) from None


def saved_name(entry: Entry, scope: Mapping[str, Any], vocabulary: Vocabulary) -> str:
    """Read a call's `save`."""
    name = canonical(entry.parse(str, "`save`"))
    if not name.isidentifier() or keyword.iskeyword(name):
        raise entry.error(f"`save` takes a name of letters, digits and underscores, not '{name}'")
    if name in scope or vocabulary.find(name):
        raise entry.error(f"'{name}' already stands for an object or an argument; save under another name")
    return name


def written_option(entry: Entry, option: Parameter, scope: Mapping[str, Any]) -> Any:
    """Read an option that is written out."""
    try:
        return entry.parse(option_type(option), f"`{option.name}`")
    except PydanticUserError:
        error = entry.error(f"`{option.name}` has a type that cannot be written in a mission file")
    except InputError as misfit:
        error = misfit
    if isinstance(entry.data, str) and (name := entry.data.partition(".")[0]).isidentifier():
        saved = [each for each, value in scope.items() if isinstance(value, Reference)]
        error.cause += f"; {unsaved(name, saved)}" if saved or "." in entry.data else ""
    raise error


def saved_option(reference: Reference, option: Parameter) -> tuple[Any, Any]:
    """Read an option that is a saved value: give that, or `PENDING`, and how to show it."""
    wanted = option_type(option)
    try:
        value = reference.typed(wanted, f"what `{option.name}` takes")
    except DryRun:  # where no body will read it either
        value = PENDING
    if value is PENDING:
        return value, reference.text
    value = value.item() if getattr(value, "shape", None) == () else value  # numpy's scalars
    try:
        is_scalar = isinstance(value, str | int | float | None)
        checked = _validator(wanted)(value, strict=is_scalar)
    except ValidationError as error:
        advice = error.errors()[0]["msg"].removeprefix("Input ")
        raise InputError(f"`{option.name}` {advice}, and '{reference.text}' is {plain(value)!r}") from None
    return checked, plain(checked)


@cache
def _validator(kind: Any) -> Callable[..., Any]:
    with suppress(PydanticUserError):
        return TypeAdapter(kind).validate_python
    return lambda value, strict: value
