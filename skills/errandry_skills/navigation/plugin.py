"""The plugin with the classical navigator. Its stages are imported only when they are used."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.navigation import BaseLimits, Navigator, NavigatorFactory

if TYPE_CHECKING:
    import typer


def _classical(limits: BaseLimits) -> Navigator:
    from errandry_skills.navigation.classical import ClassicalNavigator

    return ClassicalNavigator(limits)


@hook
def register_navigators() -> Mapping[str, NavigatorFactory]:
    """Offer the classical stack."""
    return {"classical": _classical}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `nav slam`."""
    from errandry.cli.groups import nav_group
    from errandry_skills.navigation.slam_command import slam

    nav_group(app).command()(slam)
