"""Ordering the stops of a round, so that there is little travel and each stop can start."""

from errandry_planners.kernels.editing import invert, take
from errandry_planners.kernels.layout import OWN_COUNTER, WORK, Ints, Network, State, Tour

_FIRST, _MIDDLE, _LOGGED, _UNIMPROVED = range(OWN_COUNTER, OWN_COUNTER + 4)


def order_nearest_first(net: Network, state: State, tour: Tour, order: Ints) -> bool:
    """Always go on to the nearest stop that can start. Tell whether that took in them all."""
    count = last = len(order)
    for position in range(count):
        best, row = -1, last * (count + 1)
        for other in range(position, count):
            is_nearer = best < 0 or tour.gaps[row + order[other]] < tour.gaps[row + order[best]]
            if is_nearer and _is_ready(net, state, tour, order[other]):
                best = other
        if best < 0:
            return False
        last = order[best]
        for other in range(best, position, -1):
            order[other] = order[other - 1]
        order[position] = last
        take(net, state, tour.stops[last], tour.log, 0)
        state.counters[WORK] += 3 * count
    return True


def exchange_runs(net: Network, state: State, tour: Tour, order: Ints, until: int) -> bool:
    """Exchange neighbouring runs of stops while that narrows the gaps, and tell whether it has finished.

    This is the one move of 3-opt that reverses nothing. The state is the one before the first run.
    """
    counters, count = state.counters, len(order)
    while counters[_UNIMPROVED] < count and counters[WORK] < until:
        first = counters[_FIRST]
        middle = counters[_MIDDLE] = max(counters[_MIDDLE], first) + 1
        counters[WORK] += 5
        if middle == count:
            counters[_LOGGED] = take(net, state, tour.stops[order[first]], tour.log, counters[_LOGGED])
            counters[_FIRST], counters[_MIDDLE] = (first + 1) % count, 0
            counters[_UNIMPROVED] += 1
            if first + 1 == count:
                invert(net, state, tour.log, 0, counters[_LOGGED])
                counters[_LOGGED] = 0
        elif _is_ready(net, state, tour, order[middle]) and _exchange(net, state, tour, order, first, middle):
            counters[_MIDDLE] = counters[_UNIMPROVED] = 0
    return bool(counters[_UNIMPROVED] >= count)


def _exchange(net: Network, state: State, tour: Tour, order: Ints, first: int, middle: int) -> bool:
    """Exchange the runs [first, middle) and [middle, end), for the first `end` that helps."""
    gaps, count, side = tour.gaps, len(order), len(order) + 1
    before, head, tail = order[first - 1] if first else count, order[first], order[middle - 1]
    gain = gaps[before * side + head] + gaps[tail * side + order[middle]] - gaps[before * side + order[middle]]
    state.counters[WORK] += 3 * (count - middle)
    for end in range(middle + 1, count + 1):
        last, after = order[end - 1], order[end] if end < count else count
        helps = gain + gaps[last * side + after] > gaps[last * side + head] + gaps[tail * side + after]
        if helps and _holds_exchanged(net, state, tour, order, first, middle, end):
            _reverse(order, first, middle)
            _reverse(order, middle, end)
            _reverse(order, first, end)
            return True
    return False


def _holds_exchanged(net: Network, state: State, tour: Tour, order: Ints, first: int, middle: int, end: int) -> bool:
    logged, holds = state.counters[_LOGGED], True
    for position in range(first, len(order)):
        stop = order[position if position >= end else first + (position + middle - 2 * first) % (end - first)]
        holds = _is_ready(net, state, tour, stop)
        if not holds:
            break
        logged = take(net, state, tour.stops[stop], tour.log, logged)
        state.counters[WORK] += 20
    for place in range(len(tour.targets) if holds else 0):
        holds = holds and (tour.travel[tour.targets[place]] != 0 or state.values[tour.targets[place]] != 0)
    invert(net, state, tour.log, state.counters[_LOGGED], logged)
    return holds


def _is_ready(net: Network, state: State, tour: Tour, stop: int) -> bool:
    for position in range(net.inputs[tour.stops[stop]], net.inputs[tour.stops[stop] + 1]):
        atom = net.inputs[position]
        if not (state.values[atom] or tour.travel[atom]):
            return False
    return True


def _reverse(order: Ints, first: int, end: int) -> None:
    for offset in range((end - first) // 2):
        order[first + offset], order[end - 1 - offset] = order[end - 1 - offset], order[first + offset]
