"""What is saved at a skill boundary besides the tape: a simulated world, and what plugins keep through their hook."""

import gc
import itertools
import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_json

from errandry.backends.base import Backend
from errandry.errors import Abort, InputError, Where, describe
from errandry.files import replacing
from errandry.mission.loader import Mission
from errandry.plugins import Plugin
from errandry.records.snapshot import Restorer, Saver


@contextmanager
def _without_collection() -> Iterator[None]:
    """Encoding makes many short-lived lists, which would set off a full collection that costs more than it does."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Checkpoints:
    """Numbered zip files in a record's folder. None is ever replaced. Compressing them would slow the run."""

    def __init__(self, folder: Path, mission: Mission, backend: Backend) -> None:
        self._folder = folder / "checkpoints"
        self._mission, self._backend = mission, backend
        self._packages = {plugin.module.__name__.partition(".")[0] for plugin in mission.plugins if plugin.module}
        self._numbers = itertools.count(1)

    def save(self) -> str:
        """Save the state now, and give the file's name: none if there is nothing to save."""
        backend, registry = self._backend, self._mission.registry
        try:
            kept = {
                p.name: registry.call("save_state", p, robot=backend.robot) for p in self._plugins_with("save_state")
            }
        except Exception as error:
            raise Abort(f"a plugin's save_state raised {describe(error)}") from error
        if not (kept or backend.simulated_parts):
            return ""
        saver = Saver(self._packages)
        with _without_collection():
            state = to_json([saver.encode(backend.simulated_parts), saver.encode(kept)])
        name = next(name for n in self._numbers if not (self._folder / (name := f"{n:06}.zip")).exists())
        with (
            replacing(self._folder / name) as draft,
            zipfile.ZipFile(draft, "w") as file,
        ):
            file.writestr("state.json", state)
            file.writestr("arrays", b"".join(saver.blob))
            file.writestr("physics", backend.simulation.take_commands() if backend.simulation else b"")
        return name

    def restore(self, names: Sequence[str]) -> None:
        """Bring a fresh backend to the last of these checkpoints. Its physics gets the commands in all of them."""
        backend = self._backend
        for name in names:
            path = self._folder / Path(name).name
            try:
                with zipfile.ZipFile(path) as file:
                    if backend.simulation:
                        backend.simulation.repeat_commands(file.read("physics"))
                    if name == names[-1]:
                        parts, kept = json.loads(file.read("state.json"))
                        restorer = Restorer(self._packages, file.read("arrays"))
                        restorer.decode(parts, backend.simulated_parts)
                        states = restorer.decode(kept)
                        for plugin in self._plugins_with("restore_state"):
                            state = states.get(plugin.name)
                            self._mission.registry.call("restore_state", plugin, robot=backend.robot, state=state)
            except Exception as error:
                raise InputError(f"cannot restore it: {describe(error)}", Where(str(path))) from error

    def _plugins_with(self, hook: str) -> list[Plugin]:
        return [plugin for plugin in self._mission.plugins if self._mission.registry.implements(hook, plugin)]
