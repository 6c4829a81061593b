"""Intervals, and the summary of one row of a comparison."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

import numpy as np

from errandry.comparison.jobs import Played

_Z = 1.959964
_RESAMPLES = 2000
_MEASURES = ("skills", "refusals", "seconds")


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Give the 95% Wilson score interval of a proportion."""
    share, spread = successes / trials, _Z**2 / trials
    middle, half = share + spread / 2, _Z * math.sqrt(share * (1 - share) / trials + spread / (4 * trials))
    low, high = (middle - half) / (1 + spread), (middle + half) / (1 + spread)
    return (round(low, 6) if successes else 0.0), (round(high, 6) if successes < trials else 1.0)


def bootstrap(values: Sequence[float]) -> dict[str, Any] | None:
    """Give the mean with its 95% percentile-bootstrap interval. The resampling is seeded."""
    if not values:
        return None
    sample, dice = np.asarray(values, np.float64), np.random.default_rng(0)
    means = [
        sample[dice.integers(len(sample), size=len(sample))].mean() for _ in range(_RESAMPLES if np.ptp(sample) else 1)
    ]
    low, high = np.quantile(means, [0.025, 0.975]).round(6).tolist()
    return {"mean": round(fmean(values), 6), "ci": [low, high]}


def summarise(episodes: Sequence[Played], baseline: Sequence[Played] | None) -> dict[str, Any]:
    """Sum a row up. Skills and job time are over successful episodes, and their differences over successful pairs."""
    won = [each for each in episodes if each.success]
    latencies = [each.decision_ms for each in episodes if each.decision_ms]
    causes = Counter((each.stage, each.cause) for each in episodes if not each.success)
    summary = {
        "episodes": len(episodes),
        "successes": len(won),
        "success_ci": list(wilson(len(won), len(episodes))),
        "crashes": sum(each.stage == "crash" for each in episodes),
        "skills": bootstrap([each.skills for each in won]),
        "refusals": bootstrap([each.refusals for each in episodes]),
        "seconds": bootstrap([each.seconds for each in won]),
        "decision_ms": {"median": median(m for m, _ in latencies), "slowest": max(s for _, s in latencies)}
        if latencies
        else None,
        "failures": [
            {"stage": stage, "cause": cause, "count": count} for (stage, cause), count in causes.most_common()
        ],
        "versus_hand": None,
    }
    if baseline is not None:
        pairs = list(zip(episodes, baseline, strict=True))
        both = [(ours, theirs) for ours, theirs in pairs if ours.success and theirs.success]
        summary["versus_hand"] = {
            "success": bootstrap([ours.success - theirs.success for ours, theirs in pairs]),
            **{name: bootstrap([getattr(a, name) - getattr(b, name) for a, b in both]) for name in _MEASURES},
        }
    return summary
