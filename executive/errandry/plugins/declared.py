"""The types, predicates, quantities and skills that a plugin's module declares, checked."""

import inspect
import math
from types import ModuleType
from typing import Any

from errandry.annotations import signature
from errandry.declarations import Declared, Object, Predicate, Quantity, Skill
from errandry.errors import InputError
from errandry.logic.parser import RESERVED
from errandry.robot import MIN_TIMEOUT
from errandry.text import plural

DECLARED_KINDS = ("type", "predicate", "skill", "quantity")


def declared_in(module: ModuleType) -> dict[str, dict[str, Any]]:
    """Collect a module's skills, predicates and quantities, and the types that it names or that they take."""
    found: dict[str, dict[str, Any]] = {kind: {} for kind in DECLARED_KINDS}
    types = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Object)]
    for each in vars(module).values():
        if isinstance(each, Declared):
            _check(each)
            kind = type(each).__name__.lower()
            if found[kind].setdefault(each.name, each) is not each:
                raise InputError(f"there are two {plural(kind)} named '{each.name}'", each.where)
            types += each.parameters.values()
            types += [each.discovers] if isinstance(each, Skill) and each.discovers else []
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
    if isinstance(declared, Skill):
        if objection := _objection(declared):
            raise refuse(objection)
    elif declared.name in RESERVED:
        raise refuse(
            f"is a word of the condition language, so a {type(declared).__name__.lower()} cannot have that name"
        )
    returned = signature(declared.function).return_annotation
    if isinstance(declared, Predicate) and returned in (int, float, "int", "float"):
        raise refuse("returns a number, and a predicate is true or false; declare it with @quantity")
    if isinstance(declared, Quantity) and returned in (bool, "bool"):
        raise refuse("returns true or false, and a quantity is a number; declare it with @predicate")


def _objection(skill: Skill[..., Any]) -> str | None:
    cost, timeout, discovers = skill.cost, skill.timeout, skill.discovers
    if not (isinstance(cost, str) or (isinstance(cost, int | float) and 0 <= cost < math.inf)):
        return f"has the cost {cost!r}; it must be a number of seconds, 0 or more, or an expression in quotes"
    if not (timeout is None or (isinstance(timeout, int | float) and timeout >= MIN_TIMEOUT)):
        return f"has the timeout {timeout!r}; it must be a number of seconds, {MIN_TIMEOUT} or more"
    if not isinstance(skill.interruptible, bool):
        return f"has interruptible={skill.interruptible!r}; it must be True or False"
    if not (discovers is None or (isinstance(discovers, type) and issubclass(discovers, Object))):
        return f"discovers {discovers!r}; it must be one subclass of Object, without quotes"
    texts = (skill.requires, skill.during, skill.effects, skill.observes, skill.prefer)
    if not all(isinstance(text, str) for text in texts):
        return "has a condition that is not a string; join several with 'and'"
    return None
