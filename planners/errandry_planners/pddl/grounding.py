"""A PDDL description to a search problem.

An action's parameters are filled by joining the facts that never change, so impossible actions are never made. Plain
literals become masks here; anything else goes through the executive's grounder.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from errandry.errors import InputError, Where, blaming
from errandry.logic.effects import Effect
from errandry.logic.facts import Facts
from errandry.logic.formulas import All, join, union
from errandry.logic.grounding import MAX_FACTS, Grounder
from errandry.logic.model import MAX_ACTIONS
from errandry.logic.syntax import Atom, Expression, Junction, Not, Variable, bound, changed_atoms
from errandry_planners.pddl.description import Description, Members, Schema
from errandry_planners.search.problem import Domain, Op, Problem, operators

MAX_ACTIONS_TIMES_FACTS = 400_000_000
"""Each action keeps several masks with a bit for each fact, so this is at most about 500 MB."""

_TOO_LARGE = "makes the problem too large: "
_Row = tuple[str, ...]


class GroundAction(NamedTuple):
    """An action on objects."""

    name: str
    objects: _Row

    def __str__(self) -> str:
        return f"({' '.join((self.name, *self.objects))})"


def ground(description: Description) -> tuple[Problem, Facts]:
    """Ground a description. The table names the problem's bits."""
    schemas = description.schemas.values()
    changing = {atom.predicate for schema in schemas for atom in changed_atoms(schema.effects)}
    tables: dict[str, list[_Row]] = {name: [] for name in description.predicates if name not in changing}
    fixed = [atom for atom in description.facts if atom.predicate in tables]
    for atom in fixed:
        tables[atom.predicate].append(atom.terms)
    facts = Facts()
    grounder = Grounder(facts, description.members, tables, fixed)
    with blaming(description.goal_where and Where(description.goal_where.file), f"the first state {_TOO_LARGE}"):
        start = union(grounder.bit(atom, {}) for atom in description.facts if atom.predicate in changing)
    ops: list[Op] = []
    for schema in schemas:
        with blaming(schema.where, f"the action '{schema.name}' {_TOO_LARGE}"):
            for op in _ground_schema(schema, description, tables, grounder):
                ops.append(op)
                _check_size(len(ops), len(facts.listed))
    with blaming(description.goal_where, f"the goal {_TOO_LARGE}"):
        goal = grounder.formula(description.goal, {})
        _check_size(len(ops), len(facts.listed))
    domain = Domain(ops, goal, len(facts.listed))
    return Problem(domain, start, domain.ops), facts


def _conjuncts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Junction) and expression.kind == "and":
        return [each for part in expression.parts for each in _conjuncts(part)]
    return [expression]


def _ground_schema(
    schema: Schema, description: Description, tables: Mapping[str, list[_Row]], grounder: Grounder
) -> Iterator[Op]:
    requires = _conjuncts(schema.requires)
    joined = [part for part in requires if isinstance(part, Atom) and part.predicate in tables]
    columns, rows = _bindings(schema, joined, tables, description.members)

    def masks(parts: Sequence[Expression]) -> tuple[list[int], list[int], Expression | None]:
        """Give every row's positive and negative literals, and the parts that are not literals."""
        found, rest = [[0] * len(rows), [0] * len(rows)], []
        for part in parts:
            atom = part.body if isinstance(part, Not) else part
            if isinstance(atom, Atom) and atom.predicate not in tables:
                keys = list(map(_picker(atom.terms, columns), rows))
                bits = dict.fromkeys(keys, 0)
                for key in bits:
                    bits[key] = grounder.facts.bit(atom.predicate, key)
                    _check_size(len(rows), len(grounder.facts.listed))
                side = atom is not part
                found[side] = [mask | bits[key] for mask, key in zip(found[side], keys, strict=True)]
            elif part not in joined:
                rest.append(part)
        return found[0], found[1], Junction("and", tuple(rest)) if rest else None

    *needed, condition = masks(requires)
    *changed, effects = masks(_conjuncts(schema.effects))
    arguments = _picker([variable for variable, _ in schema.parameters], columns)
    for row, true, false, add, delete in zip(rows, *needed, *changed, strict=True):
        action = GroundAction(schema.name, arguments(row))
        if not (condition or effects or description.uses_costs):
            if not true & false:
                yield Op(action, 1.0, true, false, add, delete)
            continue
        binding = dict(zip(columns, row, strict=True))
        cost = _cost(schema, binding, description)
        formula = join(All, (All(true, false), grounder.formula(condition, binding) if condition else All()))
        more = grounder.effect(effects, binding) if effects else Effect()
        if not math.isnan(cost):
            yield from operators(action, cost, formula, Effect(add | more.add, delete | more.delete, more.when))


def _cost(schema: Schema, binding: Mapping[str, str], description: Description) -> float:
    """Without a metric every action costs 1. A function with no value gives nan, and rules the action out."""
    if not description.uses_costs:
        return 1.0
    return math.fsum(
        description.values.get(Atom(each.predicate, bound(each.terms, binding)), math.nan)
        if isinstance(each, Atom)
        else each
        for each in schema.costs
    )


def _picker(terms: Sequence[str], columns: Sequence[str]) -> Callable[[_Row], _Row]:
    """Make a function that reads these terms' objects out of a row."""
    if any(type(term) is not Variable for term in terms):
        return lambda row: bound(tuple(terms), dict(zip(columns, row, strict=True)))
    positions = [columns.index(term) for term in terms]
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def _bindings(
    schema: Schema, atoms: Sequence[Atom], tables: Mapping[str, list[_Row]], members: Members
) -> tuple[list[str], list[_Row]]:
    """Join the fixed facts that an action needs, then give each parameter that is left every object of its type."""
    kinds: dict[str, str] = dict(schema.parameters)
    columns: list[str] = []
    rows: list[_Row] = [()]
    pending = list(atoms)

    def fresh(atom: Atom) -> list[str]:
        return [term for term in dict.fromkeys(atom.terms) if term in kinds and term not in columns]

    while pending:
        atom = min(pending, key=lambda each: (bool(fresh(each)), set(each.terms).isdisjoint(columns), len(fresh(each))))
        pending.remove(atom)
        new, table = fresh(atom), tables[atom.predicate]
        for position, term in enumerate(atom.terms):
            if term not in kinds or (term in new and kinds[term] != "object"):
                allowed = set(members[kinds[term]]) if term in kinds else {term}
                table = [fact for fact in table if fact[position] in allowed]
            if (earlier := atom.terms.index(term)) != position:
                table = [fact for fact in table if fact[position] == fact[earlier]]
        old = [term for term in dict.fromkeys(atom.terms) if term in columns]
        key_of_fact, new_of_fact, key_of_row = _picker(old, atom.terms), _picker(new, atom.terms), _picker(old, columns)
        index = defaultdict(list)
        for fact in dict.fromkeys(table):
            index[key_of_fact(fact)].append(new_of_fact(fact))
        matches = [index[key_of_row(row)] for row in rows]
        _check_size(sum(map(len, matches)))
        rows = [row + more for row, found in zip(rows, matches, strict=True) for more in found]
        columns += new
    for variable in [each for each in kinds if each not in columns]:
        _check_size(len(rows) * len(members[kinds[variable]]))
        rows = [(*row, each) for row in rows for each in members[kinds[variable]]]
        columns.append(variable)
    return columns, rows


def _check_size(actions: int, facts: int = 0) -> None:
    if actions > MAX_ACTIONS:
        raise InputError(f"there are more than {MAX_ACTIONS:,} ground actions")
    if facts > MAX_FACTS:
        raise InputError(f"there are more than {MAX_FACTS:,} ground facts")
    if actions * facts > MAX_ACTIONS_TIMES_FACTS:
        raise InputError(f"ground actions times ground facts come to more than {MAX_ACTIONS_TIMES_FACTS:,}")
