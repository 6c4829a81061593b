"""What a PDDL domain and problem say, in the executive's own syntax."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from errandry.errors import Where
from errandry.logic.joins import Row
from errandry.logic.syntax import ALWAYS, Atom, Expression, Variable
from errandry_planners.pddl.metric import TOTAL_COST, TOTAL_TIME

TOO_LARGE = "makes the problem too large: "


class ActionDefinition(NamedTuple):
    """An action, whose effects include those on the metric."""

    name: str
    parameters: Sequence[tuple[Variable, str]]
    requires: Expression
    effects: Expression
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
    """A domain and a problem. `predicates` and `functions` give the types of their parameters.

    The `metric` is to be minimised. Where the problem has none, every action costs 1.
    """

    name: str = ""
    members: Members = field(default_factory=Members)
    predicates: dict[str, list[str]] = field(default_factory=dict)
    functions: dict[str, list[str]] = field(default_factory=lambda: {TOTAL_COST.name: []})
    actions: dict[str, ActionDefinition] = field(default_factory=dict)
    rules: dict[str, list[Rule]] = field(default_factory=dict)
    facts: list[Atom] = field(default_factory=list)
    values: dict[str, dict[Row, float]] = field(default_factory=lambda: defaultdict(dict))
    goal: Expression = ALWAYS
    goal_where: Where | None = None
    metric: Expression = TOTAL_TIME
    metric_where: Where | None = None

    def first_value(self, name: str, objects: Row) -> float:
        """Give a function's first value, or NaN."""
        return self.values[name].get(objects, 0.0 if name == TOTAL_COST.name else math.nan)
