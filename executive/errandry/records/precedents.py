"""The calls that a record's nodes made, for a selector that may not choose today as it did then."""

from collections.abc import Iterable, Mapping
from typing import Any

from errandry.logic.actions import Request
from errandry.logic.model import Model


class Precedents:
    """A cursor over a journal's calls, which only moves forward."""

    def __init__(self, frames: Iterable[Mapping[str, Any]], model: Model) -> None:
        self._calls = (call for frame in frames for call in frame.get("calls", ()))
        self._model = model
        self._next: Mapping[str, Any] | None = {"n": -1}

    def request(self, number: int, node: str) -> Request | None:
        """Give the call with this number, if that node made it."""
        while self._next and self._next["n"] < number:
            self._next = next(self._calls, None)
        call, find = self._next, self._model.vocabulary.find
        if not call or (call["n"], call["node"]) != (number, node) or call["skill"] not in self._model.operators:
            return None
        objects = {name: found for name, value in call["args"].items() if (found := find(str(value)))}
        return self._model.request(call["skill"], objects, {})
