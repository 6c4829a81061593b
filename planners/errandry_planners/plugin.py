"""The plugin with the planner. Its search is imported only when it is used."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import Finding, TaskCheck
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task

if TYPE_CHECKING:
    import typer


def _planner(task: Task, episode: Episode) -> Selector:
    from errandry_planners.selector import Planner

    return Planner(task, episode)


def _check(task: Task) -> Iterable[Finding]:
    from errandry_planners.checks import check_task

    return check_task(task)


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the planner."""
    return {"planner": _planner}


@hook
def register_checks() -> Mapping[str, TaskCheck]:
    """Offer the analysis of goals, skills, dead ends and hand rules."""
    return {"reachability": _check}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `plan` and `pddl`."""
    from errandry_planners.commands import pddl, plan

    app.command()(plan)
    app.command()(pddl)
