"""The `nav eval` command."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from errandry.cli.options import Json, Plugins, open_registry
from errandry.cli.output import Output, reporting
from errandry.cli.progress import progress
from errandry.errors import InputError, unknown
from errandry.reading.files import check_plot
from errandry.text import counted
from errandry_sim.buildings.worlds import sweep

if TYPE_CHECKING:
    from errandry_sim.buildings.study import ScoreRow

_FIRST_SEED = 10_001
_MEASURES = ("success", "collision", "spl")
_PLOT_FORMATS = (".png", ".svg", ".pdf")


def nav_eval(
    navigator: Annotated[
        str, typer.Option("--navigator", "--navigators", metavar="A,B", help="The navigators to score.")
    ] = "classical",
    worlds: Annotated[
        str, typer.Option("--worlds", "--world", metavar="A,B", help="Of building, clutter, junctions and hall.")
    ] = "building",
    density: Annotated[
        str, typer.Option(metavar="X,Y", help="Posts on each square metre of clutter; by default 0.4, 0.8 and 1.2.")
    ] = "",
    people: Annotated[
        str, typer.Option(metavar="M,N", help="In every world; by default 5, 10 and 20 in the hall and none elsewhere.")
    ] = "",
    crowd: Annotated[str, typer.Option(metavar="A,B", help="How people treat the robot.")] = "reacting,ignoring",
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="A map_server YAML file to build the world from.")
    ] = None,
    backend: Annotated[str, typer.Option(metavar="NAME", help="2d or pybullet.")] = "2d",
    episodes: Annotated[int, typer.Option(min=1, help="For each navigator in each world.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="The first episode's seed.")] = _FIRST_SEED,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the scores as PNG, SVG or PDF.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Local processes; one for each core by default.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    plugin: Plugins = None,
    as_json: Json = False,
) -> None:
    """Score navigators on point-goal episodes, in places that they have no map of."""
    from errandry_sim.buildings.study import Study, run

    with reporting(as_json) as output:
        open_registry(plugin)
        if plot and plot.suffix.lower() not in _PLOT_FORMATS:
            raise InputError(unknown("plot format", plot.suffix, _PLOT_FORMATS))
        densities, counts = _listed(density, float, "--density"), _listed(people, int, "--people")
        places = sweep(_listed(worlds, str, "--worlds"), densities, counts, _listed(crowd, str, "--crowd"))
        names = _listed(navigator, str, "--navigator")
        study = Study(names, range(seed, seed + episodes), places, backend, map_file, plugin or ())
        if plot:
            check_plot(plot)
        with progress("episodes", episodes * len(names) * len(places)) as advance:
            rows = run(study, workers, scheduler, lambda each: advance(f"seed {each.seed}: {each.ending}"))
        title = f"{counted(episodes, 'episode')} in {map_file or 'each world'}, {backend}, with 95% intervals"
        try:
            _report(output, rows, title, {"map": map_file, "backend": backend})
        finally:  # neither a closed pipe nor a full disk loses both
            if plot:
                from errandry_sim.buildings.charts import plot_study

                plot_study(rows, title, plot)


def _listed[T](text: str, convert: Callable[[str], T], option: str) -> list[T]:
    try:
        return list(dict.fromkeys(convert(part.strip()) for part in text.split(",") if part.strip()))
    except ValueError:
        kind = "whole numbers" if convert is int else "numbers"
        raise InputError(f"{option} takes {kind} with commas between them, not '{text}'") from None


def _report(output: Output, rows: Sequence["ScoreRow"], title: str, document: dict[str, Any]) -> None:
    """Print every row. A lone navigator's episodes are also pooled in the JSON, and a lone row's failures listed."""
    from errandry_sim.buildings.episodes import Score
    from errandry_sim.buildings.study import summary

    results = [{"navigator": row.navigator, "world": asdict(row.world), **summary(row.score)} for row in rows]
    if len({row.navigator for row in rows}) == 1:
        pooled = Score([result for row in rows for result in row.score.outcomes])
        document = {"navigator": rows[0].navigator, **document, **summary(pooled)}
    output.document({**document, "results": results})
    output.line(title)
    cells = [["{:.3f} ({:.2f} to {:.2f})".format(each[m], *each[f"{m}_ci"]) for m in _MEASURES] for each in results]
    lines = [(str(row.world), row.navigator, *line) for row, line in zip(rows, cells, strict=True)]
    output.table([("world", "navigator", *_MEASURES), *lines])
    for each in rows[0].score.outcomes if len(rows) == 1 else ():
        if each.ending != "success":
            output.line(f"seed {each.seed}: {each.ending} after {each.seconds:.1f} s, {each.remaining:.1f} m away")
