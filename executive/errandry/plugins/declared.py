"""The types, predicates and skills that a plugin's module declares, checked."""

import inspect
import math
from types import ModuleType
from typing import Any

from errandry.declarations import Declared, Object, Predicate, Skill
from errandry.errors import InputError
from errandry.logic.parser import RESERVED

DECLARED_KINDS = ("type", "predicate", "skill")


def declared_in(module: ModuleType) -> dict[str, dict[str, Any]]:
    """Collect a module's skills and predicates, and the types that it names or that they take."""
    found: dict[str, dict[str, Any]] = {kind: {} for kind in DECLARED_KINDS}
    types = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Object)]
    for each in vars(module).values():
        if isinstance(each, Declared):
            _check(each)
            kind = "skill" if isinstance(each, Skill) else "predicate"
            if found[kind].setdefault(each.name, each) is not each:
                raise InputError(f"there are two {kind}s named '{each.name}'", each.where)
            types += each.parameters.values()
    for each in types:
        found["type"].update({base.__name__: base for base in each.__mro__ if issubclass(base, Object)})
    found["type"].pop("Object", None)
    return found


def _check(declared: Declared[..., Any]) -> None:
    def refuse(cause: str) -> InputError:
        return InputError(f"'{declared.name}' {cause}", declared.where)

    for name, option in declared.options.items():
        if option.default is option.empty:
            raise refuse(f"has a parameter '{name}' with neither an object's type nor a default")
    if inspect.iscoroutinefunction(declared.function) or inspect.isasyncgenfunction(declared.function):
        raise refuse("is async; write a plain function, or a generator that yields once a tick")
    if isinstance(declared, Predicate):
        if declared.name in RESERVED:
            raise refuse("is a word of the condition language, so a predicate cannot have that name")
        if inspect.signature(declared.function).return_annotation in (int, float, "int", "float"):
            raise refuse("returns a number, and a predicate is true or false; compare the number inside it")
    if isinstance(declared, Skill):
        if not (isinstance(declared.cost, int | float) and 0 <= declared.cost < math.inf):
            raise refuse(f"has the cost {declared.cost!r}; it must be a number of seconds, 0 or more")
        texts = (declared.requires, declared.during, declared.effects, declared.observes, declared.prefer)
        if not all(isinstance(text, str) for text in texts):
            raise refuse("has a condition that is not a string; join several with 'and'")
