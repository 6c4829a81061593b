"""One call, as it is learnt from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry_learners.adaptive.model import Clause, Outcome, Pattern
from errandry_learners.adaptive.patterns import Patterns, arguments_of


class History(NamedTuple):
    """How a skill has fared earlier in a run. A clause reads a field as the pattern ("#calls",).

    Attributes:
        streak: Its failures since it last succeeded.
        pace: The seconds that it last took to succeed, for each declared one.
        setbacks: The failures of all skills, since one cause may spoil several.
    """

    calls: int = 0
    failures: int = 0
    streak: int = 0
    pace: float = 0.0
    setbacks: int = 0

    def after(self, outcome: Outcome) -> "History":
        """Give it one call later."""
        if outcome.succeeded:
            return self._replace(calls=self.calls + 1, streak=0, pace=round(outcome.pace, 2))
        return self._replace(calls=self.calls + 1, failures=self.failures + 1, streak=self.streak + 1)

    def decides(self, clause: Clause) -> bool | None:
        """Tell whether a clause holds, or None if it is not about the history."""
        if clause.of not in HISTORY_PATTERNS:
            return None
        return (self[HISTORY_PATTERNS.index(clause.of)] >= clause.at_least) == clause.holds


HISTORY_PATTERNS: list[Pattern] = [(f"#{name}",) for name in History._fields]


@dataclass(frozen=True)
class Trial:
    """A call that has ended, with the state and the history that it started in."""

    action: Action
    state: int
    patterns: Patterns
    history: History
    outcome: Outcome
    _values: dict[Pattern, float] = field(default_factory=dict)

    @cached_property
    def context(self) -> set[Pattern]:
        """The patterns that may bear on it."""
        return {*self.patterns.around(self.action, self.state), *HISTORY_PATTERNS}

    def value(self, pattern: Pattern) -> float:
        """Give a pattern's value when it started."""
        if not self._values:
            self._values.update(zip(HISTORY_PATTERNS, self.history, strict=True))
        if pattern not in self._values:
            self._values[pattern] = self.patterns.number(pattern, arguments_of(self.action)).value(self.state)
        return self._values[pattern]

    def meets(self, clause: Clause) -> bool:
        """Tell whether a clause held when it started."""
        value = self.value(clause.of)
        return value >= clause.at_least if clause.holds else value < clause.at_least
