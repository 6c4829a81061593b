"""What one run knows: the trained model and its own calls, and from those a forecast for each skill."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry.logic.facts import Fact
from errandry.logic.formulas import indices
from errandry.logic.model import Model
from errandry.robot import TIME_TOLERANCE
from errandry_learners.adaptive.consumption import Allowances, allowance, ratios
from errandry_learners.adaptive.habits import Odds
from errandry_learners.adaptive.model import AdaptiveModel, Case, Change, Clause, Outcome, Usage, calls_of
from errandry_learners.adaptive.patterns import Patterns
from errandry_learners.adaptive.tracking import Tracker
from errandry_learners.adaptive.trials import History, Trial

NEVER_AFTER = 10
"""A skill that has failed this often, and never succeeded, is taken not to work."""
_DECLARED_WEIGHT = 0.25
"""The calls that a declared duration counts for."""


class Prospect(NamedTuple):
    """One way that a call may end. It takes `scale` seconds or, if its cost varies, `scale` for each declared one."""

    change: Change
    chance: float
    scale: float


class Forecast(NamedTuple):
    """How a skill's calls end where some clauses about the state hold. `calls` is the experience behind it."""

    when: tuple[Clause, ...]
    prospects: tuple[Prospect, ...]
    calls: float

    @property
    def failing(self) -> float:
        """The chance of a failure."""
        return sum(way.chance for way in self.prospects if not way.change.succeeded)


type Forecasts = Mapping[str, tuple[Forecast, ...]]
"""By skill. The first whose clauses hold applies."""


def steadied(old: Forecasts, new: Forecasts) -> Forecasts:
    """Give the new forecasts, unless they differ too little from the old to plan again."""
    are_close = _shape(old) == _shape(new) and all(
        math.isclose(one.chance, other.chance, rel_tol=0.1) and math.isclose(one.scale, other.scale, rel_tol=0.05)
        for one, other in zip(_prospects_of(old), _prospects_of(new), strict=True)
    )
    return old if are_close else new


def forecast_for(action: Action, state: int, forecasts: Forecasts, patterns: Patterns) -> Forecast:
    """Find the forecast that applies to a call."""
    cases = forecasts[action.skill.name]
    return next(case for case in cases if all(c.admits(patterns.value(c.of, action, state)) for c in case.when))


def declared_scale(cost: float | str) -> float:
    """Give the `scale` of a skill that takes as long as it declares."""
    return 1.0 if isinstance(cost, str) else float(cost)


def _shape(forecasts: Forecasts) -> tuple[object, ...]:
    """Give all of some forecasts but their numbers."""
    return tuple((each.when, *(way.change for way in each.prospects)) for cases in forecasts.values() for each in cases)


def _prospects_of(forecasts: Forecasts) -> Iterator[Prospect]:
    """List all the prospects."""
    return (way for cases in forecasts.values() for each in cases for way in each.prospects)


def unit_of(action: Action, state: int) -> float:
    """Give what a prospect's `scale` is multiplied by."""
    return action.cost(state) if isinstance(action.skill.cost, str) else 1.0


@dataclass(frozen=True)
class Ended:
    """A call that has ended, and the state that it started in."""

    action: Action
    state: int
    succeeded: bool
    start: float
    end: float
    reason: str


class Experience:
    """One run's knowledge, which all its nodes share.

    Attributes:
        trials: Its calls by skill, if it `keeps_trials`.
    """

    def __init__(self, trained: AdaptiveModel, keeps_trials: bool = False) -> None:
        self.trained, self._keeps_trials = trained, keeps_trials
        self.trials: dict[str, list[Trial]] = defaultdict(list)
        self.looks: dict[Fact, bool] = {}
        self._trackers = {name: Tracker(each.cases) for name, each in trained.skills.items()}
        self._forecasts: dict[str, tuple[Forecast, ...]] = {}
        self._odds: dict[tuple[Model, int], Odds] = {}
        self._usage = {(name, of): used for name, each in trained.skills.items() for of, used in each.usage.items()}
        self._setbacks = 0

    def note(
        self, call: Ended, patterns: Patterns, model: Model, after: int | None, is_all_its_own: bool, time: float
    ) -> None:
        """Learn from a call and the state after it, if that is known. Others may have had a hand in the state.

        It was read at `time`. A battery that is read later than the call's end tells nothing of the call.
        """
        action, name = call.action, call.action.skill.name
        change = Change(call.succeeded, call.succeeded)
        if after is not None and (is_all_its_own or not call.succeeded):
            change = patterns.change(action, call.state, after, call.succeeded)
        usage = {}
        if after is not None and call.succeeded:
            if time <= call.end + TIME_TOLERANCE:
                usage = dict(ratios(action, call.state, after, model.facts))
            for position in indices(action.observes & model.facts.unknown(call.state) & ~model.facts.unknown(after)):
                self.looks.setdefault(model.facts.listed[position], bool(after >> position & 1))
        for quantity, ratio in usage.items():
            self._usage[name, quantity] = self._usage.get((name, quantity), Usage()).plus(ratio)
        outcome = Outcome(
            1, round(max(0.0, call.end - call.start), 6), action.cost(call.state), 0.0, call.reason, *change
        )
        tracker = self._trackers[name] = self._tracker(name)
        trial = Trial(action, call.state, patterns, self._history(tracker), outcome, usage)
        self._setbacks += not call.succeeded
        tracker.add(replace(trial, outcome=trial.retold(tracker.changes)))
        for skill, each in self._trackers.items():
            if each is tracker or each.wait() or not call.succeeded:
                self._forecasts.pop(skill, None)
        if self._keeps_trials:
            self.trials[name].append(trial)

    def forecasts(self, model: Model) -> Forecasts:
        """Give the forecasts of a model's skills."""
        for name in model.operators.keys() - self._forecasts.keys():
            self._forecasts[name] = tuple(self._by_case(name, model.operators[name].skill.cost).values())
        return {name: self._forecasts[name] for name in model.operators}

    def odds(self, model: Model) -> Odds:
        """Give the chances of a model's hidden facts. Of this run's looks, only finds can change them."""
        key = model, sum(self.looks.values())
        if key not in self._odds:
            self._odds = {key: Odds(model, self.trained.hidden, self.looks)}
        return self._odds[key]

    def allowances(self) -> Allowances:
        """Give what skills use up, where that is not as declared."""
        return {key: factor for key, usage in self._usage.items() if (factor := allowance(usage)) != 1}

    def _tracker(self, name: str) -> Tracker:
        return self._trackers.get(name) or Tracker([Case()])

    def _history(self, tracker: Tracker) -> History:
        return tracker.history._replace(setbacks=self._setbacks)

    def _by_case(self, name: str, cost: float | str) -> dict[int, Forecast]:
        """Forecast the cases of a skill that the run's history does not rule out, by their numbers."""
        tracker = self._tracker(name)
        decides = self._history(tracker).decides
        return {
            number: Forecast(
                tuple(clause for clause in case.when if decides(clause) is None),
                _prospects(case, cost),
                calls_of(case.outcomes),
            )
            for number, case in enumerate(tracker.cases)
            if False not in map(decides, case.when)
        }


def _prospects(case: Case, cost: float | str) -> tuple[Prospect, ...]:
    """Estimate a case. The declaration counts as one success, and for less after each failure with none."""
    calls, wins = calls_of(case.outcomes), calls_of(each for each in case.outcomes if each.succeeded)
    declared = declared_scale(cost)
    weight = 1.0 if wins else min(1.0, 0.5 ** (calls - 1)) * (calls < NEVER_AFTER)
    counts, scales = {Change(): weight}, {Change(): declared}
    for each in case.outcomes:
        measured = each.pace if isinstance(cost, str) else each.seconds
        counts[each.change] = counts.get(each.change, 0.0) + each.calls
        scales[each.change] = measured + (declared - measured) * _DECLARED_WEIGHT / (each.calls + _DECLARED_WEIGHT)
    return tuple(Prospect(change, counts[change] / (calls + weight), scales[change]) for change in sorted(counts))
