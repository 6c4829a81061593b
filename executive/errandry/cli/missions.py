"""The commands that look at a mission without running it: check and tree."""

from typing import Annotated

import typer

from errandry.analysis import checking, drawing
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
from errandry.cli.output import reporting
from errandry.mission.loader import NOMINAL
from errandry.text import counted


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
        findings = checking.check(loaded, seed, selector=selector, backend=backend, model=model)
        warnings = [{**vars(each), "where": str(each.where)} for each in findings]
        output.document({"success": True, "mission": loaded.name, "warnings": warnings})
        for finding in findings:
            output.line(f"{finding.where}: warning: {finding.message}")
        output.line(f"{loaded.name} is valid, with {counted(len(findings), 'warning')}")


def tree(
    mission: MissionName,
    format: Annotated[str, typer.Option(metavar="|".join(drawing.TREE_FORMATS), help="How to draw it.")] = "text",
    plan: Annotated[bool, typer.Option("--plan", help="Show the planner's plan under each achieve.")] = False,
    plugin: Plugins = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Draw a mission's tree."""
    with reporting(as_json) as output:
        picture = drawing.draw(open_mission(mission, plugin, settings), format, seed, plan)
        output.document({"format": format, "tree": picture})
        if not as_json:
            output.write(picture)


COMMANDS = (check, tree)
