"""Quantities as the network sees them: as facts, one for each level that a quantity has reached."""

import math

from errandry.logic.actions import Action
from errandry.logic.facts import Facts
from errandry.logic.formulas import All, Comparison, Formula, mask_of
from errandry.logic.numbers import Fluent
from errandry_learners.embedding.lexicon import Lexicon


class Levels:
    """A second use of each fluent's bits. The first still says that it has a value, and each other is for a level.

    Attributes:
        words: The lexicon's bit for each level's bit.
        plain: All the bits that are not for levels.
    """

    def __init__(self, facts: Facts, lexicon: Lexicon) -> None:
        self._levels: list[tuple[Fluent, list[tuple[float, int]]]] = []
        self.words: dict[int, int] = {}
        self.plain = ~facts.numbers | mask_of(facts.fluents)
        for index, fluent in facts.fluents.items():
            levels = list(enumerate(lexicon.levels(facts.listed[index].predicate), index + 1))
            self._levels.append((fluent, [(level, 1 << place) for place, (level, _) in levels]))
            self.words |= {1 << place: word for place, (_, word) in levels}

    def of(self, state: int) -> int:
        """Give a state with levels in place of its numbers."""
        coarse = state & self.plain
        for fluent, levels in self._levels:
            value = fluent.value(state)
            coarse |= sum(bit for level, bit in levels if value >= level)
        return coarse

    def changes(self, action: Action, state: int) -> tuple[int, int]:
        """Find what an action gains and loses: facts, levels, and the first bit of a fluent that rises or falls."""
        add, delete = action.effect.changes(state)
        gains, losses = add & ~state, delete & state
        if action.effect.updates:
            after = action.effect.apply(state)
            old, new = self.of(state), self.of(after)
            gains, losses = new & ~old, old & ~new
            for fluent in {update.fluent for update in action.effect.updates}:
                gains |= (fluent.value(after) > fluent.value(state)) << fluent.index
                losses |= (fluent.value(after) < fluent.value(state)) << fluent.index
        return gains, losses


def updated(action: Action, *kinds: str) -> int:
    """Give the first bits of the fluents that an action updates in some ways."""
    return mask_of(update.fluent.index for update in action.effect.updates if update.kind in kinds)


def shortfall(formula: Formula, state: int) -> float:
    """Measure how far a condition is from holding: by the differences in its comparisons, and 1 for a wrong fact."""
    if formula.holds(state):
        return 0.0
    if isinstance(formula, Comparison):
        gap = abs(formula.left.value(state) - formula.right.value(state))
        return 1 + gap if math.isfinite(gap) else math.inf
    wrong = (formula.true & ~state | formula.false & state).bit_count()
    parts = [shortfall(part, state) for part in formula.rest]
    return wrong + sum(parts) if isinstance(formula, All) else min(parts + [1.0] * bool(wrong), default=math.inf)
