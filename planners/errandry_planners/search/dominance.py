"""Leaving out of a relaxation what other rules give with no more inputs, which can make it several times as quick."""

import math
from itertools import combinations

import numpy as np

from errandry_planners.kernels.layout import NEVER, Scope
from errandry_planners.search.arrays import Array, pairs_in, random_keys, table_from_pairs
from errandry_planners.search.workspace import Workspace

_MAX_DROPPED = 3
_MAX_SUBSETS = 3_000_000


def undominated(space: Workspace, scope: Scope) -> tuple[Array, Array]:
    """Give a relaxation's `users` and `outputs`, for a scope in which actions weigh alike."""
    net, atoms, rules = space.net, space.encoding.atoms, len(space.net.needs)
    (readers, read), (givers, given) = pairs_in(net.inputs), pairs_in(net.outputs)
    is_allowed, is_wanted = scope.tallies != NEVER, np.zeros(atoms, bool)
    is_wanted[read[is_allowed[readers]]] = is_wanted[scope.targets] = True
    is_kept = is_allowed[givers] & is_wanted[given]
    plain = np.flatnonzero(is_kept & (givers < net.first_test) & (given < net.first_numeric))
    is_kept[plain[_is_dominated(space, givers[plain], given[plain])]] = False
    is_used = np.isin(readers, givers[is_kept])
    users = table_from_pairs(read[is_used], readers[is_used], atoms)
    return users, table_from_pairs(givers[is_kept], given[is_kept], rules)


def _is_dominated(space: Workspace, rules: Array, outputs: Array) -> Array:
    """Mark each output of a rule that an earlier rule gives from the same inputs, or any from fewer of them.

    A rule and an output are known by the sum of random keys, so a subset's is a subtraction away.
    """
    inputs, atoms = space.net.inputs, space.encoding.atoms
    keys = random_keys(2 * atoms)
    sizes = inputs[rules + 1] - inputs[rules]
    totals = np.concatenate([[0], np.cumsum(keys[np.minimum(inputs, atoms - 1)])])
    sums = totals[inputs[rules + 1]] - totals[inputs[rules]] + keys[atoms + outputs]
    known, firsts = np.unique(sums, return_index=True)
    is_dominated, tried = np.ones(len(rules), bool), 0
    is_dominated[firsts] = False
    for dropped in range(1, _MAX_DROPPED + 1):
        for size in np.unique(sizes[sizes > dropped]).tolist():
            chosen = np.flatnonzero((sizes == size) & ~is_dominated)
            if (tried := tried + (len(chosen) + 1000) * math.comb(size, dropped)) > _MAX_SUBSETS:
                return is_dominated
            own = keys[inputs[inputs[rules[chosen], None] + np.arange(size)]]
            for places in combinations(range(size), dropped):
                fewer = sums[chosen] - own[:, places].sum(axis=1)
                is_dominated[chosen] |= known[np.searchsorted(known, fewer) % len(known)] == fewer
    return is_dominated
