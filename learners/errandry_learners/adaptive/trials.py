"""One call, as it is learnt from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry_learners.adaptive.model import Case, Change, Clause, Outcome, Pattern
from errandry_learners.adaptive.patterns import Patterns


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
        return bool(clause.admits(self[HISTORY_PATTERNS.index(clause.of)]))


HISTORY_PATTERNS: list[Pattern] = [(f"#{name}",) for name in History._fields]


@dataclass(frozen=True)
class Trial:
    """A call that has ended, with the state and the history that it started in.

    Attributes:
        usage: By quantity, what it used over what it declared.
    """

    action: Action
    state: int
    patterns: Patterns
    history: History
    outcome: Outcome
    usage: Mapping[str, float]
    _values: dict[Pattern, float] = field(default_factory=dict)
    _fits: dict[Change, bool] = field(default_factory=dict)

    @cached_property
    def context(self) -> set[Pattern]:
        """The patterns that may bear on it."""
        return {*self.patterns.around(self.action, self.state), *HISTORY_PATTERNS}

    def value(self, pattern: Pattern) -> float:
        """Give a pattern's value when it started."""
        if not self._values:
            self._values.update(zip(HISTORY_PATTERNS, self.history, strict=True))
        if pattern not in self._values:
            self._values[pattern] = self.patterns.value(pattern, self.action, self.state)
        return self._values[pattern]

    def meets(self, clauses: Iterable[Clause]) -> bool:
        """Tell whether some clauses held when it started."""
        return all(each.admits(self.value(each.of)) for each in clauses)

    def case_among(self, cases: Sequence[Case]) -> int:
        """Give the number of the case that it belongs to."""
        return next(number for number, case in enumerate(cases) if self.meets(case.when))

    def fits(self, change: Change) -> bool:
        """Tell whether another change would have ended it alike, and left the same state."""
        own = self.outcome.change
        if change == own or change.succeeded != own.succeeded:
            return change == own
        if change not in self._fits:
            states = {self.patterns.apply(each, self.action, self.state) for each in (change, own)}
            self._fits[change] = len(states) == 1
        return self._fits[change]

    def retold(self, changes: Iterable[Change]) -> Outcome:
        """Give its outcome as the first of some changes that fits it. A tray that tips when empty has still tipped."""
        change = next(filter(self.fits, changes), own := self.outcome.change)
        return self.outcome if change == own else replace(self.outcome, **change._asdict())
