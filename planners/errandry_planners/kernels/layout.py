"""The arrays that the kernels work on.

A *table* gives each of n things a list, in one array: list i lies between the positions `table[i]` and `table[i + 1]`.
"""

from typing import Annotated, Any, NamedTuple

type Bytes = Annotated[Any, "uint8"]
type Words = Annotated[Any, "uint16"]
type Ints = Annotated[Any, "int32"]
type Longs = Annotated[Any, "int64"]
type Floats = Annotated[Any, "float64"]
"""A flat numpy array of that type, or a memoryview of one. Kernels are compiled for their annotations."""

RUNNING, FOUND, EXHAUSTED, FULL = range(4)
"""How a search's turn ends. `FULL` asks for larger arrays."""

CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM, MAXIMUM, IF = range(-1, -9, -1)
EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, FLUENT = range(-9, -16, -1)
"""The instructions of a program. One that is not negative pushes that atom's value, and `FLUENT - n` fluent n's."""

TARGET, DIRECTION, CONDITION, PROGRAM, UPDATE_FIELDS = range(5)
"""An update's fields: its fluent, 1 to increase, -1 to decrease or 0 to assign, an atom, and its amount's program."""

WORD_BITS, WORDS = 16, 4
"""A fluent is four words. A word's flip is the complement of its number, shifted left, and the bits to invert."""

NEED_BITS = 21
NEVER = (1 << NEED_BITS) - 1
"""The number of inputs that a rule waits for if it is left out."""
UNREACHED = 1 << 37
ITEM_BITS = 25
ITEM_MASK = (1 << ITEM_BITS) - 1
"""A heap's entry is a key, shifted left, and an item in these bits."""

PARENT, ACTION, DEPTH, FIRST_FLIP, END_FLIP, NEXT, OWN = range(7)
FIELDS = OWN + 3
"""A node's fields. `NEXT` chains those of one bucket, and the three from `OWN` are each search's to use."""

QUEUES = 4
WORK, NODES, POOL, CURRENT, TRUE_FACTS, STAMP, PLAN_ATOMS, SEEN, QUEUED = range(9)
ROOM = QUEUED + QUEUES
OWN_COUNTER = ROOM + 3
COUNTERS = OWN_COUNTER + 8
"""The counters of a search. `QUEUED` is by queue, and the three from `ROOM` are what it last needed room for.

`WORK` is in steps of an inner loop, of which compiled kernels do a few hundred million a second.
"""


class Network(NamedTuple):
    """A domain as atoms and rules, with every condition positive.

    The atoms are the facts, then one that is always true, then the negations of facts, gates and tests. The rules are
    the actions, their conditional effects (whose last input is the condition), one for each test, then the gates.
    A gate is true if enough of its inputs are. Ignoring deletes, every rule is such a gate.

    Atoms from `first_numeric` on are tests that read only fluents. Each is an output of the rules that may help it.

    Attributes:
        inputs, outputs, deletes: Tables by rule. The outputs include the negations of what it deletes.
        users, givers: Tables of rules by atom.
        filed: A table of actions by one fact that each needs.
        effects: Action i's conditional effects are the rules from `effects[i]` to `effects[i + 1]`.
        needs: How many inputs each rule needs.
        negation: Each fact's, or -1.
        feeds: The facts and negations that gates read.
        code: A table of postfix programs: the tests, then the amounts of updates. `constants` lies beside it.
        updates: A table by action.
        keys: A random number for each fact, then each bit of a fluent. A hash joins those that changed by exclusive or.
        max_flips: No action changes more facts and words than this.
    """

    always: int
    first_test: int
    first_gate: int
    first_numeric: int
    fluents: int
    max_flips: int
    inputs: Ints
    outputs: Ints
    deletes: Ints
    users: Ints
    givers: Ints
    filed: Ints
    effects: Ints
    needs: Ints
    negation: Ints
    feeds: Ints
    code: Ints
    constants: Floats
    updates: Ints
    keys: Longs


class Scope(NamedTuple):
    """The atoms that a search must make true, and each rule's tally: its weight, shifted left, and its `needs`."""

    targets: Ints
    tallies: Longs


class State(NamedTuple):
    """The one state that a search has in full, and its scratch space.

    Attributes:
        values: By atom.
        true: The true facts that some rule reads, in no order. `places` says where each is.
        gains: How often each fact, or negation, has become true on the way here.
        stamps: By atom, to mark some without clearing the rest.
        missing: By gate.
        actions: The actions that can start.
        amounts: By fluent, and then a copy on which updates are tried. `words` is the same memory.
    """

    counters: Longs
    values: Bytes
    true: Ints
    places: Ints
    gains: Ints
    stamps: Longs
    missing: Ints
    stack: Ints
    numbers: Floats
    actions: Ints
    amounts: Floats
    words: Words


class Tree(NamedTuple):
    """The states that a search has met. A node keeps only the facts that differ from its parent's, in `pool`."""

    nodes: Ints
    hashes: Longs
    costs: Longs
    buckets: Ints
    pool: Ints
    queues: tuple[Longs, Longs, Longs, Longs]


class Relaxation(NamedTuple):
    """What an exploration that ignores deletes has found.

    Attributes:
        users, outputs: The network's, or tables that leave out what makes no difference.
        costs, supporters: Each atom's additive cost, and the rule that gives it for that.
        ranks: The order in which the atoms were settled.
        since: The rank of the atom that set off each one's supporter.
        buckets: By cost, the first of a chain in `links`, or 0. A link is the next, shifted left, and an atom.
        plan: The atoms that the relaxed plan makes true.
        stamps: By rule. Those of the relaxed plan have the current stamp.
        repeats: By numeric test, how often its supporter is needed. `times` is the same by rule, in the relaxed plan.
        floors: By fluent, the least that actions leave of it, or NaN if they do not use it up. It is empty if all are.
        refills: A table by fluent of the rules that may raise it. `left` is what the relaxed plan leaves of each.
    """

    users: Ints
    outputs: Ints
    costs: Longs
    supporters: Ints
    ranks: Ints
    since: Ints
    tallies: Longs
    buckets: Longs
    links: Longs
    heap: Longs
    plan: Ints
    stamps: Longs
    repeats: Longs
    times: Longs
    floors: Floats
    refills: Ints
    left: Floats


class Landmarks(NamedTuple):
    """Sets of atoms, of each of which every plan makes one true. The first few are the `goals`.

    Attributes:
        members: A table of each one's atoms.
        later: A table of the landmarks that can only be met while this one is true.
        earlier: A table of those whose meeting would undo this one, which is a goal.
        at_first: Whether each is true in the first state.
    """

    goals: int
    members: Ints
    later: Ints
    earlier: Ints
    at_first: Bytes
    is_met: Bytes


class Tour(NamedTuple):
    """The stops of a round, and what their order must respect.

    Attributes:
        stops: Their actions.
        gaps: A square matrix of the travel from each stop, and then the start, to each stop, and then the end.
        travel: By atom: whether travel may change it, so that it is taken to be true when it is needed.
    """

    stops: Ints
    targets: Ints
    gaps: Longs
    travel: Bytes
    log: Ints
