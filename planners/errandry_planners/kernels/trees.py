"""A search's tree of states. Memory follows the number of nodes, however many facts there are."""

from errandry_planners.kernels.fluents import key_of_word
from errandry_planners.kernels.layout import (
    ACTION,
    CURRENT,
    DEPTH,
    END_FLIP,
    FIELDS,
    FIRST_FLIP,
    NEXT,
    NODES,
    PARENT,
    POOL,
    QUEUED,
    QUEUES,
    ROOM,
    WORK,
    Network,
    State,
    Tree,
)
from errandry_planners.kernels.states import toggle, write_flips


def has_room(state: State, tree: Tree, nodes: int, pooled: int, entries: int) -> bool:
    """Tell whether so many more nodes, numbers in the pool, and entries of each queue that is in use would fit."""
    counters = state.counters
    counters[ROOM], counters[ROOM + 1], counters[ROOM + 2] = nodes, pooled, entries
    fits = counters[NODES] + nodes <= len(tree.hashes) and counters[POOL] + pooled <= len(tree.pool)
    for queue in range(QUEUES):
        fits = fits and (counters[QUEUED + queue] + entries <= len(tree.queues[queue]) or not len(tree.queues[queue]))
    return bool(fits)


def child(net: Network, state: State, tree: Tree, action: int, may_add: bool) -> int:
    """Find the node that an action leads to from the current one. Give -1 if it is new and may not be added.

    States are told apart by a hash of 62 bits.
    """
    counters, nodes = state.counters, tree.nodes
    parent, first = counters[CURRENT], counters[POOL]
    end, key = write_flips(net, state, action, tree.pool, first), tree.hashes[parent]
    for position in range(first, end):
        flip = tree.pool[position]
        key ^= net.keys[flip >> 1] if flip >= 0 else key_of_word(net, flip)
    bucket = key & (len(tree.buckets) - 1)
    node: int = tree.buckets[bucket] - 1
    while node >= 0 and tree.hashes[node] != key:
        node = nodes[node * FIELDS + NEXT] - 1
    counters[WORK] += 50  # mostly for missing the cache
    if node < 0 and may_add:
        node, row = counters[NODES], counters[NODES] * FIELDS
        nodes[row + PARENT], nodes[row + ACTION] = parent, action
        nodes[row + DEPTH] = nodes[parent * FIELDS + DEPTH] + 1
        nodes[row + FIRST_FLIP], nodes[row + END_FLIP] = first, end
        nodes[row + NEXT], tree.buckets[bucket], tree.hashes[node] = tree.buckets[bucket], node + 1, key
        counters[NODES], counters[POOL] = node + 1, end
    return node


def go_to(net: Network, state: State, tree: Tree, node: int) -> None:
    """Make a node the current one, by the flips on the way through the tree. Gates and tests are left stale."""
    nodes, pool = tree.nodes, tree.pool
    leaving, entering = state.counters[CURRENT], node
    while leaving != entering:
        is_undoing = nodes[leaving * FIELDS + DEPTH] >= nodes[entering * FIELDS + DEPTH]
        row = (leaving if is_undoing else entering) * FIELDS
        toggle(net, state, pool, nodes[row + FIRST_FLIP], nodes[row + END_FLIP])
        for position in range(nodes[row + FIRST_FLIP], nodes[row + END_FLIP]):
            fact = pool[position] >> 1
            gained = fact if pool[position] & 1 or fact < 0 else net.negation[fact]
            if gained >= 0:
                state.gains[gained] += -1 if is_undoing else 1
        if is_undoing:
            leaving = nodes[row + PARENT]
        else:
            entering = nodes[row + PARENT]
    state.counters[CURRENT] = node


def rehash(state: State, tree: Tree) -> None:
    """File the nodes in new, empty buckets. A bucket holds its first node plus one."""
    for node in range(state.counters[NODES]):
        bucket = tree.hashes[node] & (len(tree.buckets) - 1)
        tree.nodes[node * FIELDS + NEXT], tree.buckets[bucket] = tree.buckets[bucket], node + 1
