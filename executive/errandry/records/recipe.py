"""Writing down how a run was started, and starting it again if nothing has changed since."""

import hashlib
import itertools
import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path

from errandry.errors import InputError, Where
from errandry.mission.loader import Mission, load
from errandry.plugins.sources import helper_modules, source_files
from errandry.reading.files import read_bytes
from errandry.records.entries import Recipe
from errandry.records.narrator import source_text
from errandry.records.trust import is_trusted
from errandry.runtime.execution import Execution

_MAX_GROWTH_BYTES = 10_000_000
_WEIGHTS = (".safetensors", ".pt", ".pth", ".onnx", ".npz", ".npy")
"""The files in `robot:` that are surely read and not written, as a log or a map may be."""


def write_recipe(execution: Execution) -> Recipe:
    """Write down how an execution was made."""
    mission, model = execution.mission, execution.model_file
    written = [path.resolve() for path in (*mission.sources, *mission.registry.files)]
    return Recipe(
        folder=str(Path.cwd()),
        path=str(mission.path.resolve()),
        plugins=list(map(str, mission.registry.files)),
        settings=list(mission.settings),
        suite=mission.suite,
        selector=execution.selector,
        backend=execution.backend_name,
        seed=int(execution.context.seed),
        model=str(model.resolve()) if model else None,
        texts={str(path): source_text(path.read_bytes()) for path in written},
        digests=_digests(execution),
        helpers={str(path): _digest(path) for path in _helpers(mission)},
    )


def follow_recipe(recipe: Recipe, allowed: Iterable[str | Path], gui: bool) -> Execution:
    """Make the execution again, or raise with what has changed. Its plugin files must be trusted, or `allowed`."""
    for name in filter(None, (*recipe.texts, *recipe.helpers, recipe.path, *recipe.plugins, recipe.model)):
        if not (os.path.isabs(name) and os.path.isfile(name)):  # noqa: PTH113, PTH117
            raise InputError("the run cannot be resumed without this file", Where(name))
    for name, text in recipe.texts.items():
        _check_text(Path(name), text)
    for name, digest in recipe.helpers.items():
        if _digest(Path(name)) != digest:
            raise InputError("the run cannot be resumed, since this file has changed", Where(name))
    plugins = [Path(name).resolve() for name in recipe.plugins]
    _check_plugins(plugins, [Path(name).resolve() for name in allowed])
    with _inside(recipe.folder):
        mission = load(recipe.path, plugins, recipe.settings, recipe.suite, recipe.backend)
        execution = Execution(
            mission, selector=recipe.selector, backend=recipe.backend, seed=recipe.seed, model=recipe.model, gui=gui
        )
        now, helpers = _digests(execution), list(map(str, _helpers(mission)))
    if changed := [name for name in recipe.digests | now if recipe.digests.get(name) != now.get(name)]:
        raise InputError(f"the run cannot be resumed, since these have changed: {', '.join(changed[:5])}")
    for name in helpers if recipe.helpers else ():
        if name not in recipe.helpers:
            raise InputError("the run cannot be resumed, since it did not use this file, and now would", Where(name))
    return execution


def _check_plugins(named: list[Path], allowed: list[Path]) -> None:
    for plugin in allowed:
        if plugin not in named:
            listed = ", ".join(map(str, named)) or "none"
            raise InputError(f"it is not one of the record's plugin files, which are: {listed}", Where(str(plugin)))
    for plugin in named:
        if plugin not in allowed and not is_trusted(plugin):
            cause = "the record needs this plugin, and you have recorded no run with it"
            raise InputError(f"{cause}; if you trust its code, pass it with --plugin", Where(str(plugin)))


def _inside(folder: str) -> AbstractContextManager[None]:
    """Go to the run's folder. A Python prompt imports from the current one, which a record must not choose."""
    sys.path[:] = map(os.path.abspath, sys.path)
    return chdir(folder) if os.path.isdir(folder) else nullcontext()  # noqa: PTH112


def _digests(execution: Execution) -> dict[str, str]:
    mission = execution.mission
    files = {path.name: path for path in (*(mission.scene.files() if mission.scene else ()), *execution.models_read)}
    for plugin in mission.plugins:
        if plugin.module and Path(plugin.origin) not in mission.registry.files:
            package = plugin.module.__name__.partition(".")[0]
            files |= {f"{name} of {plugin.origin}": path for name, path in source_files(package).items()}
    return {name: _digest(path) for name, path in files.items()}


def _helpers(mission: Mission) -> list[Path]:
    registry = mission.registry
    plugins = [each for each in registry.plugins if each in mission.plugins or Path(each.origin) in registry.files]
    weights = [path.resolve() for path in mission.robot_files if path.suffix in _WEIGHTS]
    return [*helper_modules(plugins).values(), *weights]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _check_text(path: Path, recorded: str) -> None:
    lines = source_text(read_bytes(path, _MAX_GROWTH_BYTES + 4 * len(recorded))).splitlines()
    for number, (was, now) in enumerate(itertools.zip_longest(recorded.splitlines(), lines, fillvalue=""), 1):
        if was != now:
            cause = f"the run cannot be resumed, since this has changed: it was '{was[:200]}', and is now '{now[:200]}'"
            raise InputError(cause, Where(str(path), number))
