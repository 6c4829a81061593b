"""The plugin with the classical navigator. Its stages are imported only when they are used."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.navigation import NavigatorFactory
from errandry.plugins.deferred import deferred

if TYPE_CHECKING:
    import typer


@hook
def register_navigators() -> Mapping[str, NavigatorFactory]:
    """Offer the classical stack."""
    return {"classical": deferred("errandry_skills.navigation.classical:ClassicalNavigator")}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `nav slam`."""
    from errandry.cli.groups import nav_group
    from errandry_skills.navigation.slam_command import slam

    nav_group(app).command()(slam)
