"""A domain's updates as the kernels need them, and the rules that may help each numeric test."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from errandry.logic.effects import Update
from errandry.logic.formulas import TRUE, Formula, Number, support
from errandry.logic.numbers import Fluent
from errandry.logic.schemas import GroundAction
from errandry_planners.kernels.layout import CONDITION, FLUENT, PROGRAM, UPDATE_FIELDS
from errandry_planners.search.arrays import Array, table_from_pairs
from errandry_planners.search.atoms import Atoms, Program, reads_atoms
from errandry_planners.search.trends import demand, movement, threshold, trend, updates_of

_DIRECTIONS = {"increase": 1, "decrease": -1, "assign": 0}
_MAX_PAIRS = 300_000
"""Of a test and a rule that may help it. Past this, the tests that have the most are taken to be one step away."""


class Updates:
    """The collector of the updates of those fluents that some condition depends on.

    Attributes:
        unread: The other fluents that change.
        programs: Of the amounts.
    """

    def __init__(self, actions: Sequence[GroundAction], goals: Sequence[Formula], atoms: Atoms) -> None:
        self._read = 0
        if any(each.effects and updates_of(each) for each in actions):
            self._read = demand([each._replace(costs=()) if each.costs else each for each in actions], goals).either
        self._atoms = atoms
        self.unread: set[Fluent] = set()
        self.programs: list[Program] = []
        self._amounts: dict[Number, int] = {}
        self._rows: list[tuple[int, int, int, int, int]] = []
        self._raisers: defaultdict[int, list[int]] = defaultdict(list)
        self._lowerers: defaultdict[int, list[int]] = defaultdict(list)
        self._floors: dict[int, float] = {}
        self._trend = cache(lambda atom: trend(atoms.numeric[atom]))

    @property
    def are_constant(self) -> bool:
        """Whether no amount depends on the state."""
        return not any(map(support, self._amounts))

    def add(self, action: int, updates: Sequence[Update], inputs: Sequence[Sequence[int]]) -> list[Formula]:
        """Take an action's updates, and give the conditions of the rules that must follow `inputs` for them.

        An amount that reads an atom has a rule too, which makes a search derive the atoms first.
        """
        atoms, conditions = self._atoms, list[Formula]()
        for update in updates:
            if not update.fluent.digits & self._read:
                self.unread.add(update.fluent)
                continue
            fluent = atoms.fluents.setdefault(update.fluent, len(atoms.fluents))
            if (program := self._amounts.setdefault(update.amount, len(self.programs))) == len(self.programs):
                self.programs.append(atoms.program(update.amount))
            rule = action
            if update.test != TRUE or reads_atoms(self.programs[program]):
                rule = len(inputs) + len(conditions)
                conditions.append(update.test)
            self._rows.append((action, fluent, _DIRECTIONS[update.kind], atoms.atom(update.test), program))
            up, down = movement(update)
            self._raisers[fluent] += [rule] if up else []
            self._lowerers[fluent] += [rule] if down else []
            if down and (update.kind == "decrease" or not up):
                self._floors[fluent] = min(self._floors.get(fluent, math.inf), self._floor(update, inputs[action]))
        return conditions

    def _floor(self, update: Update, precondition: Sequence[int]) -> float:
        """Find the least that an update leaves. It is taken to be 0 where the guard is no plain threshold."""
        numeric, mask = self._atoms.numeric, update.fluent.mask
        guards = [threshold(numeric[atom]) for atom in precondition if atom in numeric and self._trend(atom).up & mask]
        left = (
            each[1] - abs(update.amount.value(0)) if each and not support(update.amount) else 0.0 for each in guards
        )
        return max(left, default=-math.inf)

    def floors(self) -> Array:
        """Give a relaxation's."""
        floors = np.array([self._floors.get(fluent, math.nan) for fluent in range(len(self._atoms.fluents))])
        return np.where(np.isfinite(floors), floors, math.nan) if np.isfinite(floors).any() else floors[:0]

    def refills(self) -> list[list[int]]:
        """List the rules that may raise each fluent."""
        return [self._raisers[fluent] for fluent in range(len(self._atoms.fluents))]

    def helpers(self) -> dict[int, list[int]]:
        """Give the rules that may bring each numeric test nearer, by its atom."""
        atoms, found = self._atoms, dict[int, list[int]]()
        fluents, shared = list(atoms.fluents), dict[tuple[int, int], list[int]]()
        for atom, program in atoms.tests:
            if atom in atoms.numeric:
                if (wants := self._trend(atom)) not in shared:
                    read = [FLUENT - instruction for instruction, _ in program if instruction <= FLUENT]
                    lists = [self._raisers[each] for each in read if fluents[each].mask & wants.up]
                    lists += [self._lowerers[each] for each in read if fluents[each].mask & wants.down]
                    shared[wants] = sorted({rule for rules in lists for rule in rules})
                found[atom] = shared[wants]
        while sum(map(len, found.values())) > _MAX_PAIRS:
            most = max(map(len, found.values()))
            found = {atom: rules for atom, rules in found.items() if len(rules) < most}
        return found

    def table(self, actions: int, renumbered: Array, first_program: int) -> Array:
        """Give a network's `updates`."""
        rows = np.array(self._rows, np.int64).reshape(-1, 1 + UPDATE_FIELDS)
        owners, fields = rows[:, 0], rows[:, 1:]
        fields[:, CONDITION] = renumbered[fields[:, CONDITION]]
        fields[:, PROGRAM] += first_program
        return table_from_pairs(np.repeat(owners, UPDATE_FIELDS), fields.ravel(), actions)
