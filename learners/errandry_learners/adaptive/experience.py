"""What one run knows: the trained model and its own calls, and from those a forecast for each skill."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry.logic.facts import Fact
from errandry.logic.formulas import indices
from errandry.logic.model import Model
from errandry_learners.adaptive.habits import Odds
from errandry_learners.adaptive.model import AdaptiveModel, Case, Change, Clause, Outcome, calls_of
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


type Forecasts = Mapping[str, tuple[Forecast, ...]]
"""By skill. The first whose clauses hold applies."""


def are_close(old: Forecasts, new: Forecasts) -> bool:
    """Tell whether two sets of forecasts differ too little to plan again."""
    return shape_of(old) == shape_of(new) and all(
        math.isclose(one.chance, other.chance, rel_tol=0.1) and math.isclose(one.scale, other.scale, rel_tol=0.05)
        for one, other in zip(prospects_of(old), prospects_of(new), strict=True)
    )


def shape_of(forecasts: Forecasts) -> tuple[object, ...]:
    """Give all of some forecasts but their numbers."""
    return tuple((each.when, *(way.change for way in each.prospects)) for cases in forecasts.values() for each in cases)


def prospects_of(forecasts: Forecasts) -> Iterator[Prospect]:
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
    seconds: float
    reason: str


class Experience:
    """One run's knowledge, which all its nodes share.

    Args:
        curiosity: In training, a case with fewer calls than this is taken to be as declared, so that it gets tried.

    Attributes:
        trials: Its calls by skill, if it is for training.
    """

    def __init__(self, trained: AdaptiveModel, curiosity: int | None = None) -> None:
        self.trained, self.curiosity = trained, curiosity
        self.trials: dict[str, list[Trial]] = defaultdict(list)
        self.looks: dict[Fact, bool] = {}
        self._trackers = {name: Tracker(each.cases) for name, each in trained.skills.items()}
        self._forecasts: dict[str, tuple[Forecast, ...]] = {}
        self._setbacks = 0

    def note(self, call: Ended, patterns: Patterns, model: Model, after: int | None, is_all_its_own: bool) -> None:
        """Learn from a call and the state after it, if that is known. Others may have had a hand in the state."""
        action, name = call.action, call.action.skill.name
        change = Change(call.succeeded, call.succeeded)
        if after is not None and (is_all_its_own or not call.succeeded):
            change = patterns.change(action, call.state, after, call.succeeded)
        if after is not None and call.succeeded:
            for position in indices(action.observes & model.facts.unknown(call.state) & ~model.facts.unknown(after)):
                self.looks.setdefault(model.facts.listed[position], bool(after >> position & 1))
        outcome = Outcome(1, round(call.seconds, 6), action.cost(call.state), 0.0, call.reason, *change)
        tracker = self._trackers.setdefault(name, Tracker([Case()]))
        trial = Trial(action, call.state, patterns, self._history(tracker), outcome)
        self._setbacks += not call.succeeded
        tracker.add(trial)
        for skill, each in self._trackers.items():
            if each is tracker or each.wait() or not call.succeeded:
                self._forecasts.pop(skill, None)
        if self.curiosity is not None:
            self.trials[name].append(trial)

    def forecasts(self, model: Model) -> Forecasts:
        """Give the forecasts of a model's skills."""
        for name in model.operators.keys() - self._forecasts.keys():
            tracker, cost = self._trackers.get(name) or Tracker([Case()]), model.operators[name].skill.cost
            decides = self._history(tracker).decides
            cases = (each for each in tracker.cases if False not in map(decides, each.when))
            self._forecasts[name] = tuple(
                Forecast(
                    tuple(clause for clause in each.when if decides(clause) is None),
                    self._prospects(each, cost, tracker.history.streak),
                    calls_of(each.outcomes),
                )
                for each in cases
            )
        return {name: self._forecasts[name] for name in model.operators}

    def odds(self, model: Model) -> Odds:
        """Give the chances of a model's hidden facts. A skill's `order` is left to choose among even odds."""
        has_order = any(each.skill.order for each in model.operators.values())
        return Odds(model.facts, self.trained.hidden, self.looks, is_levelled=has_order)

    def _history(self, tracker: Tracker) -> History:
        return tracker.history._replace(setbacks=self._setbacks)

    def _prospects(self, case: Case, cost: float | str, streak: int) -> tuple[Prospect, ...]:
        """Estimate a case. The declaration counts as one success, and for less after each failure with none."""
        calls, wins = calls_of(case.outcomes), calls_of(each for each in case.outcomes if each.succeeded)
        declared = 1.0 if isinstance(cost, str) else float(cost)
        if calls < (self.curiosity or 0) and streak < NEVER_AFTER / 2:
            return (Prospect(Change(), 1.0, 0.8 * declared),)
        weight = 1.0 if wins else min(1.0, 0.5 ** (calls - 1)) * (calls < NEVER_AFTER)
        weight += math.sqrt(calls) if wins and self.curiosity else 0.0
        counts, scales = {Change(): weight}, {Change(): declared}
        for each in case.outcomes:
            measured = each.pace if isinstance(cost, str) else each.seconds
            counts[each.change] = counts.get(each.change, 0.0) + each.calls
            scales[each.change] = measured + (declared - measured) * _DECLARED_WEIGHT / (each.calls + _DECLARED_WEIGHT)
        return tuple(Prospect(change, counts[change] / (calls + weight), scales[change]) for change in sorted(counts))
