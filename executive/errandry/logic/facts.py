"""The table that gives each ground fact its bit."""

from collections.abc import Sequence
from typing import NamedTuple

from errandry.logic.formulas import indices
from errandry.logic.syntax import Atom, show


class Fact(NamedTuple):
    """A predicate on objects or, with `knowledge` set, the fact that its value is known."""

    predicate: str
    objects: tuple[str, ...]
    knowledge: bool = False

    def __str__(self) -> str:
        text = show(Atom(self.predicate, self.objects), {})
        return f"known({text})" if self.knowledge else text


class Facts:
    """The table of ground facts. Each gets a bit when it is first mentioned.

    A hidden fact, one that must be looked for, gets two: the next bit up says that its value is known.
    Until then it reads as false.
    """

    def __init__(self, observed_predicates: Sequence[str] = ()) -> None:
        self.listed: list[Fact] = []
        self.observed = 0
        self.hidden = 0
        self.hidden_predicates: set[str] = set()
        self._observed_predicates = frozenset(observed_predicates)
        self._indices: dict[tuple[str, tuple[str, ...]], int] = {}

    def index(self, predicate: str, objects: tuple[str, ...], hidden: bool = False) -> int:
        """Give the position of a fact's bit. `hidden` counts only the first time."""
        index = self._indices.get((predicate, objects))
        if index is None:
            index = self._indices[predicate, objects] = len(self.listed)
            self.listed.append(Fact(predicate, objects))
            if predicate in self._observed_predicates:
                self.observed |= 1 << index
            if hidden:
                self.hidden |= 1 << index
                self.hidden_predicates.add(predicate)
                self.listed.append(Fact(predicate, objects, knowledge=True))
        return index

    def knowledge_of(self, facts: int) -> int:
        """Give the bits that say that these facts are known."""
        return (facts & self.hidden) << 1

    def unknown(self, state: int) -> int:
        """Find the facts that have yet to be looked for."""
        return self.hidden & ~(state >> 1)

    def among(self, facts: int) -> list[Fact]:
        """List the facts whose bits are set."""
        return [self.listed[index] for index in indices(facts)]

    def names(self, facts: int) -> list[str]:
        """Write facts out."""
        return list(map(str, self.among(facts)))
