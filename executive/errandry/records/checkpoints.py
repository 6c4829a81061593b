"""What is saved at a boundary besides the tape: a simulated world, and what plugins and their nodes keep."""

import json
import logging
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from errandry.backends.base import Backend
from errandry.errors import Abort, InputError, Where, describe
from errandry.logic.garbage import without_collection
from errandry.plugins.registry import Plugin
from errandry.reading.files import replacing
from errandry.records import node_states
from errandry.records.physics_log import PhysicsLog
from errandry.records.snapshot import Classes, Restorer, Saver, Unsavable
from errandry.runtime.run import Run

INLINE_BYTES = 1000
"""A state with no arrays that is this small goes into the journal, which is quicker than making a file."""
_FILE_NAME = re.compile(r"\d+-\w+\.zip")


class Checkpoints:
    """A record's checkpoints: zip files, uncompressed for speed, named by their number and their state's checksum.

    Only the last two are kept: the one before the last is needed if a crash tears the journal's last line.
    """

    def __init__(self, folder: Path, run: Run, backend: Backend) -> None:
        self._folder = folder / "checkpoints"
        self._mission, self._foreign_nodes, self._backend = run.mission, run.foreign_nodes, backend
        self.classes = Classes(run.mission.registry)
        self._count = 0
        self._latest: str | None = None
        self._node_states: dict[str, Any] | None = None
        self.physics = PhysicsLog(self._folder / "physics", backend.simulation) if backend.simulation else None

    def save(self) -> dict[str, Any]:
        """Save the state now, and give the keys that the boundary's frame must have."""
        saver, keys = Saver(self.classes), dict[str, Any](checkpoint="")
        with without_collection():
            state = self._encode(saver)
        self._count += 1
        if self._latest is not None:
            self._delete_all_but(self._latest)
        if saver.arrays or len(state) > INLINE_BYTES:
            keys["checkpoint"] = f"{self._count:06}-{zlib.crc32(state):08x}.zip"
            self._write(keys["checkpoint"], state, saver)
        elif state:
            keys["snapshot"] = [zlib.crc32(state), state.decode()]
        if self.physics:
            self.physics.drain()
            keys["physics"] = self.physics.position
        self._latest = keys["checkpoint"]
        return keys

    def restore(
        self, boundaries: Iterable[Mapping[str, Any]], last: Mapping[str, Any], progress: Callable[[str], None]
    ) -> None:
        """Bring a fresh backend to the last of some boundaries."""
        name = last["checkpoint"]
        self._count = int(name.partition("-")[0] or 0)
        if self.physics and "physics" in last:
            with _blaming(self.physics.path):
                self.physics.replay(last["physics"], progress)
        elif self.physics:
            self._gather_physics(filter(None, (each["checkpoint"] for each in boundaries)))
        if not self.physics or "physics" in last:  # or the earlier files are needed until there are two new ones
            self._latest = name
        if name:
            with self._opened(name) as file:
                self._put_back(_read(file, "state.json"), _read(file, "arrays"))
        elif "snapshot" in last:
            with _blaming(self._folder.parent):
                checksum, state = last["snapshot"]
                if zlib.crc32(state.encode()) != checksum:
                    raise InputError("its journal's last snapshot is damaged")
                self._put_back(state, b"")

    def restore_nodes(self) -> None:
        """Give plugins' nodes their state, once the tree has been played back."""
        if self._node_states is not None:
            with _blaming(self._folder.parent):
                node_states.put_back(self._foreign_nodes, self._node_states)

    def discard(self) -> None:
        """Delete everything, since the run is over for good."""
        with suppress(OSError):
            self._delete_all_but("")
            (self._folder / "physics").unlink(missing_ok=True)
            self._folder.rmdir()

    def _encode(self, saver: Saver) -> bytes:
        backend, registry = self._backend, self._mission.registry
        try:
            kept = {
                p.name: registry.call("save_state", p, robot=backend.robot) for p in self._plugins_with("save_state")
            }
        except Exception as error:
            raise Abort(f"a plugin's save_state raised {describe(error)}") from error
        nodes = [node_states.collect(self._foreign_nodes, self.classes)] if self._foreign_nodes else []
        if not (kept or nodes or backend.simulated_parts):
            return b""
        parts = saver.each([backend.simulated_parts])
        try:
            return to_json([*parts, *map(saver.exactly, [kept, *nodes])])
        except Unsavable as error:
            advice = "give plain data, numpy arrays and the plugin's own objects"
            raise Abort(f"save_state of {' or '.join(kept)} gave {error}, which cannot be saved; {advice}") from None

    def _write(self, name: str, state: bytes, saver: Saver) -> None:
        with replacing(self._folder / name) as draft, draft.open("wb") as raw:
            with zipfile.ZipFile(raw, "w") as file:
                file.writestr("state.json", state)
                with file.open("arrays", "w", force_zip64=True) as arrays:
                    arrays.writelines(array.tobytes() for array in saver.arrays)
            if self._backend.is_real:  # it must outlive a power cut, as the line that names it will
                raw.flush()
                os.fsync(raw.fileno())

    def _delete_all_but(self, name: str) -> None:
        for path in self._folder.glob("*.zip"):
            if path.name != name and _FILE_NAME.fullmatch(path.name):
                path.unlink()

    def _gather_physics(self, names: Iterable[str]) -> None:
        """Repeat and log the commands of a version 1 record, in which each checkpoint holds those since the last."""
        assert self.physics is not None
        assert self._backend.simulation is not None
        for name in names:
            with self._opened(name) as file:
                self._backend.simulation.repeat_commands(commands := _read(file, "physics"))
            self.physics.add(commands)

    def _put_back(self, state: str | bytes, arrays: bytes) -> None:
        parts, kept, *nodes = json.loads(state)
        restorer = Restorer(self.classes, arrays)
        restorer.decode(parts, self._backend.simulated_parts)
        if restorer.lost:
            kinds = ", ".join(sorted(restorer.lost))
            logging.getLogger("errandry").warning(
                "the robot held values that cannot be saved, and are None now: %s", kinds
            )
        states = restorer.decode(kept)
        self._node_states = restorer.decode(nodes[0]) if nodes else None
        for plugin in self._plugins_with("restore_state"):
            state = states.get(plugin.name)
            self._mission.registry.call("restore_state", plugin, robot=self._backend.robot, state=state)

    @contextmanager
    def _opened(self, name: str) -> Iterator[zipfile.ZipFile]:
        with _blaming(path := self._folder / name), zipfile.ZipFile(path) as file:
            if not name.endswith(f"-{file.getinfo('state.json').CRC:08x}.zip"):
                raise InputError("it is not this run's checkpoint")
            yield file

    def _plugins_with(self, hook: str) -> list[Plugin]:
        return [plugin for plugin in self._mission.plugins if self._mission.registry.implements(hook, plugin)]


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Blame a file for whatever goes wrong in restoring from it."""
    try:
        yield
    except (InputError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot restore it: {getattr(error, 'strerror', error)}", Where(str(path))) from None
    except Exception as error:
        raise InputError(f"cannot restore it: {describe(error)}", Where(str(path))) from error


def _read(file: zipfile.ZipFile, member: str) -> bytes:
    """Read a part that is stored as it is, and so takes no more memory than it does disk."""
    if file.getinfo(member).compress_type != zipfile.ZIP_STORED:
        raise InputError(f"its part '{member}' is compressed, so errandry did not write it")
    return file.read(member)
