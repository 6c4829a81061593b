"""The `new-plugin` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json
from errandry.cli.output import reporting


def new_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Of the package, its plugin and its mission.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The package's folder; NAME by default.")] = None,
    as_json: Json = False,
) -> None:
    """Write an installable plugin, with skills, a mission and tests."""
    from errandry.plugins import scaffold

    with reporting(as_json) as output:
        files = scaffold.new_plugin(name, out)
        output.document({"files": files})
        for file in files:
            output.line(f"wrote {file}")
        output.line(f"Next: cd {shlex.quote(str(out or name))} && pip install -e '.[test]' && pytest")
