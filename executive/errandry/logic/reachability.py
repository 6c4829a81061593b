"""The objects on which each schema may ever start: a Datalog fixed point that ignores deletes, found semi-naively."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import NamedTuple

from errandry.errors import InputError, blaming
from errandry.logic.joins import Join, Pattern, Relation, Row, term_picker
from errandry.logic.schemas import Schema
from errandry.logic.syntax import Atom, Either, Expression, Junction, Quantified, Variable
from errandry.logic.tables import Tables, relations_of

MAX_ACTIONS = 400_000
"""Planning takes about 1.3 kB for each."""
_FEW = 200
"""With fewer rows than this, a whole join is quicker than planning one for the news."""


@dataclass(eq=False)
class _Rule:
    """Wherever the patterns of `body` hold, each of the `heads` gets a row."""

    schema: Schema
    body: Sequence[Pattern]
    ranges: Mapping[str, Relation]
    heads: list[tuple[Relation, Callable[[Row], Row]]] = field(default_factory=list)
    joins: dict[tuple[int | None, int], Join] = field(default_factory=dict)
    count: int = 0

    def conclude(self, relation: Relation, terms: Row) -> None:
        """Add a head."""
        self.heads.append((relation, term_picker(terms, list(self.ranges))))

    def answers(self, relation: Relation | None, news: Relation) -> dict[Row, None]:
        """Find the values of the variables that use a relation's newest rows, and perhaps some more."""
        sizes = [len(each.relation.rows) for each in self.body if each.wanted]
        if not (all(sizes) and all(each.rows for each in self.ranges.values())):
            return {}
        is_whole = relation is None or 2 * len(news.rows) > len(relation.rows) or self.count + sum(sizes) < _FEW
        scale = (sum(sizes) // _FEW).bit_length()  # the best order of a join changes as its relations grow
        found: dict[Row, None] = {}
        for place in [None] if is_whole else [n for n, each in enumerate(self.body) if each.relation is relation]:
            if (place, scale) not in self.joins:
                others = [each for n, each in enumerate(self.body) if n != place]
                lead = None if place is None else self.body[place]._replace(relation=news)
                self.joins[place, scale] = Join(others, list(map(Variable, self.ranges)), self.ranges, lead=lead)
            with blaming(self.schema.where, self.schema.blame):
                found |= self.joins[place, scale]()
        self.count += len(found)
        return found


class Reachable(NamedTuple):
    """Each schema's objects, in the world's order, and the facts that may ever be true, by predicate."""

    rows: list[list[Row]]
    facts: dict[str, Relation]


def reachable(
    schemas: Sequence[Schema], tables: Tables, tracked: Collection[str], first_facts: Iterable[Atom]
) -> Reachable:
    """Find what may start. Only effects make the `tracked` predicates true, and any other that changes may be."""
    reached, starts = {name: Relation() for name in tracked}, [Relation() for _ in schemas]
    pending = {reached[name]: first.rows for name, first in relations_of(tracked, first_facts).items() if first.rows}
    growing, facts = {*reached.values(), *starts}, set(reached.values())
    readers: defaultdict[Relation | None, list[_Rule]] = defaultdict(list)
    for schema, started in zip(schemas, starts, strict=True):
        for rule in _rules(schema, started, tables, reached):
            for read in dict.fromkeys(each.relation for each in rule.body if each.relation in growing) or [None]:
                readers[read].append(rule)
    relation, news, turns, actions = None, Relation(), deque(pending), 0
    while True:
        for rule in readers[relation]:
            found = rule.answers(relation, news)
            for head, row_of in rule.heads if found else ():
                if fresh := dict.fromkeys(filterfalse(head.rows.__contains__, map(row_of, found))):
                    turns += [] if head in pending else [head]
                    before = len(waiting := pending.setdefault(head, {}))
                    waiting.update(fresh)
                    if head not in facts and (actions := actions + len(waiting) - before) > MAX_ACTIONS:
                        cause = f"there are more than {MAX_ACTIONS:,} ground actions that may start"
                        raise InputError(rule.schema.blame + cause, rule.schema.where)
        if not turns:
            return Reachable([tables.ordered(each.rows) for each in starts], reached)
        relation = turns.popleft()
        news.clear()
        news.extend(pending.pop(relation))
        relation.extend(news.rows)


def _rules(schema: Schema, starts: Relation, tables: Tables, reached: Mapping[str, Relation]) -> Iterator[_Rule]:
    """Give the rule for where a schema starts and what it always adds, and one for each conditional part."""

    def narrowed(rule: _Rule, test: Expression, wanted: bool, variables: Sequence[tuple[Variable, str]] = ()) -> _Rule:
        inner = tables.ranges(variables)
        renamed = {name: Variable(f"{name} {len(rule.ranges)}") for name in rule.ranges if name in inner}
        body = [
            each._replace(terms=tuple(renamed.get(t, t) if type(t) is Variable else t for t in each.terms))
            for each in ([started] if rule is main else rule.body)
        ]
        outer = {renamed.get(name, name): objects for name, objects in rule.ranges.items()}
        rules.append(_Rule(schema, body + tables.patterns(test, wanted, reached), outer | inner))
        return rules[-1]

    def add_heads(effect: Expression, rule: _Rule) -> None:
        match effect:
            case Atom(predicate, terms) if predicate in reached:
                rule.conclude(reached[predicate], terms)
            case Junction(parts=parts):
                for part in parts:
                    add_heads(part, rule)
            case Quantified(variables=variables, test=test, body=body):
                add_heads(body, narrowed(rule, test, True, variables))
            case Either(test, then, otherwise):
                add_heads(then, narrowed(rule, test, True))
                add_heads(otherwise, narrowed(rule, test, False))

    started = Pattern(starts, tuple(variable for variable, _ in schema.parameters))
    priced = [Pattern(Relation(cost.values), cost.terms) for cost in schema.variable_costs]
    main = _Rule(schema, tables.patterns(schema.requires, True, reached) + priced, tables.ranges(schema.parameters))
    main.conclude(starts, started.terms)
    rules = [main]
    for effect in (schema.effects, *schema.other_effects):
        add_heads(effect, main)
    return (rule for rule in rules if rule.heads)
