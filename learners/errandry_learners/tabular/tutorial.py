"""The tutorial's recipe: one-step Q-learning from zeros, unmasked and ε-greedy."""

import random
from collections import defaultdict

from errandry_learners.attempts import Transition
from errandry_learners.objective import Objective, View
from errandry_learners.tabular.table import Values

LEARNING_RATE = 0.3
LEAST_EPSILON = 0.05
DECAY_ATTEMPTS = 240


class TutorialLearner:
    """Q(s, a) += α·(r + γ·max Q(s′, ·) − Q(s, a)), with ε = max(0.05, 1 − attempt / 240)."""

    attempts = 400
    most_skills: int | None = 40
    finished = False

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._values: defaultdict[str, dict[str, float]] = defaultdict(dict)
        self._attempt = -1

    def begin(self, objective: Objective) -> None:
        """Start an attempt."""
        self._objective = objective
        self._attempt += 1

    def choose(self, view: View) -> int | None:
        """Explore, or take the best action with ties broken at random."""
        row = self._row(view)
        if self._rng.random() < max(LEAST_EPSILON, 1 - self._attempt / DECAY_ATTEMPTS):
            return self._rng.randrange(len(self._objective.actions))
        best = max(row.values())
        return self._rng.choice([n for n, name in enumerate(self._objective.actions) if row[name] == best])

    def learn(self, transition: Transition) -> None:
        """Update one value. An attempt that is only cut short still looks ahead."""
        after, row = transition.after, self._row(transition.before)
        later = 0.0 if after.done or after.dead else max(self._row(after).values())
        target = transition.reward + self._objective.section.discount**transition.length * later
        row[transition.action] += LEARNING_RATE * (target - row[transition.action])

    def values(self) -> Values:
        """Give the table."""
        return dict(self._values)

    def _row(self, view: View) -> dict[str, float]:
        row = self._values[view.key]
        if len(row) < len(self._objective.actions):
            row.update({name: 0.0 for name in self._objective.actions if name not in row})
        return row
