"""Sorting a skill's calls into cases: a decision list, which gains a case only on strong evidence."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from errandry_learners.adaptive.model import Case, Change
from errandry_learners.adaptive.patterns import constants_in
from errandry_learners.adaptive.regions import Region, regions_of
from errandry_learners.adaptive.trials import HISTORY_PATTERNS, Trial

MAX_CASES = 8
_PROOF = 7.0
"""What a likelihood-ratio statistic must pass, besides 2 ln k for being the best of k."""
_MIN_TIMED = 4
_MIN_SPREAD = 0.03
"""Durations that differ by less than this share are not told apart."""
_SHORTEST = 0.05
"""Seconds added to a duration before its logarithm is taken."""

type _Floats = NDArray[np.float64]


def fitted(cases: Sequence[Case], trials: Sequence[Trial]) -> tuple[Case, ...]:
    """Add calls to the cases that they belong to, and split those off that differ from the rest."""
    done: list[Case] = []
    waiting, changes = list(cases), _broadest_first(trials)
    while waiting:
        case = waiting.pop(0)
        own = [each for each in trials if each.meets(case.when)]
        if len(done) + len(waiting) + 1 < MAX_CASES and (clauses := _best_split(own)):
            waiting[:0] = [Case((*case.when, *clauses)), case]
        else:
            done.append(case.plus(each.retold(changes) for each in own))
            trials = [each for each in trials if not each.meets(case.when)]
    return tuple(done)


def _broadest_first(trials: Sequence[Trial]) -> list[Change]:
    """List some calls' changes, by how many of the calls each fits."""
    changes = sorted({each.outcome.change for each in trials})
    return sorted(changes, key=lambda change: -sum(each.fits(change) for each in trials))


def _best_split(trials: Sequence[Trial]) -> Region | None:
    """Find the region that best tells the chance of success or the duration. It has at most half of the calls."""
    outcomes = [each.outcome for each in trials]
    won = np.array([each.succeeded for each in outcomes])
    paces = np.array([math.log((each.seconds + _SHORTEST) / (each.cost + _SHORTEST)) for each in outcomes])[won]
    if not won.any() or (won.all() and np.ptp(paces) < _MIN_SPREAD):
        return None
    patterns = sorted(set().union(*(each.context for each in trials)))
    actions = dict.fromkeys(each.action for each in trials)
    regions = {
        region: inside
        for region, inside in regions_of(trials, patterns, actions).items()
        if 0 < 2 * inside.sum() < len(trials) + region[0].holds
    }
    if not regions:
        return None
    parts = np.array(list(regions.values()), dtype=float)
    scores = np.maximum(_success_scores(parts, won.astype(float)), _duration_scores(parts[:, won], paces))
    scores -= list(map(_narrowness, regions))
    best = int(scores.argmax())
    return list(regions)[best] if scores[best] > _PROOF + 2 * math.log(len(regions)) else None


def _narrowness(region: Region) -> float:
    """Give a handicap to a region that carries less well to other objects and other runs."""
    pattern = region[0].of
    if constants_in([pattern]):
        return 2.0 + len(region)
    return 1.0 if pattern in HISTORY_PATTERNS else 0.1 * pattern.count("*")


def _success_scores(parts: _Floats, won: _Floats) -> _Floats:
    """Give each split's G statistic."""

    def fit(wins: _Floats, calls: _Floats) -> _Floats:
        counts = np.stack([wins, calls - wins])
        return np.asarray((counts * np.log(np.maximum(counts, 1) / calls)).sum(0))

    wins, calls, whole = parts @ won, parts.sum(1), fit(np.array([won.sum()]), np.array([len(won)]))
    return 2 * (fit(wins, calls) + fit(won.sum() - wins, len(won) - calls) - whole)


def _duration_scores(parts: _Floats, paces: _Floats) -> _Floats:
    """Give each split's n ln(variance without it / variance with it)."""
    count, inside, centred = len(paces), parts.sum(1), paces - paces.mean()
    explained = (parts @ centred) ** 2 * count / np.maximum(inside * (count - inside), 1)
    whole = centred @ centred + count * _MIN_SPREAD**2
    is_sound = np.minimum(inside, count - inside) >= _MIN_TIMED
    return np.where(is_sound, count * np.log(whole / (whole - explained)), 0.0)
