"""One state: what holds in it, which actions can start, and what they change."""

from errandry_planners.kernels.fluents import invert_word, run, write_updates
from errandry_planners.kernels.layout import NEVER, STAMP, TRUE_FACTS, WORK, Bytes, Ints, Network, Scope, State


def list_true_facts(net: Network, state: State) -> None:
    """Fill in all that follows from the facts' values."""
    count = 0
    for fact in range(net.always + 1):
        if net.negation[fact] >= 0:
            state.values[net.negation[fact]] = 1 - state.values[fact]
        if state.values[fact] and (net.users[fact] < net.users[fact + 1] or fact == net.always):
            state.true[count], state.places[fact] = fact, count
            count += 1
    state.counters[TRUE_FACTS] = count
    state.counters[WORK] += net.always
    derive(net, state)


def toggle(net: Network, state: State, flips: Ints, first: int, end: int) -> None:
    """Do, or undo, some flips. A fact's is twice its index, plus one if the action made it true."""
    values, true, places, counters = state.values, state.true, state.places, state.counters
    for position in range(first, end):
        fact = flips[position] >> 1
        if fact < 0:
            invert_word(net, state, flips[position])
            continue
        values[fact] ^= 1
        if net.negation[fact] >= 0:
            values[net.negation[fact]] ^= 1
        if net.users[fact] == net.users[fact + 1]:
            continue
        if values[fact]:
            true[counters[TRUE_FACTS]], places[fact] = fact, counters[TRUE_FACTS]
            counters[TRUE_FACTS] += 1
        else:
            counters[TRUE_FACTS] -= 1
            last = true[counters[TRUE_FACTS]]
            true[places[fact]], places[last] = last, places[fact]
    counters[WORK] += 3 * (end - first)


def write_flips(net: Network, state: State, action: int, flips: Ints, end: int) -> int:
    """Append the flips of an action, and give where they end. An added fact wins over a deleted one."""
    values, stamps = state.values, state.stamps
    state.counters[STAMP] += 1
    stamp, first_effect = state.counters[STAMP], net.effects[action]
    for wanted in range(1, -1, -1):
        table = net.outputs if wanted else net.deletes
        for effect in range(first_effect - 1, net.effects[action + 1]):
            if effect >= first_effect and not values[net.inputs[net.inputs[effect + 1] - 1]]:
                continue
            rule = effect if effect >= first_effect else action
            for position in range(table[rule], table[rule + 1]):
                fact = table[position]
                if fact < net.always and stamps[fact] != stamp:
                    stamps[fact] = stamp
                    if values[fact] != wanted:
                        flips[end] = 2 * fact + wanted
                        end += 1
    state.counters[WORK] += 12 + 2 * (net.effects[action + 1] - first_effect)
    return write_updates(net, state, action, flips, end) if net.fluents else end


def can_start(inputs: Ints, values: Bytes, action: int) -> bool:
    """Check an action's precondition."""
    for position in range(inputs[action], inputs[action + 1]):  # noqa: SIM110 (numba has no `all`)
        if not values[inputs[position]]:
            return False
    return True


def list_actions(net: Network, scope: Scope, state: State) -> int:
    """Put the actions that can start into `state.actions`, and count them."""
    filed, count, tried = net.filed, 0, state.counters[TRUE_FACTS]
    for place in range(state.counters[TRUE_FACTS]):
        fact = state.true[place]
        tried += filed[fact + 1] - filed[fact]
        for position in range(filed[fact], filed[fact + 1]):
            action = filed[position]
            if scope.tallies[action] & NEVER != NEVER and can_start(net.inputs, state.values, action):
                state.actions[count] = action
                count += 1
    state.counters[WORK] += 2 * tried
    return count


def count_unmet(targets: Ints, state: State) -> int:
    """Count the targets that are false."""
    unmet = 0
    for atom in targets:
        unmet += 1 - state.values[atom]
    state.counters[WORK] += 1 + len(targets) // 2
    return unmet


def derive(net: Network, state: State) -> None:
    """Evaluate the gates, as a least fixed point, and each test once all that it reads is final."""
    values, missing, stack, users, outputs = state.values, state.missing, state.stack, net.users, net.outputs
    for rule in range(net.first_test, len(net.needs)):
        values[outputs[outputs[rule]]] = 0
        missing[rule - net.first_test] = net.needs[rule]
    top, work = 0, len(net.needs) + net.first_gate - 2 * net.first_test + len(net.feeds) + 1
    for atom in net.feeds:
        if values[atom]:
            stack[top] = atom
            top += 1
    for test in range(net.first_test, net.first_gate + 1):
        while top:
            top -= 1
            atom = stack[top]
            for position in range(users[atom + 1] - 1, users[atom] - 1, -1):  # gates come last
                gate = users[position]
                if gate < net.first_gate:
                    break
                work += 2
                missing[gate - net.first_test] -= 1
                if missing[gate - net.first_test] == 0:
                    stack[top] = outputs[outputs[gate]]
                    values[stack[top]] = 1
                    top += 1
        if test < net.first_gate and run(net, state, test - net.first_test, 0, 0):
            stack[0], top = outputs[outputs[test]], 1
            values[stack[0]] = 1
    state.counters[WORK] += work
