"""A mission's tree, checked against its model and compiled to blueprints of py_trees nodes."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Parameter
from pathlib import Path
from typing import Any, TypeAlias

from py_trees.behaviour import Behaviour
from pydantic import PydanticUserError

from errandry.declarations import Object
from errandry.errors import blaming, unknown
from errandry.logic.actions import Request
from errandry.logic.conditions import Condition, Goal
from errandry.logic.model import Model
from errandry.logic.parser import Scope
from errandry.logic.quota import Quota
from errandry.logic.vocabulary import canonical
from errandry.plugins.registry import Registry
from errandry.reading.entry import Entry
from errandry.runtime.context import Context
from errandry.selectors.base import Task
from errandry.tree.leaves import SkillLeaf

MAX_NODES = 50_000
MAX_DEPTH = 100
MAX_VALUES_READ = 5_000_000
"""Each time that a node is compiled, all that is written under it is validated."""
_TOO_MANY_NODES = "the mission has more than {} nodes, rules and steps once it is expanded"
_TOO_MANY_VALUES = "expanding the mission takes reading more than {} values"

Blueprint: TypeAlias = Callable[[Context], Behaviour]
"""Makes a fresh node for one run."""


@dataclass(frozen=True)
class NodeKind:
    """A kind of tree node.

    Attributes:
        shape: The type of what follows the node's name, for validation and the JSON Schema.
        compile: Takes the compiler, that value's entry, and the validated value.
        main_key: Lets `NAME: VALUE` stand for `NAME: {main_key: VALUE}`, with the other keys beside NAME.
    """

    shape: Any
    compile: Callable[["Compiler", Entry, Any], Blueprint]
    main_key: str | None = None


@dataclass(frozen=True)
class Compiler:
    """The compiler of the nodes at one place in a mission. `replace` gives the one for a place further in.

    Attributes:
        guidance: The `selector`, `script`, `hand`, `planning` and `learning` that an `achieve` here inherits.
        files: The mission file and the includes that lead here.
        scope: The values of `for_each` variables and `include` arguments.
        tasks: Collects every `achieve`, as `included` does every included file.
    """

    model: Model
    registry: Registry
    guidance: Entry
    files: tuple[Path, ...]
    scope: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0
    tasks: list[Task] = field(default_factory=list)
    included: dict[Path, Entry] = field(default_factory=dict)
    kinds: dict[str, NodeKind | None] = field(default_factory=dict)
    nodes: Quota = field(default_factory=lambda: Quota(MAX_NODES, _TOO_MANY_NODES))
    values: Quota = field(default_factory=lambda: Quota(MAX_VALUES_READ, _TOO_MANY_VALUES))

    def node(self, entry: Entry) -> Blueprint:
        """Compile a node of any kind, or a call."""
        blueprint = self._node(entry)
        return lambda context: context.placed(blueprint(context), entry.where)

    def _node(self, entry: Entry) -> Blueprint:
        if self.depth > MAX_DEPTH:
            raise entry.error(f"the tree is more than {MAX_DEPTH} nodes deep")
        self.spend(entry)
        names = [name for name in self._names(entry) if self._kind(name, entry)]
        if not names:
            request = self.request(entry, nodes_allowed=True)
            return lambda context: SkillLeaf(context, request, entry.where)
        name = names[0]
        kind = self._kind(name, entry)
        assert kind is not None
        value, beside = entry[name], entry.without(name)
        if kind.main_key and not isinstance(value.data, dict):
            value = Entry.mapping({kind.main_key: value, **beside.parts}, value.where)
        elif beside.parts:
            self._refuse_extra_keys(entry, name)
        value = self._with_arguments(value)
        return kind.compile(replace(self, depth=self.depth + 1), value, value.parse(kind.shape, f"`{name}`"))

    def spend(self, entry: Entry) -> None:
        """Count one more node, rule or script step against the limits."""
        self.nodes.spend(1, entry.where)
        self.values.spend(entry.size + len(self.scope), entry.where)

    def request(self, entry: Entry, nodes_allowed: bool = False) -> Request:
        """Compile a call: `NAME` or `NAME: {arguments}`."""
        names = self._names(entry)
        skills = self.model.vocabulary.skills
        name = next((name for name in names if name in skills), None)
        if name is None:
            raise entry[names[0]].error(self._unknown_skill(names[0], nodes_allowed))
        if len(names) > 1:
            self._refuse_extra_keys(entry, name)
        skill, arguments = skills[name], self._with_arguments(entry[name])
        if not isinstance(arguments.data, dict | None):
            example = next(iter([*skill.parameters, *skill.options]), None)
            advice = f"write {name}: {{{example}: ...}}" if example else "it takes none"
            raise arguments.error(f"the arguments of '{name}' go by name: {advice}")
        objects, options = {}, {}
        for key, value in arguments.parts.items():
            if key in skill.parameters:
                objects[key] = self.object(value, f"`{key}`", skill.parameters[key])
            elif key in skill.options:
                options[key] = _option(value, skill.options[key])
            else:
                raise value.error(f"{name}: " + unknown("argument", key, [*skill.parameters, *skill.options]))
        return self.model.request(name, objects, options)

    def condition(self, entry: Entry) -> Condition:
        """Compile a condition."""
        with blaming(entry.where):
            return self.model.condition(str(entry.parse(str | bool, "a condition")), self.condition_scope)

    def goal(self, entry: Entry) -> Goal:
        """Compile a goal."""
        with blaming(entry.where):
            return self.model.goal(str(entry.parse(str | bool, "a condition")), self.condition_scope)

    def object(self, entry: Entry, name: str, expected: type[Object] = Object) -> Object:
        """Find the object that an entry names, directly or through a variable."""
        text = entry.parse(str, name)
        with blaming(entry.where):
            return self.model.vocabulary.get(str(self.scope.get(canonical(text), text)), expected)

    def each(self, variables: Entry) -> Iterator["Compiler"]:
        """Give a compiler for each way to fill `{VAR: Type, ...}` with objects."""
        ranges = []
        for entry in variables:
            with blaming(entry.where):
                ranges.append(self.model.vocabulary.members(self.model.vocabulary.kind(entry.parse(str, "a type"))))
        if math.prod(map(len, ranges)) > MAX_NODES:
            raise variables.error(_TOO_MANY_NODES.format(f"{MAX_NODES:,}"))
        for objects in itertools.product(*ranges):
            binding = dict(zip(map(canonical, variables.parts), objects, strict=True))
            yield replace(self, scope={**self.scope, **binding})

    @cached_property
    def condition_scope(self) -> Scope:
        """The variables that a condition here may use."""
        return {name: value for name, value in self.scope.items() if isinstance(value, Object | int | float)}

    def _with_arguments(self, entry: Entry) -> Entry:
        """Fill in a mapping's values that name an `include` argument which is not an object."""
        filled = {}
        for key, part in entry.parts.items() if self.scope and isinstance(entry.data, dict) else ():
            value = self.scope.get(canonical(part.data)) if isinstance(part.data, str) and key != "do" else None
            if value is not None and not isinstance(value, Object):
                filled[key] = Entry.of(value, part.where)
                self.values.spend(filled[key].size, part.where)
        return Entry.mapping({**entry.parts, **filled}, entry.where) if filled else entry

    def _kind(self, name: str, entry: Entry) -> NodeKind | None:
        if name not in self.kinds:
            is_node = name in self.registry.names("node")
            self.kinds[name] = self.registry.get("node", name, entry.where) if is_node else None
            if is_node and name in self.model.vocabulary.skills:
                raise entry.error(f"'{name}' is both a kind of node and a skill; rename the skill")
        return self.kinds[name]

    @staticmethod
    def _names(entry: Entry) -> list[str]:
        if isinstance(entry.data, str):
            return [canonical(entry.data)]
        if isinstance(entry.data, dict) and entry.data:
            return list(entry.data)
        hint = "; put a list under `sequence:`" if isinstance(entry.data, list) else ""
        raise entry.error(f"expected a name or NAME: {{...}}, not {entry.shown}{hint}")

    @staticmethod
    def _refuse_extra_keys(entry: Entry, name: str) -> None:
        key, part = next(iter(entry.without(name).parts.items()))
        raise part.error(f"unexpected key '{key}' beside '{name}'; indent it, or start a new item with '- '")

    def _unknown_skill(self, name: str, nodes_allowed: bool) -> str:
        for plugin in self.registry.plugins:
            if name in plugin.offers.get("skill", {}):
                return f"the skill '{name}' is in plugin '{plugin.name}'; add that to `uses`"
        if not nodes_allowed:
            return unknown("skill", name, self.model.vocabulary.skills)
        return unknown("skill or node", name, [*self.model.vocabulary.skills, *self.registry.names("node")])


def option_type(option: Parameter) -> Any:
    """Give the type of a skill's option: its annotation, or else what its default suggests."""
    if option.annotation is not option.empty:
        return option.annotation | None if option.default is None else option.annotation
    return {bool: bool, str: str, int: int | float, float: float}.get(type(option.default), Any)


def _option(entry: Entry, option: Parameter) -> Any:
    try:
        return entry.parse(option_type(option), f"`{option.name}`")
    except PydanticUserError:
        raise entry.error(f"`{option.name}` has a type that cannot be written in a mission file") from None
