"""Lazy greedy best-first search with preferred operators, on one estimate or two (Richter and Westphal, 2010)."""

import math

from errandry_planners.kernels.heap import pop, push
from errandry_planners.kernels.layout import (
    EXHAUSTED,
    FOUND,
    FULL,
    ITEM_BITS,
    ITEM_MASK,
    NODES,
    OWN_COUNTER,
    QUEUED,
    QUEUES,
    RUNNING,
    STAMP,
    WORK,
    Bytes,
    Landmarks,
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

_BOOST = 1000
"""Turns that the queues of preferred actions gain when an estimate improves."""
ACTION_BITS = 21
_MAX_ESTIMATE = (1 << 63 - ITEM_BITS - ACTION_BITS) - 1
_DISTANCE_BITS, _DISTANCE_SCALE = 15, 32
_EXPANDED, _BEST, _TURNS = OWN_COUNTER, OWN_COUNTER + 1, OWN_COUNTER + 3
"""`_BEST` is by estimate, and `_TURNS` by queue."""
SALT = _TURNS + QUEUES
"""Bits to invert in the actions' numbers, which break ties."""


def search(
    net: Network,
    scope: Scope,
    state: State,
    tree: Tree,
    found: Relaxation,
    landmarks: Landmarks,
    seen: Bytes,
    until: int,
) -> int:
    """Search until that much work is done. An action waits under the estimate of the state that it starts from.

    The estimates are the relaxed plan's weight and, if there are landmarks, how many are still needed. Each has two
    queues, which all take turns: one of every action, and one of those in the relaxed plan. With room in `seen`,
    the second estimate is novelty and then distance, and no queue is boosted: with numbers, none need ever run out.
    """
    counters = state.counters
    while counters[WORK] < until:
        if not has_room(state, tree, 1, net.max_flips, len(state.actions)):
            return FULL
        if counters[_EXPANDED] < counters[NODES]:
            if not count_unmet(scope.targets, state):
                return FOUND
            if explore(net, scope, state, found):
                _expand(net, scope, state, tree, found, landmarks, seen)
            counters[_EXPANDED] += 1
        if not counters[QUEUED]:
            return EXHAUSTED
        turn = 0
        for other in range(1, QUEUES):
            if counters[QUEUED + other] and counters[_TURNS + other] < counters[_TURNS + turn]:
                turn = other
        counters[_TURNS + turn] += 1
        queue = tree.queues[turn]
        parent, action = queue[0] >> ACTION_BITS & ITEM_MASK, (queue[0] ^ counters[SALT]) & (1 << ACTION_BITS) - 1
        counters[QUEUED + turn] = pop(queue, counters[QUEUED + turn])
        go_to(net, state, tree, parent)
        if net.effects[action] < net.effects[action + 1]:
            derive(net, state)
        node = child(net, state, tree, action, True)
        if node == counters[_EXPANDED]:
            go_to(net, state, tree, node)
            derive(net, state)
    return RUNNING


def _expand(
    net: Network, scope: Scope, state: State, tree: Tree, found: Relaxation, landmarks: Landmarks, seen: Bytes
) -> None:
    counters, count = state.counters, list_actions(net, scope, state)
    node = counters[_EXPANDED]
    for which in range(2 if len(tree.queues[2]) else 1):
        if which and len(seen):
            distance = _distance(scope, found)
            estimate = measure(net, state, tree, seen, distance, node) << _DISTANCE_BITS | distance
        else:
            estimate = _count_needed(state, landmarks) if which else relaxed_plan(net, scope, state, found)
        if not len(seen) and (node == 0 or estimate < counters[_BEST + which]):
            counters[_BEST + which] = estimate
            counters[_TURNS + 1] -= _BOOST
            counters[_TURNS + 3] -= _BOOST
        for place in range(count):
            action = state.actions[place]
            entry = (min(estimate, _MAX_ESTIMATE) << ITEM_BITS | node) << ACTION_BITS | action ^ counters[SALT]
            for turn in range(2 * which, 2 * which + 1 + (found.stamps[action] == counters[STAMP])):
                counters[QUEUED + turn] = push(tree.queues[turn], counters[QUEUED + turn], entry)
        counters[WORK] += 50 + 8 * count


def _distance(scope: Scope, found: Relaxation) -> int:
    """Give the Euclidean norm of the targets' costs. Unlike a sum, it falls when a wide gap is shared among several."""
    squares = 0.0
    for atom in scope.targets:
        squares += found.costs[atom] * found.costs[atom]
    return min(int(_DISTANCE_SCALE * math.sqrt(squares)), (1 << _DISTANCE_BITS) - 1)


def _count_needed(state: State, landmarks: Landmarks) -> int:
    """Count the false landmarks that were not met on the way, or are goals, or come right before an unmet one.

    A goal that is true counts too, while meeting another landmark would undo it.
    """
    members, later, is_met = landmarks.members, landmarks.later, landmarks.is_met
    needed, work = 0, 3 * len(members) + len(later)
    for landmark in range(len(is_met)):
        is_met[landmark] = landmarks.at_first[landmark]
        for position in range(members[landmark], members[landmark + 1]):
            if state.gains[members[position]] or state.values[members[position]]:
                is_met[landmark] = 1
    for landmark in range(len(is_met)):
        is_needed = landmark < landmarks.goals or not is_met[landmark]
        for position in range(later[landmark], later[landmark + 1]):
            is_needed = is_needed or not is_met[later[position]]
        for position in range(members[landmark], members[landmark + 1]):
            is_needed = is_needed and not state.values[members[position]]
        for position in range(landmarks.earlier[landmark], landmarks.earlier[landmark + 1]):
            if is_needed or not is_met[landmarks.earlier[position]]:
                is_needed = True
                break
            work += 1
        needed += is_needed
    state.counters[WORK] += work
    return needed
