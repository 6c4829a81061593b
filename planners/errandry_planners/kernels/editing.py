"""Taking a plan's steps with a log to undo them by, and dropping those that are needless."""

from errandry_planners.kernels.layout import OWN_COUNTER, WORK, Ints, Network, Scope, State
from errandry_planners.kernels.states import can_start, count_unmet, derive, toggle, write_flips

_POSITION = OWN_COUNTER
DROPPED = -1


def advance(net: Network, state: State, steps: Ints, log: Ints) -> bool:
    """Take some steps, and tell whether each could start."""
    for action in steps:
        if not can_start(net.inputs, state.values, action):
            return False
        take(net, state, action, log, 0)
    return True


def drop_needless(net: Network, scope: Scope, state: State, plan: Ints, log: Ints, until: int) -> bool:
    """Drop each step that the targets can do without, with those that depended on it. Tell whether it has finished."""
    counters = state.counters
    while counters[_POSITION] < len(plan) and counters[WORK] < until:
        position = counters[_POSITION]
        counters[_POSITION] += 1
        if plan[position] == DROPPED:
            continue
        if _skip(net, scope, state, plan, position, log, False):
            _skip(net, scope, state, plan, position, log, True)
        else:
            take(net, state, plan[position], log, 0)
    return bool(counters[_POSITION] == len(plan))


def _skip(net: Network, scope: Scope, state: State, plan: Ints, position: int, log: Ints, for_good: bool) -> bool:
    """Tell whether the steps after one, less those that cannot start without it, reach the targets."""
    end = 0
    for later in range(position, len(plan)):
        if later > position and plan[later] != DROPPED and can_start(net.inputs, state.values, plan[later]):
            end = take(net, state, plan[later], log, end)
        elif for_good:
            plan[later] = DROPPED
    state.counters[WORK] += 2 * (len(plan) - position)
    is_reached = count_unmet(scope.targets, state) == 0
    invert(net, state, log, 0, end)
    return is_reached


def take(net: Network, state: State, action: int, log: Ints, first: int) -> int:
    """Apply an action. Its flips go into the log from `first`, and this gives where they end."""
    end = write_flips(net, state, action, log, first)
    invert(net, state, log, first, end)
    return end


def invert(net: Network, state: State, log: Ints, first: int, end: int) -> None:
    """Do, or undo, a part of a log."""
    toggle(net, state, log, first, end)
    if end > first and len(net.needs) > net.first_test:
        derive(net, state)
