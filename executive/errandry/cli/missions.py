"""The commands that look at a mission without running it: check and tree."""

from typing import Annotated

import typer

from errandry.analysis import checking, drawing
from errandry.cli import options
from errandry.cli.output import reporting
from errandry.mission.loader import NOMINAL
from errandry.text import counted


def check(
    mission: options.MissionName,
    plugin: options.Plugins = None,
    settings: options.Settings = None,
    suite: options.SuiteName = NOMINAL,
    selector: options.SelectorName = None,
    backend: options.BackendName = None,
    seed: options.Seed = 0,
    model: options.ModelFile = None,
    shaping: options.Shaping = None,
    as_json: options.Json = False,
) -> None:
    """Find mistakes, dead ends and the like in a mission, without starting physics."""
    with reporting(as_json) as output:
        loaded = options.open_mission(mission, plugin, settings, suite, backend, shaping)
        findings = checking.check(loaded, seed, selector=selector, backend=backend, model=model)
        warnings = [{**vars(each), "where": str(each.where)} for each in findings]
        output.document({"success": True, "mission": loaded.name, "warnings": warnings})
        for finding in findings:
            output.line(f"{finding.where}: warning: {finding.message}")
        output.line(f"{loaded.name} is valid, with {counted(len(findings), 'warning')}")


def tree(
    mission: options.MissionName,
    format: Annotated[str, typer.Option(metavar="|".join(drawing.TREE_FORMATS), help="How to draw it.")] = "text",
    plan: Annotated[bool, typer.Option("--plan", help="Show the planner's plan under each achieve.")] = False,
    plugin: options.Plugins = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Draw a mission's tree."""
    with reporting(as_json) as output:
        picture = drawing.draw(options.open_mission(mission, plugin, settings), format, seed, plan)
        output.document({"format": format, "tree": picture})
        if not as_json:
            output.write(picture)


COMMANDS = (check, tree)
