"""Writing a new plugin's package."""

import importlib.metadata
import importlib.util
import json
import keyword
import re
import sys
from pathlib import Path

from errandry.errors import InputError, Where
from errandry.mission.schema import mission_schema
from errandry.plugins.registry import Registry
from errandry.reading.files import write_texts
from errandry.templating import render


def new_plugin(name: str, out: str | Path | None = None) -> list[Path]:
    """Write an installable package with skills, a mission and tests, and list its files.

    It goes into the folder `out`, by default a new one called `name`. Hyphens in the name become underscores in the
    module's. If any of the files exists, nothing is written.
    """
    module, folder, registry = name.replace("-", "_"), Path(name if out is None else out), Registry()
    if objection := _objection(module, registry):
        raise InputError(f"a plugin cannot be named '{name}': {objection}")
    templates = {
        "README.md": "readme",
        "pyproject.toml": "project",
        f"src/{module}/__init__.py": "skills",
        f"src/{module}/{module}.yaml": "mission",
        f"tests/test_{module}.py": "tests",
    }
    files = {folder / path: render(__package__, f"{each}.jinja", name=module) for path, each in templates.items()}
    files[folder / f"src/{module}/mission.schema.json"] = json.dumps(mission_schema(registry), indent=2)
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError("it exists, and is left as it is; choose another name or --out", Where(str(path)))
    write_texts({path: text + "\n" for path, text in files.items()})
    return list(files)


def _objection(module: str, registry: Registry) -> str | None:
    if not re.fullmatch(r"[A-Za-z](\w*[A-Za-z0-9])?", module, re.ASCII):
        return "use letters from a to z, digits, hyphens and underscores, with a letter first and no dash last"
    if keyword.iskeyword(module):
        return "it is a Python keyword"
    if module in sys.stdlib_module_names:
        return "the standard library has a module of that name"
    for kind in ("plugin", "mission"):
        if module in registry.names(kind):
            return f"a {kind} of that name is installed"
    if module in sys.modules or importlib.util.find_spec(module):
        return "a module of that name is installed"
    if any(importlib.metadata.distributions(name=module)):
        return "a package of that name is installed, and pip would replace it"
    return None
