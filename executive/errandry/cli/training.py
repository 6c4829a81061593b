"""The `train` command, and how every training command ends."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from errandry.cli.options import Json, MissionName, Plugins, Seed, Settings, Shaping, SuiteName, open_mission
from errandry.cli.output import FAILED, INTERRUPTED, complain, reporting
from errandry.cli.progress import progress
from errandry.mission.loader import NOMINAL
from errandry.reading.files import check_plot, check_writable
from errandry.text import counted
from errandry.training import Attempt, running
from errandry.training.saving import ModelOutput, curve_file

_RECENT = 20


@contextmanager
def _showing(attempts: int | None) -> Iterator[Callable[[Attempt], None]]:
    recent: deque[bool] = deque(maxlen=_RECENT)
    with progress("attempts", attempts) as advance:

        def show(attempt: Attempt) -> None:
            recent.append(attempt.success)
            advance(f"{sum(recent)} of the last {len(recent)} succeeded")

        yield show


def train(
    mission: MissionName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the model. Its curve goes beside it, as .curve.png.")],
    selector: Annotated[str, typer.Option(metavar="NAME", help="The selector to train.")] = "q",
    attempts: Annotated[int | None, typer.Option(min=1, help="By default the recipe decides.")] = None,
    recipe: Annotated[str, typer.Option(metavar="NAME", help="default, or tutorial for q.")] = "default",
    shaping: Shaping = None,
    timed: Annotated[bool, typer.Option("--semi-markov", help="Charge and discount by measured duration.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="Go on training this model.")] = None,
    records: Annotated[
        Path | None, typer.Option("--from-records", metavar="DIR", help="Learn from the runs recorded there: adaptive.")
    ] = None,
    plugin: Plugins = None,
    settings: Settings = None,
    suite: SuiteName = NOMINAL,
    backend: Annotated[str, typer.Option(metavar="NAME", help="pybullet, bare or model.")] = "model",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a selector on a mission."""
    with reporting(as_json) as output:
        loaded = open_mission(mission, plugin, settings, suite, backend, shaping)
        check_writable(out)  # first, since a name such as `.` takes no suffix
        check_plot(curve_file(out))
        how: dict[str, Any] = {"backend": backend, "seed": seed, "attempts": attempts, "recipe": recipe, "timed": timed}
        with _showing(attempts) as show:
            done = running.train(loaded, selector, out, [show], start_from=model, records=records, **how)
        from errandry.training.plots import plot_training

        plot_training(done.history, f"{selector} on {loaded.name}", curve := curve_file(done.output.path))
        output.document({**done.to_json(), "model": done.output.path, "curve": curve})
        output.line(
            f"{'interrupted after ' if done.interrupted else ''}{counted(len(done.history), 'attempt')},"
            f" {counted(done.skill_calls, 'skill call')}, {done.seconds:.1f} s;"
            f" {sum(each.success for each in done.history)} succeeded. Wrote {done.output.path} and {curve}"
        )
    conclude(done.output)


def conclude(*outputs: ModelOutput) -> NoReturn:
    """Say which models fall short, and exit. The status is 0 only if every `out` holds a finished training's model."""
    for each in outputs:
        shortfall = "is unfinished" if each.interrupted else "did not reach the goal often enough when it was tried"
        if each.path != each.out:
            complain("warning", f"{each.out} is left as it was: the new model, {each.path}, {shortfall}")
        elif each.reaches_goal is False:
            complain("warning", f"{each.path} {shortfall}")
    if any(each.interrupted for each in outputs):
        raise typer.Exit(INTERRUPTED)
    raise typer.Exit(FAILED if any(each.path != each.out for each in outputs) else 0)
