"""The pairs of facts that may be true together, by the h² relaxation (Haslum and Geffner, 2000)."""

from errandry_planners.kernels.layout import NEVER, WORK, Longs, Network, Scope, State

WORD = 56
"""The bits in use of each number of a set."""


def sweep(net: Network, scope: Scope, state: State, pairs: Longs, beside: Longs) -> bool:
    """Add the pairs that each action can give, and tell whether there were any. `pairs` has a set for each fact.

    Only facts are read of a precondition, and a conditional effect adds but does not delete, so no pair is missed.
    """
    words, has_grown = len(beside), False
    for action in range(len(net.effects) - 1):
        if scope.tallies[action] == NEVER or not _keep_beside(net, pairs, beside, action):
            continue
        for position in range(net.deletes[action], net.deletes[action + 1]):
            beside[net.deletes[position] // WORD] &= ~(1 << net.deletes[position] % WORD)
        for is_adding in range(2):
            for effect in range(net.effects[action] - 1, net.effects[action + 1]):
                rule = effect if effect >= net.effects[action] else action
                for position in range(net.outputs[rule], net.outputs[rule + 1]):
                    fact = net.outputs[position]
                    if fact < net.always and is_adding:
                        has_grown |= _add_pairs(pairs, beside, fact, net.always)
                    elif fact < net.always:
                        beside[fact // WORD] |= 1 << fact % WORD
    state.counters[WORK] += (len(net.inputs) + len(net.outputs)) * (4 + words // 2)
    return has_grown


def _keep_beside(net: Network, pairs: Longs, beside: Longs, action: int) -> bool:
    """Find the facts that may be true beside an action's precondition, and tell whether that can hold.

    The set of the atom that is always true has every fact that may be.
    """
    words = len(beside)
    for word in range(words):
        beside[word] = pairs[net.always * words + word]
    for position in range(net.inputs[action], net.inputs[action + 1]):
        fact = net.inputs[position]
        if fact < net.always and _is_stored(net, fact):
            for word in range(words):
                beside[word] &= pairs[fact * words + word]
    for position in range(net.inputs[action], net.inputs[action + 1]):
        fact = net.inputs[position]
        if fact < net.always and _is_stored(net, fact) and not beside[fact // WORD] >> fact % WORD & 1:
            return False
    return True


def _is_stored(net: Network, fact: int) -> bool:
    return bool(net.givers[fact] == net.givers[fact + 1] or net.givers[net.givers[fact]] < net.first_gate)


def _add_pairs(pairs: Longs, beside: Longs, fact: int, always: int) -> bool:
    words, has_grown = len(beside), False
    pairs[always * words + fact // WORD] |= 1 << fact % WORD
    for word in range(words):
        fresh, other = beside[word] & ~pairs[fact * words + word], word * WORD
        pairs[fact * words + word] |= fresh
        has_grown |= fresh != 0
        while fresh:
            pairs[other * words + fact // WORD] |= (fresh & 1) << fact % WORD
            fresh, other = fresh >> 1, other + 1
    return has_grown
