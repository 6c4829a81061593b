"""Learning curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from errandry.files import replacing
from errandry.training import Attempt


def running_mean(values: Sequence[float], window: int) -> NDArray[np.float64]:
    """Average each value with those just before it."""
    sums = np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(0, ends - window)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts), np.float64)


def plot_training(history: Sequence[Attempt], title: str, path: Path) -> None:
    """Draw return, success and length against the attempt."""
    figure = Figure(figsize=(7, 6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    window, numbers = max(1, len(history) // 20), np.arange(1, len(history) + 1)
    series = {
        "return": [each.reward for each in history],
        "success": [float(each.success) for each in history],
        "skills": [float(each.skills) for each in history],
    }
    for axes, (name, values) in zip(figure.subplots(len(series), sharex=True), series.items(), strict=True):
        axes.plot(numbers, values, ".", color="0.75", markersize=3)
        axes.plot(numbers, running_mean(values, window))
        axes.set_ylabel(name)
        axes.grid(alpha=0.3)
    axes.set_xlabel("attempt" + (f" (the line is the mean of {window})" if window > 1 else ""))
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
