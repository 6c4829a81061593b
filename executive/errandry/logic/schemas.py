"""Actions with parameters, and their ground forms, which list facts by index and so stay small in a large world."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from errandry.errors import InputError, Where
from errandry.logic.effects import Effect, Update
from errandry.logic.formulas import FALSE, TRUE, All, Formula, Number, join, mask_of, support
from errandry.logic.grounding import Grounder
from errandry.logic.joins import Row, picker, term_picker
from errandry.logic.syntax import Atom, Binding, Expression, Junction, Not, Same, Variable, mentioned_terms, show

_CELLS_PER_PART = 4
"""An index in a ground action takes less memory than a part of a formula."""


class VariableCost(NamedTuple):
    """A cost that depends on some terms. Where it has no value, the action cannot start."""

    terms: Row
    values: Mapping[Row, float]


class Schema(NamedTuple):
    """A skill or a PDDL action, with the name of each parameter's type.

    Attributes:
        cost: A number, or an expression that `requires` makes sure has a value.
        blame: How a message about its size begins.
        other_conditions: Those that are tested besides `requires`. Their facts get bits too.
        other_effects: What may happen besides `effects`, by a look or a fault.
    """

    name: str
    parameters: Sequence[tuple[Variable, str]]
    requires: Expression
    effects: Expression
    cost: Expression
    where: Where
    blame: str
    variable_costs: Sequence[VariableCost] = ()
    other_conditions: Sequence[Expression] = ()
    other_effects: Sequence[Expression] = ()


class GroundAction(NamedTuple):
    """A schema on objects. Its plain literals are indices of facts. The rest is in `tests` and `effects`.

    Actions share those parts where their objects allow, so a large formula is kept once. `cost` is the constant part of
    its cost, and `costs` are the parts that depend on the state.
    """

    name: str
    objects: Row
    cost: float
    true: Sequence[int] = ()
    false: Sequence[int] = ()
    add: Sequence[int] = ()
    delete: Sequence[int] = ()
    tests: Sequence[Formula] = ()
    effects: Sequence[Effect] = ()
    costs: Sequence[Number] = ()

    def cost_in(self, state: int) -> float:
        """Give its whole cost when it starts in a state. It is never less than 0."""
        return max(0.0, self.cost + sum(each.value(state) for each in self.costs)) if self.costs else self.cost

    def precondition(self) -> Formula:
        """Give its whole precondition, over bits."""
        literals = All(mask_of(self.true), mask_of(self.false))
        return join(All, (literals, *self.tests)) if self.tests else literals

    def effect(self) -> Effect:
        """Give its whole effect, over bits."""
        add, delete = mask_of(self.add), mask_of(self.delete)
        when: tuple[tuple[Formula, int, int], ...] = ()
        updates: tuple[Update, ...] = ()
        for each in self.effects:
            add, delete, when, updates = add | each.add, delete | each.delete, when + each.when, updates + each.updates
        return Effect(add, delete & ~add, when, updates)


class _Memo(dict[Row, Any]):
    def __init__(self, make: Callable[[Row], Any]) -> None:
        self._make = make

    def __missing__(self, key: Row) -> Any:
        made = self[key] = self._make(key)
        return made


def instantiate(schema: Schema, rows: Sequence[Row], grounder: Grounder) -> list[GroundAction]:
    """Ground a schema on some rows of objects, less those that the fixed facts rule out.

    It works a column at a time: each conjunct is ground once for each choice of the parameters that it mentions.
    """
    variables = [variable for variable, _ in schema.parameters]
    columns: list[Iterable[Any]] = []
    places: dict[str, list[int]] = {name: [] for name in (*GroundAction._fields[3:], "")}

    def add_column(field: str, terms: Sequence[str], make: Callable[[Row], Any]) -> None:
        places[field].append(len(columns))
        columns.append(map(_Memo(make).__getitem__, map(term_picker(terms, variables), rows)))

    def add_compound(field: str, part: Expression, ground: Callable[[Expression, Binding], Any]) -> None:
        mentioned = {term for term in mentioned_terms(part) if type(term) is Variable}
        used = [variable for variable in variables if variable in mentioned]

        def make(objects: Row) -> Any:
            made = ground(part, dict(zip(used, objects, strict=True)))
            return made if field else None  # with no field, it is ground only to give its facts their bits

        add_column(field, used, make)

    def add_part(part: Expression, is_effect: bool) -> None:
        atom = part.body if isinstance(part, Not) else part
        if isinstance(atom, Same) or (isinstance(atom, Atom) and atom.predicate in grounder.fixed):
            return  # the join has tested it
        is_hidden = is_effect and isinstance(atom, Atom) and atom.predicate in grounder.facts.hidden_predicates
        if isinstance(atom, Atom) and not is_hidden and grounder.is_well_typed(atom, schema.parameters):
            field = (("true", "false"), ("add", "delete"))[is_effect][atom is not part]
            add_column(field, atom.terms, lambda objects: grounder.index(atom.predicate, objects))
        else:
            add_compound(*(("effects", part, grounder.effect) if is_effect else ("tests", part, grounder.formula)))

    for part in _conjuncts(schema.requires):
        add_part(part, is_effect=False)
    for part in schema.other_conditions:
        add_compound("", part, grounder.formula)
    for part in _conjuncts(schema.effects):
        add_part(part, is_effect=True)
    for part in schema.other_effects:
        add_compound("", part, grounder.effect)
    if not isinstance(schema.cost, int | float):
        add_compound("costs", schema.cost, grounder.number)
    grounder.quota.spend(len(rows) * len(columns) // _CELLS_PER_PART)
    cells = list(zip(*columns, strict=True)) if columns else [()] * len(rows)  # row by row, which numbers the facts
    fields = [map(picker(places[field]), cells) for field in GroundAction._fields[3:]]
    actions = map(GroundAction._make, zip(repeat(schema.name), rows, _costs(schema, variables, rows), *fields))
    possible = _possible(actions) if places["tests"] or places["false"] else actions
    return list(map(_priced, possible) if places["costs"] else possible)


def _conjuncts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Junction) and expression.kind == "and":
        return [each for part in expression.parts for each in _conjuncts(part)]
    return [expression]


def _costs(schema: Schema, variables: Sequence[str], rows: Sequence[Row]) -> Iterable[float]:
    parts = [
        map(each.values.__getitem__, map(term_picker(each.terms, variables), rows)) for each in schema.variable_costs
    ]
    fixed = repeat(schema.cost if isinstance(schema.cost, int | float) else 0.0)
    return map(math.fsum, zip(fixed, *parts, strict=False)) if parts else fixed


def _priced(action: GroundAction) -> GroundAction:
    """Work out a cost that does not depend on the state."""
    if any(map(support, action.costs)):
        return action
    cost = action.cost + sum(each.value(0) for each in action.costs)
    if not 0 <= cost < math.inf:
        raise InputError(f"the cost of {show(Atom(*action[:2]), {})} is {cost:g}, and must be 0 or more, and finite")
    return action._replace(cost=cost, costs=())


def _possible(actions: Iterable[GroundAction]) -> Iterator[GroundAction]:
    """Drop the actions whose preconditions are plainly false, and the tests that are plainly true."""
    for action in actions:
        if action.false and not set(action.false).isdisjoint(action.true):
            continue
        tests = tuple([test for test in action.tests if test is not TRUE])
        if not any(test is FALSE for test in tests):
            yield action if len(tests) == len(action.tests) else GroundAction(*action[:7], tests, *action[8:])
