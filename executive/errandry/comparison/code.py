"""The code that a comparison measures, and the check that a worker runs the same."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from errandry.comparison import reads
from errandry.comparison.file_set import FileSet, digest
from errandry.errors import InputError
from errandry.plugins.registry import Registry
from errandry.plugins.sources import helper_modules, source_files
from errandry.text import listed

_DIFFERENCES_NAMED = 5

_held: dict[Path, str] = {}
"""The digest of each file as this process may have imported it."""


@dataclass(frozen=True)
class Code:
    """The client's errandry, installed plugins and helper modules. Plugin files are carried, so they cannot differ.

    Attributes:
        digests: Of each file, under a name that is the same on every machine.
    """

    plugins: FileSet = field(hash=False)
    packages: tuple[str, ...]
    modules: tuple[str, ...]
    digests: Mapping[str, str] = field(hash=False)

    @classmethod
    def of(cls, registry: Registry) -> "Code":
        """Take the digests of a registry's code, as it is on disk now."""
        installed = [
            each.module for each in registry.plugins if each.module and Path(each.origin) not in registry.files
        ]
        tops = {module.__name__: module.__name__.partition(".")[0] for module in installed}
        packages = sorted({top for top in tops.values() if source_files(top)})
        modules = [*helper_modules(registry.plugins), *(name for name, top in tops.items() if top not in packages)]
        digests = {name: reads.file_digest(path) for name, path in _locate(packages, modules).items()}
        return cls(FileSet.of(registry.files), tuple(packages), tuple(modules), digests)

    @property
    def key(self) -> str:
        """Changes with any of the files."""
        return digest(self.digests)

    def check(self, worker: str, started: float) -> None:
        """Raise unless this process has the same code, both on disk and in memory.

        A module that it imported before its first check is taken to be stale if its file is newer than `started`.
        """
        files = _files_here(self, started)
        found = {name: {_held[path], reads.file_digest(path)} for name, path in files.items()}
        if different := [name for name in {**self.digests, **found} if found.get(name) != {self.digests.get(name)}]:
            names = listed(different, _DIFFERENCES_NAMED)
            raise InputError(
                f"{worker} does not run the code that the comparison began with; these differ, are missing or were "
                f"edited after it started: {names}. Give every worker the same code, and start it anew"
            )


@lru_cache(4)
def _files_here(code: Code, started: float) -> dict[str, Path]:
    imported = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    root = code.plugins.open()
    with redirect_stdout(sys.stderr):
        Registry(root + path for path in code.plugins.files)  # a plugin may put its helpers' folder on the path
    files = _locate(code.packages, code.modules)
    reads.ignore([*code.plugins.files, *files.values()])
    for path in files.values():
        is_stale = str(path) in imported and path.is_file() and path.stat().st_mtime > started
        _held.setdefault(path, "stale" if is_stale else reads.file_digest(path))
    return files


def _locate(packages: Iterable[str], modules: Iterable[str]) -> dict[str, Path]:
    """Find those that this process has."""
    files: dict[str, Path] = {}
    for package in packages:
        with suppress(ImportError):
            import_module(package)
            files |= {f"{name} of {package}": path for name, path in source_files(package).items()}
    for module in modules:
        with suppress(ImportError, ValueError):
            if (spec := find_spec(module)) and spec.origin:
                files[f"the module {module}"] = Path(spec.origin)
    return files
