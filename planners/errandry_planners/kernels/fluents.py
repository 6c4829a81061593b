"""Numbers: running a program, updating fluents, and counting the repeats of an action that close a gap.

The arithmetic is the executive's own, so that a plan means the same to both.
"""

import math

from errandry.logic.numbers import difference, product, quotient, rounded
from errandry_planners.kernels.layout import (
    ADD,
    AT_LEAST,
    AT_MOST,
    CONDITION,
    CONSTANT,
    DIRECTION,
    DIVIDE,
    EQUAL,
    FLUENT,
    GREATER,
    IF,
    LESS,
    MINIMUM,
    MULTIPLY,
    PROGRAM,
    SUBTRACT,
    TARGET,
    UPDATE_FIELDS,
    WORD_BITS,
    WORDS,
    WORK,
    Ints,
    Network,
    Relaxation,
    State,
)

_MAX_REPEATS = 10_000
_STALLED, _REPEATS_A_UNIT = 8, 2
"""Where an action gains nothing now, it may after others. It counts as these repeats, and more by the gap."""


def run(net: Network, state: State, program: int, first_fluent: int, skipped: int) -> float:
    """Run a program, less its last `skipped` instructions, on the amounts from `first_fluent`."""
    numbers, code, top = state.numbers, net.code, -1
    for position in range(code[program], code[program + 1] - skipped):
        instruction = code[position]
        top += 1
        if instruction <= FLUENT:
            numbers[top] = state.amounts[first_fluent + FLUENT - instruction]
        elif instruction >= CONSTANT:
            numbers[top] = net.constants[position] if instruction == CONSTANT else 1.0 * state.values[instruction]
        else:
            top -= 2
            numbers[top] = _combine(instruction, numbers[top], numbers[top + 1])
    state.counters[WORK] += code[program + 1] - code[program]
    return float(numbers[0])


def _combine(instruction: int, left: float, right: float) -> float:
    if instruction <= EQUAL:
        gap = difference(left, right)
        if instruction <= GREATER:
            return 1.0 * (gap >= 0 if instruction == AT_LEAST else gap > 0)
        if instruction <= LESS:
            return 1.0 * (gap <= 0 if instruction == AT_MOST else gap < 0)
        return 1.0 * (gap == 0 if instruction == EQUAL else abs(gap) > 0)
    if instruction >= SUBTRACT:
        return difference(left, -right if instruction == ADD else right)
    if instruction >= DIVIDE:
        return product(left, right) if instruction == MULTIPLY else quotient(left, right)
    if instruction == IF:
        return right if left else 0.0
    return left if (left < right if instruction == MINIMUM else left > right) or math.isnan(left) else right


def write_updates(net: Network, state: State, action: int, flips: Ints, end: int) -> int:
    """Append the flips of the words that an action changes, and give where they end."""
    _try(net, state, action, action)
    words, copy = state.words, WORDS * net.fluents
    for position in range(net.updates[action], net.updates[action + 1], UPDATE_FIELDS):
        first = WORDS * net.updates[position + TARGET]
        for word in range(first, first + WORDS):
            if words[word] != words[copy + word]:
                flips[end], words[copy + word] = (
                    ~(word << WORD_BITS | int(words[word] ^ words[copy + word])),
                    words[word],
                )
                end += 1
    return end


def invert_word(net: Network, state: State, flip: int) -> None:
    """Do, or undo, the flip of a word."""
    word = ~flip >> WORD_BITS
    state.words[word] ^= ~flip & (1 << WORD_BITS) - 1
    state.words[WORDS * net.fluents + word] = state.words[word]


def key_of_word(net: Network, flip: int) -> int:
    """Give what the flip of a word does to a state's hash."""
    key, first = 0, net.always + 1 + (~flip >> WORD_BITS) * WORD_BITS
    for bit in range(WORD_BITS):
        key ^= net.keys[first + bit] * (~flip >> bit & 1)
    return key


def count_repeats(net: Network, state: State, action: int, rule: int, atom: int) -> int:
    """Estimate how often a rule must be used to make a false test true, by what one use would gain now."""
    if rule >= net.first_test:
        return 1
    test = net.givers[net.givers[atom + 1] - 1] - net.first_test
    comparison = net.code[net.code[test + 1] - 1]
    sign = 1.0 if comparison <= GREATER else -1.0
    gap = sign * -(run(net, state, test, 0, 1) - state.numbers[1])
    _try(net, state, action, rule)
    margin = sign * (run(net, state, test, net.fluents, 1) - state.numbers[1])
    _take_back(net, state, action)
    return 1 if math.isnan(gap) else _repeats(gap, gap + margin, comparison in (LESS, GREATER))


def spend(net: Network, state: State, found: Relaxation, action: int, rule: int, times: int) -> None:
    """Count some uses of a rule against what the relaxed plan leaves of the fluents."""
    _try(net, state, action, rule)
    for position in range(net.updates[action], net.updates[action + 1], UPDATE_FIELDS):
        fluent = net.updates[position + TARGET]
        found.left[fluent] += times * (state.amounts[net.fluents + fluent] - state.amounts[fluent])
        state.amounts[net.fluents + fluent] = state.amounts[fluent]


def count_refills(net: Network, state: State, found: Relaxation, action: int, rule: int, fluent: int) -> int:
    """Estimate how often a rule, or -1 for none, must be used on an empty fluent to make up what the plan lacks."""
    amounts, floor, gain = state.amounts, found.floors[fluent], 0.0
    if rule >= 0:
        kept, amounts[fluent], amounts[net.fluents + fluent] = amounts[fluent], floor, floor
        _try(net, state, action, rule)
        gain, amounts[fluent] = amounts[net.fluents + fluent] - floor, kept
        _take_back(net, state, action)
        amounts[net.fluents + fluent] = kept
    return _repeats(floor - found.left[fluent], gain, False)


def _repeats(gap: float, gain: float, is_strict: bool) -> int:
    ratio = gap / gain if 0 < gain < math.inf else _STALLED + _REPEATS_A_UNIT * gap
    return max(1, math.ceil(ratio + (1e-9 if is_strict else -1e-9))) if abs(ratio) < _MAX_REPEATS else _MAX_REPEATS


def _try(net: Network, state: State, action: int, rule: int) -> None:
    """Do an action's updates on the copy of the amounts. The condition of one of its rules is taken to hold."""
    updates, amounts = net.updates, state.amounts
    granted = net.inputs[net.inputs[rule + 1] - 1] if rule != action else net.always
    for position in range(updates[action], updates[action + 1], UPDATE_FIELDS):
        if state.values[updates[position + CONDITION]] or updates[position + CONDITION] == granted:
            place, direction = net.fluents + updates[position + TARGET], updates[position + DIRECTION]
            amount, old = run(net, state, updates[position + PROGRAM], 0, 0), amounts[place] if direction else 0.0
            amounts[place] = rounded(difference(old, -direction * amount) if direction else amount, old) + 0.0
    state.counters[WORK] += 6 * (updates[action + 1] - updates[action])


def _take_back(net: Network, state: State, action: int) -> None:
    for position in range(net.updates[action], net.updates[action + 1], UPDATE_FIELDS):
        fluent = net.updates[position + TARGET]
        state.amounts[net.fluents + fluent] = state.amounts[fluent]
