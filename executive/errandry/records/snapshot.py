"""The attributes of a simulated world and its robot as plain data, and putting them back into fresh objects.

Nothing in a snapshot is ever called or evaluated. It names only classes of errandry and of the mission's plugins, and
makes instances without running their code. What it cannot hold, such as a function, a socket or another library's
object, stays as the fresh object has it. So do the attributes that a class lists in `UNSAVED`.
"""

import dataclasses
import importlib
import random
from collections import deque
from collections.abc import Collection, Mapping
from enum import Enum
from functools import reduce
from typing import Any

import numpy as np
from pydantic import BaseModel

_PLAIN = (type(None), bool, int, float, str)
_KEEP = ["keep"]


def _is_ours(module: str, packages: Collection[str]) -> bool:
    return module.startswith("errandry") or module.partition(".")[0] in packages


class Saver:
    """Encodes values as `[kind, ...]`. The bytes of arrays go to `blob`."""

    def __init__(self, packages: Collection[str]) -> None:
        self.blob: list[bytes] = []
        self._packages = packages
        self._offset = 0
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        """Encode a value and all that it holds. An object that is met again becomes a reference."""
        kind = type(value)
        if kind in _PLAIN:
            return value
        if isinstance(value, np.number | np.bool_):
            return ["scalar", value.dtype.str, self.encode(value.item())]
        if kind is complex:
            return ["complex", value.real, value.imag]
        if kind is bytes:
            return ["bytes", value.hex()]
        ours = _is_ours(kind.__module__, self._packages)
        name = f"{kind.__module__}:{kind.__qualname__}" if ours else ""
        if ours and isinstance(value, Enum):
            return ["member", name, value.name]
        if isinstance(value, str):
            return ["str", name, str(value)]
        if isinstance(value, tuple):
            return ["tuple", name, self._each(value)]
        if (number := self._numbers.get(id(value))) is not None:
            return ["again", number]
        if not isinstance(
            value, list | dict | set | frozenset | deque | np.ndarray | random.Random | np.random.Generator
        ) and (not ours or not hasattr(value, "__dict__") or isinstance(value, BaseModel | type) or "<" in name):
            return _KEEP
        number = self._numbers[id(value)] = len(self._numbers)
        return [*self._contents(value, name), number]

    def _each(self, values: Any) -> list[Any]:
        return [value if type(value) in _PLAIN else self.encode(value) for value in values]

    def _contents(self, value: Any, name: str) -> list[Any]:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.blob.append(value.tobytes())
            self._offset += value.nbytes
            return [
                "array",
                value.dtype.descr if value.dtype.names else value.dtype.str,
                value.shape,
                self._offset - value.nbytes,
            ]
        if isinstance(value, dict):
            return ["dict", self._each(value), self._each(value.values())]
        if isinstance(value, deque):
            return ["deque", value.maxlen, self._each(value)]
        if isinstance(value, list | set | frozenset | np.ndarray):
            return [type(value).__name__ if type(value) in (set, frozenset) else "list", self._each(value)]
        if isinstance(value, random.Random):
            return ["random", value.getstate()]
        if isinstance(value, np.random.Generator):
            return ["generator", value.bit_generator.state]
        unsaved = getattr(type(value), "UNSAVED", ())
        saved = {} if unsaved == "all" else {key: each for key, each in vars(value).items() if key not in unsaved}
        return ["object", name, dict(zip(saved, self._each(saved.values()), strict=True))]


class Restorer:
    """Decodes values. Objects are filled in where they stand, since bound methods and closures may point at them."""

    def __init__(self, packages: Collection[str], blob: bytes) -> None:
        self._packages = packages
        self._blob = blob
        self._made: dict[int, Any] = {}
        self._filled: set[int] = set()

    def decode(self, data: Any, fresh: Any = None) -> Any:
        """Give the value that was saved. `fresh` is what stands in its place in a world that has just been built."""
        match data:
            case ["keep"]:
                return fresh
            case ["again", number]:
                return self._made[number]
            case ["scalar", dtype, value]:
                return np.dtype(dtype).type(self.decode(value))
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["member", name, member]:
                return self._class(name).__members__[member]
            case ["str", name, text]:
                return str.__new__(self._class(name) if name else str, text)
            case ["tuple", name, items]:
                return tuple.__new__(self._class(name) if name else tuple, self._items(items, fresh))
            case ["object", name, attributes, number]:
                return self._object(self._class(name), attributes, number, fresh)
            case [*contents, number]:
                self._made[number] = self._container(contents, fresh)
                return self._made[number]
        return data

    def _items(self, items: list[Any], fresh: Any) -> list[Any]:
        known = list(fresh) if isinstance(fresh, list | tuple | deque) else []
        return [self.decode(item, known[n] if n < len(known) else None) for n, item in enumerate(items)]

    def _container(self, contents: list[Any], fresh: Any) -> Any:
        match contents:
            case ["array", dtype, shape, offset]:
                dtype = (
                    dtype
                    if isinstance(dtype, str)
                    else [(name, kind, *map(tuple, rest)) for name, kind, *rest in dtype]
                )
                return np.frombuffer(self._blob, dtype, int(np.prod(shape)), offset).reshape(shape).copy()
            case ["list", items]:
                return self._items(items, fresh)
            case ["set" | "frozenset" as kind, items]:
                return (set if kind == "set" else frozenset)(self._items(items, None))
            case ["deque", longest, items]:
                return deque(self._items(items, fresh), longest)
            case ["dict", keys, values]:
                known = fresh if isinstance(fresh, dict) else {}
                made = known.copy()  # of the same kind, such as a Counter
                made.clear()
                for key, value in zip(self._items(keys, None), values, strict=True):
                    made[key] = self.decode(value, known.get(key))
                return made
            case ["random", [version, words, gaussian]]:
                (dice := random.Random()).setstate((version, tuple(words), gaussian))
                return dice
            case ["generator", state]:
                (
                    generator := fresh if isinstance(fresh, np.random.Generator) else np.random.default_rng()
                ).bit_generator.state = state
                return generator
        raise ValueError(f"unknown kind {contents[0]!r}")

    def _object(self, kind: type[Any], attributes: Mapping[str, Any], number: int, fresh: Any) -> Any:
        known = dict(vars(fresh)) if type(fresh) is kind else {}
        frozen = dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
        made = fresh if type(fresh) is kind and not frozen and id(fresh) not in self._filled else object.__new__(kind)
        self._made[number] = made
        self._filled.add(id(made))
        vars(made).update(known, **{key: self.decode(value, known.get(key)) for key, value in attributes.items()})
        return made

    def _class(self, name: str) -> type[Any]:
        module, _, path = name.partition(":")
        found = (
            reduce(getattr, path.split("."), importlib.import_module(module))
            if _is_ours(module, self._packages)
            else None
        )
        if not (isinstance(found, type) and found.__module__ == module):
            raise ValueError(f"{name} is not a class of the mission's plugins")
        return found
