"""Where a trained model is, and what it takes to open one."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from errandry.errors import InputError, MissingExtra
from errandry.selectors.base import Episode, Task

Q_SUFFIX, EMBEDDING_SUFFIX = ".q.json", ".embedding.safetensors"
_CACHE_SIZE = 4


def need_torch(user: str = "the embedding selector") -> None:
    """Say what to install if networks cannot be loaded."""
    if not all(map(find_spec, ("torch", "safetensors"))):
        raise MissingExtra(f"{user} needs torch and safetensors", "neural")


def shipped_file(name: str) -> Path:
    """Give the path of a model that comes with errandry."""
    return Path(str(files("errandry_missions") / name))


def model_beside(task: Task, suffix: str) -> Path:
    """Give the place of a mission's own model: beside its file, under the mission's name."""
    return task.folder / f"{task.mission}{suffix}"


def open_model[T](
    task: Task, episode: Episode, selector: str, suffix: str, read: Callable[[Path], T]
) -> tuple[Path, T]:
    """Read the model that the user gave, or else the one beside the mission file, unless it is already read."""
    path = episode.model_file or model_beside(task, suffix)
    if (read, path) in episode.shared:
        return path, episode.shared[read, path]
    if episode.model_file is None and not path.exists():
        command = f"errandry train MISSION --selector {selector} --out {path}"
        raise InputError(
            f"the {selector} selector needs a model: give --model FILE, or make one with `{command}`", task.where
        )
    stat = path.stat() if path.exists() else None
    model: T = _read_once(read, path, stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns))
    episode.models_read.append(path)
    episode.shared[read, path] = model
    return path, model


@lru_cache(_CACHE_SIZE)
def _read_once(read: Callable[[Path], Any], path: Path, version: Hashable) -> Any:
    """Share a model between the nodes of a mission and the worlds of its seeds, until its file changes."""
    return read(path)
