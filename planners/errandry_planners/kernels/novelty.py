"""A state's novelty in its group: 1 if its step gave a fact that is new there, 2 if it gave such a pair, and else 3.

A fluent's rough level counts as a fact. `seen` has a bit for each hash of a group and a pair.
"""

from errandry_planners.kernels.layout import (
    END_FLIP,
    FIELDS,
    FIRST_FLIP,
    SEEN,
    TRUE_FACTS,
    WORD_BITS,
    WORDS,
    WORK,
    Bytes,
    Network,
    State,
    Tree,
)

_SCATTER = 2654435761


def measure(net: Network, state: State, tree: Tree, seen: Bytes, group: int, node: int) -> int:
    """Give the novelty of the current node, and mark what it has as seen."""
    nodes, pool, row, group, novelty = tree.nodes, tree.pool, node * FIELDS, group * _SCATTER, 3
    for position in range(nodes[row + FIRST_FLIP], nodes[row + END_FLIP]):
        fact = pool[position] >> 1
        if fact < 0:
            word = ~pool[position] >> WORD_BITS
            if word % WORDS == WORDS - 1:
                novelty = min(novelty, _note_pairs(net, state, seen, group, _level(net, state, word // WORDS)))
        elif pool[position] & 1 and net.users[fact] < net.users[fact + 1] and net.keys[fact]:
            novelty = min(novelty, _note_pairs(net, state, seen, group, net.keys[fact]))
    return novelty


def _note_pairs(net: Network, state: State, seen: Bytes, group: int, key: int) -> int:
    """Mark a key's pairs with each true fact and each level, itself included, and give the novelty that they have."""
    novelty, base, last_bit, facts = 3, group + (key >> 2), 8 * len(seen) - 1, state.counters[TRUE_FACTS]
    for place in range(facts + net.fluents):
        other = net.keys[state.true[place]] if place < facts else _level(net, state, place - facts)
        bit = (base + (other >> 2)) & last_bit
        if not seen[bit >> 3] >> (bit & 7) & 1:
            seen[bit >> 3] |= 1 << (bit & 7)
            state.counters[SEEN] += 1
            novelty = min(novelty, 1 if other == key else 2)
    state.counters[WORK] += 40 + 4 * (facts + net.fluents)
    return novelty


def _level(net: Network, state: State, fluent: int) -> int:
    """Give a key for a fluent's leading word, which tells whole numbers apart up to 32, and others to a sixteenth."""
    random: int = net.keys[net.always + 1 + fluent] >> WORD_BITS + 1
    return random * (1 + int(state.words[WORDS * fluent + WORDS - 1])) >> WORD_BITS
