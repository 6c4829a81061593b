"""The `nav train` command."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json, Seed
from errandry.cli.output import reporting
from errandry.cli.progress import progress
from errandry.cli.training import conclude
from errandry.errors import InputError, unknown
from errandry.training.saving import curve_file
from errandry_learners.model_files import need_torch


def nav_train(
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the policy. Its curves go beside it, as .curve.png.")],
    navigator: Annotated[str, typer.Option(metavar="NAME", help="hybrid or end_to_end.")] = "hybrid",
    steps: Annotated[int | None, typer.Option(min=1, help="By default the navigator's recipe decides.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this policy's weights.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from --out, with the settings in it.")] = False,
    memory: Annotated[bool, typer.Option(help="Keep the hidden state from step to step.")] = True,
    burn_in: Annotated[bool, typer.Option(help="Warm the hidden state before each sequence.")] = True,
    privileged: Annotated[bool, typer.Option(help="Show the critic the true state.")] = True,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a navigator's policy by recurrent PPO, in the batched 2-D simulator."""
    with reporting(as_json) as output:
        need_torch("`nav train`")
        from errandry_learners.navigation import runs
        from errandry_learners.navigation.checkpoints import read_training
        from errandry_learners.navigation.settings import RECIPES

        if navigator not in RECIPES:
            raise InputError(unknown("learned navigator", navigator, RECIPES))
        if resume and (steps or model or seed or not (memory and burn_in and privileged)):
            raise InputError("--resume takes its settings from the file; to change them, give the file as --model")
        recipe = replace(RECIPES[navigator], memory=memory, privileged=privileged, seed=seed)
        settings = replace(recipe, steps=steps or recipe.steps, burn_in=recipe.burn_in if burn_in else 0)
        training = read_training(out) if resume else runs.begin(settings, model)
        steps_before = training.steps
        with progress("updates", runs.updates_left(training)) as advance, suppress(KeyboardInterrupt):
            runs.run(training, out, lambda now: advance(_described(runs.recent(now.curve))))
        if training.steps == steps_before:
            raise KeyboardInterrupt
        means, seconds, path = runs.recent(training.curve), training.curve[-1].seconds, training.output.path
        totals = {"steps": training.steps, "seconds": seconds, "finished": training.finished}
        curve = curve_file(path)
        files = {"model": path, "curve": curve}
        output.document({**totals, **means, "reaches_goal": training.output.reaches_goal, **files})
        output.line(f"{training.steps:,} steps, {seconds:.1f} s; lately {_described(means)}. Wrote {path} and {curve}")
        if not training.finished:
            output.line(f"interrupted; go on with `errandry nav train --resume --out {path}`")
    conclude(training.output)


def _described(means: dict[str, float]) -> str:
    return ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())
