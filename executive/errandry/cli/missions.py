"""The commands that take a mission: run, check and tree."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from errandry import inspection
from errandry.cli.options import (
    BackendName,
    Json,
    MissionName,
    ModelFile,
    Plugins,
    Seed,
    SelectorName,
    Settings,
    Shaping,
    SuiteName,
    open_mission,
)
from errandry.cli.output import FAILED, Output, reporting
from errandry.execution import Execution
from errandry.mission.loader import NOMINAL
from errandry.pacing import Pace
from errandry.results import Result, Step
from errandry.text import counted


def run(
    mission: MissionName,
    plugin: Plugins = None,
    settings: Settings = None,
    suite: SuiteName = NOMINAL,
    selector: SelectorName = None,
    backend: BackendName = None,
    seed: Seed = 0,
    model: ModelFile = None,
    gui: Annotated[bool, typer.Option("--gui", help="Show the simulation in a window, in real time.")] = False,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="Run, and play a video, at X times real time.")
    ] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="Film the run, to .mp4 or .gif.")] = None,
    as_json: Json = False,
) -> None:
    """Run a mission."""
    with reporting(as_json) as output:
        loaded = open_mission(mission, plugin, settings, suite, backend)
        execution = Execution(loaded, selector=selector, backend=backend, seed=seed, model=model, gui=gui)
        if gui or speed is not None:
            execution.on_tick.append(Pace(1.0 if speed is None else speed))
        try:
            with ExitStack() as stack:
                if video is not None:
                    from errandry.video import filming

                    stack.enter_context(filming(execution, video, speed or 1.0))
                _show_progress(execution, output, stack)
                result = execution.run()
        except KeyboardInterrupt:
            if execution.result is not None:
                _report(execution.result, output)
            raise
        _report(result, output)
    raise typer.Exit(0 if result.success else FAILED)


def step_line(step: Step) -> str:
    """Describe a finished call on one line."""
    return f"{step.end:7.1f} s  {step.outcome:9}  {step}" + (f": {step.reason}" if step.reason else "")


def _show_progress(execution: Execution, output: Output, stack: ExitStack) -> None:
    if output.stream.isatty() and not output.as_json:
        from errandry.cli.live import live_tree

        stack.enter_context(live_tree(execution, output.stream, step_line))
    elif not output.as_json:
        execution.context.on_step.append(lambda step: output.line(step_line(step)))


def _report(result: Result, output: Output) -> None:
    output.document(result.to_json())
    output.line(
        f"{result.mission} {result.status} after {counted(len(result.steps), 'skill')} and {result.sim_seconds:.1f} s"
        f" ({result.wall_seconds:.1f} s of real time)" + (f": {result.reason}" if result.reason else "")
    )


def check(
    mission: MissionName,
    plugin: Plugins = None,
    settings: Settings = None,
    suite: SuiteName = NOMINAL,
    selector: SelectorName = None,
    backend: BackendName = None,
    seed: Seed = 0,
    model: ModelFile = None,
    shaping: Shaping = None,
    as_json: Json = False,
) -> None:
    """Find mistakes, dead ends and the like in a mission, without starting physics."""
    with reporting(as_json) as output:
        loaded = open_mission(mission, plugin, settings, suite, backend, shaping)
        findings = inspection.check(loaded, seed, selector=selector, backend=backend, model=model)
        warnings = [{**vars(each), "where": str(each.where)} for each in findings]
        output.document({"success": True, "mission": loaded.name, "warnings": warnings})
        for finding in findings:
            output.line(f"{finding.where}: warning: {finding.message}")
        output.line(f"{loaded.name} is valid, with {counted(len(findings), 'warning')}")


def tree(
    mission: MissionName,
    format: Annotated[str, typer.Option(metavar="|".join(inspection.TREE_FORMATS), help="How to draw it.")] = "text",
    plugin: Plugins = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Draw a mission's tree."""
    with reporting(as_json) as output:
        drawing = inspection.draw(open_mission(mission, plugin, settings), format, seed)
        output.document({"format": format, "tree": drawing})
        if not as_json:
            output.write(drawing)


COMMANDS = (run, check, tree)
