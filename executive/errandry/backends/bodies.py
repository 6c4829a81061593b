"""Running a skill's body, and catching the slips in one that would otherwise pass for success."""

import inspect
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any

from py_trees.common import Status

from errandry.annotations import signature
from errandry.backends.dropped_calls import find_dropped_call
from errandry.declarations import AnySkill, Failed, Ticks
from errandry.errors import Where
from errandry.robot import WAITS_MADE, Robot


class Mistake(Failed):
    """The failure of a skill whose body is written wrongly."""

    def __init__(self, cause: str, where: Where) -> None:
        super().__init__("mistake", f"{cause} ({where})")
        self.codes = ("mistake", "error")


def run_body(skill: AnySkill, robot: Robot, arguments: dict[str, Any]) -> Generator[None, None, Any]:
    """Run a skill to its end, and give what it returns. A plain function takes one tick."""
    if dropped := find_dropped_call(skill.function, robot):
        raise Mistake(*dropped)
    waits: list[Ticks] = []
    token = WAITS_MADE.set(waits)
    try:
        body = skill.function(robot, **arguments)
    finally:
        WAITS_MADE.reset(token)
    if not isinstance(body, Iterator):
        _check_ending(skill, body, waits)
        yield
        return body
    try:
        while True:
            token = WAITS_MADE.set(waits)  # a context manager would double the cost of a tick
            try:
                value = next(body)
            except StopIteration as end:
                _check_ending(skill, end.value, waits)
                return end.value
            finally:
                WAITS_MADE.reset(token)
            if value is not None and (cause := _misuse(value, "yield")):
                raise Mistake(cause, _place_of_yield(body) or skill.where)
            if skill.discovers and value is not None:
                raise Mistake("it yielded what it discovers; return the names, as a list", skill.where)
            if waits:
                waits[:] = filter(_is_unstarted, waits)
            yield
    finally:
        if isinstance(body, Generator):
            body.close()


def check_reading(value: Any) -> None:
    """Raise for a predicate's value that would be true whatever the sensors say."""
    if isinstance(value, Status | Iterator) or inspect.isawaitable(value) or inspect.isroutine(value):
        raise TypeError(f"it gave {_named(value)}, which is neither true nor false")


def _check_ending(skill: AnySkill, value: Any, waits: list[Ticks]) -> None:
    if value is not None and (cause := _misuse(value, "return")):
        raise Mistake(cause, skill.where)
    if _is_false(value) and not _may_return_false(skill.function):
        cause = "it returned False, which does not fail a skill; raise errandry.Failed, or annotate it `-> bool`"
        raise Mistake(cause, skill.where)
    for wait in filter(_is_unstarted, waits):
        raise Mistake(f"{_named(wait)} never ran, since `yield from` is missing before it", skill.where)


def _misuse(value: Any, keyword: str) -> str | None:
    """Say what is wrong with yielding or returning this, if it is something that was meant to act."""
    did = f"it {keyword}ed {_named(value)}"
    if inspect.isgenerator(value):
        return f"{did}, which never ran; write `{'return (yield from ...)' if keyword == 'return' else 'yield from'}`"
    if inspect.isawaitable(value):
        return f"{did}, which nothing awaits; write `yield from errandry.off_tick(robot, function)`"
    if isinstance(value, Status):
        return f"{did}; a skill yields nothing while it runs, returns to succeed and raises errandry.Failed to fail"
    if isinstance(value, Failed) or value is Failed:
        return f"it {keyword}ed Failed; write `raise`"
    if keyword == "yield" and callable(value):
        return f"{did} without calling it; write `yield from` and the call"
    return None


def _named(value: Any) -> str:
    if isinstance(value, Status):
        return f"the py_trees status {value.name}"
    name = getattr(value, "__name__", type(value).__name__)
    return f"the function {name}" if callable(value) else f"{name}(...)"


def _is_false(value: Any) -> bool:
    return type(value).__name__ in ("bool", "bool_") and not value  # numpy's too


def _may_return_false(function: Callable[..., Any]) -> bool:
    """Tell whether the return annotation names bool, as `bool | None` and `Generator[None, None, bool]` do."""
    return re.search(r"\bbool\b", str(signature(function).return_annotation)) is not None


def _is_unstarted(wait: Ticks) -> bool:
    return inspect.getgeneratorstate(wait) == inspect.GEN_CREATED


def _place_of_yield(body: Any) -> Where | None:
    while inspect.isgenerator(inner := getattr(body, "gi_yieldfrom", None)):
        body = inner
    frame = getattr(body, "gi_frame", None)
    return frame and Where(frame.f_code.co_filename, frame.f_lineno)
