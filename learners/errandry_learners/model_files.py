"""Where a trained model is, and what it takes to open one."""

import json
from collections import Counter
from collections.abc import Callable, Hashable
from functools import lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from errandry.errors import InputError, MissingExtra, Where
from errandry.reading.files import read_bytes
from errandry.selectors.base import Episode, Task

Q_SUFFIX, EMBEDDING_SUFFIX, ADAPTIVE_SUFFIX = ".q.json", ".embedding.safetensors", ".adaptive.json"
ADAPTIVE_FORMAT = "errandry-adaptive-model"
_CACHE_SIZE = 4


class OtherFormat(InputError):
    """The error for JSON of another format than was wanted. `name` is the one that it gives, if any."""

    name: object = None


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


def read_json_model[T](
    path: Path, max_bytes: int, what: str, name: str, version: int, validate: Callable[[dict[str, Any]], T]
) -> T:
    """Read a model that is kept as JSON, under a format's `name` and `version`. Messages call it `what`."""
    where, other = Where(str(path)), f"not {'an' if what[0] in 'aeiou' else 'a'} {what}"

    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            raise InputError(f"duplicate key '{Counter(key for key, _ in pairs).most_common(1)[0][0]}'", where)
        return mapping

    try:
        data = json.loads(read_bytes(path, max_bytes), object_pairs_hook=without_duplicates)
    except RecursionError:
        raise InputError(f"{other}: it nests too deeply", where) from None
    except ValueError as error:
        cause, line = getattr(error, "msg", error), getattr(error, "lineno", None)
        raise InputError(f"{other}: it is not JSON ({cause})", Where(where.file, line)) from None
    if not isinstance(data, dict) or data.get("format") != name:
        mismatch = OtherFormat(f'{other}: its "format" is not "{name}"', where)
        mismatch.name = data.get("format") if isinstance(data, dict) else None
        raise mismatch
    if data.get("version") != version:
        raise InputError(f"its format version is {data.get('version')!r}, and this errandry reads {version}", where)
    try:
        return validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place, cause = " > ".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        cause = "unknown key" if first["type"] == "unexpected_keyword_argument" else cause
        raise InputError(f"a damaged {what}: {place}{': ' if place else ''}{cause}", where) from None
