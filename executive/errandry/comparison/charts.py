"""The geometry of the page's plots. The browser draws them as SVG, so names in any script stay text."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from errandry.comparison.formatting import percent, significant
from errandry.comparison.table import Row

_CURVES = {"success": "Success", "seconds": "Job time when it succeeded, s", "orders_on_time": "Orders on time"}
_MAX_X_TICKS = 5


class Bar(NamedTuple):
    """A mean and its interval, as percentages of the axis."""

    mean: float
    low: float
    high: float


class Line(NamedTuple):
    """One training seed's curve, as percentages of the plot from its top left. Each run of points is unbroken."""

    selector: str
    runs: list[list[tuple[float, float]]]


class Plot(NamedTuple):
    """Some curves against skill calls. A tick is a label with its place."""

    title: str
    lines: list[Line]
    x_ticks: list[tuple[str, float]]
    y_ticks: list[tuple[str, float]]


def success_bar(row: Row) -> Bar | None:
    """Place a row's success on an axis from 0 to 1."""
    if not row["episodes"]:
        return None
    rate = row["successes"] / row["episodes"]
    return Bar(*(_place(each, 1) for each in (rate, *([rate, rate] if row["identical"] else row["success_ci"]))))


def time_bar(row: Row, suite: Sequence[Row]) -> Bar | None:
    """Place a row's job time on an axis from 0 to the longest in its suite."""
    if not (estimate := row["seconds"]):
        return None
    longest = max(each["seconds"]["ci"][1] for each in suite if each["seconds"])
    return Bar(*(_place(each, longest) for each in (estimate["mean"], *estimate["ci"])))


def learning_plots(rows: Sequence[Row]) -> list[Plot]:
    """Plot the greedy curves of some rows' trainings, against skill calls on a logarithmic axis."""
    curves = [(row["selector"], curve) for row in rows for curve in row["training"]["greedy"] if curve]
    if not curves:
        return []
    decades = [_decade(point) for _, curve in curves for point in curve]
    first = math.floor(min(decades))
    span = max(math.ceil(max(decades)) - first, 1)
    steps = range(0, span + 1, math.ceil((span + 1) / _MAX_X_TICKS))
    x_ticks = [(f"{10 ** (first + step):,}", _place(step, span)) for step in steps]
    plots = []
    for name, title in _CURVES.items():
        if values := [point[name] for _, curve in curves for point in curve if point[name] is not None]:
            top, form = (1, percent) if name == "success" else (_round_up(max(values)), significant)
            lines = [Line(selector, _runs(curve, name, top, first, span)) for selector, curve in curves]
            y_ticks = [(form(top * share), 100 - _place(share, 1)) for share in (0, 0.5, 1)]
            plots.append(Plot(title, lines, x_ticks, y_ticks))
    return plots


def _runs(curve: Sequence[Any], name: str, top: float, first: int, span: int) -> list[list[tuple[float, float]]]:
    """Place a curve's points, and break it where one has no value."""
    runs: list[list[tuple[float, float]]] = [[]]
    for point in curve:
        if point[name] is None:
            runs.append([])
        else:
            runs[-1].append((_place(_decade(point) - first, span), _place(top - point[name], top)))
    return list(filter(None, runs))


def _decade(point: Row) -> float:
    return math.log10(max(point["skill_calls"], 1))


def _place(value: float, end: float) -> float:
    return round(100 * value / end, 2) if end else 0.0


def _round_up(value: float) -> float:
    """Give the end of an axis: the next number of one significant digit."""
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1.0
    return max(math.ceil(value / unit), 1) * unit
