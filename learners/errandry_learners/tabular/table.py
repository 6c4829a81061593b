"""Q-tables, and the JSON file that keeps a mission's."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import FailFast, ValidationError, model_validator

from errandry.errors import InputError, Where, unknown
from errandry.reading.entry import Section
from errandry.reading.files import read_bytes, starting_with
from errandry_learners.objective import Objective

FORMAT = "errandry-q-table"
VERSION = 1
MAX_OTHER_BYTES = 20_000_000
"""Of a file that does not start as `write_tables` starts one. Those that do are read whatever their size."""
_is_as_written = starting_with(rb'\s*\{\s*"format":\s*"%b"' % FORMAT.encode())

Values = Annotated[dict[str, Annotated[dict[str, float], FailFast()]], FailFast()]
"""By state and then by action, both named."""


class _Part(Section):
    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        """Stop at the first unknown key. pydantic would report them all, however many."""
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return data


class Table(_Part):
    """What was learnt for one goal. `features` holds their definitions, and is empty if the states list facts."""

    features: dict[str, Any]
    actions: Annotated[list[str], FailFast()]
    states: Values

    @model_validator(mode="after")
    def _check_actions(self) -> Self:
        actions = set(self.actions)
        for state, row in self.states.items():
            if strange := row.keys() - actions:
                raise ValueError(f"in the state [{state}], {unknown('action', min(strange), actions)}")
        return self


class TableFile(_Part):
    """A mission's tables, by goal."""

    format: Literal["errandry-q-table"]
    version: int
    mission: str
    training: dict[str, Any]
    tables: Annotated[dict[str, Table], FailFast()]


def write_tables(path: Path, mission: str, training: dict[str, Any], learnt: Mapping[Objective, Values]) -> None:
    """Write a file of Q-tables, with one state a line and its best action first."""
    tables = {}
    for objective, values in learnt.items():
        states = {key: {name: round(value, 6) for name, value in best_first(row)} for key, row in values.items()}
        met = sorted({name for row in states.values() for name in row}.difference(objective.actions))
        table = Table(features=objective.section.features, actions=[*objective.actions, *met], states=states)
        tables[str(objective.task.goal)] = table
    file = TableFile(format=FORMAT, version=VERSION, mission=mission, training=training, tables=tables)
    text = json.dumps(file.model_dump(), indent=1, ensure_ascii=False)
    path.write_text(text.replace("\n     ", " ").replace("\n    }", " }") + "\n", encoding="utf-8")


def best_first(row: Mapping[str, float]) -> list[tuple[str, float]]:
    """Rank a state's actions."""
    return sorted(row.items(), key=lambda item: -item[1])


def read_tables(path: Path) -> TableFile:
    """Read a file of Q-tables."""
    where = Where(str(path))

    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            raise InputError(f"duplicate key '{Counter(key for key, _ in pairs).most_common(1)[0][0]}'", where)
        return mapping

    is_own = os.access(path, os.R_OK) and path.is_file() and _is_as_written(path)
    limit = path.stat().st_size if is_own else MAX_OTHER_BYTES
    try:
        data = json.loads(read_bytes(path, limit), object_pairs_hook=without_duplicates)
    except RecursionError:
        raise InputError("not a Q-table: it nests too deeply", where) from None
    except ValueError as error:
        cause, line = getattr(error, "msg", error), getattr(error, "lineno", None)
        raise InputError(f"not a Q-table: it is not JSON ({cause})", Where(where.file, line)) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f'not a Q-table: its "format" is not "{FORMAT}"', where)
    if data.get("version") != VERSION:
        raise InputError(f"its format version is {data.get('version')!r}, and this errandry reads {VERSION}", where)
    try:
        return TableFile.model_validate(data, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place, cause = " > ".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise InputError(f"a damaged Q-table: {place}{': ' if place else ''}{cause}", where) from None
