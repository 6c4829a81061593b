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
from errandry.logic.formulas import All, conjuncts, polarities, union
from errandry.selectors.base import Task
from errandry_learners.embedding.lexicon import Lexicon

FLAGS = 12
"""Bits at the low end of each of a row's three parts."""
SETS = (8, 6, 4)
"""In the parts for the skill's declaration, for what it would do here, and for the state."""
_COST_STEPS = 8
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
        about: defaultdict[str, int] = defaultdict(int)
        for index, fact in enumerate(model.facts.listed):
            if not fact.knowledge:
                self._members[lexicon.mask(fact.predicate, fact.objects)] |= 1 << index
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
        self._goals = [(part, *polarities(part, directed=True)) for part in conjuncts(task.goal.formula)]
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
        counts = [0.0] * self._size
        for words, facts in self._members.items():
            counts[words.bit_length() - 1] += (state & facts).bit_count()
        return counts

    def _find_words(self, facts: int) -> int:
        return union(words for words, members in self._members.items() if facts & members)

    def _pack(self, flags: Sequence[bool], sets: Sequence[int]) -> int:
        low = sum(flag << number for number, flag in enumerate(flags))
        return low | sum(words << (FLAGS + number * self._size) for number, words in enumerate(sets))

    def _declaration(self, action: Action, lexicon: Lexicon) -> int:
        """Encode a skill's cost on a scale of doublings, its parameters' types, its preconditions and its effects."""
        requires, effect = action.requires.formula, action.effect
        true, false = (requires.true, requires.false) if isinstance(requires, All) else (0, 0)
        maybe_true, maybe_false = polarities(requires, directed=True)
        add, delete = effect.may_add, effect.may_delete
        sets = (true, false, maybe_true & ~true, maybe_false & ~false, add, delete, action.observes)
        types = union(lexicon.mask(kind.__name__) for kind in action.skill.parameters.values())
        doublings = math.log2(4 * action.ground.cost + 1)
        return self._pack([doublings > step for step in range(_COST_STEPS)], [types, *map(self._words, sets)])

    def _find_options(self, state: int) -> list[tuple[Action, int, int, int]]:
        words, unknown = self._words, self._model.facts.unknown(state)
        unmet = [(true & ~state, false & state) for part, true, false in self._goals if not part.holds(state)]
        to_add, to_delete = union(true for true, _ in unmet), union(false for _, false in unmet)
        kept = union(true & state for part, true, _ in self._goals if part.holds(state))
        scene = self._pack([], [words(state), words(to_add | to_delete), words(unknown)]) << self._local_width
        able = []
        for action in self._model.applicable(state):
            add, delete = action.effect.changes(state)
            able.append((action, (add & ~state) | (action.observes & unknown), delete & state))
        possible, certain = state | union(each[1] for each in able), state & ~union(each[2] for each in able)
        waiting: defaultdict[tuple[int, int], int] = defaultdict(int)
        """What the skills that cannot start would add, by the literals that they lack."""
        for action in self._model.actions.candidates(possible, certain):
            if isinstance(requires := action.requires.formula, All):
                waiting[requires.true & ~state, requires.false & state] |= action.effect.add | action.observes
        waiting.pop((0, 0), None)
        found = []
        for action, gains, losses in able:
            about = self._about(action)
            supplies = union(adds for (true, false), adds in waiting.items() if not (true & ~gains or false & ~losses))
            helps_goal, harms_goal = bool(gains & to_add or losses & to_delete), bool(losses & kept)
            flags = [False] * 4  # left for the call history
            flags += [helps_goal, harms_goal, not (gains or losses), action.prefer.holds(state), bool(supplies)]
            sets = [words(gains), words(losses), words(supplies), words(about & state) | self._fixed(action)]
            sets += [words(about & unknown), words(about & (to_add | to_delete))]
            row = self._declared(action) | ((self._pack(flags, sets) | scene) << self._declared_width)
            found.append((action, row, gains, losses))
        return found


def describer_of(task: Task, lexicon: Lexicon) -> Describer:
    """Make a task's describer for a lexicon, once."""
    key = (Describer, tuple(lexicon.named), tuple(lexicon.words))
    return task.once(key, lambda: Describer(task, lexicon))
