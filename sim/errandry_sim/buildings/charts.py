"""The plot of a navigation study."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from errandry.reading.files import replacing
from errandry_sim.buildings.study import ScoreRow, summary
from errandry_sim.buildings.worlds import World

_MEASURES = {"success": "success", "collision": "collision", "spl": "SPL"}
_DODGE = 0.08


def plot_study(rows: Sequence[ScoreRow], title: str, path: Path) -> None:
    """Draw each measure with its interval, against each kind of world's density, with a line for each navigator."""
    panels = list(dict.fromkeys(_sweep(row.world)[0] for row in rows))
    navigators = list(dict.fromkeys(row.navigator for row in rows))
    figure = Figure(figsize=(2 + 2.2 * len(panels), 6.5), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    grid = figure.subplots(len(_MEASURES), len(panels), sharex="col", sharey=True, squeeze=False)
    for column, panel in zip(grid.T, panels, strict=True):
        in_panel = [row for row in rows if _sweep(row.world)[0] == panel]
        shown = [(row.navigator, _sweep(row.world)[1], summary(row.score)) for row in in_panel]
        levels = sorted({level for _, level, _ in shown})
        for number, navigator in enumerate(navigators):
            points = {level: measures for name, level, measures in shown if name == navigator}
            xs = [place + _DODGE * (number - (len(navigators) - 1) / 2) for place in range(len(levels))]
            for axes, measure in zip(column, _MEASURES, strict=True):
                axes.plot(xs, [points[level][measure] for level in levels], f"C{number}o-", label=navigator, ms=4)
                axes.vlines(xs, *zip(*(points[level][f"{measure}_ci"] for level in levels), strict=True), f"C{number}")
                axes.grid(True, alpha=0.3)
        column[0].set_title(panel[0])
        column[-1].set(xlabel=panel[1], xlim=(-0.5, len(levels) - 0.5), ylim=(-0.03, 1.03))
        column[-1].set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
    for axes, label in zip(grid[:, 0], _MEASURES.values(), strict=True):
        axes.set_ylabel(label)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(navigators))
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def _sweep(world: World) -> tuple[tuple[str, str], float]:
    """Give the title and the axis of a world's panel, and its place along that axis."""
    if world.people:
        axis = "people reacting" if world.reacting else "people ignoring"
        return (str(World(world.kind, world.density)), axis), world.people
    return ((world.kind, "posts a m²"), world.density) if world.density else ((world.kind, "people"), 0)
