"""The application: its own commands, and those that plugins add."""

import importlib.metadata
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from errandry.cli import comparing, listings, missions, running, scaffolding, submitting, training, viewing
from errandry.cli.output import complain
from errandry.errors import describe
from errandry.plugins.registry import Registry


def _show_version(asked: bool) -> None:
    if asked:
        print(f"errandry {importlib.metadata.version('errandry')}")
        raise typer.Exit


def _top(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Run robot missions: skills from plugins, composed in YAML, chosen by a selector."""


def build_app() -> typer.Typer:
    """Make the application, with the commands that installed plugins add."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_top)
    for command in (
        running.run,
        running.resume,
        submitting.submit,
        viewing.view,
        *missions.COMMANDS,
        training.train,
        comparing.compare,
        *listings.COMMANDS,
        scaffolding.new_plugin,
    ):
        app.command()(command)
    with redirect_stdout(sys.stderr):
        registry = Registry()
    for plugin in registry.plugins:
        try:
            if not plugin.error:
                registry.call("register_commands", plugin, app=app)
        except Exception as error:
            complain("warning", f"{plugin} could not add its commands: {describe(error)}")
    return app
