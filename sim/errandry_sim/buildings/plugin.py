"""The plugin that scores navigators. The simulator is imported only when it is used."""

from typing import TYPE_CHECKING

from errandry import hook

if TYPE_CHECKING:
    import typer


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `nav eval`."""
    from errandry.cli.groups import nav_group
    from errandry_sim.buildings.commands import nav_eval

    nav_group(app).command("eval")(nav_eval)
