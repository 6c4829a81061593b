"""Starting a recorded run again, if nothing that it depends on has changed."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path
from typing import Any

from errandry.errors import InputError, Where
from errandry.mission.loader import load
from errandry.reading.files import digest_of_file, read_bytes
from errandry.records.entries import Recipe
from errandry.records.journal import JournalWriter, journal_path, read_journal
from errandry.records.narrator import source_text
from errandry.records.recipe import digests_of, helpers_of
from errandry.records.recorder import CUT_SHORT, Recorder
from errandry.records.trust import is_trusted
from errandry.runtime.execution import Execution

_MAX_GROWTH_BYTES = 10_000_000


class AlreadyEnded(InputError):
    """The error for resuming a run that has succeeded or failed. `result` is its JSON document."""

    def __init__(self, result: dict[str, Any], where: Where) -> None:
        super().__init__(f"its run has already {result['status']}", where)
        self.result = result


def resume(
    folder: str | Path,
    plugins: Iterable[str | Path] = (),
    gui: bool = False,
    progress: Callable[[str], None] = lambda remark: None,
) -> Execution:
    """Give an execution that goes on from a record's last skill boundary, and adds to that record.

    Args:
        plugins: Those of the record's plugin files that may be loaded, though this user has recorded no run with them.
        progress: Is told, very often, how far reading and playing back have got.

    Raises:
        AlreadyEnded: If the recorded run succeeded or failed.
        InputError: If it is damaged or still running, or its mission, plugins or model have changed.
    """
    writer = JournalWriter(journal_path(folder), new=False)
    try:
        journal = read_journal(folder, started=False, progress=progress)
        result = journal.frames[-1].get("result") if journal.frames else None
        if result and result["ending"] not in CUT_SHORT:
            raise AlreadyEnded(result, Where(str(writer.path)))
        execution = _follow_recipe(Recipe(**journal.header["recipe"]), plugins, gui)
        Recorder(execution, writer, journal, progress)
    except BaseException:
        writer.close()
        raise
    return execution


def _follow_recipe(recipe: Recipe, allowed: Iterable[str | Path], gui: bool) -> Execution:
    """Make the execution again, or raise with what has changed. Its plugin files must be trusted, or `allowed`."""
    for name in filter(None, (*recipe.texts, *recipe.helpers, recipe.path, *recipe.plugins, recipe.model)):
        if not (os.path.isabs(name) and os.path.isfile(name)):  # noqa: PTH113, PTH117
            raise InputError("the run cannot be resumed without this file", Where(name))
    for name, text in recipe.texts.items():
        _check_text(Path(name), text)
    for name, digest in recipe.helpers.items():
        if digest_of_file(Path(name)) != digest:
            raise InputError("the run cannot be resumed, since this file has changed", Where(name))
    plugins = [Path(name).resolve() for name in recipe.plugins]
    _check_plugins(plugins, [Path(name).resolve() for name in allowed])
    with _inside(recipe.folder):
        mission = load(recipe.path, plugins, recipe.settings, recipe.suite, recipe.backend)
        execution = Execution(
            mission, selector=recipe.selector, backend=recipe.backend, seed=recipe.seed, model=recipe.model, gui=gui
        )
        now, helpers = digests_of(execution), list(map(str, helpers_of(mission)))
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


def _check_text(path: Path, recorded: str) -> None:
    lines = source_text(read_bytes(path, _MAX_GROWTH_BYTES + 4 * len(recorded))).splitlines()
    for number, (was, now) in enumerate(itertools.zip_longest(recorded.splitlines(), lines, fillvalue=""), 1):
        if was != now:
            cause = f"the run cannot be resumed, since this has changed: it was '{was[:200]}', and is now '{now[:200]}'"
            raise InputError(cause, Where(str(path), number))
