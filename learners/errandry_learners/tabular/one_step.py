"""One-step Q-learning from zeros."""

from collections import defaultdict

from errandry_learners.attempts import Transition
from errandry_learners.objective import LearnerState, Objective


class OneStep:
    """A Q-table: Q(s, a) += α·(r + γ·max Q(s′, ·) − Q(s, a)). If `masked`, only actions that can start have a value."""

    def __init__(self, masked: bool) -> None:
        self.values: defaultdict[str, dict[str, float]] = defaultdict(dict)
        self._masked = masked

    def row(self, objective: Objective, state: LearnerState) -> dict[str, float]:
        """Give a state's values by action."""
        row, names = self.values[state.key], objective.actions
        for name in map(names.__getitem__, state.able) if self._masked else names:
            row.setdefault(name, 0.0)
        return row

    def update(self, objective: Objective, transition: Transition, rate: float) -> None:
        """Update one value. An attempt that is only cut short still looks ahead."""
        after, row = transition.after, self.row(objective, transition.before)
        next_value = 0.0 if after.done or after.dead else max(self.row(objective, after).values())
        target = transition.reward + objective.section.discount**transition.length * next_value
        row[transition.action] += rate * (target - row[transition.action])
