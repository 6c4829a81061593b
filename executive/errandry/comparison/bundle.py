"""What a worker needs to load a mission."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from errandry.comparison import reads
from errandry.comparison.file_set import FileSet, absolute, digest
from errandry.mission.loader import Mission, load


@dataclass(frozen=True)
class Bundle:
    """A mission as one suite has it on one backend.

    Attributes:
        file_set: The mission, what it includes, its scene's files and the plugin files.
        scene_paths: The scene's options that are paths, by dotted key, for a worker to point at its own copies.
        key: Changes with any of those, and with the mission's place, since it may read the files beside it.
    """

    path: str
    plugins: tuple[str, ...]
    settings: tuple[str, ...]
    suite: str
    backend: str
    file_set: FileSet
    scene_paths: Mapping[str, str]
    key: str

    @classmethod
    def of(cls, mission: Mission, backend: str) -> "Bundle":
        """Pack a mission that was loaded for this backend."""
        scene, registry = mission.scene, mission.registry
        file_set = FileSet.of([*mission.sources, *registry.files, *(scene.files() if scene else ())])
        _, *others = file_set.files.values()  # the mission counts by what it says, so comments and other suites do not
        return cls(
            path=absolute(mission.path),
            plugins=tuple(map(absolute, registry.files)),
            settings=tuple(mission.settings),
            suite=mission.suite,
            backend=backend,
            file_set=file_set,
            scene_paths=dict(_paths_in(scene, "world")),
            key=digest(absolute(mission.path), mission.file.without("suites").data, backend, others),
        )

    @property
    def is_simulated(self) -> bool:
        """Whether its backend is one of errandry's own. A plugin's may drive a real robot."""
        return self.backend in ("model", "bare", "pybullet")

    def __hash__(self) -> int:
        return hash(self.key)


@lru_cache(16)
def unpack(bundle: Bundle) -> tuple[Mission, str]:
    """Load the mission on this machine. Also gives the prefix that its files' paths have, to take out of messages."""
    reads.ignore(bundle.file_set.files)
    root = bundle.file_set.open()
    moved = [f"{key}={json.dumps(root + path, ensure_ascii=False)}" for key, path in bundle.scene_paths.items()]
    plugins = [root + plugin for plugin in bundle.plugins]
    mission = load(root + bundle.path, plugins, [*bundle.settings, *moved], bundle.suite, bundle.backend)
    for path in mission.robot_files:
        reads.note(path)
    return mission, root


def _paths_in(option: object, key: str) -> Iterator[tuple[str, str]]:
    """Find the paths that were given, at any depth. A setting cannot reach those under a name with a dot in it."""
    if isinstance(option, BaseModel):
        option = {name: value for name, value in option if name in option.model_fields_set}
    elif isinstance(option, list | tuple):
        option = dict(enumerate(option))
    if isinstance(option, Path):
        yield key, absolute(option)
    elif isinstance(option, Mapping):
        for name, value in option.items():
            if "." not in str(name):
                yield from _paths_in(value, f"{key}.{name}")
