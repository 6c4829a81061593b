"""Sorting a skill's calls into cases: a decision list, which gains a case only on strong evidence."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from errandry_learners.adaptive.model import Case, Clause, Pattern
from errandry_learners.adaptive.patterns import constants_in
from errandry_learners.adaptive.trials import HISTORY_PATTERNS, Trial

MAX_CASES = 8
PROOF, HINT = 7.0, 0.5
"""What a likelihood-ratio statistic must pass, besides 2 ln k for being the best of k: to be kept, or looked into."""
_MAX_BOUNDS = 12
_MIN_TIMED = 4
_MIN_SPREAD = 0.03
"""Durations that differ by less than this share are not told apart."""
_SHORTEST = 0.05
"""Seconds added to a duration before its logarithm is taken."""

type _Floats = NDArray[np.float64]


def fitted(cases: Sequence[Case], trials: Sequence[Trial], evidence: float = PROOF) -> tuple[Case, ...]:
    """Add calls to the cases that they belong to, and split those off that differ from the rest."""
    done: list[Case] = []
    waiting = list(cases)
    while waiting:
        case = waiting.pop(0)
        own = [each for each in trials if all(map(each.meets, case.when))]
        if len(done) + len(waiting) + 1 < MAX_CASES and (clause := _best_split(own, evidence)):
            waiting[:0] = [Case((*case.when, clause)), case]
        else:
            done.append(case.plus(each.outcome for each in own))
            trials = [each for each in trials if not all(map(each.meets, case.when))]
    return tuple(done)


def _best_split(trials: Sequence[Trial], evidence: float) -> Clause | None:
    """Find the clause that best tells the chance of success or the duration. It holds of the smaller part."""
    outcomes = [each.outcome for each in trials]
    won = np.array([each.succeeded for each in outcomes])
    paces = np.array([math.log((each.seconds + _SHORTEST) / (each.cost + _SHORTEST)) for each in outcomes])[won]
    if not won.any() or (won.all() and np.ptp(paces) < _MIN_SPREAD):
        return None
    clauses, columns = [], []
    for pattern in sorted(set().union(*(each.context for each in trials))):
        values = np.array([each.value(pattern) for each in trials])
        bounds = np.unique(values)[1:] if np.isfinite(values).all() else values[:0]
        for bound in bounds[:: math.ceil(len(bounds) / _MAX_BOUNDS) or 1]:
            is_smaller = 2 * (values >= bound).sum() <= len(trials)
            clauses.append(Clause(pattern, float(bound), bool(is_smaller)))
            columns.append((values >= bound) == is_smaller)
    if not clauses:
        return None
    parts = np.array(columns, dtype=float)
    scores = np.maximum(_success_scores(parts, won.astype(float)), _duration_scores(parts[:, won], paces))
    scores -= [_narrowness(each.of) for each in clauses]
    best = int(scores.argmax())
    return clauses[best] if scores[best] > evidence + 2 * math.log(len(clauses)) else None


def _narrowness(pattern: Pattern) -> float:
    """Give a handicap to a pattern that carries less well to other objects and other runs."""
    if constants_in([pattern]):
        return 3.0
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
