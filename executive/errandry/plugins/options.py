"""A mission's `robot:` section, as plugins are given it."""

import copy
from typing import Any

from errandry.errors import Where
from errandry.reading.entry import Entry


class Options(dict[str, Any]):
    """A dict of the section's plain values, which can also say where each was written."""

    def __init__(self, section: Entry) -> None:
        super().__init__(copy.deepcopy(section.data or {}))
        self._section = Entry.mapping(section.parts, section.where)

    def where(self, key: str) -> Where:
        """Give the place of a key, for an `InputError`."""
        return self._section[key].where

    def parse[T](self, shape: type[T], name: str = "`robot`") -> T:
        """Validate the section against a pydantic model, or raise `InputError` with the line of the mistake."""
        return self._section.parse(shape, name)
