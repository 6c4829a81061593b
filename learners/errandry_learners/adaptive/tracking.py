"""A skill's cases during a run. Recent calls that the older ones cannot explain take their place."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from errandry_learners.adaptive.model import Case, Change, Outcome, calls_of, pooled
from errandry_learners.adaptive.patterns import IS, Arguments, arguments_of, only_for
from errandry_learners.adaptive.trials import History, Trial

_WINDOW = 20
_SURPRISE = math.log(1000)
"""The log likelihood ratio that counts as a change."""
_MIN_SPREAD = 0.15
_MAX_DEVIATION = 2.8
"""In standard deviations, for each call. So one slow call is never a change."""
_MAX_CASES = 40
_FIRST_RETRIAL = 16
"""After so many calls of other skills, a change is doubted. It must then show again, and is believed twice as long."""

type _Call = tuple[Arguments, Outcome]


class Tracker:
    """One skill in one run.

    Attributes:
        cases: With all calls so far.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self.history, self._unchanged = History(), list(cases)
        self._idle, self._retrial = 0, _FIRST_RETRIAL
        self._start_from_all_calls()

    def _start_from_all_calls(self) -> None:
        self.cases, self._older, self._has_changed = list(self._unchanged), list(self._unchanged), False
        self._recent: list[list[_Call]] = [[] for _ in self.cases]
        self._has_narrowed = False

    @property
    def changes(self) -> list[Change]:
        """Those that it has met, the commonest first."""
        outcomes = (each for case in self._unchanged for each in case.outcomes)
        return [each.change for each in sorted(outcomes, key=lambda each: -each.calls)]

    def wait(self) -> bool:
        """Count a call of another skill. Tell whether that has made it doubt a change, which may have passed."""
        self._idle += 1
        if is_due := self._has_changed and self._idle >= self._retrial:
            self._retrial *= 2
            self._start_from_all_calls()
        return is_due

    def add(self, trial: Trial) -> None:
        """Count a call, and look for a change: in the skill, or in the skill on these objects.

        A change is put down to the objects, unless the very next objects show it too.
        """
        self.history, self._idle = self.history.after(trial.outcome), 0
        number, usual = (trial.case_among(cases) for cases in (self._older, self._unchanged))
        self._unchanged[usual] = self._unchanged[usual].plus([trial.outcome])
        older, recent, arguments = self._older[number], self._recent[number], arguments_of(trial.action)
        recent.append((arguments, trial.outcome))
        if len(recent) > _WINDOW:
            older = older.plus([recent.pop(0)[1]])
        is_spreading = self._has_narrowed and all(each == arguments for each, _ in recent)
        stretches = _stretches(older, recent, len(self.cases) < _MAX_CASES and not is_spreading)
        surprise, is_narrow, late, before = max(stretches, key=lambda each: each[:2])
        if surprise > _SURPRISE:
            fresh = Case(older.when, _hazards(before)).plus(late)
            self._recent[number], self._has_changed, self._has_narrowed = [], True, is_narrow
            older = Case(older.when).plus(before) if is_narrow else fresh
        self._older[number] = older
        self.cases[number] = older.plus(outcome for _, outcome in self._recent[number])
        if surprise > _SURPRISE and is_narrow:
            self.cases.insert(number, replace(fresh, when=(*older.when, *only_for(arguments))))
            self._older.insert(number, self.cases[number])
            self._recent.insert(number, [])


def _stretches(
    older: Case, recent: Sequence[_Call], may_narrow: bool
) -> Iterator[tuple[float, bool, list[Outcome], list[Outcome]]]:
    """List the last few calls, and the last few on the latest objects, with their surprise and all other calls."""
    arguments = recent[-1][0]
    is_narrowed = sum(clause.of[0] == IS and clause.holds for clause in older.when) >= len(arguments)
    for is_narrow in (False, True) if may_narrow and not is_narrowed else (False,):
        places = [n for n, each in enumerate(recent) if not is_narrow or each[0] == arguments]
        for first in range(len(places)):
            late = [recent[n][1] for n in places[first:]]
            others = (each[1] for n, each in enumerate(recent) if n not in places[first:])
            before = [*older.outcomes, *others]
            yield max(_surprise_of_failures(before, late), _surprise_of_pace(before, late)), is_narrow, late, before


def _surprise_of_failures(before: Sequence[Outcome], late: Sequence[Outcome]) -> float:
    """Give the log likelihood ratio of the late calls, under their own rate of success and under the earlier."""
    expected = (calls_of(each for each in before if each.succeeded) + 1) / (calls_of(before) + 2)
    wins = sum(each.succeeded for each in late)
    counts = ((wins, expected), (len(late) - wins, 1 - expected))
    return sum(count * math.log(count / len(late) / chance) for count, chance in counts if count) if before else 0.0


def _surprise_of_pace(before: Sequence[Outcome], late: Sequence[Outcome]) -> float:
    """Give the same for the durations of successes, taken as normal."""
    earlier, paces = [each for each in before if each.succeeded], [each.pace for each in late if each.succeeded]
    if not (earlier and paces and (usual := pooled(earlier)).pace):
        return 0.0
    unit = usual.pace * max(usual.spread, _MIN_SPREAD) * math.sqrt(1 + 1 / usual.calls)
    deviations = [min(_MAX_DEVIATION, max(-_MAX_DEVIATION, (pace - usual.pace) / unit)) for pace in paces]
    return sum(deviations) ** 2 / (2 * len(deviations))


def _hazards(before: Sequence[Outcome]) -> tuple[Outcome, ...]:
    """Keep the earlier ways of failing, at their share of one call, so that a dead end is never forgotten."""
    return tuple(replace(each, calls=each.calls / calls_of(before)) for each in before if not each.succeeded)
