"""The `plan` and `pddl` commands."""

from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json, MissionName, Plugins, Seed, Settings, open_mission
from errandry.cli.output import FAILED, complain, reporting
from errandry.text import counted


def plan(
    domain: Annotated[Path, typer.Argument(help="The PDDL domain file.")],
    problem: Annotated[Path, typer.Argument(help="The PDDL problem file.")],
    optimal: Annotated[bool, typer.Option("--optimal", help="Prove that the plan is the cheapest.")] = False,
    budget: Annotated[float | None, typer.Option(metavar="SECONDS", help="For the search; 30 by default.")] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="An outside planner, such as fast-downward.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Solve a PDDL problem."""
    from errandry_planners.pddl import solving
    from errandry_planners.search.solve import DEFAULT_SECONDS

    with reporting(as_json) as output:
        found = solving.plan(domain, problem, optimal, DEFAULT_SECONDS if budget is None else budget, engine)
        output.document({"success": found.status == "solved", **vars(found)})
        for step in found.plan:
            output.line(step)
        if found.cost is not None:
            proof = "the cheapest" if found.optimal else "not proven the cheapest"
            output.line(f"; {counted(len(found.plan), 'step')}, cost {found.cost:g} ({proof}), {found.seconds:.3f} s")
        if found.status != "solved":
            complain("failed", found.reason)
            raise typer.Exit(FAILED)


def pddl(
    mission: MissionName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where domain.pddl and problem.pddl go.")],
    plugin: Plugins = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write a mission as a PDDL domain and problem."""
    from errandry_planners.pddl.writer import write_pddl

    with reporting(as_json) as output:
        domain, problem = write_pddl(open_mission(mission, plugin, settings), out, seed)
        output.document({"domain": domain, "problem": problem})
        output.line(f"wrote {domain} and {problem}")
