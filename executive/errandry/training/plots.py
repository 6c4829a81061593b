"""Learning curves."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from numpy.typing import NDArray

from errandry.reading.files import replacing
from errandry.training import Attempt

_FONT = "DejaVu Sans"


def running_mean(values: Sequence[float], window: int) -> NDArray[np.float64]:
    """Average each value with those just before it."""
    sums = np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(0, ends - window)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts), np.float64)


def legible(text: str) -> tuple[str, list[str]]:
    """Give a text with the installed font families that draw it. A character that none has is spelt out, not a box."""
    families, missing = [_FONT], set(text)
    upright = (font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name)
    for font in sorted(upright, key=lambda font: (font.name != _FONT, font.weight != 400, font.name)):
        with suppress(OSError, RuntimeError):  # it has been removed since matplotlib listed it
            if found := {each for each in missing if get_font(font.fname).get_char_index(ord(each))}:
                families.append(font.name)
                missing -= found
    return "".join(ascii(each)[1:-1] if each in missing else each for each in text), list(dict.fromkeys(families))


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
    text, families = legible(title)
    figure.suptitle(text, parse_math=False, fontfamily=families)
    window = max(1, len(xs) // 20)
    for axes, (name, values) in zip(figure.subplots(len(series), sharex=True), series.items(), strict=True):
        axes.plot(xs, values, ".", color="0.75", markersize=3)
        axes.plot(xs, running_mean(values, window))
        axes.set_ylabel(name)
        axes.grid(alpha=0.3)
    axes.set_xlabel(label + (f" (the line is the mean of {window})" if window > 1 else ""))
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
