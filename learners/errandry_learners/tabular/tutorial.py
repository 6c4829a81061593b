"""The tutorial's recipe: one-step Q-learning from zeros, unmasked and ε-greedy."""

import random

from errandry_learners.attempts import Transition
from errandry_learners.objective import LearnerState, Objective
from errandry_learners.tabular.one_step import OneStep
from errandry_learners.tabular.table import Values

LEARNING_RATE = 0.3
MIN_EPSILON = 0.05
DECAY_ATTEMPTS = 240


class TutorialLearner:
    """A one-step Q-learner that explores with ε = max(0.05, 1 − attempt / 240)."""

    attempts = 400
    max_skills: int | None = 40
    finished = False

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._q = OneStep(masked=False)
        self._attempt = -1

    def begin(self, objective: Objective) -> None:
        self._objective = objective
        self._attempt += 1

    def choose(self, state: LearnerState) -> int | None:
        """Explore, or take the best action with ties broken at random."""
        row = self._q.row(self._objective, state)
        if self._rng.random() < max(MIN_EPSILON, 1 - self._attempt / DECAY_ATTEMPTS):
            return self._rng.randrange(len(self._objective.actions))
        best = max(row.values())
        return self._rng.choice([n for n, name in enumerate(self._objective.actions) if row[name] == best])

    def learn(self, transition: Transition) -> None:
        """Update one value."""
        self._q.update(self._objective, transition, LEARNING_RATE)

    def values(self) -> Values:
        return dict(self._q.values)
