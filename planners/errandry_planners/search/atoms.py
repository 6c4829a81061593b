"""Conditions as atoms: facts, their negations, gates and tests."""

from collections.abc import Mapping
from itertools import chain

from errandry.logic.formulas import (
    All,
    Arithmetic,
    Comparison,
    Count,
    Formula,
    Number,
    Some,
    indices,
    negation,
    support,
)
from errandry.logic.numbers import Fluent
from errandry.logic.schemas import GroundAction
from errandry_planners.kernels import layout

_INSTRUCTIONS = {
    "+": layout.ADD,
    "-": layout.SUBTRACT,
    "*": layout.MULTIPLY,
    "/": layout.DIVIDE,
    "min": layout.MINIMUM,
    "max": layout.MAXIMUM,
    "if": layout.IF,
    "==": layout.EQUAL,
    "!=": layout.UNEQUAL,
    "<": layout.LESS,
    "<=": layout.AT_MOST,
    ">": layout.GREATER,
    ">=": layout.AT_LEAST,
}
_INLINED = 8
"""A conjunction of more parts than this is a gate, which actions share."""

Program = list[tuple[int, float]]
"""Instructions, each with its constant."""


class Atoms:
    """The atoms that conditions come to, each made when it is first needed.

    Attributes:
        fluents: The number of each that a program reads.
        numeric: The comparison of each test that reads only fluents.
    """

    def __init__(self, width: int, derived: Mapping[int, Formula]) -> None:
        self.always, self.count = width, width + 1
        self._derived = derived
        self.negations: dict[int, int] = {}
        self._made: dict[Formula, int] = {}
        self._inlined: dict[int, list[int]] = {}
        self.tests: list[tuple[int, Program]] = []
        self.gates: list[tuple[int, list[int], int]] = []
        self.fluents: dict[Fluent, int] = {}
        self.numeric: dict[int, Comparison] = {}
        for fact, formula in derived.items():
            self.gates.append((fact, [self.atom(formula)], 1))

    def precondition(self, action: GroundAction) -> list[int]:
        """List the atoms that an action needs. There is at least one."""
        atoms = [*action.true, *map(self._negation, action.false)]
        for test in action.tests:
            if id(test) not in self._inlined:
                is_small = isinstance(test, All) and (test.true | test.false).bit_count() + len(test.rest) <= _INLINED
                self._inlined[id(test)] = self._parts(test) if isinstance(test, All) and is_small else [self.atom(test)]
            atoms += self._inlined[id(test)]
        return atoms or [self.always]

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
        if fact not in self.negations:
            is_false = [(fact, 0.0), (layout.CONSTANT, 0.0), (layout.EQUAL, 0.0)]
            self.negations[fact] = self._test(is_false) if fact in self._derived else self._new()
        return self.negations[fact]

    def _new(self) -> int:
        self.count += 1
        return self.count - 1

    def _gate(self, parts: list[int], needed: int) -> int:
        if needed <= 0 or len(parts) == needed == 1:
            return parts[0] if needed > 0 else self.always
        self.gates.append((self._new(), parts, needed))
        return self.count - 1

    def _test(self, program: Program) -> int:
        self.tests.append((self._new(), program))
        return self.count - 1

    def _comparison(self, comparison: Comparison) -> int:
        """Make a bound on a count a gate, and one on fluents a numeric test. Those guide the search."""
        symbol, counted, limit = comparison.symbol, comparison.left, comparison.right
        is_count = isinstance(counted, Count) and not support(limit) and symbol != "!="
        program = [] if is_count else self.program(comparison)
        if reads_atoms(program):
            return self._test(program)
        if symbol in ("==", "!="):
            sides = ("<=", ">=") if symbol == "==" else ("<", ">")
            return self._gate([self.atom(Comparison(each, counted, limit)) for each in sides], 1 + (symbol == "=="))
        if not (is_count and isinstance(counted, Count)):
            self.numeric[self._test(program)] = comparison
            return self.count - 1
        size = counted.true.bit_count() + counted.false.bit_count() + len(counted.rest)
        passing = sum(Comparison(symbol, Count(counted.base + n), limit).holds(0) for n in range(size + 1))
        if symbol.startswith("<"):
            counted = Count(0, counted.false, counted.true, tuple(map(negation, counted.rest)))
        return self._gate(self._parts(counted), size + 1 - passing)

    def program(self, number: Number | Comparison) -> Program:
        """Write a number in postfix."""
        if isinstance(number, Fluent):
            return [(layout.FLUENT - self.fluents.setdefault(number, len(self.fluents)), 0.0)]
        if isinstance(number, Arithmetic | Comparison):
            return [*self.program(number.left), *self.program(number.right), (_INSTRUCTIONS[number.symbol], 0.0)]
        sums = chain.from_iterable(((atom, 0.0), (layout.ADD, 0.0)) for atom in self._parts(number))
        return [(layout.CONSTANT, number.base), *sums]


def reads_atoms(program: Program) -> bool:
    """Tell whether a program reads anything but fluents and constants."""
    return any(instruction >= 0 for instruction, _ in program)
