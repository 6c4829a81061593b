"""Ignoring deletes: additive costs, the relaxed plan of FF (Hoffmann and Nebel, 2001), and the rules that matter."""

from errandry_planners.kernels.fluents import count_refills, count_repeats, spend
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


def explore(net: Network, scope: Scope, state: State, found: Relaxation) -> bool:
    """Settle atoms in the order of their additive cost, until all targets are. Tell whether they were.

    An atom waits in the bucket of its cost or, past the last of those, in a heap. A rule gives a test of fluents at the
    cost of as many repeats as close its gap (Scala et al., 2016). With `floors`, it goes on to every refill.
    """
    costs, tallies, buckets, links, heap = found.costs, found.tallies, found.buckets, found.links, found.heap
    users, outputs, stamps = found.users, found.outputs, state.stamps
    linked, left = _reset(scope, state, found)
    stamp, cost, highest, size, rank, work = state.counters[STAMP], 0, 0, 0, 0, 0
    while left or len(found.floors):
        while cost < highest and not buckets[cost]:
            cost += 1
        if cost <= highest and buckets[cost]:
            atom, buckets[cost] = links[buckets[cost]] & ITEM_MASK, links[buckets[cost]] >> ITEM_BITS
        elif size:
            cost, atom = heap[0] >> ITEM_BITS, heap[0] & ITEM_MASK
            size = pop(heap, size)
        else:
            break
        if cost > costs[atom]:
            continue
        found.ranks[atom] = rank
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
                price = total
                if given >= net.first_numeric and price < costs[given]:
                    repeats = count_repeats(net, state, owner(net, rule), rule, given)
                    price = min(total + (repeats - 1) * (scope.tallies[rule] >> NEED_BITS), _MAX_COST)
                    if price < costs[given]:
                        found.repeats[given - net.first_numeric] = repeats
                if price >= costs[given]:
                    continue
                costs[given], found.supporters[given], found.since[given] = price, rule, rank
                if price < len(buckets):
                    linked, highest = linked + 1, max(highest, price)
                    links[linked], buckets[price] = buckets[price] << ITEM_BITS | given, linked
                else:
                    size = push(heap, size, price << ITEM_BITS | given)
        rank += 1
    for unread in range(cost, highest + 1):
        buckets[unread] = 0
    state.counters[WORK] += work + highest + len(costs) + len(tallies) // 4
    return left == 0


def _reset(scope: Scope, state: State, found: Relaxation) -> tuple[int, int]:
    """Put the true atoms into the first bucket, and stamp the targets. Give how many there are of each."""
    costs, ranks, tallies, values = found.costs, found.ranks, found.tallies, state.values
    for rule in range(len(tallies)):
        tallies[rule] = scope.tallies[rule]
    true = targets = 0
    for atom in range(len(costs)):
        costs[atom], ranks[atom] = 0 if values[atom] else UNREACHED, ITEM_MASK
        if values[atom]:
            found.links[true + 1] = true << ITEM_BITS | atom
            true += 1
    found.buckets[0] = true
    state.counters[STAMP] += 1
    for atom in scope.targets:
        targets += state.stamps[atom] != state.counters[STAMP]
        state.stamps[atom] = state.counters[STAMP]
    return true, targets


def relaxed_plan(net: Network, scope: Scope, state: State, found: Relaxation) -> int:
    """Follow the supporters back from targets that `explore` has reached, and give the weight of the rules met.

    Where those would use up more of a fluent than there is, the cheapest refill joins them.
    """
    counters = state.counters
    counters[STAMP] += 1
    counters[PLAN_ATOMS] = 0
    for fluent in range(len(found.floors)):
        found.left[fluent] = state.amounts[fluent]
    for atom in scope.targets:
        if not state.values[atom] and state.stamps[atom] != counters[STAMP]:
            state.stamps[atom], found.plan[counters[PLAN_ATOMS]] = counters[STAMP], atom
            counters[PLAN_ATOMS] += 1
    weight = _support(net, scope, state, found, -1, 0)
    for fluent in range(len(found.floors)):
        if found.left[fluent] < found.floors[fluent] <= state.amounts[fluent]:
            weight += _refill(net, scope, state, found, fluent)
    counters[WORK] += 8 * counters[PLAN_ATOMS] + len(scope.targets) + 2 * len(found.floors)
    return weight


def _support(net: Network, scope: Scope, state: State, found: Relaxation, rule: int, repeats: int) -> int:
    """Add a rule to the relaxed plan, or with none its first atoms, and all that they need. Give the added weight."""
    inputs, plan, stamps, values = net.inputs, found.plan, state.stamps, state.values
    stamp, count, weight, since = state.counters[STAMP], state.counters[PLAN_ATOMS], 0, ITEM_MASK
    done = count if rule >= 0 else 0
    while rule >= 0 or done < count:
        if rule < 0:
            atom, done = plan[done], done + 1
            rule, since = found.supporters[atom], found.since[atom]
            repeats = found.repeats[atom - net.first_numeric] if atom >= net.first_numeric else 1
        action = owner(net, rule)
        more = repeats - (found.times[action] if found.stamps[action] == stamp else 0)
        if more > 0:
            weight, found.times[action] = weight + more * (scope.tallies[rule] >> NEED_BITS), repeats
            if len(found.floors) and rule < net.first_test:
                spend(net, state, found, action, rule, more)
        for position in range(inputs[rule], inputs[rule + 1] if found.stamps[rule] != stamp else 0):
            atom = inputs[position]
            if not values[atom] and stamps[atom] != stamp and found.ranks[atom] <= since:
                stamps[atom], plan[count] = stamp, atom
                count += 1
        found.stamps[rule] = found.stamps[action] = stamp
        rule = -1
    state.counters[PLAN_ATOMS] = count
    return weight


def _refill(net: Network, scope: Scope, state: State, found: Relaxation, fluent: int) -> int:
    """Make up what the relaxed plan lacks of a fluent, and give the weight of that, or a penalty if nothing can."""
    best, least, repeats = -1, UNREACHED, 0
    for position in range(found.refills[fluent], found.refills[fluent + 1]):
        rule = found.refills[position]
        cost, weight = found.tallies[rule] >> NEED_BITS, scope.tallies[rule] >> NEED_BITS
        if not found.tallies[rule] & NEVER and cost < least:
            needed = count_refills(net, state, found, owner(net, rule), rule, fluent)
            if cost + (needed - 1) * weight < least:
                best, least, repeats = rule, cost + (needed - 1) * weight, needed
    if best < 0:
        return count_refills(net, state, found, -1, -1, fluent)
    action = owner(net, best)
    repeats += found.times[action] if found.stamps[action] == state.counters[STAMP] else 0
    return _support(net, scope, state, found, best, repeats)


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
