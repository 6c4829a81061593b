"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.output import complain
from errandry.mission.loader import NOMINAL, Mission, load
from errandry.plugins.registry import Registry

MissionName = Annotated[str, typer.Argument(metavar="MISSION", help="A mission file, or an installed mission's name.")]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", metavar="FILE", help="Load a plugin from a file.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the mission, as in world.cubes=8.")
]
SelectorName = Annotated[str | None, typer.Option("--selector", metavar="NAME", help="What chooses the next skill.")]
BackendName = Annotated[str | None, typer.Option("--backend", metavar="NAME", help="pybullet, bare, wall or model.")]
ModelFile = Annotated[Path | None, typer.Option("--model", metavar="FILE", help="A trained model for the selector.")]
Shaping = Annotated[str | None, typer.Option(metavar="potential|naive|none", help="Sets learning.shaping.")]
SuiteName = Annotated[str, typer.Option("--suite", metavar="NAME", help="Apply one of the mission's suites.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same run.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def open_registry(plugins: list[Path] | None) -> Registry:
    """Load the plugins, and warn of those that are broken or clash."""
    registry = Registry(plugins or ())
    for problem in registry.problems:
        complain("warning", problem)
    return registry


def open_mission(
    name: str,
    plugins: list[Path] | None,
    settings: list[str] | None,
    suite: str = NOMINAL,
    backend: str | None = None,
    shaping: str | None = None,
) -> Mission:
    """Load a mission as the options say."""
    changes = [*(settings or ()), *([f"learning.shaping={shaping}"] if shaping else [])]
    return load(name, open_registry(plugins), changes, suite, backend)
