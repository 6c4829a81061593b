"""The `policy` command."""

from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json, Plugins, open_registry
from errandry.cli.output import Output, reporting
from errandry.errors import look_up
from errandry_learners.model_files import ADAPTIVE_FORMAT, ADAPTIVE_SUFFIX, Q_SUFFIX, OtherFormat, model_beside

_SKILLS_SHOWN = 3
_SUFFIXES = {"q": Q_SUFFIX, "adaptive": ADAPTIVE_SUFFIX}


def policy(
    table: Annotated[
        str, typer.Argument(metavar="MODEL", help="A Q-table or an adaptive model, or a mission with one beside it.")
    ],
    selector: Annotated[str, typer.Option(metavar="NAME", help="Whose model, if a mission has both.")] = "",
    plugin: Plugins = None,
    as_json: Json = False,
) -> None:
    """Print a Q-table's best skills, or where an adaptive model's experience disagrees with the declarations."""
    from errandry.mission.loader import find_mission, load
    from errandry_learners.attempts import tasks_by_goal

    with reporting(as_json) as output:
        suffixes = [look_up("selector", selector, _SUFFIXES)] if selector else list(_SUFFIXES.values())
        path = find_mission(table, registry := open_registry(plugin))
        if path.suffix.lower() in (".yaml", ".yml"):
            task = next(iter(tasks_by_goal(load(path, registry)).values()))
            beside = [model_beside(task, suffix) for suffix in suffixes]
            path = next(filter(Path.exists, beside), beside[0])
        try:
            (_show_experience if path.name.endswith(ADAPTIVE_SUFFIX) else _show_tables)(path, output)
        except OtherFormat as error:
            if error.name != ADAPTIVE_FORMAT:
                raise
            _show_experience(path, output)


def _show_tables(path: Path, output: Output) -> None:
    from errandry_learners.tabular.table import best_first, read_tables

    file = read_tables(path)
    ranked = {
        goal: {state: dict(best_first(row)) for state, row in each.states.items()} for goal, each in file.tables.items()
    }
    output.document({"mission": file.mission, "policy": ranked})
    for goal, states in ranked.items():
        output.line(f"goal: {goal}")
        scores = {state: [f"{name} {value:.2f}" for name, value in row.items()] for state, row in states.items()}
        output.table([(state, ", ".join(best[:_SKILLS_SHOWN])) for state, best in scores.items()])


def _show_experience(path: Path, output: Output) -> None:
    from errandry_learners.adaptive.disagreements import disagreements, whereabouts
    from errandry_learners.adaptive.model import read_model

    model = read_model(path)
    found = disagreements(model)
    agreeing, hidden = sorted(model.skills.keys() - found.keys()), whereabouts(model)
    output.document({"mission": model.mission, "disagreements": found, "as_declared": agreeing, "hidden": hidden})
    for line in (*(each for lines in found.values() for each in lines), *hidden):
        output.line(line)
    output.line(f"as declared: {', '.join(agreeing) or 'no skill'}")
