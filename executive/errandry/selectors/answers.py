"""Checks of what a plugin's selector code returns. A wrong answer is blamed on the line that defines the function."""

import inspect
from collections.abc import Callable
from functools import partial

from errandry.errors import Abort, InputError, Where
from errandry.logic.actions import Action, Request
from errandry.selectors.base import Choice, Selector, SelectorFactory


def checked_choice(answer: object, selector: Selector) -> Choice:
    """Give what a selector's `choose` returned, or raise `Abort` if that is no call."""
    if isinstance(answer, Choice) and isinstance(answer.call, Action | Request):
        return answer
    wrong = f"Choice({answer.call!r})" if isinstance(answer, Choice) else answer
    place = f" ({where})" if (where := _defined_at(selector.choose)) else ""
    raise Abort(f"the selector must return Choice(action), or raise Stuck; it returned {wrong}{place}")


def checked_selector(answer: object, name: str, factory: SelectorFactory) -> Selector:
    """Give what a selector's factory returned, or raise `InputError` if that is no selector."""
    if isinstance(answer, Selector):
        return answer
    cause = f"the factory of the selector '{name}' must return an instance of a Selector subclass; it returned {answer}"
    raise InputError(cause, _defined_at(factory))


def _defined_at(function: Callable[..., object]) -> Where | None:
    while isinstance(function, partial):
        function = function.func
    try:
        source = inspect.unwrap(
            function if inspect.isroutine(function) or inspect.isclass(function) else type(function)
        )
        return Where(inspect.getfile(source), inspect.getsourcelines(source)[1])
    except (OSError, TypeError):  # it is compiled, or its file has gone
        return None
