"""The `compare` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import BackendName, Json, Plugins, Settings, open_registry
from errandry.cli.output import complain, reporting
from errandry.cli.progress import progress
from errandry.mission.loader import NOMINAL
from errandry.training import TRAINING_SEEDS


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def compare(
    missions: Annotated[list[str], typer.Argument(metavar="MISSION...", help="Mission files, or installed names.")],
    selectors: Annotated[
        str,
        typer.Option(
            "--selectors", "--selector", metavar="A,B", help="By default hand, planner, q, embedding and adaptive."
        ),
    ] = "",
    suites: Annotated[
        str, typer.Option("--suites", "--suite", metavar="A,B", help="The missions' own, or all.")
    ] = NOMINAL,
    episodes: Annotated[int, typer.Option(min=1, help="In each row.")] = 10,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the reports, and to go on from.")] = Path("comparison"),
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local processes; by default one a core, or one on a plugin's backend.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    training_seeds: Annotated[int, typer.Option(min=1, help="Models to train for each learner's row.")] = 3,
    training_backend: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Where learners are trained: by default model, or for adaptive the simulator."
        ),
    ] = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Do not use the missions' shipped models.")] = False,
    plugin: Plugins = None,
    settings: Settings = None,
    backend: BackendName = None,
    seed: Annotated[int, typer.Option(min=0, help="The first episode's.")] = TRAINING_SEEDS + 1,
    as_json: Json = False,
) -> None:
    """Benchmark selectors on paired seeds."""
    from errandry.comparison import report, running, study, table, verdicts

    with reporting(as_json) as output:
        open_registry(plugin)
        wanted = study.Study(
            missions,
            selectors=_names(selectors),
            suites=_names(suites) or [NOMINAL],
            episodes=episodes,
            backend=backend,
            seed=seed,
            plugins=plugin or (),
            settings=settings or (),
            training_seeds=training_seeds,
            training_backend=training_backend,
            retrain=retrain,
        )
        try:
            rows = running.compare(wanted, out, workers, scheduler, progress, partial(report.write_reports, folder=out))
        except KeyboardInterrupt:
            complain("interrupted", f"the episodes so far are in {out}; run the same command again to go on")
            raise
        output.document(report.document(rows))
        output.table([table.headings(rows), *(table.cells(row, rows) for row in rows)])
        for note in table.notes(rows):
            output.line(note)
        for row in rows:
            for episode in row["failed_episodes"][:1]:
                output.line(f"\u2717 {episode['command']}")
        output.line()
        for each in verdicts.verdicts(rows):
            output.line(f"{each['mission']}, {each['suite']}: {each['headline']}. {each['detail']}".rstrip())
        output.line(f"Plots, and every failed episode with its command, are in {report.report_files(out)[-1]}")
