"""A choice among skills, as the network sees it.

Every feature asks whether *any* fact of some kind is in some set: true, lacking from the goal, changed by this skill,
about one of its objects. None names a skill or counts objects, so the same weights serve more objects and new skills.
A row of features is an int: a few flags, then one bit for each word of the lexicon in each set.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry.logic.formulas import All, conjuncts, polarities, support, union
from errandry.selectors.base import Task
from errandry_learners.embedding.levels import Levels, shortfall, updated
from errandry_learners.embedding.lexicon import ORDERS, Lexicon

FLAGS = 12
"""Bits at the low end of each of a row's three parts."""
SETS = (8, 6, 4)
"""In the parts for the skill's declaration, for what it would do here, and for the state."""
_COST_STEPS = 8
"""For a lexicon without levels or orders. Otherwise all the flags are used."""
_CACHE_SIZE = 20_000
_MANY_FAILURES = 3


def widths(lexicon: Lexicon) -> list[int]:
    """Give the number of features in each part of a row."""
    return [FLAGS + sets * len(lexicon.words) for sets in SETS]


class Option(NamedTuple):
    """The actions that can start and look alike to the network, with their row."""

    row: int
    actions: tuple[Action, ...]


class CallHistory:
    """What one run has done so far: its latest call, and its choices in each state since the latest failure."""

    def __init__(self) -> None:
        self.action: Action | None = None
        self.gained = self.lost = self.failures = 0
        self.taken: Counter[tuple[int, Action]] = Counter()

    def note(self, state: int, action: Action, succeeded: bool) -> None:
        """Remember a call that started in this state."""
        add, delete = action.effect.changes(state)
        self.gained, self.lost = add & ~state, delete & state
        if succeeded:
            self.failures = 0
            self.taken[state, action] += 1
        else:
            self.failures = self.failures + 1 if action is self.action else 1
            self.taken.clear()
        self.action = action


class Describer:
    """Describes the choices in one task's states."""

    def __init__(self, task: Task, lexicon: Lexicon) -> None:
        self._model = model = task.model
        self._size = len(lexicon.words)
        self._declared_width, self._local_width, _ = widths(lexicon)
        self._members: defaultdict[int, int] = defaultdict(int)
        """The facts that each combination of words describes."""
        self._levels = levels = Levels(model.facts, lexicon)
        about: defaultdict[str, int] = defaultdict(int)
        for index, fact in enumerate(model.facts.listed):
            words = lexicon.mask(*fact[:2]) if levels.plain >> index & 1 else levels.words.get(1 << index)
            if words and not fact.knowledge:
                self._members[words] |= 1 << index
                for name in fact.objects:
                    about[name] |= 1 << index
        fixed: defaultdict[str, int] = defaultdict(int)
        for atom in model.fixed:
            for name in atom.terms:
                fixed[name] |= lexicon.mask(atom.predicate, atom.terms)
        self._words = lru_cache(_CACHE_SIZE)(self._find_words)
        self._about = cache(lambda action: union(about[name] for name in action.objects))
        self._fixed = cache(lambda action: union(fixed[name] for name in action.objects))
        self._declared = cache(lambda action: self._declaration(action, lexicon))
        self._cost_steps = FLAGS if levels.words or ORDERS in lexicon.words else _COST_STEPS
        self._goals = [(part, *polarities(part, directed=True)) for part in conjuncts(task.goal.formula)]
        self._numeric_goals = [part for part, _, _ in self._goals if support(part) & model.facts.numbers]
        ordered = task.orders[0].names if task.orders and ORDERS in lexicon.words else ()
        self._ordered = union(about[name] for name in ordered if name not in lexicon.named)
        """The facts about the unnamed objects of the order that is being served."""
        self._options = lru_cache(_CACHE_SIZE)(self._find_options)

    def options(self, state: int, history: CallHistory) -> list[Option]:
        """Describe the actions that can start."""
        latest = self._pack([history.action is not None, history.failures > 0], [0, 0, 0, self._words(history.gained)])
        grouped: defaultdict[int, list[Action]] = defaultdict(list)
        for action, row, gains, losses in self._options(state):
            again = action is history.action
            undoes = bool(gains & history.lost or losses & history.gained)
            keeps_failing = again and history.failures >= _MANY_FAILURES
            taken_before = (state, action) in history.taken
            flags = again | (keeps_failing << 1) | (undoes << 2) | (taken_before << 3)
            remembered = flags | (latest << self._local_width)
            grouped[row | (remembered << self._declared_width)].append(action)
        return [Option(row, tuple(actions)) for row, actions in grouped.items()]

    def kind(self, state: int) -> int:
        """Give a number that states share if they offer the same choice."""
        return hash(frozenset(row >> self._declared_width for _, row, _, _ in self._options(state)))

    def tallies(self, state: int) -> list[float]:
        """Count the true facts of each word. Only the critic gets these, in training."""
        counts, state = [0.0] * self._size, self._levels.of(state)
        for words, facts in self._members.items():
            counts[words.bit_length() - 1] += (state & facts).bit_count()
        return counts

    def _find_words(self, facts: int) -> int:
        return union(words for words, members in self._members.items() if facts & members)

    def _pack(self, flags: Sequence[bool], sets: Sequence[int]) -> int:
        low = sum(flag << number for number, flag in enumerate(flags))
        return low | sum(words << (FLAGS + number * self._size) for number, words in enumerate(sets))

    def _declaration(self, action: Action, lexicon: Lexicon) -> int:
        """Encode a skill's parameters' types, its preconditions and its effects. An increase counts as adding."""
        requires, effect = action.requires.formula, action.effect
        true, false = (requires.true, requires.false) if isinstance(requires, All) else (0, 0)
        maybe_true, maybe_false = polarities(requires, directed=True)
        add, delete = effect.may_add | updated(action, "increase"), effect.may_delete | updated(action, "decrease")
        sets = (true, false, maybe_true & ~true, maybe_false & ~false, add, delete, action.observes)
        types = union(lexicon.mask(kind.__name__) for kind in action.skill.parameters.values())
        return self._pack([], [types, *(self._words(each & self._levels.plain) for each in sets)])

    def _cost(self, action: Action, state: int) -> int:
        """Encode a cost as flags, on a scale of doublings."""
        return (1 << math.ceil(min(math.log2(4 * action.cost(state) + 1), self._cost_steps))) - 1

    def _find_options(self, state: int) -> list[tuple[Action, int, int, int]]:
        words, unknown, numbers = self._words, self._model.facts.unknown(state), self._model.facts.numbers
        unmet = [(true & ~state, false & state) for part, true, false in self._goals if not part.holds(state)]
        to_add, to_delete = union(true for true, _ in unmet) & ~numbers, union(false for _, false in unmet) & ~numbers
        kept = union(true & state for part, true, _ in self._goals if part.holds(state)) & ~numbers
        short = union(support(part) for part in self._numeric_goals if not part.holds(state)) & numbers
        true, lacking = self._levels.of(state), to_add | to_delete | short & self._levels.plain
        scene = self._pack([], [words(true), words(lacking), words(unknown)]) << self._local_width
        able = []
        for action in self._model.applicable(state):
            gains, losses = self._levels.changes(action, state)
            able.append((action, gains | (action.observes & unknown), losses))
        possible = state | union(each[1] for each in able)
        certain = state & ~(union(each[2] for each in able) & ~numbers)
        waiting: defaultdict[tuple[int, int], int] = defaultdict(int)
        """What the skills that cannot start would add, by the literals that they lack."""
        measuring = []
        """The same, with its whole precondition, for each that compares numbers."""
        for action in self._model.actions.candidates(possible, certain):
            requires, adds = action.requires.formula, action.effect.add | action.observes
            if numbers and action.requires.support & numbers:
                measuring += [] if requires.holds(state) else [(requires, adds | updated(action, "increase"))]
            elif isinstance(requires, All):
                waiting[requires.true & ~state, requires.false & state] |= adds
        waiting.pop((0, 0), None)
        found = []
        for action, gains, losses in able:
            about, after = self._about(action), action.apply(state) if numbers else state
            supplies = union(adds for (on, off), adds in waiting.items() if not (on & ~gains or off & ~losses))
            supplies |= union(adds for requires, adds in measuring if requires.holds(after))
            nearer = [(shortfall(part, after), shortfall(part, state)) for part in self._numeric_goals]
            helps_goal = bool(gains & to_add or losses & to_delete) or any(new < old for new, old in nearer)
            harms_goal = bool(losses & kept) or any(new > old for new, old in nearer)
            flags = [False] * 4  # left for the call history
            flags += [helps_goal, harms_goal, not (gains or losses), action.prefer.holds(state), bool(supplies)]
            flags += [bool(self._ordered & each) for each in (gains | losses, supplies, about & state)]
            sets = [words(gains), words(losses), words(supplies), words(about & true) | self._fixed(action)]
            sets += [words(about & unknown), words(about & lacking)]
            declared = self._declared(action) | self._cost(action, state)
            row = declared | ((self._pack(flags, sets) | scene) << self._declared_width)
            found.append((action, row, gains, losses))
        return found


def describer_of(task: Task, lexicon: Lexicon) -> Describer:
    """Make a task's describer for a lexicon, once."""
    key = (Describer, tuple(lexicon.named), tuple(lexicon.words))
    return task.once(key, lambda: Describer(task, lexicon))
