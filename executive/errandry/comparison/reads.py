"""The files that a worker's jobs read by themselves, such as a selector's weights, and whether they have changed.

A job may use what an earlier one left in memory, so a file counts from its first reading until the process ends.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from stat import S_ISREG
from typing import Any

from errandry.comparison.file_set import absolute
from errandry.plugins.sources import library_folders
from errandry.reading.files import digest_of_file

ABSENT = "absent"
_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
_CACHE_SUFFIXES = (".pyc", ".nbi", ".nbc")
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC

_digests: dict[str, str] = {}
_ignored: set[str] = set()
_watching = False


def file_digest(path: str | Path) -> str:
    """Name a regular file by its content, or give `ABSENT`."""
    with suppress(OSError, ValueError):
        if S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
            return _content_digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return ABSENT


@lru_cache(4096)
def _content_digest(path: str | Path, stamp: object) -> str:
    return digest_of_file(Path(path), digits=20)


def changed(files: Mapping[str, str]) -> list[str]:
    """List the files that no longer have these digests."""
    return [path for path, digest in files.items() if file_digest(path) != digest]


def files_read() -> dict[str, str]:
    """Give the digest that each file had when it was first read. Those that have gone since were temporary."""
    kept = {path: digest for path, digest in _digests.copy().items() if path not in _ignored}
    return {path: digest for path, digest in kept.items() if digest == ABSENT or Path(path).exists()}


def note(path: str | Path) -> None:
    """Count a file as read. Compiled libraries open theirs unseen."""
    if (name := absolute(path)) not in _digests and name not in _ignored:
        _digests[name] = ABSENT  # taking the digest opens it again
        _digests[name] = file_digest(name)


def ignore(paths: Iterable[str | Path]) -> None:
    """Leave out files that are accounted for in another way."""
    _ignored.update(map(absolute, paths))


@contextmanager
def watching() -> Iterator[None]:
    """Note the files that Python code opens or runs, but for libraries', the system's and those that it writes."""
    global _watching
    _install_hook()
    _watching = True
    try:
        yield
    finally:
        _watching = False


@cache
def _install_hook() -> None:
    passed_over = tuple(f"{folder}{os.sep}" for folder in (*_SYSTEM_FOLDERS, *library_folders()))

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if not _watching:
            return
        if event == "open":
            file, is_written = arguments[0], arguments[2] & _WRITING
        elif event == "os.rename":
            file, is_written = arguments[1], True
        elif event == "exec":  # an import opens only the cached bytecode
            file, is_written = getattr(arguments[0], "co_filename", None), False
        else:
            return
        with suppress(OSError, TypeError, ValueError):  # it is a descriptor, or no path at all
            if (name := os.fsdecode(file)).startswith("<") or name.endswith(_CACHE_SUFFIXES) or Path(name).is_dir():
                return
            if is_written:
                ignore([name])
            elif not any(form(name).startswith(passed_over) for form in (absolute, os.path.realpath)):
                note(name)

    sys.addaudithook(hear)
