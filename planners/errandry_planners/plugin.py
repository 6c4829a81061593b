"""The plugin with the planner. Its search is imported only when it is used."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import TaskCheck
from errandry.plugins.deferred import deferred
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task

if TYPE_CHECKING:
    import typer


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the planner."""
    return {"planner": _planner}


def _planner(task: Task, episode: Episode) -> Selector:
    name = "dispatch.selector:Dispatcher" if task.takes_orders else "selector:Planner"
    made: Selector = deferred(f"errandry_planners.{name}")(task, episode)
    return made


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
