"""Loading a mission: from its name or path to a program that is ready to run."""

import copy
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from py_trees.behaviour import Behaviour

from errandry.errors import InputError, blaming, look_up, unknown
from errandry.logic.conditions import Goal
from errandry.logic.model import Model, hidden_truth
from errandry.logic.syntax import Expression
from errandry.logic.vocabulary import Vocabulary
from errandry.mission.compiler import Blueprint, Compiler
from errandry.mission.guidance import compile_task, inheriting
from errandry.mission.nodes import compile_root
from errandry.mission.sections import MissionFile, Suite
from errandry.mission.world import awaited_objects, build_model, read_scene
from errandry.orders.book import OrderBook
from errandry.plugins.options import Options
from errandry.plugins.registry import Plugin, Registry
from errandry.reading.entry import Entry
from errandry.reading.yaml_reader import MAX_NESTING, read_file, read_yaml
from errandry.runtime.context import Context
from errandry.runtime.late import Late
from errandry.scene import Inventory
from errandry.selectors.base import Task
from errandry.text import composed

NOMINAL = "nominal"
"""The suite that changes nothing."""
_PROGRAMS_KEPT = 64


@dataclass(frozen=True)
class Program:
    """A mission compiled for one world. Unless it `is_dynamic`, any number of runs may share it."""

    model: Model
    hidden: int
    """The facts that are true at the start and must be looked for. For scoring, never for selectors."""

    blueprint: Blueprint
    late_goal: Late[Goal] | None
    overall: Task
    """The mission's own goal and guidance."""
    tasks: Sequence[Task]
    """One for each `achieve` and `take_orders` or, if there is none, one for the goal."""
    max_skills: float
    max_seconds: float
    watched: Sequence[Expression]
    """If its objects may change, its conditions."""
    is_dynamic: bool
    """Whether a run compiles more. That changes the model, so each run has a program of its own."""

    @property
    def goal(self) -> Goal | None:
        """The mission's own, as it is before the run."""
        return self.late_goal.first if self.late_goal else None

    @property
    def takes_orders(self) -> bool:
        """Whether its tree has a `take_orders`."""
        return any(task.takes_orders for task in self.tasks)

    def build_tree(self, context: Context | None = None) -> Behaviour:
        """Build the tree for one run or, with no context, one that is only looked at."""
        return self.blueprint(context or Context(self.model))


class Mission:
    """A mission file that has been read and checked. `load` makes one.

    Attributes:
        settings: The changes that it was loaded with, as `key=value`.
        declared: Its plugins' types, predicates and skills.
        sources: Its file, and those that it includes, with what they hold.
    """

    def __init__(self, path: Path, file: Entry, registry: Registry, settings: Sequence[str], suite: str) -> None:
        self.settings = settings
        self.suite = suite
        self.path = path
        self.file = file
        self.registry = registry
        self._sections = file.parse(MissionFile, "a mission")
        self.name = composed(self._sections.name)
        self.description = self._sections.description
        self.plugins: list[Plugin] = [registry.get("plugin", each.data, each.where) for each in file["uses"]]
        self.scene = read_scene(file["world"], registry)
        self.declared = registry.vocabulary(self.plugins, file["uses"].where)
        self._check_robot(file["robot"])
        self.sources = {path: file}
        self._dropped: Collection[str] = ()
        self._compiled = lru_cache(_PROGRAMS_KEPT)(self._compile)
        self._takes_orders = "take_orders" in repr(file["tree"].data) or bool(file["orders"].data)
        if (program := self.program()).takes_orders:
            self.order_book(lambda: program.model.vocabulary, 0)
        elif file["orders"].data:
            raise file["orders"].error("nothing would serve these orders; put `take_orders` in the tree")

    @property
    def default_backend(self) -> str:
        """pybullet for a mission with a scene, and bare otherwise."""
        return "bare" if self.scene is None else "pybullet"

    @property
    def robot_files(self) -> list[Path]:
        """The files that its `robot:` section names, beside the mission or in the current folder."""
        named = (folder / text for text in self.file["robot"].texts() for folder in (self.path.parent, Path()))
        return list(filter(os.path.isfile, named))

    def program(self, seed: int = 0) -> Program:
        """Compile it for the world that a seed gives. Seeds with the same objects and facts share a program."""
        return self._compiled(*self._world(seed))

    def program_to_run(self, seed: int) -> Program:
        """Give the same or, if a run would change that, a new one."""
        world = self._world(seed)
        is_shared = not (self._takes_orders or self._compiled(*world).is_dynamic)
        return self._compiled(*world) if is_shared else self._compile(*world)

    def order_book(self, vocabulary: Callable[[], Vocabulary], seed: int) -> OrderBook:
        """Open a book with the scene's orders and its own."""
        book = OrderBook(vocabulary)
        for entry in (*Entry.of(self.inventory(seed).orders, self.file["world"].where), *self.file["orders"]):
            book.submit(entry)
        book.own = len(book.messages)
        return book

    def inventory(self, seed: int) -> Inventory:
        """Give what the scene has for a seed, the hidden facts included."""
        with blaming(self.file["world"].where):
            return Inventory({}, ()) if self.scene is None else self.scene.inventory(seed)

    def _world(self, seed: int) -> tuple[tuple[tuple[str, tuple[str, ...]], ...], tuple[str, ...]]:
        inventory = self.inventory(seed)
        return tuple((kind, tuple(names)) for kind, names in inventory.objects.items()), tuple(inventory.facts)

    def varied(self, declared: Vocabulary, dropped: Collection[str] = ()) -> "Mission":
        """Give a copy with other declarations, and without some objects and the facts about them."""
        other = copy.copy(self)
        other.declared, other._dropped = declared, dropped
        other._compiled = lru_cache(_PROGRAMS_KEPT)(other._compile)
        other.program()
        return other

    def _compile(self, objects: tuple[tuple[str, tuple[str, ...]], ...], facts: tuple[str, ...]) -> Program:
        file = self.file
        inventory = Inventory(dict(objects), facts)
        stand_ins = self.scene.faults() if self.scene else {}
        model = build_model(self.declared, file["world"], inventory, file["faults"], stand_ins, self._dropped)
        model.vocabulary.awaited, model.vocabulary.awaited_named = awaited_objects(file["orders"], self.declared), set()
        discovered = [skill.discovers for skill in self.declared.skills.values() if skill.discovers]
        growing = tuple(self.declared.types.values() if self._takes_orders else discovered)
        top = Compiler(model, self.registry, Entry({}, file.where), (self.path,), growing=growing)
        compiler, has_goal = inheriting(top, file), file["goal"].data is not None
        written_goal, goal = file["goal"] if has_goal else Entry(True, file.where), None
        with suppress(InputError):  # it may read a value that the tree saves
            goal = compiler.late(lambda inner: inner.goal(written_goal)) if has_goal else None
        blueprint = compile_root(compiler, file)
        if any(task.takes_orders for task in compiler.tasks) != self._takes_orders:  # as an included file may tell
            self._takes_orders = not self._takes_orders
            return self._compile(objects, facts)
        goal = goal or (compiler.late(lambda inner: inner.goal(written_goal)) if has_goal else None)
        self.sources |= compiler.included
        overall = compiler.late(lambda inner: compile_task(inner, written_goal)).first
        tasks = compiler.tasks or ([overall] if has_goal else [])
        limits = self._limit("skills", model), self._limit("seconds", model)
        is_dynamic = bool(growing or compiler.saved)
        return Program(
            model, hidden_truth(model), blueprint, goal, overall, tasks, *limits, compiler.watched, is_dynamic
        )

    def _check_robot(self, options: Entry) -> None:
        readers = [plugin for plugin in self.plugins if self.registry.implements("check_robot", plugin)]
        if options.data and not readers:
            raise options.error("no plugin in `uses` takes a `robot:` section; one that does has a check_robot hook")
        for plugin in readers if options.data else ():
            with blaming(options.where):
                self.registry.call("check_robot", plugin, options=Options(options), registry=self.registry)

    def _limit(self, name: str, model: Model) -> float:
        entry = self.file["limits"][name]
        with blaming(entry.where):
            limit = model.number(str(getattr(self._sections.limits, name))).value(model.start)
        if not limit > 0:
            raise entry.error(f"the limit on {name} must be more than 0, not {limit:g}")
        return limit


def load(
    mission: str | Path,
    plugins: Iterable[str | Path] | Registry = (),
    settings: Mapping[str, Any] | Iterable[str] = (),
    suite: str = NOMINAL,
    backend: str | None = None,
) -> Mission:
    """Read and check a mission, without starting physics.

    Args:
        mission: A path, or the name of an installed mission.
        plugins: Plugin files to load beside the installed plugins, or a registry that has them.
        settings: Changes to the file, as `{"world.cubes": 8}` or `["world.cubes=8"]`.
        suite: One of the file's `suites`, whose changes are made before the settings.
        backend: The one that it is going to run on, since a suite may make further changes for `model`.

    Raises:
        InputError: With the file, the line and the cause.
    """
    registry = plugins if isinstance(plugins, Registry) else Registry(plugins)
    path = find_mission(mission, registry)
    file = read_file(path)
    if isinstance(settings, Mapping):
        settings = [f"{key}={json.dumps(value, ensure_ascii=False, default=str)}" for key, value in settings.items()]
    settings = list(settings)
    changes = map(_read_setting, settings)
    for key, value in (*_suite_changes(file, suite, backend), *changes):
        if key.count(".") >= MAX_NESTING:
            raise value.error(f"the key nests more than {MAX_NESTING} deep")
        file = file.replaced(composed(key).split("."), value)
    return Mission(path, file, registry, settings, suite)


def find_mission(mission: str | Path, registry: Registry) -> Path:
    """Give the path of a mission that is named by its path or is installed."""
    path, installed = Path(mission), registry.names("mission")
    if mission in installed and not path.is_file():
        return Path(registry.get("mission", str(mission)))
    if os.path.lexists(path) or path.suffix or len(path.parts) > 1:
        return path
    raise InputError(unknown("mission", mission, [*installed, *map(str, Path().glob("*.y*ml"))]))


def _suite_changes(file: Entry, name: str, backend: str | None) -> list[tuple[str, Entry]]:
    suites = file["suites"]
    suites.parse(dict[str, Any] | None, "`suites`")
    suite = look_up("suite", composed(name), {NOMINAL: Entry(None, file.where), **suites.parts}, suites.where)
    if suite.data is not None:
        suite.parse(Suite, f"the suite '{name}'")
    return [*suite["set"].parts.items(), *(suite["on_model"].parts.items() if backend == "model" else ())]


def _read_setting(text: str) -> tuple[str, Entry]:
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"--set takes dotted.key=value, not '{text}'")
    return key.strip(), read_yaml(value, f"--set {key}", numbered=False)
