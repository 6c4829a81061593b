"""The `train-skills` command."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json, Seed
from errandry.cli.output import reporting
from errandry.cli.progress import progress
from errandry.cli.training import conclude
from errandry.errors import InputError, Where
from errandry.reading.files import readable_by
from errandry.training.saving import ModelOutput, curve_file
from errandry_learners.model_files import need_torch


def train_skills(
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the policy. Its curves go beside it, as .curve.png.")],
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Then train the q selector over the frozen skills.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Of the policy. By default the recipe decides.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the one policy behind fetch_2d's go_to, search and dock."""
    with reporting(as_json) as output:
        need_torch("`train-skills`")
        from errandry_learners.composition.robot import read_skills
        from errandry_learners.composition.training import SELECTOR_STEPS, SKILL_RECIPE, Errands
        from errandry_learners.navigation import runs
        from errandry_learners.navigation.checkpoints import output_for
        from errandry_learners.tabular.table import read_tables

        settings = replace(SKILL_RECIPE, steps=steps or SKILL_RECIPE.steps, seed=seed)
        output_for(settings, out)  # refuses before the floors are laid out
        if table and table.resolve() in (out.resolve(), curve_file(out).resolve()):
            raise InputError("--table needs a file of its own", Where(str(table)))
        q = ModelOutput(table, readable_by(read_tables), "a Q-table") if table else None
        errands = Errands.of(range(settings.pool))
        training = runs.begin(settings)
        with progress("updates", runs.updates_left(training)) as advance, suppress(KeyboardInterrupt):
            errands.train(training, errands.selectors("hand"), out, lambda now: advance(f"{now.steps:,} steps"))
        if not training.curve:
            raise KeyboardInterrupt
        models = {"model": training.output}
        if q and not training.output.interrupted:
            models["table"] = q
            skills, learner = read_skills(training.output.path), errands.learner(seed)
            calls = errands.train_selector(skills, learner, SELECTOR_STEPS)
            q.train(calls, learner.save, lambda path: errands.reaches_goal(skills, errands.selectors("q", path)))
        paths = {key: each.path for key, each in models.items()}
        verdicts = [each.reaches_goal for each in models.values()]
        output.document({"table": None, **paths, "reaches_goal": None if None in verdicts else all(verdicts)})
        output.line(f"Wrote {' and '.join(map(str, paths.values()))}")
    conclude(*models.values())
