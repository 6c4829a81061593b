"""Relations of objects, and joins that list the values of variables which satisfy several at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from operator import itemgetter, not_
from typing import NamedTuple

from errandry.errors import InputError
from errandry.logic.syntax import Variable

MAX_ROWS = 1_000_000
"""Of one join, at any point on its way."""

type Row = tuple[str, ...]
type _Positions = tuple[int, ...]


def picker(positions: Sequence[int]) -> Callable[[Row], Row]:
    """Make the function that gives these positions of a row, as a row."""
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def term_picker(terms: Sequence[str], variables: Sequence[str]) -> Callable[[Row], Row]:
    """Make the function that gives the objects of some terms, from a row of the variables' values."""
    constants = tuple(term for term in terms if type(term) is not Variable)
    pick = picker([variables.index(t) if type(t) is Variable else len(variables) + constants.index(t) for t in terms])
    return (lambda row: pick(row + constants)) if constants else pick


class Relation:
    """A set of rows in the order that they came, with the indexes that joins have asked for."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows = dict.fromkeys(rows)
        self._indexes: dict[tuple[_Positions, _Positions], defaultdict[Row, list[Row]]] = {}

    def extend(self, rows: Mapping[Row, None]) -> None:
        """Add rows that it does not have."""
        self.rows.update(rows)
        for (keys, values), index in self._indexes.items():
            _file(rows, keys, values, index)

    def clear(self) -> None:
        """Remove every row."""
        self.rows, self._indexes = {}, {}

    def index(self, keys: _Positions, values: _Positions) -> Mapping[Row, list[Row]]:
        """Give the rows' objects at `values`, by those at `keys`."""
        if (keys, values) not in self._indexes:
            self._indexes[keys, values] = _file(self.rows, keys, values, defaultdict(list))
        return self._indexes[keys, values]


def _file(
    rows: Iterable[Row], keys: _Positions, values: _Positions, index: defaultdict[Row, list[Row]]
) -> defaultdict[Row, list[Row]]:
    key_of, value_of = picker(keys), picker(values)
    for row in rows:
        index[key_of(row)].append(value_of(row))
    return index


class Pattern(NamedTuple):
    """The condition that some terms are a row of a relation or, unless `wanted`, that they are not."""

    relation: Relation
    terms: Row
    wanted: bool = True

    @property
    def variables(self) -> list[str]:
        """Its variables, each once."""
        return list(dict.fromkeys(term for term in self.terms if type(term) is Variable))


type _Step = Callable[[list[Row]], list[Row]]


class Join:
    """A conjunction of patterns, solved by hash joins, the most selective first.

    Args:
        output: The terms that each answer gives.
        ranges: The objects that each variable may be, where patterns do not settle that.
        given: The variables whose values a call supplies.
        lead: A pattern to start from.
    """

    def __init__(
        self,
        patterns: Sequence[Pattern],
        output: Sequence[str],
        ranges: Mapping[str, Relation],
        given: Sequence[str] = (),
        lead: Pattern | None = None,
    ) -> None:
        variables, self._steps = list(given), list[_Step]()
        types = [Pattern(objects, (Variable(name),)) for name, objects in ranges.items()]
        waiting = [(each, set(each.variables).difference(given)) for each in (*types, *patterns)]
        while waiting or lead:
            self._steps += [_filter(each, variables) for each, unbound in waiting if not unbound]
            waiting = [(each, unbound) for each, unbound in waiting if unbound]
            sources = [pair for pair in waiting if pair[0].wanted]
            sources = [pair for pair in sources if pair[0] not in types] or sources
            if not (sources or lead):
                break
            pattern, lead = lead or min(sources, key=_fan_out)[0], None
            fresh = [variable for variable in pattern.variables if variable not in variables]
            self._steps.append(_extension(pattern, variables, fresh))
            variables = variables + fresh
            if len(pattern.variables) < sum(type(term) is Variable for term in pattern.terms):
                self._steps.append(_filter(pattern, variables))
            waiting = [(each, unbound.difference(fresh)) for each, unbound in waiting if each is not pattern]
        self._output = term_picker(output, variables)

    def __call__(self, given: Row = ()) -> dict[Row, None]:
        """Give the answers, each once."""
        rows = [given]
        for step in self._steps:
            if not (rows := step(rows)):
                break
        return dict.fromkeys(map(self._output, rows))


def _fan_out(source: tuple[Pattern, set[str]]) -> float:
    """Guess how many rows of a pattern match one row so far, as if its columns were alike and independent."""
    pattern, unbound = source
    return float(len(pattern.relation.rows) ** (len(unbound) / len(pattern.terms)))


def _filter(pattern: Pattern, variables: Sequence[str]) -> _Step:
    key_of = term_picker(pattern.terms, variables)

    def keep(rows: list[Row]) -> list[Row]:
        present = map(pattern.relation.rows.__contains__, map(key_of, rows))
        return list(compress(rows, present if pattern.wanted else map(not_, present)))

    return keep


def _extension(pattern: Pattern, variables: Sequence[str], fresh: Sequence[str]) -> _Step:
    unbound: list[str | None] = [term if type(term) is Variable and term in fresh else None for term in pattern.terms]
    keys = tuple(position for position, term in enumerate(unbound) if term is None)
    values = tuple(map(unbound.index, fresh))
    key_of = term_picker([pattern.terms[position] for position in keys], variables)

    def extend(rows: list[Row]) -> list[Row]:
        matches = list(map(pattern.relation.index(keys, values).get, map(key_of, rows)))
        if sum(map(len, filter(None, matches))) > MAX_ROWS:
            raise InputError(f"there are more than {MAX_ROWS:,} choices of objects to try")
        return [row + more for row, found in zip(rows, matches, strict=True) if found for more in found]

    return extend
