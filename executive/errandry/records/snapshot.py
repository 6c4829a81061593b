"""The attributes of a simulated world and its robot as plain data, and putting them back into fresh objects.

Nothing in a snapshot is ever called or evaluated. It names only classes of errandry and of its loaded plugins, and
makes instances without running their code. What it cannot hold, such as a function, a socket or another library's
object, stays as the fresh object has it. So do the attributes that a class lists in `UNSAVED`. Where there is no fresh
object, `Saver.exactly` refuses such a value.
"""

import dataclasses
import importlib
import io
import math
import random
import reprlib
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, Flag
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from errandry.plugins.registry import Registry
from errandry.plugins.sources import OWN_ORIGIN, helper_modules
from errandry.records.renames import current_name
from errandry.records.values import READERS, SPELLINGS

_PLAIN = frozenset((type(None), bool, int, float, str))
_FACTORIES = {each.__name__: each for each in (int, float, str, list, dict, set)}
_MAPPINGS: dict[str, Callable[[], dict[Any, Any]]] = {
    "Counter": Counter,
    "OrderedDict": OrderedDict,
    **{f"defaultdict of {name}": partial(defaultdict, factory) for name, factory in _FACTORIES.items()},
}
_REBUILT = {
    *(complex, bytes, bytearray, tuple, list, dict, set, frozenset, deque, Counter, OrderedDict, defaultdict),
    *(np.ndarray, np.str_, np.random.Generator, random.Random, SimpleNamespace, *SPELLINGS),
}
_HEAP_TYPE = 1 << 9


class Unsavable(Exception):
    """The error for a value that would not come back as it is. The text names it."""

    def __init__(self, value: Any) -> None:
        super().__init__(f"a {type(value).__qualname__}, {reprlib.repr(value)}")


class Classes:
    """The classes that a snapshot may hold, by name. It imports only errandry's and plugins' modules."""

    def __init__(self, registry: Registry) -> None:
        origins = {each.module.__name__.partition(".")[0]: each.origin for each in registry.plugins if each.module}
        self._packages = set(origins)
        self._built_in = {package for package, origin in origins.items() if origin == OWN_ORIGIN}
        self._helpers = helper_modules(registry.plugins)

    def name(self, kind: type) -> str:
        """Give a class's name, or none if it is another library's or is local to a function."""
        is_ours = kind.__module__.partition(".")[0] in self._packages or kind.__module__ in self._helpers
        return f"{kind.__module__}:{kind.__qualname__}" if is_ours and "<" not in kind.__qualname__ else ""

    def find(self, name: str) -> type[Any]:
        """Give the class of that name."""
        name = current_name(name)
        module, _, path = name.partition(":")
        is_built_in = module.partition(".")[0] in self._built_in and "__" not in module
        may_import = is_built_in or module in self._helpers
        found: Any = importlib.import_module(module) if may_import else sys.modules.get(module)
        for part in path.split("."):
            found = getattr(found, "__dict__", {}).get(part)
        if not (isinstance(found, type) and self.name(found) == name):
            raise ValueError(f"{name} is not a class of the mission's plugins, or they have not imported it")
        return found


def _is_rebuilt(kind: type, name: str) -> bool:
    """Tell whether values of a class come back as that class, with nothing but their contents to go by."""
    if kind in _REBUILT or issubclass(kind, np.number | np.bool_):
        return True
    if issubclass(kind, Enum | str | tuple):
        return bool(name)
    is_pure_python = all(base.__flags__ & _HEAP_TYPE and not vars(base).get("__slots__") for base in kind.__mro__[:-1])
    return bool(name) and is_pure_python


def _saved(kind: type, attributes: Mapping[str, Any]) -> dict[str, Any]:
    unsaved = getattr(kind, "UNSAVED", ())
    return {} if unsaved == "all" else {key: value for key, value in attributes.items() if key not in unsaved}


class Saver:
    """An encoder of values as `[kind, ...]`. The contents of arrays are left in `arrays`, in the order met."""

    def __init__(self, classes: Classes, refused: tuple[type, ...] = ()) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._classes, self._refused = classes, refused
        self._is_exact = False
        self._numbers: dict[int, int] = {}
        self._encoders: dict[type, Callable[[Any], Any]] = {}

    def each(self, values: Iterable[Any]) -> list[Any]:
        """Encode values and all that they hold. An object that is met again becomes a reference."""
        encoders = self._encoders
        return [
            value if (kind := type(value)) in _PLAIN else (encoders.get(kind) or self._learn(value))(value)
            for value in values
        ]

    def exactly(self, value: Any) -> Any:
        """Encode a value that must come back whole, or raise `Unsavable`. So must all that is encoded after it."""
        if not self._is_exact:
            self._is_exact = True
            self._encoders.clear()
        return self.each([value])[0]

    def _learn(self, sample: Any) -> Callable[[Any], Any]:
        """Choose the encoder once for each class, since a map is thousands of values of a few."""
        kind = type(sample)
        name = self._classes.name(kind)
        if self._is_exact and (issubclass(kind, self._refused) or not _is_rebuilt(kind, name)):
            raise Unsavable(sample)
        encoder = self._encoders[kind] = self._encoder(sample, name)
        return encoder

    def _keep(self, value: Any) -> list[str]:
        self._allow_loss(value)
        return ["keep", type(value).__qualname__]

    def _allow_loss(self, value: Any) -> None:
        if self._is_exact:
            raise Unsavable(value)

    def _encoder(self, sample: Any, name: str) -> Callable[[Any], Any]:
        each, once = self.each, self._once
        match sample:
            case _ if spelling := SPELLINGS.get(type(sample)):
                return lambda value: ["text", spelling.name, spelling.write(value)]
            case np.generic() if sample.dtype.char in "gGm":  # long floats and spans of time, which `item` would change
                return self._keep
            case np.number() | np.bool_():
                return lambda value: ["scalar", value.dtype.str, *each([value.item()])]
            case Flag() if name:
                return lambda value: ["flags", name, value.value]
            case Enum() if name:
                return lambda value: ["member", name, value.name]
            case complex():
                return lambda value: ["complex", value.real, value.imag]
            case bytes():
                return lambda value: ["bytes", value.hex()]
            case bytearray():
                return once(lambda value: ["bytearray", self._array(np.frombuffer(bytes(value), np.uint8))])
            case str():
                return lambda value: ["str", name, str(value)]
            case tuple():
                return lambda value: ["tuple", name, each(value)]
            case np.ndarray():
                return once(self._array)
            case dict():
                return once(lambda value: [self._mapping_kind(value), each(value), each(value.values())])
            case SimpleNamespace():
                return once(lambda value: ["namespace", self._attributes(value)])
            case deque():
                return once(lambda value: ["deque", value.maxlen, each(value)])
            case list():
                return once(lambda value: ["list", each(value)])
            case set() | frozenset():
                return once(lambda value: ["set" if isinstance(value, set) else "frozenset", each(value)])
            case random.Random():
                return once(lambda value: ["random", value.getstate()])
            case np.random.Generator():
                numbered = once(lambda value: ["generator", value.bit_generator.state])
                return lambda value: (numbered if type(value.bit_generator) is np.random.PCG64 else self._keep)(value)
            case _ if name and hasattr(sample, "__dict__") and not isinstance(sample, BaseModel | type):
                return once(lambda value: ["object", name, self._attributes(value)])
        return self._keep

    def _once(self, contents: Callable[[Any], list[Any]]) -> Callable[[Any], Any]:
        numbers = self._numbers

        def encode(value: Any) -> list[Any]:
            if (key := id(value)) in numbers:
                return ["again", numbers[key]]
            number = numbers[key] = len(numbers)
            return [*contents(value), number]

        return encode

    def _array(self, array: NDArray[Any]) -> list[Any]:
        dtype = array.dtype
        if dtype.hasobject:
            self._allow_loss(array)
            return ["list", self.each(array)]
        self.arrays.append(array)
        return ["array", dtype.descr if dtype.names else dtype.str, array.shape]

    def _mapping_kind(self, mapping: dict[Any, Any]) -> str:
        kind = type(mapping).__name__
        if isinstance(mapping, defaultdict):
            kind += f" of {getattr(mapping.default_factory, '__name__', '')}"
        if kind != "dict" and kind not in _MAPPINGS:
            self._allow_loss(mapping)
        return kind if kind in _MAPPINGS else "dict"

    def _attributes(self, value: Any) -> dict[str, Any]:
        saved = _saved(type(value), vars(value))
        return dict(zip(saved, self.each(saved.values()), strict=True))


class Restorer:
    """A decoder of values. It fills objects in where they stand, since bound methods and closures may point at them.

    Attributes:
        lost: The classes of the values that were not saved, and had nothing to stand in their place.
    """

    def __init__(self, classes: Classes, arrays: bytes) -> None:
        self.lost: set[str] = set()
        self._class = classes.find
        self._arrays = io.BytesIO(arrays)
        self._made: dict[int, Any] = {}
        self._filled: set[int] = set()

    def decode(self, data: Any, fresh: Any = None) -> Any:
        """Give the value that was saved. `fresh` is what stands in its place in a world that has just been built."""
        match data:
            case ["keep", *kind]:
                self.lost.update(kind if fresh is None else ())
                return fresh
            case ["again", number]:
                return self._made[number]
            case ["scalar", dtype, value]:
                return np.dtype(dtype).type(self.decode(value))
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["text", kind, text]:
                return READERS[kind](text)
            case ["flags", name, value]:
                return Flag.__new__(self._class(name), value)
            case ["member", name, member]:
                return self._class(name).__members__[member]
            case ["str", name, text]:
                return str.__new__(self._class(name) if name else str, text)
            case ["tuple", name, items]:
                return tuple.__new__(self._class(name) if name else tuple, self._items(items, fresh))
            case ["object", name, attributes, number]:
                return self._object(self._class(name), attributes, number, fresh)
            case [*contents, number]:
                self._made[number] = self._container(contents, number, fresh)
                return self._made[number]
        return data

    def _items(self, items: list[Any], fresh: Any) -> list[Any]:
        known = list(fresh) if isinstance(fresh, list | tuple | deque) else []
        return [self.decode(item, known[n] if n < len(known) else None) for n, item in enumerate(items)]

    def _container(self, contents: list[Any], number: int, fresh: Any) -> Any:
        """Make a container. One that can hold itself is noted before it is filled."""
        made: Any
        match contents:
            case ["array", dtype, shape]:
                if not isinstance(dtype, str):
                    dtype = [(name, kind, *map(tuple, rest)) for name, kind, *rest in dtype]
                content = self._arrays.read(math.prod(shape) * np.dtype(dtype).itemsize)
                return np.frombuffer(content, dtype).reshape(shape).copy()
            case ["list", items]:
                made = self._made[number] = []
                made += self._items(items, fresh)
                return made
            case ["bytearray", array]:
                return bytearray(self._container(array, number, None))
            case ["namespace", attributes]:
                made = self._made[number] = SimpleNamespace()
                vars(made).update(
                    {key: self.decode(each, getattr(fresh, key, None)) for key, each in attributes.items()}
                )
                return made
            case ["set" | "frozenset" as kind, items]:
                return (set if kind == "set" else frozenset)(self._items(items, None))
            case ["deque", longest, items]:
                made = self._made[number] = deque(maxlen=longest)
                made += self._items(items, fresh)
                return made
            case [kind, keys, values] if kind == "dict" or kind in _MAPPINGS:
                known = fresh if isinstance(fresh, dict) else {}
                made = self._made[number] = _MAPPINGS.get(kind, known.copy)()  # a copy is of the fresh one's kind
                made.clear()
                for key, value in zip(self._items(keys, None), values, strict=True):
                    made[key] = self.decode(value, known.get(key))
                return made
            case ["random", [version, words, gaussian]]:
                rng = random.Random()
                rng.setstate((version, tuple(words), gaussian))
                return rng
            case ["generator", state]:
                generator = fresh if isinstance(fresh, np.random.Generator) else np.random.default_rng()
                generator.bit_generator.state = state
                return generator
        raise ValueError(f"unknown kind {contents[0]!r}")

    def _object(self, kind: type[Any], attributes: Mapping[str, Any], number: int, fresh: Any) -> Any:
        known = dict(vars(fresh)) if type(fresh) is kind else {}
        frozen = dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
        made = fresh if type(fresh) is kind and not frozen and id(fresh) not in self._filled else object.__new__(kind)
        self._made[number] = made
        self._filled.add(id(made))
        saved = _saved(kind, attributes)
        vars(made).update(known, **{key: self.decode(value, known.get(key)) for key, value in saved.items()})
        return made
