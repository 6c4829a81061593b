"""The command that turns a record into a page."""

from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json
from errandry.cli.output import reporting
from errandry.cli.progress import remarks


def view(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that run --record wrote.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write it. DIR/view.html by default.")
    ] = None,
    detail: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Show a long run's scene in full round this time.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make one HTML page that replays a recorded run, and works offline."""
    from errandry.viewer.page import write_page

    with reporting(as_json) as output:
        path = write_page(folder, out, detail, remarks())
        output.document({"success": True, "page": str(path)})
        output.line(f"wrote {path}")
