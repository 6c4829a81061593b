"""A domain as the kernels' arrays."""

import math
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from errandry.logic.formulas import Formula, conjuncts, indices
from errandry.logic.garbage import without_collection
from errandry.logic.numbers import FIELD_BITS
from errandry.logic.schemas import GroundAction
from errandry_planners.kernels.layout import UPDATE_FIELDS, WORD_BITS, WORDS, Network
from errandry_planners.search.arrays import Array, flattened, owners_of, random_keys, table_from_pairs, table_of
from errandry_planners.search.atoms import Atoms
from errandry_planners.search.updates import Updates

_LARGEST_WEIGHT = 10**7


class Encoding:
    """A domain's network, and what the searches need beside it.

    Attributes:
        facts: The bit of each in a state. The digits of fluents are left out.
        fluents: Those that something reads.
        targets: The goal's atoms, and `goals` the formula of each.
        costs: By action, and `weights` the same in whole numbers.
        is_exact: Whether each weight is the cost to a millionth in any state, so the lightest plan is the cheapest.
        is_stored: By atom: whether it is a fact or a negation, and not computed from those.
        is_monotone: Whether a rule can help only by its outputs.
        kinds: A number for each action's name.
        floors, refills: As in a `Relaxation`.
    """

    @without_collection()
    def __init__(
        self, actions: Sequence[GroundAction], goal: Formula, width: int, derived: Mapping[int, Formula]
    ) -> None:
        atoms = Atoms(width, derived)
        inputs = [
            atoms.precondition(each) if each.false or each.tests or not each.true else each.true for each in actions
        ]
        updates = Updates(actions, [goal, *derived.values()], atoms)
        adds, deletes, counts = [each.add for each in actions], [each.delete for each in actions], [0] * len(actions)
        for number in [number for number, each in enumerate(actions) if each.effects]:
            effect = actions[number].effect()
            adds[number], deletes[number] = [*indices(effect.add)], [*indices(effect.delete)]
            conditional = [*((test, 0, 0) for test in updates.add(number, effect.updates, inputs)), *effect.when]
            counts[number] = len(conditional)
            for test, add, delete in conditional:
                inputs.append([*inputs[number], atoms.atom(test)])
                adds.append([*indices(add)])
                deletes.append([*indices(delete)])
        self.goals = conjuncts(goal)
        targets = [atoms.atom(each) for each in self.goals]
        renumbered = self._lay_out(atoms, updates, inputs, adds, deletes, len(actions) + np.cumsum([0, *counts]))
        self.targets = renumbered[targets].astype(np.int32)
        self.fluents, self.floors, self.refills = list(atoms.fluents), updates.floors(), table_of(updates.refills())
        numeric_tests = self.atoms - self.network.first_numeric
        self.is_monotone = self.network.first_gate == len(actions) + numeric_tests and updates.are_constant
        self._varying = {number: each for number, each in enumerate(actions) if each.costs}
        self._weigh(np.array([each.cost for each in actions], np.float64))
        names: dict[str, int] = {}
        self.kinds = np.array([names.setdefault(each.name, len(names)) for each in actions], np.int32)

    def priced(self, state: int) -> "Encoding":
        """Give it with the costs that the actions have in a state, which stand for those in all."""
        if not self._varying:
            return self
        other, costs = copy(self), self.costs.copy()
        costs[list(self._varying)] = [each.cost_in(state) for each in self._varying.values()]
        other._weigh(np.nan_to_num(costs, posinf=0.0))
        return other

    def _weigh(self, costs: Array) -> None:
        scale = 10.0 ** math.floor(math.log10(_LARGEST_WEIGHT / (costs.max(initial=0.0) or 1.0)))
        self.costs, self.weights = costs, np.rint(costs * scale).astype(np.int64)
        self.is_exact = not self._varying and np.allclose(self.weights, costs * scale, rtol=1e-6, atol=0)
        self.weights //= np.gcd.reduce(self.weights, initial=0) or 1

    def _number(self, atoms: Atoms, updates: Updates, numeric: list[int]) -> Array:
        """Give each atom its number in the network, where fluents' digits have none and numeric tests come last."""
        is_first = np.ones(atoms.count, bool)
        for fluent in {*atoms.fluents, *updates.unread}:
            is_first[fluent.index + 1 : fluent.index + FIELD_BITS] = False
        is_first[numeric] = False
        order = np.concatenate([np.flatnonzero(is_first), np.array(numeric, np.int64)])
        self.facts, self.atoms = order[order < atoms.always], len(order)
        renumbered = np.zeros(atoms.count, np.int64)
        renumbered[order] = np.arange(len(order))
        return renumbered

    def _lay_out(
        self,
        atoms: Atoms,
        updates: Updates,
        inputs: list[Sequence[int]],
        adds: list[Sequence[int]],
        deletes: list[Sequence[int]],
        effects: Array,
    ) -> Array:
        """Make the network of the actions' rules, and those of the tests and gates. Give the atoms' new numbers."""
        helpers_by_test = updates.helpers()
        renumbered = self._number(atoms, updates, list(helpers_by_test))

        def pairs(lists: Sequence[Sequence[int]]) -> tuple[Array, Array]:
            rules, items = flattened(lists)
            return rules, renumbered[items]

        always, actions = len(self.facts), len(effects) - 1
        first_test, first_gate = len(inputs), len(inputs) + len(atoms.tests)
        computed = [atom for atom, _ in atoms.tests] + [atom for atom, _, _ in atoms.gates]
        inputs = [*inputs, *[[atoms.always]] * len(atoms.tests), *(parts for _, parts, _ in atoms.gates)]
        readers, read = pairs(inputs)
        needs = np.bincount(readers, minlength=len(inputs))
        needs[first_test:first_gate] = [1 + (atom in helpers_by_test) for atom, _ in atoms.tests]  # 2 is never met
        needs[first_gate:] = [needed for _, _, needed in atoms.gates]
        self.is_stored = is_stored = np.ones(self.atoms, bool)
        is_stored[renumbered[computed]] = False
        negations = np.full(always + 1, -1)
        facts, opposites = renumbered[list(atoms.negations)], renumbered[list(atoms.negations.values())]
        negations[facts] = np.where(is_stored[opposites], opposites, -1)
        (adders, added), (deleters, deleted) = pairs([*adds, *([atom] for atom in computed)]), pairs(deletes)
        helped, helpers = flattened(list(helpers_by_test.values()))
        first_numeric, is_negated = self.atoms - len(helpers_by_test), negations[deleted] >= 0
        givers = np.concatenate([helpers, adders, deleters[is_negated]])
        given = np.concatenate([first_numeric + helped, added, negations[deleted[is_negated]]])
        changers = np.concatenate([adders[adders < first_test], deleters])
        is_key = (readers < actions) & (read <= always) & is_stored[read]
        keys = _rarest(readers[is_key], read[is_key], np.full(actions, always))
        feeds = np.unique(read[readers >= first_gate])
        programs = [*(program for _, program in atoms.tests), *updates.programs]
        numbers, code = flattened([[instruction for instruction, _ in program] for program in programs])
        code[code >= 0] = renumbered[code[code >= 0]]
        rows = updates.table(actions, renumbered, len(atoms.tests))
        words = WORDS * int(np.diff(rows[: actions + 1]).max(initial=0)) // UPDATE_FIELDS
        self.network = Network(
            always,
            first_test,
            first_gate,
            first_numeric,
            len(atoms.fluents),
            int(np.bincount(owners_of(effects)[changers]).max(initial=1)) + words,
            inputs=table_from_pairs(readers, read, len(inputs)),
            outputs=table_from_pairs(givers, given, len(inputs)),
            deletes=table_from_pairs(deleters, deleted, first_test),
            users=table_from_pairs(read, readers, self.atoms),
            givers=table_from_pairs(given, givers, self.atoms),
            filed=table_from_pairs(keys, np.arange(actions), always + 1),
            effects=effects.astype(np.int32),
            needs=needs.astype(np.int32),
            negation=negations.astype(np.int32),
            feeds=feeds[is_stored[feeds]].astype(np.int32),
            code=table_from_pairs(numbers, code, len(programs)),
            constants=np.array([0.0] * (len(programs) + 1) + [value for each in programs for _, value in each]),
            updates=rows,
            keys=random_keys(always + 1 + WORDS * WORD_BITS * len(atoms.fluents)),
        )
        return renumbered


def _rarest(readers: Array, read: Array, keys: Array) -> Array:
    """Give each reader's key the fact that it reads and that fewest others do."""
    order = np.lexsort((np.bincount(read)[read], readers))
    owners, firsts = np.unique(readers[order], return_index=True)
    keys[owners] = read[order][firsts]
    return keys
