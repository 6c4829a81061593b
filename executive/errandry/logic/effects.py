"""What a state is after an action. The executive, `check`, the planner and the PDDL writer all go by this.

A fact that must be looked for has two bits: its value and, one higher, whether that is known.
"""

from dataclasses import dataclass
from typing import NamedTuple

from errandry.logic.formulas import TRUE, All, Comparison, Count, Formula, Number, bits, join, union
from errandry.logic.numbers import Fluent, difference, rounded
from errandry.logic.syntax import Atom, Expression, Not


class Update(NamedTuple):
    """An `increase`, `decrease` or `assign` of a fluent, which happens where `test` holds."""

    kind: str
    fluent: Fluent
    amount: Number
    test: Formula = TRUE

    def result(self, old: float, amount: float) -> float:
        """Give the fluent's new value."""
        if self.kind == "assign":
            return rounded(amount, 0.0)
        return rounded(difference(old, amount if self.kind == "decrease" else -amount), old)


@dataclass(frozen=True, slots=True)
class Effect:
    """Facts to add and to delete, some only `when` a formula holds, and updates. An added fact wins.

    Tests and amounts are read in the state before it. Updates of one fluent follow each other.
    """

    add: int = 0
    delete: int = 0
    when: tuple[tuple[Formula, int, int], ...] = ()
    updates: tuple[Update, ...] = ()

    @property
    def may_add(self) -> int:
        """The facts that it adds in some state or other."""
        return self.add | union(add for _, add, _ in self.when)

    @property
    def may_delete(self) -> int:
        """The facts that it deletes in some state or other."""
        return self.delete | union(delete for _, _, delete in self.when)

    @property
    def parts_read(self) -> list[Formula | Number]:
        """Its tests and amounts."""
        return [*(test for test, _, _ in self.when), *(part for each in self.updates for part in each[2:])]

    def changes(self, state: int) -> tuple[int, int]:
        """Find what is added and what is deleted when it happens in this state."""
        add, delete = self.add, self.delete
        for test, more_added, more_deleted in self.when:
            if test.holds(state):
                add |= more_added
                delete |= more_deleted
        return add, delete & ~add

    def apply(self, state: int) -> int:
        """Give the state after it."""
        add, delete = self.changes(state)
        after = state & ~delete | add
        for update in self.updates:
            if update.test.holds(state):
                fluent = update.fluent
                after = fluent.written(after, update.result(fluent.value(after), update.amount.value(state)))
        return after

    def decided(self, state: int) -> "Effect":
        """Give it with its tests and amounts as they are in this state."""
        happening = (each for each in self.updates if each.test.holds(state))
        updates = tuple(Update(kind, fluent, Count(amount.value(state))) for kind, fluent, amount, _ in happening)
        return Effect(*self.changes(state), updates=updates)


def literal_changes(literal: Expression, value: int, known: int) -> tuple[int, int]:
    """Give the bits that one literal of an effect adds and deletes. `known` is 0 for a fact that needs no look.

    Setting or clearing a fact makes it known. Forgetting one, with `not known(...)`, clears it too.
    """
    match literal:
        case Atom():
            return value | known, 0
        case Not(Atom()):
            return known, value
    return 0, (value | known) if known else 0


def with_look(effect: Effect, looked_for: int, found: int) -> Effect:
    """Fold a look into an effect. The facts become known, and those that were unknown are true if they are `found`.

    What the effect itself clears or forgets stays so.
    """
    if not looked_for:
        return effect
    known = looked_for << 1 & ~effect.delete
    contested = known & effect.may_delete  # those that it may forget
    finds = [(All(false=fact << 1), fact) for fact in bits(found & looked_for & ~effect.delete)]
    finds += [(All(), fact) for fact in bits(contested)]
    when = [(join(All, (test, *_sparing(effect, fact))), fact, 0) for test, fact in finds]
    return Effect(effect.add | known & ~contested, effect.delete, (*effect.when, *when), effect.updates)


def _sparing(effect: Effect, fact: int) -> list[Formula]:
    """Give the condition under which none of an effect's conditional parts deletes a fact."""
    tests = tuple(test for test, _, delete in effect.when if delete & fact)
    return [Comparison("==", Count(rest=tests), Count())] if tests else []
