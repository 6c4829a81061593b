"""Finding plugins, and what they offer."""

import importlib.metadata
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import SourceFileLoader
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from errandry.declarations import Object
from errandry.errors import InputError, Where, describe, unknown
from errandry.logic.vocabulary import Vocabulary
from errandry.plugins.declared import DECLARED_KINDS, declared_in
from errandry.plugins.hooks import Hooks
from errandry.plugins.options import Options
from errandry.reading.entry import Entry
from errandry.robot import Clock, Robot

_HOOKS = [name for name in vars(Hooks) if not name.startswith("_")]


@dataclass(eq=False)
class Plugin:
    """A module, with what it offers by kind ("skill", "selector", ...) and name, or why it could not be loaded."""

    name: str
    origin: str
    module: ModuleType | None = None
    offers: dict[str, dict[str, Any]] = field(default_factory=dict)
    error: str = ""

    def __str__(self) -> str:
        return f"plugin '{self.name}' ({self.origin})"


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """Take a function with a hook's name for that hook, so that a forgotten marker does no harm."""
        function = getattr(plugin, name)
        is_common_word = name == "measures"  # which a plugin may have for another use
        if (
            name in _HOOKS
            and not is_common_word
            and inspect.isfunction(function)
            and not hasattr(function, "errandry_impl")
        ):
            pluggy.HookimplMarker(self.project_name)(function)
        return super().parse_hookimpl_opts(plugin, name)


class Registry:
    """The installed plugins and those in `files`. One that is broken is listed with its error, and the rest load."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.files = list(dict.fromkeys(Path(file).resolve() for file in files))
        self.plugins: list[Plugin] = []
        self._manager = _Manager("errandry")
        self._manager.add_hookspecs(Hooks)
        points = importlib.metadata.entry_points(group="errandry")
        packages = {dist: f"package {dist.name}" for dist in {point.dist for point in points} if dist}
        for point in sorted(points, key=lambda each: (each.name, each.value)):
            self._add(Plugin(point.name, packages[point.dist] if point.dist else point.value), point.load)
        for file in self.files:
            if not file.is_file():
                raise InputError("there is no such plugin file", Where(str(file)))
            self._add(Plugin(file.stem, str(file)), partial(_import_file, file))

    @property
    def problems(self) -> list[str]:
        """Describe the plugins that are broken, and the names that two plugins claim."""
        found = [f"{plugin} is broken: {plugin.error}" for plugin in self.plugins if plugin.error]
        kinds = {kind for plugin in self.plugins for kind in plugin.offers if kind not in DECLARED_KINDS}
        for kind in ("plugin", *sorted(kinds)):
            claims = self._claims(kind, self.plugins)
            found += [_clash(kind, name, owners) for name, owners in claims.items() if len(owners) > 1]
        return found

    def names(self, kind: str) -> list[str]:
        """List the names of one kind of thing."""
        return sorted(self._claims(kind, self.plugins))

    def get(self, kind: str, name: str, where: Where | None = None) -> Any:
        """Find a plugin, selector, backend, scene, node or mission by name."""
        claims = self._claims(kind, self.plugins)
        if name not in claims:
            hint = " (a plugin that is not installed needs --plugin FILE)" if kind == "plugin" else ""
            raise InputError(unknown(kind, name, claims) + hint, where)
        plugin, *rivals = claims[name]
        if rivals:
            raise InputError(_clash(kind, name, claims[name]), where)
        if plugin.error:
            raise InputError(f"{plugin} is broken: {plugin.error}", where)
        return plugin if kind == "plugin" else plugin.offers[kind][name]

    def vocabulary(self, plugins: Sequence[Plugin], where: Where | None = None) -> Vocabulary:
        """Merge some plugins' types, predicates, skills and quantities."""
        tables = []
        for kind in DECLARED_KINDS:
            claims = self._claims(kind, plugins)
            for name, owners in claims.items():
                if len(owners) > 1:
                    raise InputError(_clash(kind, name, owners), where)
            tables.append({name: owners[0].offers[kind][name] for name, owners in claims.items()})
        types, predicates, skills, quantities = tables
        for name in predicates.keys() & quantities.keys():
            raise InputError(f"'{name}' is both a predicate and a quantity", quantities[name].where)
        return Vocabulary({"Object": Object, **types}, predicates, skills, quantities)

    def call(self, hook: str, plugin: Plugin, **arguments: Any) -> Any:
        """Call one plugin's hook. It gives None if the plugin has none."""
        others = [each for each in self._manager.get_plugins() if each is not plugin.module]
        return next(iter(self._manager.subset_hook_caller(hook, others)(**arguments)), None)

    def implements(self, hook: str, plugin: Plugin) -> bool:
        """Tell whether a plugin has a hook."""
        return any(each.plugin is plugin.module for each in getattr(self._manager.hook, hook).get_hookimpls())

    def make_robot(self, plugins: Sequence[Plugin], section: Entry, hardware: Clock) -> Robot:
        """Get the robot from the first of these plugins that has one for this hardware."""
        for plugin in plugins:
            robot = self.call("make_robot", plugin, hardware=hardware, options=Options(section), registry=self)
            if isinstance(robot, Robot):
                return robot
            if robot is not None:
                raise InputError(f"make_robot of {plugin} must return a subclass of errandry.Robot")
        return Robot(hardware)

    def measures(self, plugin: Plugin, robot: Robot | None, result: Any) -> dict[str, float]:
        """Get a plugin's own figures for a result."""
        if not self.implements("measures", plugin):
            return {}
        figures = self.call("measures", plugin, robot=robot, result=result) or {}
        if not (isinstance(figures, Mapping) and all(isinstance(each, Real) for each in figures.values())):
            raise InputError(f"measures of {plugin} must return numbers by name")
        return {str(name): each if isinstance(each, int) else float(each) for name, each in figures.items()}

    def _add(self, plugin: Plugin, load: Callable[[], ModuleType]) -> None:
        self.plugins.append(plugin)
        try:
            module = load()
            offers = declared_in(module)
            if not self._manager.is_registered(module):
                self._manager.register(module, name=str(plugin))
            plugin.module = module
            for caller in self._manager.get_hookcallers(module) or ():
                if caller.name not in _HOOKS:
                    raise InputError(unknown("hook", caller.name, _HOOKS))
                if caller.name.startswith("register_") and caller.name != "register_commands":
                    kind = caller.name.removeprefix("register_").removesuffix("s")
                    offers[kind] = dict(self.call(caller.name, plugin) or {})
            plugin.offers = offers
        except (Exception, SystemExit) as error:
            plugin.error = str(error) if isinstance(error, InputError) else describe(error)

    @staticmethod
    def _claims(kind: str, plugins: Sequence[Plugin]) -> dict[str, list[Plugin]]:
        """Find who offers each name. Two plugins that offer the very same thing make one claim."""
        claims: dict[str, dict[int, Plugin]] = {}
        for plugin in plugins:
            offers: Mapping[str, Any] = {plugin.name: plugin} if kind == "plugin" else plugin.offers.get(kind, {})
            for name, thing in offers.items():
                claims.setdefault(name, {}).setdefault(id(thing), plugin)
        return {name: _standing(kind, name, list(owners.values())) for name, owners in claims.items()}


def _standing(kind: str, name: str, owners: list[Plugin]) -> list[Plugin]:
    """Leave out the owner of a kind of node that yields its name to another."""
    firm = [each for each in owners if kind != "node" or not getattr(each.offers[kind][name], "yields", False)]
    return firm or owners


def _clash(kind: str, name: str, owners: Sequence[Plugin]) -> str:
    return f"the {kind} name '{name}' is claimed by both {owners[0]} and {owners[1]}"


def _import_file(file: Path) -> ModuleType:
    name = f"errandry_plugin_{file.stem}"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)  # type: ignore[arg-type]
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
