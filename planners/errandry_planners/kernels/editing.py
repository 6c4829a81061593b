"""Changing a plan where it lies: dropping needless steps, and reordering the stops of a round."""

from errandry_planners.kernels.layout import OWN_COUNTER, WORK, Bytes, Ints, Longs, Network, Scope, State
from errandry_planners.kernels.states import can_start, count_unmet, derive, toggle, write_flips

POSITION, UNIMPROVED = range(OWN_COUNTER, OWN_COUNTER + 2)
DROPPED = -1


def advance(net: Network, state: State, steps: Ints, log: Ints) -> bool:
    """Take some steps, and tell whether each could start."""
    for action in steps:
        if not can_start(net.inputs, state.values, action):
            return False
        _take(net, state, action, log, 0)
    return True


def drop_needless(net: Network, scope: Scope, state: State, plan: Ints, log: Ints, until: int) -> bool:
    """Drop each step that the targets can do without, with those that depended on it. Tell whether it has finished."""
    counters = state.counters
    while counters[POSITION] < len(plan) and counters[WORK] < until:
        position = counters[POSITION]
        counters[POSITION] += 1
        if plan[position] == DROPPED:
            continue
        if _skip(net, scope, state, plan, position, log, False):
            _skip(net, scope, state, plan, position, log, True)
        else:
            _take(net, state, plan[position], log, 0)
    return bool(counters[POSITION] == len(plan))


def _skip(net: Network, scope: Scope, state: State, plan: Ints, position: int, log: Ints, for_good: bool) -> bool:
    """Tell whether the steps after one, less those that cannot start without it, reach the targets."""
    end = 0
    for later in range(position, len(plan)):
        if later > position and plan[later] != DROPPED and can_start(net.inputs, state.values, plan[later]):
            end = _take(net, state, plan[later], log, end)
        elif for_good:
            plan[later] = DROPPED
    state.counters[WORK] += 2 * (len(plan) - position)
    is_reached = count_unmet(scope.targets, state) == 0
    _invert(net, state, log, 0, end)
    return is_reached


def _take(net: Network, state: State, action: int, log: Ints, first: int) -> int:
    end = write_flips(net, state, action, log, first)
    _invert(net, state, log, first, end)
    return end


def _invert(net: Network, state: State, log: Ints, first: int, end: int) -> None:
    toggle(net, state, log, first, end)
    if end > first and len(net.needs) > net.first_test:
        derive(net, state)


def order_nearest_first(
    net: Network, state: State, travel: Bytes, stops: Ints, gaps: Longs, order: Ints, log: Ints
) -> bool:
    """Order stops by always going to the nearest that can start. Tell whether that took in them all.

    `gaps` is a square matrix: from each stop, and then the start, to each stop, and then the end. The atoms marked in
    `travel` are taken to be true when they are needed.
    """
    last = len(stops)
    for position in range(len(stops)):
        best, row = -1, last * (len(stops) + 1)
        for other in range(position, len(stops)):
            is_nearer = best < 0 or gaps[row + order[other]] < gaps[row + order[best]]
            if is_nearer and _is_ready(net, state, travel, stops[order[other]]):
                best = other
        if best < 0:
            return False
        last = order[best]
        for other in range(best, position, -1):
            order[other] = order[other - 1]
        order[position] = last
        _take(net, state, stops[last], log, 0)
        state.counters[WORK] += 3 * len(stops)
    return True


def exchange_runs(
    net: Network,
    scope: Scope,
    state: State,
    travel: Bytes,
    stops: Ints,
    gaps: Longs,
    order: Ints,
    log: Ints,
    until: int,
) -> bool:
    """Exchange neighbouring runs of stops while that narrows the gaps and each can still start. Tell if it is done.

    This is the one move of 3-opt that reverses nothing.
    """
    counters, count = state.counters, len(order)
    while counters[UNIMPROVED] < count and counters[WORK] < until:
        first, end = counters[POSITION], 0
        for position in range(first):
            end = _take(net, state, stops[order[position]], log, end)
        if _exchange_from(net, scope, state, travel, stops, gaps, order, log, first, end):
            counters[UNIMPROVED] = 0
        else:
            counters[UNIMPROVED] += 1
            counters[POSITION] = (first + 1) % count
        _invert(net, state, log, 0, end)
    return bool(counters[UNIMPROVED] >= count)


def _exchange_from(
    net: Network,
    scope: Scope,
    state: State,
    travel: Bytes,
    stops: Ints,
    gaps: Longs,
    order: Ints,
    log: Ints,
    first: int,
    logged: int,
) -> bool:
    """Exchange the runs [first, middle) and [middle, end), for the first such pair that helps."""
    count, side = len(order), len(order) + 1
    before = order[first - 1] if first else count
    for middle in range(first + 1, count):
        state.counters[WORK] += 3
        if not _is_ready(net, state, travel, stops[order[middle]]):
            continue
        state.counters[WORK] += 3 * (count - middle)
        head, tail = order[first], order[middle - 1]
        gain = gaps[before * side + head] + gaps[tail * side + order[middle]] - gaps[before * side + order[middle]]
        for end in range(middle + 1, count + 1):
            last, after = order[end - 1], order[end] if end < count else count
            if gain + gaps[last * side + after] > gaps[last * side + head] + gaps[
                tail * side + after
            ] and _holds_exchanged(net, scope, state, travel, stops, order, log, first, middle, end, logged):
                _reverse(order, first, middle)
                _reverse(order, middle, end)
                _reverse(order, first, end)
                return True
    return False


def _holds_exchanged(
    net: Network,
    scope: Scope,
    state: State,
    travel: Bytes,
    stops: Ints,
    order: Ints,
    log: Ints,
    first: int,
    middle: int,
    end: int,
    logged: int,
) -> bool:
    top, holds = logged, True
    for position in range(first, len(order)):
        source = position if position >= end else first + (position - first + middle - first) % (end - first)
        holds = _is_ready(net, state, travel, stops[order[source]])
        if not holds:
            break
        top = _take(net, state, stops[order[source]], log, top)
    for atom in scope.targets:
        holds = holds and (travel[atom] != 0 or state.values[atom] != 0)
    _invert(net, state, log, logged, top)
    return holds


def _is_ready(net: Network, state: State, travel: Bytes, action: int) -> bool:
    for position in range(net.inputs[action], net.inputs[action + 1]):
        atom = net.inputs[position]
        if not (state.values[atom] or travel[atom]):
            return False
    return True


def _reverse(order: Ints, first: int, end: int) -> None:
    for offset in range((end - first) // 2):
        order[first + offset], order[end - 1 - offset] = order[end - 1 - offset], order[first + offset]
