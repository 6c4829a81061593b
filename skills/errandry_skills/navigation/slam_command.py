"""The `nav slam` command."""

import time
from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json
from errandry.cli.output import reporting
from errandry.cli.progress import progress
from errandry.text import counted


def slam(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A CARMEN log, or an .npz file of ranges, angles, odom.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the files go; NAME-map for a log called NAME by default.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Map a recorded log. Writes a map_server map, the trajectory and a picture."""
    from errandry_skills.navigation.logs import read_log
    from errandry_skills.navigation.mapping import MapFiles, map_log

    with reporting(as_json) as output:
        started = time.perf_counter()
        records = read_log(log)
        folder = out or Path(f"{log.stem}-map")
        files = MapFiles.inside(folder)
        files.check()
        with progress("scans", len(records)) as advance:
            mapped = map_log(records, advance)
        mapped.save(folder)
        seconds = time.perf_counter() - started
        counts = {"scans": len(records), "keyframes": mapped.keyframes, "loop_closures": mapped.closures}
        output.document({"success": True, **counts, "metres": mapped.length, "seconds": seconds, **files._asdict()})
        closures = counted(mapped.closures, "loop closure")
        output.line(f"mapped {counted(len(records), 'scan')} over {mapped.length:.1f} m, {closures}, {seconds:.1f} s")
        output.line(f"wrote {', '.join(map(str, files))}")
