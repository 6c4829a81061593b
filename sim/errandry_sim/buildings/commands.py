"""The `nav eval` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from errandry.cli.options import Json, Plugins, open_registry
from errandry.cli.output import reporting
from errandry.cli.progress import progress
from errandry.text import counted

_FIRST_SEED = 10_001


def nav_eval(
    navigator: Annotated[str, typer.Option(metavar="NAME", help="The navigator to score.")] = "classical",
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="A map_server YAML file to build the world from.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="How many to run.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="The first episode's seed.")] = _FIRST_SEED,
    plugin: Plugins = None,
    as_json: Json = False,
) -> None:
    """Score a navigator on point-goal episodes, in places that it has no map of."""
    from errandry_sim.buildings.episodes import evaluate

    with reporting(as_json) as output:
        factory = open_registry(plugin).get("navigator", navigator)
        with progress("episodes", episodes) as advance:
            seeds = range(seed, seed + episodes)
            score = evaluate(factory, seeds, map_file, lambda each: advance(f"seed {each.seed}: {each.ending}"))
        means = {"success": score.success, "collision": score.collision, "spl": score.spl}
        output.document(
            {
                "navigator": navigator,
                "map": map_file,
                "episodes": episodes,
                **means,
                "endings": Counter(each.ending for each in score.outcomes),
                "outcomes": [{**vars(each), "spl": each.spl} for each in score.outcomes],
            }
        )
        output.line(f"{navigator}, {counted(episodes, 'episode')} in {map_file or 'generated buildings'}")
        output.table([(name, f"{mean:.3f}") for name, mean in means.items()])
        for each in score.outcomes:
            if each.ending != "success":
                output.line(f"seed {each.seed}: {each.ending} after {each.seconds:.1f} s, {each.remaining:.1f} m away")
