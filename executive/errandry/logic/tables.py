"""A world's objects and fixed facts as relations, and the patterns over them that a condition implies."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from errandry.errors import InputError
from errandry.logic.joins import Join, Pattern, Relation, Row
from errandry.logic.syntax import Atom, Expression, Junction, Not, Quantified, Same


class Tables:
    """What never changes in a world.

    Attributes:
        members: The objects of each type.
        fixed: The true facts of each predicate that never changes.
        constants: The quantities that never change.
        first_value: Gives any quantity's, from its name and objects, or NaN.
    """

    def __init__(
        self,
        objects: Iterable[str],
        members: Mapping[str, Sequence[str]],
        fixed: Collection[str],
        first_facts: Iterable[Atom],
        constants: Collection[str] = (),
        first_value: Callable[[str, Row], float] = lambda name, objects: math.nan,
    ) -> None:
        self.constants, self.first_value = constants, first_value
        self.members = members
        self.fixed = relations_of(fixed, first_facts)
        self._ranks = {name: rank for rank, name in enumerate(objects)}
        self._identity = Relation((name, name) for name in self._ranks)
        self._types: dict[str, Relation] = {}

    def ranges(self, variables: Iterable[tuple[str, str]]) -> dict[str, Relation]:
        """Give the objects of each variable, from the name of its type."""
        return {variable: self._of_type(kind) for variable, kind in variables}

    def ordered(self, rows: Iterable[Row]) -> list[Row]:
        """Sort rows by the order in which the world gave its objects."""
        rank = self._ranks.__getitem__
        return sorted(rows, key=lambda row: tuple(map(rank, row)))

    def patterns(self, condition: Expression, wanted: bool, reached: Mapping[str, Relation]) -> list[Pattern]:
        """List patterns that hold wherever a condition may have the wanted value.

        `reached` has the facts that may ever be true, for some of the predicates that change.
        """
        match condition:
            case Atom(predicate, terms) if predicate in self.fixed:
                return [Pattern(self.fixed[predicate], terms, wanted)]
            case Atom(predicate, terms) if wanted and predicate in reached:
                return [Pattern(reached[predicate], terms)]
            case Same(left, right):
                return [Pattern(self._identity, (left, right), wanted)]
            case Not(body):
                return self.patterns(body, not wanted, reached)
            case Junction(kind, parts) if (kind == "and") == wanted or len(parts) == 1:
                return [pattern for part in parts for pattern in self.patterns(part, wanted, reached)]
            case Junction(parts=parts):
                return _union([self.patterns(part, wanted, {}) for part in parts], ())
            case Quantified(kind, variables) if (kind == "any") == wanted:
                return _union([self.patterns(condition.instance, wanted, {})], dict(variables))
        return []

    def _of_type(self, kind: str) -> Relation:
        if kind not in self._types:
            self._types[kind] = Relation((name,) for name in self.members[kind])
        return self._types[kind]


def relations_of(predicates: Iterable[str], facts: Iterable[Atom]) -> dict[str, Relation]:
    """Sort the facts of some predicates into a relation for each."""
    relations = {name: Relation() for name in predicates}
    for atom in facts:
        if atom.predicate in relations:
            relations[atom.predicate].rows[atom.terms] = None
    return relations


def _union(branches: Sequence[Sequence[Pattern]], dropped: Collection[str]) -> list[Pattern]:
    """Give one pattern that holds where some branch does, on the variables that each binds, less the `dropped`."""
    branches = [[pattern for pattern in branch if pattern.wanted] for branch in branches]
    bound = [dict.fromkeys(variable for pattern in branch for variable in pattern.variables) for branch in branches]
    shared = [name for own in bound[:1] for name in own if name not in dropped and all(name in each for each in bound)]
    with suppress(InputError):  # too many rows: the condition is still tested when it is ground
        if shared:
            return [Pattern(Relation(row for branch in branches for row in Join(branch, shared, {})()), tuple(shared))]
    return []
