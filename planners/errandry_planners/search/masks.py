"""A problem in the form that the searches in plain Python use: bit masks, and preconditions that are conjunctions.

A *literal mask* holds facts and their negations in one int: bit i says that fact i is true, and bit i + width that it
is false. Ignoring deletes, the literals that can be reached only grow, which is what `relaxation` builds on.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

from errandry.logic.effects import Effect
from errandry.logic.formulas import All, Comparison, Count, Formula, Some, bits, conjuncts, join, support, union
from errandry.logic.schemas import GroundAction

MAX_ALTERNATIVES = 64
"""A disjunction that would split an operator further than this stays in its `test`."""


class Op:
    """One way to start an action: `true` and `false` facts and perhaps a `test`, with the action's effects.

    `number` is the action's in its `Domain`. `MaskDomain` fills in three literal masks: what it `needs`, what it
    `reads` besides, and what it `gives`. `when` is the whole effect, if that has conditions or updates. Where the cost
    depends on the state, `pricing` is the action, and `cost` is 0 until the operator is `priced`.
    """

    __slots__ = (
        "action",
        "add",
        "cost",
        "delete",
        "false",
        "gives",
        "needs",
        "number",
        "pricing",
        "reads",
        "test",
        "true",
        "when",
    )

    def __init__(
        self,
        action: Any,
        number: int,
        cost: float,
        true: int,
        false: int,
        add: int,
        delete: int,
        test: Formula | None = None,
        when: Effect | None = None,
        pricing: GroundAction | None = None,
    ) -> None:
        self.action = action
        self.number = number
        self.cost = cost
        self.true = true
        self.false = false
        self.add = add
        self.delete = delete & ~add
        self.test = test
        self.when = when
        self.pricing = pricing
        self.needs = self.reads = self.gives = 0

    def can_start(self, state: int) -> bool:
        """Check the precondition."""
        return state & self.true == self.true and not state & self.false and (not self.test or self.test.holds(state))

    def apply(self, state: int) -> int:
        """Give the state after it."""
        return self.when.apply(state) if self.when else state & ~self.delete | self.add

    def priced(self, state: int) -> "Op":
        """Give it with the cost that it has in a state."""
        if self.pricing is None:
            return self
        step = copy(self)
        step.cost = self.pricing.cost_in(state)
        return step


def operators(whole: Op) -> Iterator[Op]:
    """Split an operator into one for each alternative of its precondition."""
    if whole.test is None:
        yield whole
        return
    for each in alternatives(All(whole.true, whole.false, (whole.test,))):
        test = join(All, each.rest) if each.rest else None
        effects = whole.add, whole.delete, test, whole.when, whole.pricing
        yield Op(whole.action, whole.number, whole.cost, each.true, each.false, *effects)


def alternatives(formula: Formula) -> list[All]:
    """Write a formula as a disjunction of conjunctions. Comparisons, and parts too large to split, stay in `rest`."""
    if isinstance(formula, Comparison):
        return [All(rest=(formula,))]
    if isinstance(formula, Some):
        literals = [All(true=bit) for bit in bits(formula.true)] + [All(false=bit) for bit in bits(formula.false)]
        return literals + [each for part in formula.rest for each in alternatives(part)]
    found = [All(formula.true, formula.false)]
    for part in formula.rest:
        options = alternatives(part)
        if len(found) > 1 and len(found) * len(options) > MAX_ALTERNATIVES:
            options = [All(rest=(part,))]
        pairs = (All(a.true | b.true, a.false | b.false, a.rest + b.rest) for a in found for b in options)
        found = [each for each in pairs if not each.true & each.false]
    return found


class Subgoal(NamedTuple):
    """One conjunct of the goal. Its relaxation `needs` some literals; `reads` are those it depends on besides."""

    formula: Formula
    needs: int
    reads: int


class MaskDomain:
    """Operators and a goal, with their literal masks. Only the first state is left to give.

    Attributes:
        negated: The facts that something asks to be false. Only these get negative literals.
        goals: The goal's parts.
        finishers: Free operators for the relaxation alone, which give a disjunctive goal's own literal.
    """

    def __init__(self, ops: Iterable[Op], goal: Formula, width: int) -> None:
        self.ops = sorted(ops, key=lambda op: op.cost)
        self.goal = goal
        self.width = width
        self.finishers: list[Op] = []
        self.goals = list(self._split(goal))
        negated = 0
        for op in (*self.ops, *self.finishers):
            op.needs = op.reads = op.true | op.false << width
            if op.test or op.when or op.pricing:
                parts = [op.test or All(), *(op.when or Effect()).parts_read, *(op.pricing.costs if op.pricing else ())]
                op.reads |= self._both(union(map(support, parts)))
            negated |= op.reads
        for each in self.goals:
            negated |= each.reads
        self.negated = negated = negated >> width & (1 << width) - 1
        for op in self.ops:
            add, delete = op.add, op.delete
            for _, more_added, more_deleted in op.when.when if op.when else ():
                add, delete = add | more_added, delete | more_deleted
            for update in op.when.updates if op.when else ():
                add, delete = add | update.fluent.mask, delete | update.fluent.mask
            op.gives = add | (delete & negated) << width

    def literals(self, state: int) -> int:
        """Give the literals that hold in a state."""
        return state | (self.negated & ~state) << self.width

    def facts(self, literals: int) -> int:
        """Give the facts that some literals are about."""
        return (literals | literals >> self.width) & (1 << self.width) - 1

    def _both(self, facts: int) -> int:
        return facts | facts << self.width

    def _split(self, goal: Formula) -> Iterator[Subgoal]:
        own = 1 << 2 * self.width
        for part in goal_parts(goal):
            if isinstance(part, Comparison):
                yield Subgoal(part, 0, self._both(support(part)))
            elif isinstance(part, All) and not part.rest:
                yield Subgoal(part, literal := part.true | part.false << self.width, literal)
            else:
                for op in operators(Op(None, -1, 0.0, 0, 0, 0, 0, part)):
                    op.gives = own
                    self.finishers.append(op)
                yield Subgoal(part, own, own)
                own <<= 1


def goal_parts(goal: Formula) -> list[Formula]:
    """Split a goal into its conjuncts, and "at least n of these" into n, each asking for one more."""
    return [each for part in conjuncts(goal) for each in (_stages(part) if isinstance(part, Comparison) else [part])]


def _stages(comparison: Comparison) -> list[Comparison]:
    counted, limit = comparison.left, comparison.right
    if comparison.symbol not in (">", ">=", "==") or not isinstance(counted, Count) or support(limit):
        return [comparison]
    highest = min(limit.value(0), (counted.true | counted.false).bit_count() + len(counted.rest))
    steps = range(1, math.ceil(highest)) if highest > 0 else ()
    return [*(Comparison(">=", counted, Count(step)) for step in steps), comparison]


@dataclass(frozen=True)
class MaskProblem:
    """A domain, a first state, and the operators that may be used."""

    domain: MaskDomain
    start: int
    ops: Sequence[Op]


class Successors:
    """The successor generator. It files each operator under one fact that it needs."""

    def __init__(self, ops: Iterable[Op]) -> None:
        self._filed: dict[int, list[Op]] = {0: []}
        self._keys = 0
        for op in ops:
            key = (op.true & op.delete or op.true).bit_length()
            if key in self._filed:
                self._filed[key].append(op)
            else:
                self._filed[key] = [op]
                self._keys |= 1 << key - 1

    def __call__(self, state: int) -> list[Op]:
        """List them."""
        candidates, keys = self._filed[0], state & self._keys
        while keys:
            key = keys.bit_length()
            candidates = candidates + self._filed[key]
            keys ^= 1 << key - 1
        return [
            op
            for op in candidates
            if state & op.true == op.true and not state & op.false and (not op.test or op.test.holds(state))
        ]


def follow(plan: Iterable[Op], state: int) -> int | None:
    """Give the state after a plan, or None if one of its steps cannot start."""
    for op in plan:
        if not op.can_start(state):
            return None
        state = op.apply(state)
    return state


def priced(plan: Iterable[Op], state: int) -> list[Op]:
    """Give a plan's steps with the costs that they have along the way from a state."""
    steps = []
    for op in plan:
        steps.append(op.priced(state))
        state = op.apply(state)
    return steps


def cost_of(plan: Iterable[Op]) -> float:
    """Add up a plan's costs."""
    return math.fsum(op.cost for op in plan)


def merge(ops: Sequence[Op]) -> Op:
    """Make one operator that does what several in a row do. None of them may have a `test` or `when`."""
    true = false = add = delete = 0
    for op in ops:
        true |= op.true & ~add
        false |= op.false & ~delete
        add = add & ~op.delete | op.add
        delete = delete & ~op.add | op.delete
    return Op(None, -1, 0.0, true, false, add, delete)
