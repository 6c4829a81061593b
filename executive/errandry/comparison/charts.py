"""The plots of a comparison's page, as PNG data."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

Row = Mapping[str, Any]


def charts(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Draw each mission's bars and, where something was trained, its learning curves."""
    colours = {name: f"C{number}" for number, name in enumerate(dict.fromkeys(row["selector"] for row in rows))}
    drawn = {}
    for mission in dict.fromkeys(row["mission"] for row in rows):
        own = [row for row in rows if row["mission"] == mission]
        trained = [row for row in own if row["training"]]
        drawn[mission] = [_encode(_bars(own, colours)), *([_encode(_curves(trained, colours))] if trained else [])]
    return drawn


def _bars(rows: Sequence[Row], colours: Mapping[str, str]) -> Figure:
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    suites, width = list(dict.fromkeys(row["suite"] for row in rows)), 0.8 / len(colours)
    titles = {"success": "Success", "skills": "Skills, when it succeeded", "seconds": "Job time (s), when it succeeded"}
    for axes, (name, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        for row in rows:
            x = suites.index(row["suite"]) - 0.4 + width * (list(colours).index(row["selector"]) + 0.5)
            if not row["episodes"]:
                axes.text(x, 0.03, "never asked", rotation=90, ha="center", transform=axes.get_xaxis_transform())
            elif estimate := row.get(name, {"mean": row["successes"] / row["episodes"], "ci": row["success_ci"]}):
                axes.bar(x, estimate["mean"], width * 0.9, color=colours[row["selector"]])
                axes.vlines(x, *estimate["ci"], color="0.15", linewidth=1.2)
        axes.set_xticks(range(len(suites)), suites, fontsize=9, rotation=15, parse_math=False)
        axes.set(xlim=(-0.5, len(suites) - 0.5), ylim=(0, 1.05 if name == "success" else None))
        _tidy(axes, title)
    _legend(figure, colours)
    return figure


def _curves(rows: Sequence[Row], colours: Mapping[str, str]) -> Figure:
    suites = list(dict.fromkeys(row["suite"] for row in rows))
    figure = Figure(figsize=(12, 2.8), layout="constrained")
    panels = figure.subplots(1, len(suites), sharey=True, squeeze=False)[0]
    for row in rows:
        axes = panels[suites.index(row["suite"])]
        for curve in row["training"]["curves"]:
            axes.plot(*zip(*curve, strict=True), color=colours[row["selector"]], alpha=0.7)
        axes.set(xscale="symlog", xlabel="skill calls", ylim=(-0.03, 1.03))
        _tidy(axes, f"Training for {row['suite']}")
    panels[0].set_ylabel("attempts that succeed\nwhile exploring")
    return figure


def _legend(figure: Figure, colours: Mapping[str, str]) -> None:
    handles = [Patch(color=colour) for colour in colours.values()]
    legend = figure.legend(handles, list(colours), loc="outside lower center", ncols=len(colours), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _tidy(axes: Axes, title: str) -> None:
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)


def _encode(figure: Figure) -> str:
    png = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of glyphs that the font lacks
        figure.savefig(png, format="png", dpi=110)
    return base64.b64encode(png.getvalue()).decode()
