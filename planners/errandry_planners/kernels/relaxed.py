"""Ignoring deletes: additive costs, the relaxed plan of FF (Hoffmann and Nebel, 2001), and the rules that matter."""

from errandry_planners.kernels.heap import pop, push
from errandry_planners.kernels.layout import (
    ITEM_BITS,
    ITEM_MASK,
    NEED_BITS,
    NEVER,
    PLAN_ATOMS,
    STAMP,
    UNREACHED,
    WORK,
    Ints,
    Longs,
    Network,
    Relaxation,
    Scope,
    State,
)

_MAX_COST = 1 << 21
_POSITIVE = (1 << 31) - 1
"""A mask that changes no index, but spares compiled code the test for a negative one."""


def explore(scope: Scope, state: State, found: Relaxation) -> bool:
    """Settle atoms in the order of their additive cost, until all targets are. Tell whether they were."""
    costs, ranks, tallies, heap = found.costs, found.ranks, found.tallies, found.heap
    users, outputs, values, stack, stamps = found.users, found.outputs, state.values, state.stack, state.stamps
    for rule in range(len(tallies)):
        tallies[rule] = scope.tallies[rule]
    top = size = rank = left = work = 0
    for atom in range(len(costs)):
        costs[atom], ranks[atom] = 0 if values[atom] else UNREACHED, ITEM_MASK
        stack[top] = atom
        top += values[atom]
    state.counters[STAMP] += 1
    stamp = state.counters[STAMP]
    for atom in scope.targets:
        left += stamps[atom] != stamp
        stamps[atom] = stamp
    while left and (rank < top or size):
        entry = stack[rank] if rank < top else heap[0]
        size = size if rank < top else pop(heap, size)
        cost, atom = entry >> ITEM_BITS, entry & ITEM_MASK
        if cost > costs[atom]:
            continue
        ranks[atom] = rank
        left -= stamps[atom] == stamp
        work += 6 + users[atom + 1] - users[atom]
        change = (cost << NEED_BITS) - 1
        for rule in users[users[atom] : users[atom + 1]]:
            rule &= _POSITIVE
            tally = tallies[rule] + change
            tallies[rule] = tally
            if tally & NEVER:
                continue
            total = min(tally >> NEED_BITS, _MAX_COST)
            work += 3
            for place in range(outputs[rule] & _POSITIVE, outputs[rule + 1]):
                given = outputs[place] & _POSITIVE
                if total < costs[given]:
                    costs[given], found.supporters[given], found.since[given] = total, rule, rank
                    size = push(heap, size, total << ITEM_BITS | given)
        rank += 1
    state.counters[WORK] += work + len(costs) + len(tallies) // 4
    return left == 0


def relaxed_plan(net: Network, scope: Scope, state: State, found: Relaxation) -> int:
    """Follow the supporters back from targets that `explore` has reached, and give the weight of the rules met."""
    inputs, plan, stamps, values = net.inputs, found.plan, state.stamps, state.values
    state.counters[STAMP] += 1
    stamp, count, done, weight = state.counters[STAMP], 0, 0, 0
    for atom in scope.targets:
        if not values[atom] and stamps[atom] != stamp:
            stamps[atom], plan[count] = stamp, atom
            count += 1
    while done < count:
        rule, since = found.supporters[plan[done]], found.since[plan[done]]
        done += 1
        if found.stamps[rule] == stamp:
            continue
        found.stamps[rule] = stamp
        action = owner(net, rule)
        if action == rule or found.stamps[action] != stamp:
            weight += scope.tallies[rule] >> NEED_BITS
        found.stamps[action] = stamp
        for position in range(inputs[rule], inputs[rule + 1]):
            atom = inputs[position]
            if not values[atom] and stamps[atom] != stamp and found.ranks[atom] <= since:
                stamps[atom], plan[count] = stamp, atom
                count += 1
    state.counters[PLAN_ATOMS] = count
    state.counters[WORK] += 8 * count + len(scope.targets)
    return weight


def owner(net: Network, rule: int) -> int:
    """Give the action of a conditional effect, or any other rule itself."""
    low, high = 0, len(net.effects) - 1
    if rule < high or rule >= net.first_test:
        return rule
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if net.effects[middle] <= rule else (low, middle)
    return low


def keep_relevant(net: Network, scope: Scope, state: State, wanted: Ints, tallies: Longs) -> None:
    """Copy the tallies of the rules that lead to some `wanted` atom into `tallies`, where all are left out so far."""
    stack, stamps, inputs = state.stack, state.stamps, net.inputs
    state.counters[STAMP] += 1
    stamp, top, work = state.counters[STAMP], 0, 0
    for atom in wanted:
        if stamps[atom] != stamp:
            stamps[atom], stack[top] = stamp, atom
            top += 1
    while top:
        top -= 1
        atom = stack[top]
        work += net.givers[atom + 1] - net.givers[atom]
        for position in range(net.givers[atom], net.givers[atom + 1]):
            rule = net.givers[position]
            if tallies[rule] != NEVER or scope.tallies[rule] == NEVER:
                continue
            action = owner(net, rule)
            tallies[rule], tallies[action] = scope.tallies[rule], scope.tallies[action]
            for place in range(inputs[rule], inputs[rule + 1]):
                if stamps[inputs[place]] != stamp:
                    stamps[inputs[place]], stack[top] = stamp, inputs[place]
                    top += 1
            work += 6
    state.counters[WORK] += work
