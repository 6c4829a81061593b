"""The names that a mission may use: its plugins' declarations, and its world's objects."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from errandry.declarations import AnyPredicate, AnyQuantity, AnySkill, Object
from errandry.errors import InputError, look_up, unknown
from errandry.logic.quota import Quota
from errandry.text import composed


def canonical(name: str) -> str:
    """Python's parser normalises identifiers in this way, so names are compared in this form."""
    return unicodedata.normalize("NFKC", name)


@dataclass
class Vocabulary:
    """A mission's names. Look-ups raise `InputError` without a place, and parsing and grounding draw on `quota`.

    Attributes:
        awaited: The objects that the mission's own orders bring. A condition may name one before it has come, and no
            fact about it holds until then. `awaited_named` collects those that are so named.
    """

    types: Mapping[str, type[Object]]
    predicates: Mapping[str, AnyPredicate]
    skills: Mapping[str, AnySkill]
    quantities: Mapping[str, AnyQuantity] = field(default_factory=dict)
    objects: dict[str, Object] = field(default_factory=dict)
    awaited: Mapping[str, Object] = field(default_factory=dict)
    awaited_named: set[str] = field(default_factory=set)
    quota: Quota = field(default_factory=Quota, init=False, compare=False)
    _members: dict[type[Object], list[Object]] = field(default_factory=dict, init=False, compare=False)

    def add(self, type_name: str, name: str) -> None:
        """Add an object to the world."""
        if (twin := self.find(name)) is not None:
            raise InputError(f"there is already a {type(twin).__name__} named '{name}'")
        self.objects[canonical(name)] = self.kind(type_name)(composed(name))
        self._members.clear()

    def kind(self, name: str) -> type[Object]:
        """Find a type."""
        return look_up("type", canonical(name), self.types)

    def find(self, name: str) -> Object | None:
        """Find an object of any type, if there is one."""
        return self.objects.get(canonical(name))

    def get(self, name: str, expected: type[Object] = Object, may_await: bool = False) -> Object:
        """Find an object, which must be of the expected type."""
        found = self.find(name)
        if found is None and may_await and (found := self.awaited.get(canonical(name))):
            self.awaited_named.add(found)
        if found is None:
            raise InputError(unknown("object", name, self.members(expected)))
        if not isinstance(found, expected):
            raise InputError(f"'{name}' is a {type(found).__name__}, not a {expected.__name__}")
        return found

    def members(self, of: type[Object]) -> list[Object]:
        """List the objects of a type and its subtypes, in the order that the world gave them."""
        if of not in self._members:
            self._members[of] = [each for each in self.objects.values() if isinstance(each, of)]
        return self._members[of].copy()
