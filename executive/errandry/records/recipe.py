"""How a run was started, and whether what it was started from has changed since."""

import difflib
import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, nullcontext
from pathlib import Path

from pydantic import BaseModel, ValidationError

from errandry.errors import InputError, Where
from errandry.execution import Execution
from errandry.mission.loader import load
from errandry.plugins import Registry, source_files
from errandry.records.narrator import source_text

_LINES_NAMED = 2


class Recipe(BaseModel):
    """Paths are absolute, but for those inside `settings`, which are relative to `folder`.

    Attributes:
        texts: The mission's files and the plugin files, to say which line changed.
        digests: Of the models, the scene's files, and the code of the installed plugins that the mission uses.
    """

    folder: str
    path: str
    plugins: list[str]
    settings: list[str]
    suite: str
    selector: str | None
    backend: str
    seed: int
    model: str | None
    texts: dict[str, str]
    digests: dict[str, str]

    @classmethod
    def of(cls, execution: Execution) -> "Recipe":
        """Write down how an execution was made."""
        mission, model = execution.mission, execution.model_file
        written = [path.resolve() for path in (*mission.sources, *mission.registry.files)]
        return cls(
            folder=str(Path.cwd()),
            path=str(mission.path.resolve()),
            plugins=list(map(str, mission.registry.files)),
            settings=list(mission.settings),
            suite=mission.suite,
            selector=execution.selector,
            backend=execution.backend_name,
            seed=execution.context.seed,
            model=str(model.resolve()) if model else None,
            texts={str(path): source_text(path.read_bytes()) for path in written},
            digests=_digests(execution),
        )

    @classmethod
    def read(cls, header: Mapping[str, object], where: Where) -> "Recipe":
        """Take the recipe out of a journal's header."""
        try:
            return cls.model_validate(header.get("recipe"))
        except ValidationError as error:
            raise InputError(f"its recipe is damaged: {error.errors()[0]['msg']}", where) from None

    def execution(self, load_plugins: Callable[[Sequence[str]], Registry], gui: bool) -> Execution:
        """Make the execution again, or raise with what has changed."""
        for name, text in self.texts.items():
            _check_text(Path(name), text)
        with chdir(self.folder) if Path(self.folder).is_dir() else nullcontext():
            mission = load(self.path, load_plugins(self.plugins), self.settings, self.suite, self.backend)
            execution = Execution(
                mission, selector=self.selector, backend=self.backend, seed=self.seed, model=self.model, gui=gui
            )
            now = _digests(execution)
        if changed := [name for name in self.digests | now if self.digests.get(name) != now.get(name)]:
            raise InputError(f"it cannot be resumed, since these have changed: {', '.join(changed[:5])}")
        return execution


def _digests(execution: Execution) -> dict[str, str]:
    mission = execution.mission
    files = {path.name: path for path in (*(mission.scene.files() if mission.scene else ()), *execution.models_read)}
    for plugin in mission.plugins:
        if plugin.module and Path(plugin.origin) not in mission.registry.files:
            package = plugin.module.__name__.partition(".")[0]
            files |= {f"{name} of {plugin.origin}": path for name, path in source_files(package).items()}
    return {name: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for name, path in files.items()}


def _check_text(path: Path, recorded: str) -> None:
    try:
        lines = source_text(path.read_bytes()).splitlines()
    except OSError as error:
        raise InputError(f"the run cannot be resumed without it: {error.strerror}", Where(str(path))) from None
    before = recorded.splitlines()
    for kind, begin, end, new_begin, new_end in difflib.SequenceMatcher(None, before, lines).get_opcodes():
        if kind != "equal":
            was, now = (
                " / ".join(map(str.strip, each[:_LINES_NAMED]))
                for each in (before[begin:end], lines[new_begin:new_end])
            )
            cause = f"the run cannot be resumed, since this has changed: it was '{was}', and is now '{now}'"
            raise InputError(cause, Where(str(path), new_begin + 1))
