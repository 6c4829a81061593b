"""YAML text to entries.

Plain values follow YAML 1.2, so `on` and `NO` are text, `1e-3` is a number, and `010` is ten. Keys are always text,
with their accents composed.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from errandry.errors import InputError, Where
from errandry.reading.entry import Entry, weight
from errandry.reading.files import read_bytes
from errandry.text import composed

MAX_BYTES = 2_000_000
MAX_NESTING = 150
MAX_VALUES = 500_000
"""With every alias expanded."""

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def read_file(path: Path) -> Entry:
    """Read a YAML file in UTF-8 or UTF-16."""
    return read_yaml(read_bytes(path, MAX_BYTES), str(path))


def read_yaml(source: bytes | str, name: str, numbered: bool = True) -> Entry:
    """Read one YAML document. Errors call it `name`, with a line if it is `numbered`."""
    reader = _Reader(yaml.parse(source, Loader=yaml.CSafeLoader), name, numbered)
    try:
        return reader.document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        opened = error.context_mark and error.context and f" {error.context} from line {error.context_mark.line + 1}"
        cause = f"{error.problem}{opened or ''}"
        if "cannot start any token" in cause or "tab character" in cause:
            cause += "; indent with spaces, not tabs, and quote text that starts with a symbol"
        if "mapping values are not allowed" in cause:
            cause += "; check the indentation, and that a plain space follows the colon on this line and the one before"
        raise InputError(f"not valid YAML: {cause}", reader.place(mark.line if mark else 0)) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"not UTF-8 or UTF-16 text: {getattr(error, 'reason', error)}", Where(name)) from None


class _Reader:
    """A builder of entries from the parser's events, which lets it stop early at a limit."""

    def __init__(self, events: Iterator[yaml.Event], name: str, numbered: bool) -> None:
        self.events = events
        self.name = name
        self.numbered = numbered
        self.anchors: dict[str, tuple[Entry, int, int]] = {}
        self.values = 0
        self.deepest = 0

    def place(self, line: int) -> Where:
        return Where(self.name, line + 1 if self.numbered else None)

    def where(self, event: yaml.Event) -> Where:
        return self.place(event.start_mark.line if event.start_mark else 0)

    def document(self) -> Entry:
        found = Entry(None, self.place(0))
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                entry = self.value(event, depth=0, in_flow=False)
                if found.data is not None and entry.data is not None:
                    raise entry.error("a second YAML document starts here, and a file holds only one")
                found = found if entry.data is None else entry
        return found

    def value(self, event: yaml.Event, depth: int, in_flow: bool) -> Entry:
        where = self.where(event)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f"the alias *{event.anchor} has no finished anchor before it", where)
            entry, size, height = self.anchors[event.anchor]
            self.spend(size, depth + height, where)
            return entry
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        if event.tag and not (isinstance(event, yaml.ScalarEvent) and event.tag.endswith(":str")):
            raise InputError(f"YAML tags such as {event.tag} are not supported; to negate, write 'not'", where)
        before, outer_deepest, self.deepest = self.values, self.deepest, 0
        self.spend(weight(getattr(event, "value", None)), depth, where)
        if isinstance(event, yaml.ScalarEvent):
            entry = Entry(self.scalar(event, in_flow), where)
        elif isinstance(event, yaml.SequenceStartEvent):
            flow = bool(event.flow_style)
            entry = Entry.sequence([self.value(each, depth + 1, flow) for each in self.until_end()], where)
        else:
            entry = self.mapping(where, depth, bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = entry, self.values - before, self.deepest - depth
        self.deepest = max(self.deepest, outer_deepest)
        return entry

    def spend(self, values: int, depth: int, where: Where) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if self.values > MAX_VALUES:
            raise InputError(f"the file holds more than {MAX_VALUES:,} values once its aliases are expanded", where)
        if depth > MAX_NESTING:
            raise InputError(f"the file nests more than {MAX_NESTING} deep", where)

    def until_end(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, where: Where, depth: int, in_flow: bool) -> Entry:
        parts: dict[str, Entry] = {}
        for event in self.until_end():
            here = self.where(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise InputError("a key must be plain text", here)
            self.scalar(event, in_flow)
            key = composed(event.value)
            self.spend(weight(key) - 1, depth, here)
            if key in parts:
                raise InputError(f"duplicate key '{key}'; the first is at {parts[key].where}", here)
            value = self.value(next(self.events), depth + 1, in_flow)
            parts[key] = Entry(value.data, here, value.parts)
        merged = parts.pop("<<", Entry([], where))
        for source in merged if isinstance(merged.data, list) else [merged]:
            if not isinstance(source.data, dict):
                raise merged.error("<< merges a mapping, or a list of mappings")
            parts.update({key: part for key, part in source.parts.items() if key not in parts})
        return Entry.mapping(parts, where)

    def scalar(self, event: yaml.ScalarEvent, in_flow: bool) -> str | int | float | bool | None:
        text = event.value
        if event.style or event.tag:
            return text
        if in_flow and text.count("(") > text.count(")"):
            cause = f"'{text}' is cut short: inside [...] or {{...}}, YAML splits at a comma, so quote the condition"
            raise InputError(cause, self.where(event))
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _DECIMAL.fullmatch(text) and math.isfinite(float(text)) else text
