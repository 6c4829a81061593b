"""A domain as the kernels' arrays."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from errandry.logic.formulas import (
    All,
    Arithmetic,
    Comparison,
    Count,
    Formula,
    Number,
    Some,
    conjuncts,
    indices,
    negation,
    support,
)
from errandry.logic.garbage import without_collection
from errandry.logic.schemas import GroundAction
from errandry_planners.kernels import layout
from errandry_planners.kernels.layout import Network

_INSTRUCTIONS = {
    "+": layout.ADD,
    "-": layout.SUBTRACT,
    "*": layout.MULTIPLY,
    "/": layout.DIVIDE,
    "==": layout.EQUAL,
    "!=": layout.UNEQUAL,
    "<": layout.LESS,
    "<=": layout.AT_MOST,
    ">": layout.GREATER,
    ">=": layout.AT_LEAST,
}
_INLINED = 8
"""A conjunction of more parts than this is a gate, which actions share."""
_LARGEST_WEIGHT = 10**7

Array: TypeAlias = NDArray[Any]
_Program = list[tuple[int, float]]


class Encoding:
    """A domain's network, and what the searches need beside it.

    Attributes:
        targets: The goal's atoms, and `goals` the formula of each.
        costs: By action, and `weights` the same in whole numbers.
        is_exact: Whether rounding has kept each cost to a millionth, so that the lightest plan is the cheapest.
        is_stored: By atom: whether it is a fact or a negation, and not computed from those.
        kinds: A number for each action's name.
    """

    @without_collection()
    def __init__(
        self, actions: Sequence[GroundAction], goal: Formula, width: int, derived: Mapping[int, Formula]
    ) -> None:
        atoms = _Atoms(width, derived)
        inputs = [
            atoms.precondition(each) if each.false or each.tests or not each.true else each.true for each in actions
        ]
        adds, deletes, counts = [each.add for each in actions], [each.delete for each in actions], [0] * len(actions)
        for number in [number for number, each in enumerate(actions) if each.effects]:
            effect = actions[number].effect()
            adds[number], deletes[number] = [*indices(effect.add)], [*indices(effect.delete)]
            counts[number] = len(effect.when)
            for test, add, delete in effect.when:
                inputs.append([*inputs[number], atoms.atom(test)])
                adds.append([*indices(add)])
                deletes.append([*indices(delete)])
        self.goals = conjuncts(goal)
        self.targets = np.array([atoms.atom(each) for each in self.goals], np.int32)
        self.network = atoms.network(inputs, adds, deletes, len(actions) + np.cumsum([0, *counts]))
        self.atoms, self.is_stored = atoms.count, atoms.stored()
        self.costs = np.array([each.cost for each in actions], np.float64)
        scale = 10.0 ** math.floor(math.log10(_LARGEST_WEIGHT / (self.costs.max(initial=0.0) or 1.0)))
        self.weights = np.rint(self.costs * scale).astype(np.int64)
        self.is_exact = np.allclose(self.weights, self.costs * scale, rtol=1e-6, atol=0)
        self.weights //= np.gcd.reduce(self.weights, initial=0) or 1
        names: dict[str, int] = {}
        self.kinds = np.array([names.setdefault(each.name, len(names)) for each in actions], np.int32)


class _Atoms:
    """The atoms that conditions come to, each made when it is first needed."""

    def __init__(self, width: int, derived: Mapping[int, Formula]) -> None:
        self._always, self.count = width, width + 1
        self._derived = derived
        self._negations: dict[int, int] = {}
        self._made: dict[Formula, int] = {}
        self._inlined: dict[int, list[int]] = {}
        self._tests: list[tuple[int, _Program]] = []
        self._gates: list[tuple[int, list[int], int]] = []
        for fact, formula in derived.items():
            self._gates.append((fact, [self.atom(formula)], 1))

    def precondition(self, action: GroundAction) -> list[int]:
        """List the atoms that an action needs. There is at least one."""
        atoms = [*action.true, *map(self._negation, action.false)]
        for test in action.tests:
            if id(test) not in self._inlined:
                is_small = isinstance(test, All) and (test.true | test.false).bit_count() + len(test.rest) <= _INLINED
                self._inlined[id(test)] = self._parts(test) if isinstance(test, All) and is_small else [self.atom(test)]
            atoms += self._inlined[id(test)]
        return atoms or [self._always]

    def atom(self, formula: Formula) -> int:
        """Give the atom that is true where a formula holds."""
        if (atom := self._made.get(formula)) is None:
            if isinstance(formula, Comparison):
                atom = self._comparison(formula)
            else:
                parts = self._parts(formula)
                atom = self._gate(parts, len(parts) if isinstance(formula, All) else 1)
            self._made[formula] = atom
        return atom

    def _parts(self, formula: All | Some | Count) -> list[int]:
        return [*indices(formula.true), *map(self._negation, indices(formula.false)), *map(self.atom, formula.rest)]

    def _negation(self, fact: int) -> int:
        if fact not in self._negations:
            is_false = [(fact, 0.0), (layout.CONSTANT, 0.0), (layout.EQUAL, 0.0)]
            self._negations[fact] = self._test(is_false) if fact in self._derived else self._new()
        return self._negations[fact]

    def _new(self) -> int:
        self.count += 1
        return self.count - 1

    def _gate(self, parts: list[int], needed: int) -> int:
        if needed <= 0 or len(parts) == needed == 1:
            return parts[0] if needed > 0 else self._always
        self._gates.append((self._new(), parts, needed))
        return self.count - 1

    def _test(self, program: _Program) -> int:
        self._tests.append((self._new(), program))
        return self.count - 1

    def _comparison(self, comparison: Comparison) -> int:
        """Make a bound on a count a gate, which guides the search. Any other comparison is only tested."""
        symbol, counted, limit = comparison.symbol, comparison.left, comparison.right
        if not isinstance(counted, Count) or support(limit) or symbol == "!=":
            return self._test(self._program(comparison))
        if symbol == "==":
            return self._gate([self.atom(Comparison(each, counted, limit)) for each in ("<=", ">=")], 2)
        size = counted.true.bit_count() + counted.false.bit_count() + len(counted.rest)
        passing = sum(Comparison(symbol, Count(counted.base + n), limit).holds(0) for n in range(size + 1))
        if symbol.startswith("<"):
            counted = Count(0, counted.false, counted.true, tuple(map(negation, counted.rest)))
        return self._gate(self._parts(counted), size + 1 - passing)

    def _program(self, number: Number | Comparison) -> _Program:
        if isinstance(number, Arithmetic | Comparison):
            return [*self._program(number.left), *self._program(number.right), (_INSTRUCTIONS[number.symbol], 0.0)]
        sums = chain.from_iterable(((atom, 0.0), (layout.ADD, 0.0)) for atom in self._parts(number))
        return [(layout.CONSTANT, number.base), *sums]

    def _computed(self) -> list[int]:
        return [atom for atom, _ in self._tests] + [atom for atom, _, _ in self._gates]

    def stored(self) -> Array:
        """Mark the atoms that are neither tests nor gates."""
        is_stored = np.ones(self.count, bool)
        is_stored[self._computed()] = False
        return is_stored

    def network(
        self, inputs: list[Sequence[int]], adds: list[Sequence[int]], deletes: list[Sequence[int]], effects: Array
    ) -> Network:
        """Lay out the rules of the actions and their conditional effects, with those of the tests and gates."""
        always, actions = self._always, len(effects) - 1
        first_test, first_gate = len(inputs), len(inputs) + len(self._tests)
        computed = self._computed()
        inputs = [*inputs, *[[always]] * len(self._tests), *(parts for _, parts, _ in self._gates)]
        readers, read = _pairs(inputs)
        needs = np.bincount(readers, minlength=len(inputs))
        needs[first_gate:] = [needed for _, _, needed in self._gates]
        negations = np.full(always + 1, -1)
        stored = {fact: atom for fact, atom in self._negations.items() if fact not in self._derived}
        negations[list(stored)] = list(stored.values())
        (adders, added), (deleters, deleted) = _pairs([*adds, *([atom] for atom in computed)]), _pairs(deletes)
        is_negated = negations[deleted] >= 0
        givers = np.concatenate([adders, deleters[is_negated]])
        given = np.concatenate([added, negations[deleted[is_negated]]])
        changers = np.concatenate([adders[adders < first_test], deleters])
        is_stored = self.stored()
        is_key = (readers < actions) & (read <= always) & is_stored[read]
        keys = _rarest(readers[is_key], read[is_key], np.full(actions, always))
        feeds = np.unique(read[readers >= first_gate])
        code = [each for _, program in self._tests for each in program]
        tests = np.repeat(np.arange(len(self._tests)), [len(program) for _, program in self._tests])
        return Network(
            always,
            first_test,
            first_gate,
            int(np.bincount(owners_of(effects)[changers]).max(initial=1)),
            inputs=table_from_pairs(readers, read, len(inputs)),
            outputs=table_from_pairs(givers, given, len(inputs)),
            deletes=table_from_pairs(deleters, deleted, first_test),
            users=table_from_pairs(read, readers, self.count),
            givers=table_from_pairs(given, givers, self.count),
            filed=table_from_pairs(keys, np.arange(actions), always + 1),
            effects=effects.astype(np.int32),
            needs=needs.astype(np.int32),
            negation=negations.astype(np.int32),
            feeds=feeds[is_stored[feeds]].astype(np.int32),
            code=table_from_pairs(tests, np.array([instruction for instruction, _ in code]), len(self._tests)),
            constants=np.array([0.0] * (len(self._tests) + 1) + [constant for _, constant in code]),
            keys=random_keys(always + 1),
        )


def owners_of(effects: Array) -> Array:
    """Give the action of each rule that is an action or a conditional effect, from a network's `effects`."""
    actions = np.arange(len(effects) - 1)
    return np.concatenate([actions, np.repeat(actions, np.diff(effects))])


def listed(table: Array, number: int) -> Array:
    """Give one of a table's lists."""
    return table[int(table[number]) : int(table[number + 1])]


def pairs_in(table: Array) -> tuple[Array, Array]:
    """Give the number of each item's list in a table, and the items."""
    return np.repeat(np.arange(table[0] - 1), np.diff(table[: table[0]])), table[table[0] :]


def random_keys(count: int) -> Array:
    """Give random numbers of 62 bits, the same on any machine."""
    return np.asarray(np.frombuffer(hashlib.shake_128().digest(8 * count), "<u8") >> 2, np.int64)


def table_of(lists: Sequence[Sequence[int]]) -> Array:
    """Make a table."""
    return table_from_pairs(*_pairs(lists), len(lists))


def _pairs(lists: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    """Flatten lists: give the number of each item's list, and the items."""
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    return np.repeat(np.arange(len(lists)), lengths), np.fromiter(chain.from_iterable(lists), np.int64)


def table_from_pairs(owners: Array, items: Array, count: int) -> Array:
    """Make the table in which each item is on its owner's list, in the order given."""
    ends = np.cumsum([count + 1, *np.bincount(owners, minlength=count).tolist()])
    return np.concatenate([ends, items[np.argsort(owners, kind="stable")]]).astype(np.int32)


def _rarest(readers: Array, read: Array, keys: Array) -> Array:
    """Give each reader's key the fact that it reads and that fewest others do."""
    order = np.lexsort((np.bincount(read)[read], readers))
    owners, firsts = np.unique(readers[order], return_index=True)
    keys[owners] = read[order][firsts]
    return keys
