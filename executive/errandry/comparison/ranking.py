"""Which selector of a suite beats which, from their differences on the same seeds."""

import math
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Any

from errandry.comparison.jobs import EpisodeResult
from errandry.comparison.statistics import bootstrap

MIN_DIFFERING_SEEDS = 6
"""With fewer, even seeds that all agree do so by chance more than 5% of the time: 2 / 2⁵ is 6%."""

CRITERIA: Mapping[str, Callable[[EpisodeResult], float]] = {
    "success": lambda episode: episode.success,
    "undone": lambda episode: episode.orders.get("undone", 0),
    "late": lambda episode: episode.orders.get("late", 0),
    "seconds": lambda episode: episode.seconds,
}
"""In order of importance. More is better only of `success`."""

type Episodes = Mapping[int, EpisodeResult]
"""A selector's scored episodes, by seed."""


def gain(criterion: str, difference: float) -> float:
    """Give a difference the sign that makes more better."""
    return difference if criterion == "success" else -difference


def standing(selector: str, suite: Mapping[str, Episodes]) -> dict[str, Any]:
    """Give a selector's `rank` in its suite, from 1, and its paired differences from the best other one.

    Selectors are ranked by how many others beat them, and then by their means. The best other one is the first of those
    that beat this one or, if none does, of all the others.
    """
    scored = {name: episodes for name, episodes in suite.items() if episodes}
    if selector not in scored:
        return {"rank": None, "versus_best_other": None}
    beaten_by = {
        name: [other for other in scored if _advantage(_differences(scored[other], scored[name]))] for name in scored
    }
    order = sorted(scored, key=lambda name: (len(beaten_by[name]), _mean_costs(scored[name])))
    others = [name for name in order if name != selector and scored[name].keys() & scored[selector].keys()]
    rival = next((name for name in others if name in beaten_by[selector]), next(iter(others), None))
    versus = rival and {"selector": rival, **_versus(scored[selector], scored[rival])}
    return {"rank": order.index(selector) + 1, "versus_best_other": versus}


def _versus(ours: Episodes, theirs: Episodes) -> dict[str, Any]:
    differences = _differences(ours, theirs)
    won, lost = _advantage(differences), _advantage(_differences(theirs, ours))
    draw = "unclear" if any(map(any, differences.values())) else "same"
    their_seconds = sum(other.seconds for _, other in _pairs(ours, theirs, "seconds"))
    return {
        "verdict": "better" if won else "worse" if lost else draw,
        "decided_by": won or lost,
        "beyond_noise": [name for name, values in differences.items() if _is_beyond_noise(values)],
        "pairs": len(differences["success"]),
        **{name: bootstrap(values) for name, values in differences.items()},
        "seconds_share": round(sum(differences["seconds"]) / their_seconds, 6) if their_seconds else None,
    }


def _pairs(ours: Episodes, theirs: Episodes, criterion: str) -> list[tuple[EpisodeResult, EpisodeResult]]:
    """Pair episodes by seed. Job time needs both to have succeeded, and orders need both to have been counted."""
    pairs = [(episode, theirs[seed]) for seed, episode in ours.items() if seed in theirs]
    if criterion == "seconds":
        return [(a, b) for a, b in pairs if a.success and b.success]
    return pairs if criterion == "success" else [(a, b) for a, b in pairs if a.orders and b.orders]


def _differences(ours: Episodes, theirs: Episodes) -> dict[str, list[float]]:
    """Give ours minus theirs, for each criterion and seed. Times less than half a millisecond apart are equal."""
    return {
        name: [round(measure(a) - measure(b), 3) for a, b in _pairs(ours, theirs, name)]
        for name, measure in CRITERIA.items()
    }


def _advantage(differences: Mapping[str, list[float]]) -> str | None:
    """Name the first criterion on which we lead beyond noise, unless we trail, by however little, on an earlier one."""
    for name, values in differences.items():
        lead = gain(name, math.fsum(values))
        if lead < 0:
            return None
        if lead > 0 and _is_beyond_noise(values):
            return name
    return None


def _is_beyond_noise(differences: list[float]) -> bool:
    if sum(map(bool, differences)) < MIN_DIFFERING_SEEDS or not (estimate := bootstrap(differences)):
        return False
    return not estimate["ci"][0] <= 0 <= estimate["ci"][1]


def _mean_costs(episodes: Episodes) -> list[float]:
    """Give the mean of each criterion, signed so that less is better."""
    values = {name: [CRITERIA[name](each) for each, _ in _pairs(episodes, episodes, name)] for name in CRITERIA}
    return [-gain(name, round(fmean(each), 6)) if each else math.inf for name, each in values.items()]
