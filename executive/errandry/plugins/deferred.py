"""Offering a thing without importing it, since every command loads every installed plugin."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def deferred(name: str, check: Callable[[], None] = lambda: None) -> Callable[..., Any]:
    """Give a function that calls `check`, and then imports and calls `module:name`."""

    def call(*arguments: Any, **options: Any) -> Any:
        check()
        return resolve_name(name)(*arguments, **options)

    return call
