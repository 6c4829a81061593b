"""Parts of a mission that are compiled again during a run, when its objects or the values that they read change."""

from collections.abc import Callable
from typing import Any, NamedTuple

from errandry.logic.model import Model
from errandry.runtime.context import Context

type Source = Callable[[str], Any]
"""Gives the value that a run keeps under a slot."""


class Late[T](NamedTuple):
    """A compiled part, and the way to compile it again.

    Attributes:
        first: As it is before the run. If it reads any `slots`, that only stands in for it.
        remake: Compiles it for a model and a run's values.
    """

    first: T
    remake: Callable[[Model, Source], T]
    slots: tuple[str, ...] = ()


class Current[T]:
    """One node's view of a late part. `latest` is what `get` last gave."""

    def __init__(self, context: Context, late: Late[T]) -> None:
        self.latest = late.first
        self._context, self._remake, self._slots = context, late.remake, late.slots
        self._revision = -1 if late.slots else context.revision
        self._made_for: tuple[int | None, ...] = () if late.slots else (context.world,)

    def get(self) -> T:
        """Give the part as it is now, or raise `InputError` if a value is missing or does not fit."""
        context = self._context
        if self._revision != context.revision:
            now = (context.world, *map(context.saved_at.get, self._slots))
            if now != self._made_for:
                self.latest, self._made_for = context.compiled(self._remake), now
            self._revision = context.revision
        return self.latest
