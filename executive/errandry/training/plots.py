"""Learning curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from errandry.reading.files import replacing
from errandry.training import Attempt


def running_mean(values: Sequence[float], window: int) -> NDArray[np.float64]:
    """Average each value with those just before it."""
    sums = np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(0, ends - window)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts), np.float64)


def plot_training(history: Sequence[Attempt], title: str, path: Path) -> None:
    """Draw return, success and length against the attempt."""
    series = {
        "return": [each.reward for each in history],
        "success": [float(each.success) for each in history],
        "skills": [float(each.skills) for each in history],
    }
    plot_series(range(1, len(history) + 1), "attempt", series, title, path)


def plot_series(xs: Sequence[float], label: str, series: Mapping[str, Sequence[float]], title: str, path: Path) -> None:
    """Draw each series as points and a running mean, one above the other."""
    figure = Figure(figsize=(7, 6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    window = max(1, len(xs) // 20)
    for axes, (name, values) in zip(figure.subplots(len(series), sharex=True), series.items(), strict=True):
        axes.plot(xs, values, ".", color="0.75", markersize=3)
        axes.plot(xs, running_mean(values, window))
        axes.set_ylabel(name)
        axes.grid(alpha=0.3)
    axes.set_xlabel(label + (f" (the line is the mean of {window})" if window > 1 else ""))
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
