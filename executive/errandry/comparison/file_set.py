"""A user's files, carried as bytes to a worker whose machine may not have them."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from errandry.reading.files import replacing


def digest(*parts: object) -> str:
    """Name some plain data by its content."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def absolute(path: str | Path) -> str:
    """Give a path from the root. Links are not followed, since a file names its neighbours from where its link is."""
    return os.path.abspath(path)  # noqa: PTH100


@dataclass(frozen=True)
class FileSet:
    """The contents of some files, by absolute path."""

    files: Mapping[str, bytes]

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "FileSet":
        """Read the files."""
        return cls({absolute(path): path.read_bytes() for path in paths})

    def open(self) -> str:
        """Give the prefix that makes the paths good here: none if the files are in place, else a folder of copies."""
        if all(os.access(path, os.R_OK) and Path(path).read_bytes() == held for path, held in self.files.items()):
            return ""
        folder = digest(self.files)
        for path, content in self.files.items():
            materialise(folder + path, content)
        return str(Path(_scratch().name, folder))


def materialise(name: str, content: bytes) -> Path:
    """Put a file in this process's own scratch folder, once."""
    path = Path(_scratch().name, name)
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(content)
    return path


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="errandry-")
