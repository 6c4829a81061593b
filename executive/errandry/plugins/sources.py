"""The files that a plugin's behaviour comes from, for telling whether it has changed."""

import ast
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from errandry.plugins.registry import Plugin

OWN_ORIGIN = "package errandry"


def source_files(package: str) -> dict[str, Path]:
    """List the code and robot descriptions of a package that has been imported, by their paths within it."""
    file = Path(getattr(sys.modules.get(package), "__file__", None) or "")
    found = sorted(file.parent.rglob("*")) if file.name == "__init__.py" else [file]
    return {each.relative_to(file.parent).as_posix(): each for each in found if each.suffix in (".py", ".urdf")}


def helper_modules(plugins: Iterable[Plugin]) -> dict[str, Path]:
    """List, by name, the user's own modules that plugins import, directly or not, at the top or inside a function.

    Those are the ones outside Python's library and the installed packages' folders, which are edited in place.
    """
    modules = [plugin.module for plugin in plugins if plugin.module and plugin.origin != OWN_ORIGIN]
    pending = [name for module in modules for name in _imports(Path(module.__file__ or ""), module.__package__ or "")]
    pending += [each.__name__ for module in modules for each in vars(module).values() if inspect.ismodule(each)]
    found: dict[str, Path] = {}
    seen = {module.__name__ for module in modules}
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        parent = name.rpartition(".")[0]
        pending += [parent] if parent else []
        if (file := _own_file(name)) is not None:
            found[name] = file
            pending += _imports(file, name if file.stem == "__init__" else parent)
    return dict(sorted(found.items()))


def _imports(file: Path, package: str) -> Iterator[str]:
    """Name what a file imports. `from a import b` gives `a.b`, which may be no module, and whose parent is `a`."""
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}" for each in node.names)


def _own_file(name: str) -> Path | None:
    """Find a module's file without importing it, unless it is a library's or errandry's."""
    top, *inner = name.split(".")
    if top in sys.stdlib_module_names or top in _own_packages():
        return None
    try:
        spec = find_spec(top)
    except ValueError:  # it was made by hand, and has no spec
        return None
    for part in inner:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec is None or spec.origin is None or not spec.has_location:
        return None
    file = Path(spec.origin).resolve()
    return None if any(map(file.is_relative_to, library_folders())) else file


@cache
def _own_packages() -> frozenset[str]:
    from importlib.metadata import distribution

    return frozenset(point.module.partition(".")[0] for point in distribution("errandry").entry_points)


@cache
def library_folders() -> list[Path]:
    """List the folders of Python's own library and of installed packages."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]
