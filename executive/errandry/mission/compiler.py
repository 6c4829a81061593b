"""A mission's tree, checked against its model and compiled to blueprints of py_trees nodes."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from py_trees.behaviour import Behaviour

from errandry.declarations import Object
from errandry.errors import blaming, unknown
from errandry.logic.actions import Request
from errandry.logic.conditions import Condition, Goal, StandIn
from errandry.logic.model import Model
from errandry.logic.parser import Scope, parse_condition
from errandry.logic.quota import Quota
from errandry.logic.references import PENDING, Reference, reference_to
from errandry.logic.syntax import Binding, Expression
from errandry.logic.vocabulary import canonical
from errandry.mission.calls import reference_in, saved_name, saved_option, written_option
from errandry.plugins.registry import Registry
from errandry.reading.entry import Entry
from errandry.runtime.context import Context
from errandry.runtime.late import Late, Source
from errandry.selectors.base import Task
from errandry.tree.leaves import SkillLeaf

MAX_NODES = 50_000
MAX_DEPTH = 100
MAX_VALUES_READ = 5_000_000
"""Each time that a node is compiled, all that is written under it is validated."""
_TOO_MANY_NODES = "the mission has more than {} nodes, rules and steps once it is expanded"
_TOO_MANY_VALUES = "expanding the mission takes reading more than {} values"

type Blueprint = Callable[[Context], Behaviour]
"""Makes a fresh node for one run."""


@dataclass(frozen=True)
class NodeKind:
    """A kind of tree node.

    Attributes:
        shape: The type of what follows the node's name, for validation and the JSON Schema.
        compile: Takes the compiler, that value's entry, and the validated value.
        main_key: Lets `NAME: VALUE` stand for `NAME: {main_key: VALUE}`, with the other keys beside NAME.
        is_optional: Lets `NAME` stand for `NAME: {}`.
        yields: A plugin's skill or node of the same name takes its place.
        saved_number: A key whose number may be a saved value. `compile` is then given no validated value.
    """

    shape: Any
    compile: Callable[["Compiler", Entry, Any], Blueprint]
    main_key: str | None = None
    is_optional: bool = False
    yields: bool = False
    saved_number: str | None = None


@dataclass(frozen=True)
class Compiler:
    """The compiler of the nodes at one place in a mission. `replace` gives the one for a place further in.

    Attributes:
        guidance: The `selector`, `script`, `hand`, `planning` and `learning` that an `achieve` here inherits.
        files: The mission file and the includes that lead here.
        scope: The values of `for_each` variables and `include` arguments.
        tasks: Collects every `achieve`, as `included` does every included file.
        growing: The types that may gain objects during a run.
        saved: The names that the calls so far save their values under.
        watched: Collects the conditions, for telling which objects they need.
        reads: Inside `late` and before the run, collects the slots of the saved values that are read.
        is_again: Whether this is during a run, and what is compiled has been checked already.
    """

    model: Model
    registry: Registry
    guidance: Entry
    files: tuple[Path, ...]
    scope: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0
    tasks: list[Task] = field(default_factory=list)
    included: dict[Path, Entry] = field(default_factory=dict)
    growing: tuple[type[Object], ...] = ()
    saved: dict[str, Reference] = field(default_factory=dict)
    watched: list[Expression] = field(default_factory=list)
    reads: list[str] | None = None
    is_again: bool = False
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
            return self._call(entry)
        name = names[0]
        kind = self._kind(name, entry)
        assert kind is not None
        value, beside = entry[name], entry.without(name)
        if kind.main_key and not isinstance(value.data, dict):
            value = Entry.mapping({kind.main_key: value, **beside.parts}, value.where)
        elif beside.parts:
            self._refuse_extra_keys(entry, name)
        value = self._with_arguments(Entry({}, value.where) if kind.is_optional and value.data is None else value)
        is_saved = kind.saved_number and reference_in(value[kind.saved_number], {**self.saved, **self.scope})
        checked = None if is_saved else value.parse(kind.shape, f"`{name}`")
        return kind.compile(replace(self, depth=self.depth + 1), value, checked)

    def _call(self, entry: Entry) -> Blueprint:
        saves = len(entry.parts) > 1 and "save" in entry.parts
        call = entry.without("save") if saves else entry
        request = self.late(lambda inner: inner.request(call, nodes_allowed=True))
        slot = saved_name(entry["save"], self.scope, self.model.vocabulary) if saves else None
        if slot is not None:
            with blaming(entry["save"].where):
                self.saved[slot] = reference_to(request.first.skill, slot, self.saved.get(slot))
        return lambda context: SkillLeaf(context, request, entry.where, save=slot)

    def late[T](self, make: Callable[["Compiler"], T]) -> Late[T]:
        """Compile something that may read saved values, and that follows the world's objects."""
        reads: list[str] = []
        here = replace(self, scope={**self.saved, **self.scope}) if self.saved else self

        def note(slot: str) -> object:
            reads.append(slot)
            return PENDING

        first = make(replace(here, scope=here._reading(note), reads=reads) if here.scope or here.growing else here)
        return Late(first, lambda model, source: make(here.again(model, source)), tuple(dict.fromkeys(reads)))

    def again(self, model: Model, source: Source) -> "Compiler":
        """Give the compiler of this place for a run's model and values."""
        scope = replace(self, scope={**self.saved, **self.scope})._reading(source)
        return Compiler(model, self.registry, self.guidance, self.files, scope, growing=self.growing, is_again=True)

    def _reading(self, source: Source) -> dict[str, Any]:
        scope = self.scope.items()
        return {name: replace(each, source=source) if isinstance(each, Reference) else each for name, each in scope}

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
        objects, options, shown = {}, dict[str, Any](), {}
        for key, value in arguments.parts.items():
            reference = reference_in(value, self.scope)
            if key in skill.parameters:
                if (found := self.object(value, f"`{key}`", skill.parameters[key])) is None:
                    shown[key] = value.data
                else:
                    objects[key] = found
            elif key in skill.options and reference is not None:
                with blaming(value.where):
                    option, shown[key] = saved_option(reference, skill.options[key])
                options |= {} if option is PENDING else {key: option}
            elif key in skill.options:
                options[key] = written_option(value, skill.options[key], self.scope)
            else:
                raise value.error(f"{name}: " + unknown("argument", key, [*skill.parameters, *skill.options]))
        request = self.model.request(name, objects, options)
        return replace(request, shown=shown) if shown else request

    def condition(self, entry: Entry) -> Condition:
        """Compile a condition."""
        return self.open_condition(entry, {})({})

    def open_condition(self, entry: Entry, variables: Scope, is_watched: bool = True) -> Callable[[Binding], Condition]:
        """Parse a condition with more names, and give the function that compiles it for its variables' objects."""
        syntax = self._parse(entry, variables, is_watched)

        def instance(binding: Binding) -> Condition:
            with blaming(entry.where):
                model = self.model
                return StandIn(model.grounder, entry.data) if syntax is None else model.instance(syntax, binding)

        return instance

    def goal(self, entry: Entry) -> Goal:
        """Compile a goal."""
        syntax = self._parse(entry, {}, is_watched=True)
        with blaming(entry.where):
            return StandIn(self.model.grounder, entry.data) if syntax is None else self.model.goal_of(syntax)

    def _parse(self, entry: Entry, variables: Scope, is_watched: bool) -> Expression | None:
        """Parse a condition. One that awaits a saved value is only checked."""
        if self.growing and self.reads is None and not self.is_again:
            raise entry.error("the world's objects may change, so this node must compile it inside `Compiler.late`")
        reads = len(self.reads or ())
        text = entry.data if isinstance(entry.data, str) else str(entry.parse(str | bool, "a condition"))
        with blaming(entry.where):
            syntax = parse_condition(text, self.model.vocabulary, {**self.condition_scope, **variables})
        self.watched.extend([syntax] if is_watched and self.growing else [])
        return syntax if len(self.reads or ()) == reads else None

    def object(self, entry: Entry, name: str, expected: type[Object] = Object) -> Object | None:
        """Find the object that an entry names, directly or through a variable. None if it awaits a saved value."""
        text, reference = entry.parse(str, name), reference_in(entry, self.scope)
        with blaming(entry.where):
            text = str(self.scope.get(canonical(text), text)) if reference is None else reference.as_text(expected)
            return None if reference and reference.read() is PENDING else self.model.vocabulary.get(text, expected)

    def kinds_of(self, variables: Entry) -> dict[str, type[Object]]:
        """Read `{VAR: Type, ...}`."""
        kinds = {}
        for variable, entry in variables.parts.items():
            with blaming(entry.where):
                kinds[canonical(variable)] = self.model.vocabulary.kind(entry.parse(str, "a type"))
        return kinds

    def may_grow(self, kind: type[Object]) -> bool:
        """Tell whether a type may gain objects during a run."""
        return any(issubclass(each, kind) for each in self.growing)

    def bindings(self, variables: Entry) -> Iterator[dict[str, Object]]:
        """List each way to fill `{VAR: Type, ...}` with objects."""
        kinds = self.kinds_of(variables)
        ranges = list(map(self.model.vocabulary.members, kinds.values()))
        if math.prod(map(len, ranges)) > MAX_NODES:
            raise variables.error(_TOO_MANY_NODES.format(f"{MAX_NODES:,}"))
        return (dict(zip(kinds, objects, strict=True)) for objects in itertools.product(*ranges))

    def binding(self, names: Mapping[str, Any]) -> "Compiler":
        """Give a compiler in which more names stand for something."""
        return replace(self, scope={**self.scope, **names})

    def each(self, variables: Entry) -> Iterator["Compiler"]:
        """Give a compiler for each way to fill `{VAR: Type, ...}` with objects."""
        return map(self.binding, self.bindings(variables))

    def with_variables(self, kinds: Mapping[str, type[Object]], slots: Mapping[str, str]) -> "Compiler":
        """Give a compiler in which variables stand for the objects that a run keeps under these slots."""
        return self.binding({name: Reference(name, slots[name], kind) for name, kind in kinds.items()})

    @cached_property
    def condition_scope(self) -> Scope:
        """The variables that a condition here may use."""
        usable = Object | int | float | Reference
        return {name: value for name, value in self.scope.items() if isinstance(value, usable)}

    def _with_arguments(self, entry: Entry) -> Entry:
        """Fill in a mapping's values that name an `include` argument which is not an object."""
        filled = {}
        for key, part in entry.parts.items() if self.scope and isinstance(entry.data, dict) else ():
            value = self.scope.get(canonical(part.data)) if isinstance(part.data, str) and key != "do" else None
            if value is not None and not isinstance(value, Object | Reference):
                filled[key] = Entry.of(value, part.where)
                self.values.spend(filled[key].size, part.where)
        return Entry.mapping({**entry.parts, **filled}, entry.where) if filled else entry

    def _kind(self, name: str, entry: Entry) -> NodeKind | None:
        if name not in self.kinds:
            is_node = name in self.registry.names("node")
            kind = self.registry.get("node", name, entry.where) if is_node else None
            if (is_skill := name in self.model.vocabulary.skills) and kind and not kind.yields:
                raise entry.error(f"'{name}' is both a kind of node and a skill; rename the skill")
            self.kinds[name] = None if is_skill else kind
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
