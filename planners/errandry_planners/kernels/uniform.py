"""Dijkstra's algorithm, on all states or on those near a plan (Nakhost and Müller, 2010)."""

from errandry_planners.kernels.heap import pop, push
from errandry_planners.kernels.layout import (
    EXHAUSTED,
    FIELDS,
    FOUND,
    FULL,
    ITEM_BITS,
    ITEM_MASK,
    NODES,
    OWN,
    OWN_COUNTER,
    QUEUED,
    RUNNING,
    UNREACHED,
    WORK,
    Ints,
    Longs,
    Network,
    Scope,
    State,
    Tree,
)
from errandry_planners.kernels.states import count_unmet, derive, list_actions
from errandry_planners.kernels.trees import child, go_to, has_room

BEST_PARENT, BEST_ACTION, _DISTANCE = range(OWN, OWN + 3)
"""`_DISTANCE` is in steps from the plan."""
LEFT_OUT = OWN_COUNTER
"""How many states were too far from the plan."""


def follow(net: Network, state: State, tree: Tree, plan: Ints) -> None:
    """Add the states of a plan to a tree that has room for them, and go to the last."""
    for action in plan:
        first = state.counters[NODES]
        node = child(net, state, tree, action, True)
        if node == first:
            tree.costs[node] = UNREACHED
        go_to(net, state, tree, node)
        derive(net, state)


def search(
    net: Network, scope: Scope, state: State, tree: Tree, weights: Longs, bound: int, radius: int, until: int
) -> int:
    """Search for a path that weighs less than `bound`, until that much work is done."""
    counters, nodes, costs = state.counters, tree.nodes, tree.costs
    while counters[WORK] < until:
        if not counters[QUEUED]:
            return EXHAUSTED
        cost, node = tree.queues[0][0] >> ITEM_BITS, tree.queues[0][0] & ITEM_MASK
        count = 0
        if cost == costs[node]:
            go_to(net, state, tree, node)
            derive(net, state)
            if not count_unmet(scope.targets, state):
                return FOUND
            count = list_actions(net, scope, state)
            if not has_room(state, tree, count, count * net.max_flips, count):
                return FULL
        counters[QUEUED] = pop(tree.queues[0], counters[QUEUED])
        counters[WORK] += 20
        distance = nodes[node * FIELDS + _DISTANCE] + 1
        for place in range(count):
            action, first = state.actions[place], counters[NODES]
            further = cost + weights[action]
            if further >= bound:
                continue
            after = child(net, state, tree, action, distance <= radius)
            row = after * FIELDS
            if after < 0:
                counters[LEFT_OUT] += 1
            elif after == first or further < costs[after]:
                costs[after], nodes[row + BEST_PARENT], nodes[row + BEST_ACTION] = further, node, action
                nodes[row + _DISTANCE] = distance if after == first else min(distance, nodes[row + _DISTANCE])
                counters[QUEUED] = push(tree.queues[0], counters[QUEUED], further << ITEM_BITS | after)
    return RUNNING
