"""Q-tables, and the JSON file that keeps a mission's."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import FailFast, model_validator

from errandry.errors import unknown
from errandry.reading.entry import Section
from errandry.reading.files import starting_with
from errandry_learners.model_files import read_json_model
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
    is_own = os.access(path, os.R_OK) and path.is_file() and _is_as_written(path)
    limit = path.stat().st_size if is_own else MAX_OTHER_BYTES
    return read_json_model(path, limit, "Q-table", FORMAT, VERSION, partial(TableFile.model_validate, strict=True))
