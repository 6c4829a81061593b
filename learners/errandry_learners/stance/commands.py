"""The `train-stance` command."""

from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json, Seed
from errandry.cli.output import reporting
from errandry.cli.progress import progress
from errandry.cli.training import conclude
from errandry.reading.files import readable_by
from errandry.training import TRAINING_SEEDS
from errandry.training.saving import ModelOutput
from errandry_learners.model_files import need_torch


def train_stance(
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the policy.")],
    starts: Annotated[int, typer.Option(min=1, max=TRAINING_SEEDS, help="Buildings to try stances in.")] = 900,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the policy that chooses the base's stance for a grasp, in PyBullet."""
    with reporting(as_json) as output:
        need_torch("`train-stance`")
        from errandry_learners.stance.bandit import train
        from errandry_learners.stance.policy import FORMAT, read_stance

        policy = ModelOutput(out, readable_by(read_stance), FORMAT.what)
        with progress("starts", starts) as advance:
            train(policy, starts, seed, lambda: advance("trying stances"))
        best, path = read_stance(policy.path).best_constant, policy.path
        outcome = {"reaches_goal": policy.reaches_goal, "model": path}
        output.document({"starts": starts, "best_constant": best._asdict(), **outcome})
        output.line(f"The best constant stance was {best.distance} m at heaviness {best.heaviness:g}. Wrote {path}")
    conclude(policy)
