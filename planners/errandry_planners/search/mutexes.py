"""Facts that are never true together."""

import numpy as np

from errandry_planners.kernels import pairs
from errandry_planners.kernels.layout import WORK, Scope
from errandry_planners.search.arrays import Array
from errandry_planners.search.workspace import Workspace

_MAX_FACTS = 6000
_MAX_WORK = 200_000_000


def find_mutexes(space: Workspace, scope: Scope) -> Array | None:
    """Give a square matrix that marks such pairs, or None if the problem is too large to tell."""
    facts, state = space.net.always + 1, space.state()
    if facts > _MAX_FACTS:
        return None
    words = facts // pairs.WORD + 1
    first = np.zeros(words * pairs.WORD, np.int64)
    first[:facts] = state.values[:facts] & space.encoding.is_stored[:facts]
    sets = np.outer(first[:facts], first.reshape(words, -1) @ (1 << np.arange(pairs.WORD))).ravel()
    while space.runner.call(pairs.sweep, space.net, scope, state, sets, np.zeros(words, np.int64)):
        if state.counters[WORK] > _MAX_WORK:
            return None
    octets = sets.astype("<i8").view(np.uint8).reshape(facts, words, 8)[:, :, : pairs.WORD // 8]
    is_stored = space.encoding.is_stored[:facts]
    are_apart = np.unpackbits(octets.reshape(facts, -1), axis=1, count=facts, bitorder="little") == 0
    return np.asarray(are_apart & is_stored & is_stored[:, None])
