"""A selector that learns as it chooses, for many robots at once. The `q` selector reads the table."""

import random
from collections import Counter
from pathlib import Path

from errandry.logic.actions import Action
from errandry.selectors.base import Choice, Selector, Situation, Task
from errandry_learners.attempts import Transition
from errandry_learners.objective import objective_of
from errandry_learners.tabular.one_step import OneStep
from errandry_learners.tabular.table import write_tables

EXPLORATION = 0.2
MIN_RATE = 0.02
"""The learning rate falls as n^−0.6 to this, so that the values follow skills that are still improving."""


class LearningSelector(Selector):
    """An online Q-learning selector, ε-greedy among the calls whose declared preconditions hold."""

    def __init__(self, task: Task, seed: int) -> None:
        self._objective, self._rng = objective_of(task), random.Random(seed)
        self._q = OneStep(masked=True)
        self._updates: Counter[tuple[str, str]] = Counter()

    def choose(self, situation: Situation) -> Choice:
        """Explore, or take the best call with ties broken at random."""
        state = self._objective.view(situation.state)
        row = self._q.row(self._objective, state)
        shuffled = self._rng.sample(state.able, len(state.able))
        exploring = self._rng.random() < EXPLORATION
        chosen = shuffled[0] if exploring else max(shuffled, key=lambda number: row[self._objective.actions[number]])
        return Choice(self._objective.request(chosen, situation.state))

    def update(self, state: int, action: Action, following: int, succeeded: bool, lost: bool) -> None:
        """Learn from one call. The attempt is `lost` if it has failed for a cause that the facts do not show."""
        objective, name = self._objective, str(action.request)
        before, after = objective.view(state), objective.view(following)
        after = after._replace(done=after.done and not lost, dead=lost)
        transition = Transition(before, name, after, succeeded, 1.0, objective.reward(before, after, succeeded))
        self._updates[before.key, name] += 1
        self._q.update(objective, transition, max(self._updates[before.key, name] ** -0.6, MIN_RATE))

    def save(self, path: Path) -> None:
        """Write the table."""
        training = {"recipe": "composition", "skill_calls": self._updates.total()}
        write_tables(path, self._objective.task.mission, training, {self._objective: self._q.values})
