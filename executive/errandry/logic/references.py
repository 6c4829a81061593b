"""Names for the values that a run saves, and what their annotations say of them before it starts."""

import dataclasses
import re
import reprlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints, is_typeddict

from errandry.annotations import annotated_names, signature, unaliased
from errandry.declarations import AnySkill, Object
from errandry.errors import InputError, unknown
from errandry.text import listed

PENDING = object()
"""What a reference reads as while its mission is being checked."""

_PATH = re.compile(r"([^\W\d]\w*)((?:\.[^\W\d]\w*|\[-?\d{1,9}\])*)")


class NoValue(InputError):
    """The error for reading a name that the run has not saved a value under."""


class DryRun(NoValue):
    """The same, on a backend where no skill's body runs."""


def _unreadable(slot: str) -> Any:
    raise InputError(f"this kind of node cannot read '{slot.split()[0]}', whose value comes during the run")


@dataclass(frozen=True)
class Reference:
    """A saved value, or a part of one, such as `reading.width`.

    Attributes:
        slot: What the run keeps the whole value under.
        kind: Its type, or `Any`.
        source: Gives a slot's value, or `PENDING`.
    """

    text: str
    slot: str
    kind: Any
    path: tuple[str | int, ...] = ()
    source: Callable[[str], Any] = _unreadable

    def part(self, key: str | int) -> "Reference":
        """Refer to a field or an item of it."""
        text = f"{self.text}[{key}]" if isinstance(key, int) else f"{self.text}.{key}"
        if isinstance(key, str) and key.startswith("_"):
            raise InputError(f"'{text}' is private, so a mission cannot read it")
        return replace(self, text=text, kind=_kind_of_part(self, key), path=(*self.path, key))

    def read(self) -> Any:
        """Give its value, or `PENDING`."""
        value = self.source(self.slot)
        for key in () if value is PENDING else self.path:
            try:
                value = value[key] if isinstance(key, int) or isinstance(value, Mapping) else getattr(value, key)
            except (LookupError, AttributeError, TypeError):
                cause = f"'{self.text}' has no value: the {type(value).__name__} that was saved has no '{key}'"
                raise InputError(cause) from None
        return value

    def may_be(self, wanted: Any) -> bool:
        """Tell whether its annotation allows a value of a type."""
        return any(_overlaps(mine, other) for mine in _classes(self.kind) for other in _classes(wanted))

    def typed(self, wanted: Any, what: str) -> Any:
        """Give its value, or `PENDING`. Raise if its annotation rules out a type."""
        if not self.may_be(wanted):
            raise InputError(f"'{self.text}' is a {_name(self.kind)}, not {what}")
        return self.read()

    def as_truth(self) -> bool:
        """Read it as true or false."""
        value = self.typed(bool, "a condition")
        if value is not PENDING and type(value).__name__ not in ("bool", "bool_"):  # numpy's too
            raise self._misfit(value, "true or false")
        return bool(value)

    def as_number(self) -> float:
        """Read it as a number."""
        value = self.typed(float | bool, "a number")
        if value is not PENDING and not isinstance(value, Real):
            raise self._misfit(value, "a number")
        return float(value) if isinstance(value, Real) else 1.0

    def as_text(self, kind: type[str] = str) -> str:
        """Read it as text, such as an object's name."""
        what = "text" if kind is str else f"a {kind.__name__}"
        value = self.typed(kind, what)
        if value is not PENDING and not isinstance(value, str):
            raise self._misfit(value, what)
        return self.text if value is PENDING else str.__str__(value)

    def _misfit(self, value: Any, what: str) -> InputError:
        return InputError(f"'{self.text}' is {reprlib.repr(value)}, not {what}")


def unsaved(name: str, saved: Sequence[str]) -> str:
    """Say that no earlier node saves a name."""
    return f"no node above this one saves '{name}'" + (f"; those save {listed(saved, 8)}" if saved else "")


def find_reference(text: str, scope: Mapping[str, Any]) -> Reference | None:
    """Give what a text such as `reading.sizes[0]` refers to, if it starts with a reference's name."""
    written = _PATH.fullmatch(text)
    if written is None or not isinstance(found := scope.get(written[1]), Reference):
        return None
    for field, position in re.findall(r"\.(\w+)|\[(.+?)\]", written[2]):
        found = found.part(field or int(position))
    return found


def reference_to(skill: AnySkill, name: str, earlier: Reference | None) -> Reference:
    """Refer to a skill's value by a name, under which an `earlier` call may save another."""
    if (kind := _returned_kind(skill)) is NoneType:
        raise InputError(f"'{skill.name}' is annotated to return nothing, so there is nothing to save")
    return Reference(name, name, kind if earlier is None or earlier.kind == kind else Any)


def _returned_kind(skill: AnySkill) -> Any:
    """Give the type of a skill's value: X for `-> X` and for `-> Generator[None, None, X]`."""
    written = signature(skill.function)
    if written.return_annotation is written.empty:
        return Any
    try:
        kind = skill.resolved({"return": written.return_annotation})["return"]
    except InputError:
        return Any
    if (get_origin(kind) or kind) in (Generator, Iterator):
        kind = get_args(kind)[2] if len(get_args(kind)) == 3 else Any
    return NoneType if kind is None else kind


def _options(kind: Any) -> list[Any]:
    """List the types in a union, without None."""
    kind = unaliased(kind)
    if get_origin(kind) is Annotated:
        return _options(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [each for part in get_args(kind) if part is not NoneType for each in _options(part)]
    return [kind]


def _classes(kind: Any) -> list[type]:
    found = [dict if is_typeddict(each) else get_origin(each) or each for each in _options(kind)]
    return [each if isinstance(each, type) and each is not Any else object for each in found]


def _overlaps(mine: type, other: type) -> bool:
    if getattr(mine, "_is_protocol", False) or getattr(other, "_is_protocol", False):
        return True
    if object not in (mine, other) and (mine is bool) != (other is bool):
        return False
    if issubclass(mine, Real) and issubclass(other, Real):
        return not (issubclass(mine, float) and issubclass(other, int))
    are_lists = issubclass(mine, list | tuple) and issubclass(other, list | tuple)
    return are_lists or issubclass(mine, other) or issubclass(other, mine)


def _name(kind: Any) -> str:
    return " or ".join(each.__name__ for each in _classes(kind))


def _kind_of_part(whole: Reference, key: str | int) -> Any:
    kind, *others = _options(whole.kind)
    plain, inner = get_origin(kind) or kind, get_args(kind)
    if others or plain is Any or not isinstance(plain, type):
        return Any
    if issubclass(plain, str | Real):
        what = "an object" if issubclass(plain, Object) else f"a {plain.__name__}"
        raise InputError(f"'{whole.text}' is {what}, which has no part '{key}'")
    if isinstance(key, int):
        return inner[0] if len(inner) == 1 and issubclass(plain, Sequence) else Any
    try:
        fields = get_type_hints(plain)
    except NameError:
        fields = dict.fromkeys(annotated_names(plain), Any)
    is_closed = dataclasses.is_dataclass(plain) or is_typeddict(plain) or hasattr(plain, "model_fields")
    if key not in fields and not hasattr(plain, key) and (is_closed or issubclass(plain, list | tuple)):
        names = [name for name in fields if not name.startswith(("_", "model_"))]
        raise InputError(f"'{whole.text}' is a {plain.__name__}: " + unknown("field", key, names))
    return fields.get(key, inner[1] if len(inner) == 2 and issubclass(plain, Mapping) else Any)
