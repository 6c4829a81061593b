"""What a PDDL domain and problem say, in the executive's own syntax."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from errandry.errors import Where
from errandry.logic.joins import Row
from errandry.logic.schemas import Schema, VariableCost
from errandry.logic.syntax import ALWAYS, Atom, Expression, Variable

TOO_LARGE = "makes the problem too large: "


class ActionDefinition(NamedTuple):
    """An action. Its cost is the sum of numbers and of functions that the problem gives values."""

    name: str
    parameters: Sequence[tuple[Variable, str]]
    requires: Expression
    effects: Expression
    costs: Sequence[float | Atom]
    where: Where


class Rule(NamedTuple):
    """One way for a derived predicate to hold."""

    parameters: Sequence[tuple[Variable, str]]
    body: Expression
    where: Where


class Members(dict[str, list[str]]):
    """The objects of each type, found when it is first asked for. A type of the form `a|b` is `(either a b)`."""

    def __init__(self) -> None:
        self.supertypes: dict[str, set[str]] = {"object": set()}
        self.objects: dict[str, set[str]] = {}
        """The types that each is declared with."""

    def subtypes(self, kind: str) -> set[str]:
        """Give a type and all those below it."""
        kinds = set(kind.split("|"))
        while more := {name for name, parents in self.supertypes.items() if parents & kinds} - kinds:
            kinds |= more
        return set(self.supertypes) if "object" in kinds else kinds

    def __missing__(self, kind: str) -> list[str]:
        kinds = self.subtypes(kind)
        self[kind] = [name for name, own in self.objects.items() if own & kinds]
        return self[kind]


@dataclass
class Description:
    """A domain and a problem. `predicates` and `functions` give the types of their parameters."""

    name: str = ""
    members: Members = field(default_factory=Members)
    predicates: dict[str, list[str]] = field(default_factory=dict)
    functions: dict[str, list[str]] = field(default_factory=lambda: {"total-cost": []})
    actions: dict[str, ActionDefinition] = field(default_factory=dict)
    rules: dict[str, list[Rule]] = field(default_factory=dict)
    facts: list[Atom] = field(default_factory=list)
    values: dict[str, dict[Row, float]] = field(default_factory=lambda: defaultdict(dict))
    goal: Expression = ALWAYS
    goal_where: Where | None = None
    uses_costs: bool = False

    def priced_schemas(self) -> list[Schema]:
        """Give the actions with their costs. Without a metric every one costs 1."""
        schemas = []
        for name, parameters, requires, effects, costs, where in self.actions.values():
            costs = costs if self.uses_costs else [1.0]
            fixed = math.fsum(each for each in costs if not isinstance(each, Atom))
            variable = [
                VariableCost(each.terms, self.values[each.predicate]) for each in costs if isinstance(each, Atom)
            ]
            blame = f"the action '{name}' {TOO_LARGE}"
            schemas.append(Schema(name, parameters, requires, effects, fixed, where, blame, variable))
        return schemas
