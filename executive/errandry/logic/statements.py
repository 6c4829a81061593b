"""Lists of facts, as a mission's `world` and an order write them."""

from collections.abc import Iterable
from typing import NamedTuple

from errandry.errors import blaming
from errandry.logic.parser import parse_condition
from errandry.logic.syntax import Atom, Function, Not, Operation, show
from errandry.logic.vocabulary import Vocabulary
from errandry.reading.entry import Entry


class Statements(NamedTuple):
    """Facts that are true, facts that are false, and quantities' values."""

    true: list[Atom]
    false: list[Atom]
    values: dict[Function, float]

    def names(self) -> list[str]:
        """List the objects that they are about."""
        return [name for each in (self.true, self.false, self.values) for part in each for name in part.terms]


def read_facts(entries: Iterable[Entry], vocabulary: Vocabulary, may_deny: bool = False) -> Statements:
    """Read items such as `on(mug, table)` and `battery() == 100`, and if it `may_deny` them, `not on(mug, table)`."""
    found = Statements([], [], {})
    for entry in entries:
        with blaming(entry.where):
            statement = parse_condition(entry.data, vocabulary, {})
        match statement:
            case Atom():
                found.true.append(statement)
            case Not(Atom() as atom) if may_deny:
                found.false.append(atom)
            case Operation("==", Function() as function, float(size) | Operation("-", 0.0, float(size)) as written):
                value = -size if isinstance(written, Operation) else size
                if found.values.setdefault(function, value) != value:
                    raise entry.error(f"{show(function, {})} is given two values")
            case Operation(_, Function() as function):
                raise entry.error(f"'{entry.data}' gives no value; write {show(function, {})} == NUMBER")
            case _:
                raise entry.error(f"'{entry.data}' is not a single fact; list only what is true, one fact an item")
    return found
