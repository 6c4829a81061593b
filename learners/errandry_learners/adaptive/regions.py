"""Regions: the circumstances in which a skill may fare otherwise than elsewhere."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from errandry.logic.actions import Action
from errandry_learners.adaptive.model import Clause, Pattern
from errandry_learners.adaptive.patterns import arguments_of, only_for
from errandry_learners.adaptive.trials import Trial

_MAX_BOUNDS = 12

type Region = tuple[Clause, ...]
"""One side of a bound on a pattern, or the calls on one choice of objects."""


def regions_of(
    trials: Sequence[Trial], patterns: Iterable[Pattern], actions: Iterable[Action]
) -> dict[Region, NDArray[np.bool_]]:
    """List the regions of some patterns and actions, each with the calls that lie in it. Some may have none."""
    regions: dict[Region, NDArray[np.bool_]] = {}
    for pattern in patterns:
        values = np.array([each.value(pattern) for each in trials])
        if np.isfinite(values).all():
            seen = np.unique(values).tolist()
            for bound in (*seen[:: math.ceil(len(seen) / _MAX_BOUNDS)], seen[-1] + 1):
                sides = (Clause(pattern, bound, holds) for holds in (True, False)) if bound else ()
                regions |= {(clause,): clause.admits(values) for clause in sides}
    for action in actions:
        if len(action.objects) > 1 and not action.skill.order:  # which knows more of its objects than their names say
            inside = [each.action.objects == action.objects for each in trials]
            regions[only_for(arguments_of(action))] = np.array(inside)
    return regions
