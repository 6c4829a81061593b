"""What a worker needs to load a mission: the user's files, carried as bytes to a machine that may not have them."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from errandry.files import replacing
from errandry.mission.loader import Mission, load
from errandry.plugins import Registry, source_files


def digest(*parts: object) -> str:
    """Name some plain data by its content."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Bundle:
    """A mission as one suite has it on one backend.

    Attributes:
        files: By absolute path: the mission, what it includes, its scene's files and the plugin files.
        scene_files: The scene's options that are paths, so that a worker can point them at its own copies.
        key: Changes with any of those, and with the code of the installed plugins.
    """

    path: str
    plugins: tuple[str, ...]
    settings: tuple[str, ...]
    suite: str
    backend: str
    files: Mapping[str, bytes]
    scene_files: Mapping[str, str]
    key: str

    @classmethod
    def of(cls, mission: Mission, backend: str) -> "Bundle":
        """Pack a mission that was loaded for this backend."""
        scene, registry = mission.scene, mission.registry
        paths = [*mission.sources, *registry.files, *(scene.files() if scene else ())]
        files = {str(path.resolve()): path.read_bytes() for path in paths}
        options = {key: str(value.resolve()) for key, value in scene or () if isinstance(value, Path)}
        key = digest(mission.file.without("suites").data, backend, list(files.values())[1:], _code_digest(registry))
        plugins = tuple(map(str, registry.files))
        return cls(
            str(mission.path.resolve()), plugins, tuple(mission.settings), mission.suite, backend, files, options, key
        )

    def __hash__(self) -> int:
        return hash(self.key)


def _code_digest(registry: Registry) -> str:
    """An installed plugin may be edited in place, so its version is not enough."""
    modules = {plugin.module.__name__.partition(".")[0] for plugin in registry.plugins if plugin.module}
    return digest([path.read_bytes() for name in sorted(modules) for path in source_files(name).values()])


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="errandry-")


def materialise(name: str, content: bytes) -> Path:
    """Put a file in this process's own scratch folder, once."""
    path = Path(_scratch().name, name)
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(content)
    return path


@lru_cache(16)
def unpack(bundle: Bundle) -> tuple[Mission, str]:
    """Load the mission from the files in place if they are the same here, and otherwise from copies.

    Also gives the prefix that the copies' paths have, to take out of messages.
    """
    if all(Path(path).is_file() and Path(path).read_bytes() == content for path, content in bundle.files.items()):
        root = ""
    else:
        root = str(Path(_scratch().name, bundle.key))
        for path, content in bundle.files.items():
            materialise(bundle.key + path, content)
    moved = [f"world.{key}={json.dumps(root + path)}" for key, path in bundle.scene_files.items()]
    plugins = [root + plugin for plugin in bundle.plugins]
    return load(root + bundle.path, plugins, [*bundle.settings, *moved], bundle.suite, bundle.backend), root
