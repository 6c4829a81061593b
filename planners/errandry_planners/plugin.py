"""The plugin with the planner. Its search is imported only when it is used."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import TaskCheck
from errandry.plugins.deferred import deferred
from errandry.selectors.base import SelectorFactory

if TYPE_CHECKING:
    import typer


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the planner."""
    return {"planner": deferred("errandry_planners.selector:Planner")}


@hook
def register_checks() -> Mapping[str, TaskCheck]:
    """Offer the analysis of goals, skills, dead ends and hand rules."""
    return {"reachability": deferred("errandry_planners.checks:check_task")}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `plan` and `pddl`."""
    from errandry_planners.commands import pddl, plan

    app.command()(plan)
    app.command()(pddl)
