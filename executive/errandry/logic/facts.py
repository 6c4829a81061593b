"""The table that gives each ground fact its bit, and each fluent its bits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from errandry.logic.formulas import indices
from errandry.logic.numbers import FIELD_BITS, Fluent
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
    Until then it reads as false. A fluent is `listed` once for each of its bits.

    Attributes:
        observed: The bits of the facts and fluents that are sensed.
        fluents: By the position of their first bit. `numbers` has all their bits, and `first_values` their start.
    """

    def __init__(self, observed_predicates: Sequence[str] = ()) -> None:
        self.listed: list[Fact] = []
        self.observed = 0
        self.hidden = 0
        self.hidden_predicates: set[str] = set()
        self.fluents: dict[int, Fluent] = {}
        self.numbers = self.first_values = 0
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

    def find(self, name: str, objects: tuple[str, ...]) -> int | None:
        """Give the position of a fact's bit or a fluent's first, if it has been mentioned."""
        return self._indices.get((name, objects))

    def add_fluent(self, name: str, objects: tuple[str, ...], first_value: float) -> Fluent:
        """Give a ground quantity its bits."""
        index = self._indices[name, objects] = len(self.listed)
        fluent = self.fluents[index] = Fluent(index)
        self.listed += [Fact(name, objects)] * FIELD_BITS
        self.numbers |= fluent.mask
        self.first_values |= fluent.encoded(first_value)
        self.observed |= fluent.mask if name in self._observed_predicates else 0
        return fluent

    def fluents_in(self, mask: int) -> list[Fluent]:
        """List the fluents that have any of these bits."""
        found, left = [], mask & self.numbers
        while left:
            fact = self.listed[(left & -left).bit_length() - 1]
            found.append(self.fluents[self._indices[fact.predicate, fact.objects]])
            left &= ~found[-1].mask
        return found

    def values(self, state: int, among: int = -1) -> dict[str, float]:
        """Give the fluents that have a value, by name."""
        values = {str(self.listed[each.index]): each.value(state) for each in self.fluents_in(among)}
        return {name: value for name, value in values.items() if not math.isnan(value)}

    def knowledge_of(self, facts: int) -> int:
        """Give the bits that say that these facts are known."""
        return (facts & self.hidden) << 1

    def unknown(self, state: int) -> int:
        """Find the facts that have yet to be looked for."""
        return self.hidden & ~(state >> 1)

    def among(self, facts: int) -> list[Fact]:
        """List the facts whose bits are set."""
        return [self.listed[index] for index in indices(facts & ~self.numbers)]

    def names(self, facts: int) -> list[str]:
        """Write facts out."""
        return list(map(str, self.among(facts)))
