"""Q-tables, and the JSON file that keeps a mission's."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from errandry.errors import InputError, Where
from errandry.files import read_bytes
from errandry.mission.sections import Section

FORMAT = "errandry-q-table"
VERSION = 1
MOST_BYTES = 100_000_000

Values = dict[str, dict[str, float]]
"""By state and then by action, both named."""


class Table(Section):
    """What was learnt for one goal. `features` holds their definitions, and is empty if the states list facts."""

    features: dict[str, Any]
    actions: list[str]
    states: Values


class TableFile(Section):
    """A mission's tables, by goal."""

    format: Literal["errandry-q-table"]
    version: int
    mission: str
    training: dict[str, Any]
    tables: dict[str, Table]

    def write(self, path: Path) -> None:
        """Write it with one state a line."""
        text = json.dumps(self.model_dump(), indent=1, ensure_ascii=False)
        path.write_text(text.replace("\n     ", " ").replace("\n    }", " }") + "\n", encoding="utf-8")


def read_tables(path: Path) -> TableFile:
    """Read a file of Q-tables."""
    where = Where(str(path))

    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise InputError(f"duplicate key '{next(key for key in mapping if keys.count(key) > 1)}'", where)
        return mapping

    try:
        data = json.loads(read_bytes(path, MOST_BYTES), object_pairs_hook=without_duplicates)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise InputError(
            f"not a Q-table: it is not JSON ({getattr(error, 'msg', error)})", Where(where.file, line)
        ) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f'not a Q-table: its "format" is not "{FORMAT}"', where)
    if data.get("version") != VERSION:
        raise InputError(f"its format version is {data.get('version')!r}, and this errandry reads {VERSION}", where)
    try:
        return TableFile.model_validate(data, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"a damaged Q-table: {' > '.join(map(str, first['loc']))}: {first['msg']}", where) from None
