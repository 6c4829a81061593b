"""The default recipe: Q-learning that replays everything it has experienced, and explores by optimism.

Each action that it has tried in a state keeps the outcomes that followed and how often. Replay backs the values up
through all of them at once, Q(s, a) = mean(r + γ·max Q(s′, ·)), until they settle. So random outcomes are averaged, and
nothing but executed skills is ever learnt from.
"""

import math
import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from errandry_learners.attempts import NEXT_ORDER, Transition
from errandry_learners.objective import LearnerState, Objective
from errandry_learners.tabular.table import Values

DISCOUNT = 0.99
"""Replay needs no short horizon to settle, and a long one keeps a distant goal worth the steps to it."""
RETRIES = 8
"""An action that has only ever failed in a state counts as untried until it has had this many calls."""
ROUNDS = (1, 4, 16, 1)
"""Where outcomes are random, the calls that make an action tried, by round. The last refines the best policy."""
ROUND_ATTEMPTS = 40, 300
"""A round ends after 40 attempts in a row that met nothing to try. Any but the first also ends after 300 in all."""
EXPLORING_SHARE = 0.8
"""With the number of attempts fixed, the last round starts after this share of them at the latest."""
THRIFTY_ATTEMPTS = 6
"""Without improvement."""
CIRCLING = 4
"""Visits to a state with nothing tried meanwhile, after which an attempt stops seeking what a coarse state may hide."""
_TOLERANCE = 1e-6
_EXPLORING_TOLERANCE = 1e-2
_MARGIN = 1e-3
_MAX_SWEEPS = 3000
_GOAL, _DEAD_END = -1, -2

Floats = NDArray[np.float64]


@dataclass
class _Pair:
    """An action in a state. `outcomes` gives the row in the replay arrays for each state that has followed."""

    number: int
    outcomes: dict[int, int]
    calls: int = 0
    successes: int = 0


class ReplayLearner:
    """A Q-learner that takes an untried action if it can, or else heads for the most promising state that has one.

    It is finished when nothing is left to try or, if it is `thrifty`, once its way to the goal has stopped improving.
    """

    attempts = 3000
    max_skills: int | None = None

    def __init__(self, rng: random.Random, thrifty: bool, attempts: int | None) -> None:
        self._exploring_left = math.inf if attempts is None else EXPLORING_SHARE * attempts
        self.finished = False
        self._thrifty = thrifty
        self._start_values: list[float] = []
        self._rng = rng
        self._states: dict[str, int] = {}
        self._floors: list[float] = []
        """Each state's value if the goal is never reached."""
        self._pairs: list[dict[str, _Pair]] = []
        self._owners: list[int] = []
        self._outcomes: list[list[float]] = []
        """Rows of pair, next state or -1, calls, and the sums of reward and discount."""
        self._gains: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._round = self._round_attempts = 0
        self._is_random = False
        self._quiet = -1
        self._guide: Floats | None = None
        self._visits: Counter[int] = Counter()
        self._is_circling = False

    def begin(self, objective: Objective) -> None:
        """Start an attempt. After a round with nothing left to try, ask for more trials, or finish."""
        self._objective = objective
        model = objective.task.model
        self._is_random |= bool(model.facts.hidden) or any(each.faults for each in model.operators.values())
        self._is_random |= objective.first.task.is_stand_in
        self._quiet += 1
        if self._thrifty and self._outcomes and not self._is_random:
            values = self._replay(optimistic=False)
            best = max(values[pair.number] for pair in self._pairs[0].values())
            if best > self._floors[0] + _MARGIN:
                self._start_values.append(best)
            recent = self._start_values[-THRIFTY_ATTEMPTS:]
            self.finished = len(recent) == THRIFTY_ATTEMPTS and recent[-1] < recent[0] + _MARGIN
        self._guide, self._is_circling = None, False
        self._visits.clear()
        self._round_attempts += 1
        self._exploring_left -= 1
        if not self._is_random:
            self.finished |= self._quiet >= 2
        elif self._exploring_left < 0:
            self._round = len(ROUNDS) - 1
        elif self._quiet >= ROUND_ATTEMPTS[0] or (self._round and self._round_attempts >= ROUND_ATTEMPTS[1]):
            self.finished |= self._round == len(ROUNDS) - 1
            self._round = min(self._round + 1, len(ROUNDS) - 1)
            self._round_attempts = self._quiet = 0

    def choose(self, state: LearnerState) -> int | None:
        """Choose among the actions that can start, or give up an attempt in which nothing is left to gain or learn."""
        index, names = self._index_of(state), self._objective.actions
        pairs = [self._pairs[index][names[number]] for number in state.able]
        if untried := [n for n, pair in zip(state.able, pairs, strict=True) if self._is_untried(pair)]:
            self._quiet, self._guide = -1, None
            self._visits.clear()
            return max(untried, key=lambda number: (self._promise(names[number]), self._rng.random()))
        self._visits[index] += self._objective.is_coarse
        if self._visits[index] == CIRCLING:
            self._guide, self._is_circling = None, True
        if self._guide is None:
            self._guide = self._replay(optimistic=self._round < len(ROUNDS) - 1 and not self._is_circling)
        values = [self._guide[pair.number] for pair in pairs]
        if max(values) < self._floors[index] + _MARGIN:
            return None
        return state.able[values.index(max(values))]

    def learn(self, transition: Transition) -> None:
        """Remember an outcome."""
        before, name, after, succeeded, length, _, following = transition
        pair = self._pairs[self._index_of(before)][name]
        onward = following or after
        ending = _DEAD_END if onward.dead else _GOAL
        target = ending if onward.done or onward.dead else self._index_of(onward)
        goes_on = after.done and self._objective.task.takes_orders
        if goes_on and not following:  # or a state would seem worse for having come up in the last order
            target = 0
        if target not in pair.outcomes:
            self._is_random |= bool(pair.outcomes)
            self._guide = None
            pair.outcomes[target] = len(self._outcomes)
            self._outcomes.append([pair.number, max(target, -1), 0, 0.0, 0.0])
        reward = self._objective.reward(before, after, succeeded, length, DISCOUNT)
        discount = DISCOUNT ** max(length, 0.01) * (NEXT_ORDER if goes_on else 1)
        if goes_on and target >= 0:  # the next order's potential
            reward += discount * (self._hopeless - self._floors[target])
        row = self._outcomes[pair.outcomes[target]]
        row[2] += 1
        row[3] += reward + discount * self._hopeless * onward.dead  # ending in a dead end is no escape from costs
        row[4] += discount
        pair.calls += 1
        pair.successes += succeeded
        if pair.calls.bit_count() == 1:  # its averages still change much
            self._guide = None
        gain = self._gains[name]
        gain[0] += 1
        gain[1] += -before.progress - 1 if after.dead else after.progress - before.progress

    def values(self) -> Values:
        """Give the values of the actions that were tried, with no optimism in them."""
        values = self._replay(optimistic=False) if self._outcomes else np.zeros(0)
        rows = {
            key: {name: float(values[pair.number]) for name, pair in self._pairs[state].items() if pair.calls}
            for key, state in self._states.items()
        }
        return {key: row for key, row in rows.items() if row}

    @property
    def _hopeless(self) -> float:
        """The return of calling skills for ever without reaching the goal."""
        return min(0.0, self._objective.section.rewards.skill) / (1 - DISCOUNT)

    def _promise(self, name: str) -> float:
        """The progress that an action has made in other states, on average."""
        calls, gain = self._gains[name]
        return gain / calls if calls else 0.5

    def _is_untried(self, pair: _Pair) -> bool:
        return pair.calls < max(ROUNDS[self._round], 0 if pair.successes else RETRIES)

    def _index_of(self, state: LearnerState) -> int:
        index = self._states.setdefault(state.key, len(self._states))
        if index == len(self._pairs):
            self._pairs.append({})
            self._floors.append(self._hopeless - self._objective.potential(state))
        for number in state.able:
            if (name := self._objective.actions[number]) not in self._pairs[index]:
                self._pairs[index][name] = _Pair(len(self._owners), {})
                self._owners.append(index)
                self._guide = None
        return index

    def _replay(self, optimistic: bool) -> Floats:
        """Give every pair's value. Optimism takes an untried action for better than reaching the goal at once."""
        pairs, targets, calls, rewards, discounts = np.array(self._outcomes).T
        pairs, targets, owners = pairs.astype(int), targets.astype(int), np.array(self._owners)
        totals = np.maximum(np.bincount(pairs, calls, len(owners)), 1)
        paid, weights = np.bincount(pairs, rewards, len(owners)) / totals, discounts / totals[pairs]
        floor = np.array([*self._floors, 0.0])
        fixed = np.zeros(len(owners), bool)
        for row in self._pairs:
            for pair in row.values():
                fixed[pair.number] = self._is_untried(pair) if optimistic else not pair.calls
        hope = 2 * abs(self._objective.section.rewards.goal) + 1
        guesses = np.full(fixed.sum(), hope) if optimistic else floor[owners[fixed]]
        best = floor
        for _ in range(_MAX_SWEEPS):
            values = paid + np.bincount(pairs, weights * best[targets], len(owners))
            values[fixed] = guesses
            previous, best = best, floor.copy()
            np.maximum.at(best, owners, values)
            if np.abs(best - previous).max() < (_EXPLORING_TOLERANCE if optimistic else _TOLERANCE):
                break
        return np.asarray(values, np.float64)
