"""Values from a file that remember their line, and their validation by pydantic models."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated, Any, get_args, overload

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails

from errandry.errors import InputError, Where, unknown

Chance = Annotated[float, Field(ge=0, le=1)]

_SHOWN_CHARACTERS = 60
_CHARACTERS_PER_VALUE = 20
_EXPECTED = {
    "model_type": "should be a mapping of keys to values",
    "dict_type": "should be a mapping of keys to values",
    "list_type": "should be a list",
    "string_type": "should be text",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "bool_type": "should be true or false",
}


def weight(data: Any) -> int:
    """Count a value or a key against the limits. Long text counts as several values."""
    return 1 + len(data) // _CHARACTERS_PER_VALUE if isinstance(data, str) else 1


@dataclass(frozen=True)
class Entry:
    """A value from a file: its plain `data`, where it was written, and the entries of its items or values."""

    data: Any
    where: Where
    parts: Mapping[Any, "Entry"] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any, where: Where) -> "Entry":
        """Wrap data that comes from one place, such as the command line."""
        if isinstance(data, Mapping):
            return cls.mapping({str(key): cls.of(value, where) for key, value in data.items()}, where)
        if isinstance(data, list | tuple):
            return cls.sequence([cls.of(item, where) for item in data], where)
        return cls(data, where)

    @classmethod
    def mapping(cls, parts: Mapping[str, "Entry"], where: Where) -> "Entry":
        """Put entries together under keys."""
        return cls({key: part.data for key, part in parts.items()}, where, parts)

    @classmethod
    def sequence(cls, items: Sequence["Entry"], where: Where) -> "Entry":
        """Put entries together in a list."""
        return cls([item.data for item in items], where, dict(enumerate(items)))

    def __getitem__(self, key: str | int) -> "Entry":
        """Give a part. One that was left out has the data None."""
        return self.parts.get(key) or Entry(None, self.where)

    def __iter__(self) -> Iterator["Entry"]:
        return iter(self.parts.values())

    def texts(self) -> list[str]:
        """List the texts in it, at any depth."""
        return [self.data] if isinstance(self.data, str) else [text for part in self for text in part.texts()]

    def without(self, *keys: str) -> "Entry":
        """Give a mapping less some keys."""
        return Entry.mapping({key: part for key, part in self.parts.items() if key not in keys}, self.where)

    def replaced(self, path: Sequence[str], new: "Entry") -> "Entry":
        """Give a copy with `new` at a path of keys and list positions. Missing keys are added."""
        if not path:
            return new
        key, *rest = path
        if isinstance(self.data, list):
            if key not in map(str, self.parts):
                raise new.error(f"'{key}' is no position in a list of {len(self.data)}; they count from 0")
            items = [item.replaced(rest, new) if index == int(key) else item for index, item in self.parts.items()]
            return Entry.sequence(items, self.where)
        if not isinstance(self.data, dict | None):
            raise new.error(f"cannot set '{key}' inside the plain value {self.shown}")
        inner = self.parts.get(key, Entry(None, new.where))
        return Entry.mapping({**self.parts, key: inner.replaced(rest, new)}, self.where)

    @cached_property
    def size(self) -> int:
        """The weight of all its keys and values."""
        return weight(self.data) + sum(weight(key) - 1 + part.size for key, part in self.parts.items())

    @property
    def shown(self) -> str:
        """The data, short enough for a message."""
        text = "nothing" if self.data is None else json.dumps(self.data, ensure_ascii=False, default=str)
        return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."

    def error(self, cause: str) -> InputError:
        """Make an error that points here."""
        return InputError(cause, self.where)

    @overload
    def parse[T](self, shape: type[T], name: str) -> T: ...
    @overload
    def parse(self, shape: Any, name: str) -> Any: ...
    def parse(self, shape: Any, name: str) -> Any:
        """Validate the data strictly against a type. Messages call it `name`."""
        try:
            return _adapter(shape).validate_json(json.dumps(self.data, default=str), strict=True)
        except ValidationError as error:
            # A misspelt key is also a missing one, and the misspelling says more.
            first = min(error.errors(), key=lambda each: (each["type"] != "extra_forbidden", -len(each["loc"])))
            raise self._explain(first, shape, name) from None

    def _explain(self, error: ErrorDetails, shape: Any, name: str) -> InputError:
        entry, keys = self, list[str]()
        for step in error["loc"]:
            if isinstance(shape, type) and issubclass(shape, BaseModel):
                fields = {each.alias or key: each.annotation for key, each in shape.model_fields.items()}
                keys, shape = list(fields), fields.get(str(step))
            else:
                shape = next(reversed(get_args(shape)), None)
            if step in entry.parts:
                entry = entry.parts[step]
                name = f"`{step}`" if isinstance(step, str) else f"an item of {name}"
        if error["type"] == "extra_forbidden":
            return entry.error(unknown("key", error["loc"][-1], keys))
        if error["type"] == "missing":
            lack = "is empty" if entry.data is None else f"needs the key '{error['loc'][-1]}'"
            return entry.error(f"{name} {lack}")
        expected = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Input ").removeprefix("Value error, ")
        return entry.error(f"{name} {expected}, not {entry.shown}{_hint(error['type'], entry.data)}")


def _hint(kind: str, data: Any) -> str:
    if kind == "string_type" and isinstance(data, int | float):
        return "; put it in quotes"
    if kind in ("int_type", "float_type") and isinstance(data, str) and any(map(str.isdecimal, data)):
        return "; write it without quotes or units, and with a point for decimals"
    return ""


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


class Section(BaseModel):
    """A mapping with fixed keys. An optional key with an empty value counts as left out."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {each.alias or name for name, each in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in known}
