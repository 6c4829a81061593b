"""Best-first width search (Lipovetzky and Geffner, 2017).

States are grouped by how many targets they lack, and by how many facts of the latest relaxed plan they have gained
on the way. The most novel go first, and among them those that lack the fewest targets.
"""

from errandry_planners.kernels.heap import pop, push
from errandry_planners.kernels.layout import (
    END_FLIP,
    EXHAUSTED,
    FIELDS,
    FIRST_FLIP,
    FOUND,
    FULL,
    ITEM_BITS,
    ITEM_MASK,
    NODES,
    OWN,
    OWN_COUNTER,
    PARENT,
    PLAN_ATOMS,
    POOL,
    QUEUED,
    RUNNING,
    WORK,
    Bytes,
    Ints,
    Network,
    Relaxation,
    Scope,
    State,
    Tree,
)
from errandry_planners.kernels.novelty import measure
from errandry_planners.kernels.relaxed import explore, relaxed_plan
from errandry_planners.kernels.states import count_unmet, derive, list_actions
from errandry_planners.kernels.trees import child, go_to, has_room

_UNMET, _GAINED, _PLAN = range(OWN, OWN + 3)
"""`_PLAN` is where the node's relaxed plan lies in the pool, or 0 if it needs one of its own."""
_MARKED = OWN_COUNTER
_UNMET_BITS = 20


def search(
    net: Network, scope: Scope, state: State, tree: Tree, found: Relaxation, awaited: Ints, seen: Bytes, until: int
) -> int:
    """Search until that much work is done.

    A fact of the relaxed plan is gained when its count of `gains` reaches `awaited`.
    """
    counters, nodes = state.counters, tree.nodes
    while counters[WORK] < until:
        if not counters[QUEUED]:
            return EXHAUSTED
        node = tree.queues[0][0] & ITEM_MASK
        go_to(net, state, tree, node)
        derive(net, state)
        nodes[node * FIELDS + _UNMET] = count_unmet(scope.targets, state)
        if not nodes[node * FIELDS + _UNMET]:
            return FOUND
        count = list_actions(net, scope, state)
        if not has_room(state, tree, count, count * net.max_flips + 2 * len(awaited) + 2, count):
            return FULL
        counters[QUEUED] = pop(tree.queues[0], counters[QUEUED])
        if not nodes[node * FIELDS + _PLAN]:
            if not explore(net, scope, state, found):
                continue
            relaxed_plan(net, scope, state, found)
            nodes[node * FIELDS + _PLAN] = _keep_plan(state, tree, found, len(awaited))
        _await(state, tree.pool, awaited, nodes[node * FIELDS + _PLAN])
        first = counters[NODES]
        for place in range(count):
            child(net, state, tree, state.actions[place], True)
        for fresh in range(first, counters[NODES]):
            go_to(net, state, tree, fresh)
            if len(net.needs) > net.first_test:
                derive(net, state)
            key = _rank(net, scope, state, tree, awaited, seen, fresh)
            counters[QUEUED] = push(tree.queues[0], counters[QUEUED], key << ITEM_BITS | fresh)
    return RUNNING


def _keep_plan(state: State, tree: Tree, found: Relaxation, facts: int) -> int:
    """Append a relaxed plan to the pool: where it ends, then each fact with its next count of gains."""
    start: int = state.counters[POOL] + 1
    end = start + 1
    for place in range(state.counters[PLAN_ATOMS]):
        atom = found.plan[place]
        if atom < facts:
            tree.pool[end], tree.pool[end + 1] = atom, state.gains[atom] + 1
            end += 2
    tree.pool[start] = state.counters[POOL] = end
    return start


def _await(state: State, pool: Ints, awaited: Ints, plan: int) -> None:
    earlier = state.counters[_MARKED]
    if plan != earlier:
        for position in range(earlier + 1, pool[earlier] if earlier else 0, 2):
            awaited[pool[position]] = 0
        for position in range(plan + 1, pool[plan], 2):
            awaited[pool[position]] = pool[position + 1]
        state.counters[_MARKED] = plan
        state.counters[WORK] += pool[plan] - plan


def _rank(net: Network, scope: Scope, state: State, tree: Tree, awaited: Ints, seen: Bytes, node: int) -> int:
    """Fill in the current node's fields, and give its key in the queue."""
    nodes, pool, row = tree.nodes, tree.pool, node * FIELDS
    above = nodes[row + PARENT] * FIELDS
    unmet, gained = count_unmet(scope.targets, state), 0
    if unmet >= nodes[above + _UNMET]:
        gained, nodes[row + _PLAN] = nodes[above + _GAINED], nodes[above + _PLAN]
        for position in range(nodes[row + FIRST_FLIP], nodes[row + END_FLIP]):
            fact = pool[position] >> 1
            gained += fact >= 0 and pool[position] & 1 and state.gains[fact] == awaited[fact]
    nodes[row + _GAINED] = gained
    novelty = measure(net, state, tree, seen, unmet * 1021 + gained, node)
    return (novelty << _UNMET_BITS | unmet) if unmet else 0
