"""What a plugin declares: object types, predicates, beliefs, quantities, skills and hooks."""

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ForwardRef, get_type_hints, overload

import pluggy

from errandry.annotations import signature, unaliased
from errandry.errors import InputError, Where

hook = pluggy.HookimplMarker("errandry")

Ticks = Generator[None, None, None]
"""What a skill's body returns. Each `yield` is one control tick."""


class Object(str):
    """Something that facts are about. Subclass it to declare a type. An object is equal to its name."""

    @property
    def name(self) -> str:
        """The name that the mission or the scene gave it."""
        return str(self)


class Failed(Exception):
    """The failure of a call, raised in its skill. `recover` nodes choose their handler by `reason`."""

    def __init__(self, reason: str = "failed", detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.codes: tuple[str, ...] = (str(reason),)

    @property
    def reason(self) -> str:
        """The short name that it was raised with."""
        return self.codes[0]


@dataclass(frozen=True, eq=False)
class Declared[**P, R]:
    """A plugin's function, with what its signature and docstring say. It can still be called."""

    function: Callable[P, R]
    takes_robot: bool

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    @cached_property
    def name(self) -> str:
        """The name that conditions and missions use."""
        return self.function.__name__

    @property
    def summary(self) -> str:
        """The docstring's first line."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @cached_property
    def where(self) -> Where:
        """Where it is declared."""
        code = inspect.unwrap(self.function).__code__
        return Where(code.co_filename, code.co_firstlineno)

    @cached_property
    def parameters(self) -> dict[str, type[Object]]:
        """The parameters typed as objects, in order."""
        return {each.name: each.annotation for each in self._signature if _is_object(each)}

    @cached_property
    def options(self) -> dict[str, inspect.Parameter]:
        """The other parameters."""
        return {each.name: each for each in self._signature if not _is_object(each)}

    @cached_property
    def _signature(self) -> list[inspect.Parameter]:
        found = list(signature(self.function).parameters.values())
        if self.takes_robot and (not found or _is_object(found[0])):
            raise InputError(f"the first parameter of '{self.name}' must be the robot", self.where)
        # The robot's annotation is left unread, so its class may be imported for type checkers alone.
        found = found[self.takes_robot :]
        hints = self.resolved({each.name: each.annotation for each in found if each.annotation is not each.empty})
        return [each.replace(annotation=hints.get(each.name, each.empty)) for each in found]

    def resolved(self, annotations: Mapping[str, Any]) -> dict[str, Any]:
        """Give some of its annotations, with those that are written as text looked up."""
        written = SimpleNamespace(__annotations__=dict(annotations))
        try:
            hints = get_type_hints(written, inspect.unwrap(self.function).__globals__, include_extras=True)
        except NameError as error:
            raise InputError(f"an annotation of '{self.name}' cannot be read: {error}", self.where) from None
        return {name: unaliased(hint) for name, hint in hints.items()}


def _is_object(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and issubclass(parameter.annotation, Object)


@dataclass(frozen=True, eq=False)
class Predicate[**P, R](Declared[P, R]):
    """A kind of fact. One that takes the robot is observed; one that does not is a belief."""

    @property
    def observed(self) -> bool:
        """Whether its value comes from the robot's sensors."""
        return self.takes_robot


@dataclass(frozen=True, eq=False)
class Quantity[**P, R](Declared[P, R]):
    """A kind of number. One that takes the robot is sensed; one that does not is believed."""


@dataclass(frozen=True, eq=False)
class Skill[**P, R](Declared[P, R]):
    """Something the robot can do. `skill` describes the fields."""

    requires: str = ""
    during: str = ""
    effects: str = ""
    observes: str = ""
    cost: float | str = 1.0
    needs: frozenset[str] = field(default_factory=frozenset)
    prefer: str = ""
    order: Callable[..., Any] | None = None
    timeout: float | None = None
    interruptible: bool = True
    discovers: type[Object] | None = None


AnyPredicate = Predicate[..., Any]
AnyQuantity = Quantity[..., Any]
AnySkill = Skill[..., Any]


def predicate[**P, R](function: Callable[P, R]) -> Predicate[P, R]:
    """Declare a fact that is observed: `function(robot, *objects)` gives its value, or None to keep the last."""
    return Predicate(function, takes_robot=True)


def belief[**P, R](function: Callable[P, R]) -> Predicate[P, R]:
    """Declare a fact that is known only from the mission's facts and from skills' effects."""
    return Predicate(function, takes_robot=False)


def quantity[**P, R](function: Callable[P, R]) -> Quantity[P, R]:
    """Declare a number. `function(robot, *objects)` senses it, or gives None to keep the last value.

    Without the robot it is believed: its first value is in the mission's facts, or else is `function(*objects)`.
    """
    first = next(iter(signature(function).parameters.values()), None)
    if first is None:
        return Quantity(function, takes_robot=False)
    kind = first.annotation.__forward_arg__ if isinstance(first.annotation, ForwardRef) else unaliased(first.annotation)
    if isinstance(kind, str):  # it may name a class that is declared further down
        kind = inspect.unwrap(function).__globals__.get(kind)
        return Quantity(function, not _is_object(first.replace(annotation=kind)) if kind else first.name == "robot")
    return Quantity(function, takes_robot=not _is_object(first.replace(annotation=kind)))


@overload
def skill[**P, R](function: Callable[P, R], /) -> Skill[P, R]: ...
@overload
def skill[**P, R](
    *,
    requires: str = "",
    during: str = "",
    effects: str = "",
    observes: str = "",
    cost: float | str = 1.0,
    needs: Sequence[str] = (),
    prefer: str = "",
    order: Callable[..., Any] | None = None,
    timeout: float | None = None,
    interruptible: bool = True,
    discovers: type[Object] | None = None,
) -> Callable[[Callable[P, R]], Skill[P, R]]: ...
def skill(function: Callable[..., Any] | None = None, /, *, needs: Sequence[str] = (), **declared: Any) -> Any:
    """Declare a skill: a generator that yields once a control tick, or a plain function that takes one tick.

    Args:
        requires: The condition checked before the body starts.
        during: The condition checked on every tick while it runs.
        effects: What holds after it. Observed effects are checked, and beliefs are set.
        observes: Facts that are unknown until this skill succeeds.
        cost: The expected duration in seconds: a number, or an expression over quantities.
        needs: The limbs it uses. A call is refused while another running skill has one of them.
        prefer: Where a call leaves objects out, those that meet this condition come first.
        order: `order(robot, *objects)` sorts the objects that are left, smallest first. `model` does not call it.
        timeout: The seconds after which a call fails.
        interruptible: If false, a `priority` or a more urgent order waits for the call to end.
        discovers: The type as which the names that it returns join the world.
    """
    limbs = frozenset([needs] if isinstance(needs, str) else needs)

    def declare(body: Callable[..., Any]) -> AnySkill:
        return Skill(body, takes_robot=True, needs=limbs, **declared)

    return declare if function is None else declare(function)
