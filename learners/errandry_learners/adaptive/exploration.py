"""What an attempt in training hopes for. It acts on hopes, so it tries just what might beat its present policy.

A skill is hoped to be as declared until it has been tried, and to be reliable in each region where it has hardly
failed. Its other chances are drawn from their posterior, as in Thompson sampling.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry.logic.facts import Fact
from errandry.logic.model import Model
from errandry.mdp.symmetry import Symmetry
from errandry.selectors.base import Task
from errandry_learners.adaptive.experience import Experience, Forecast, Forecasts, Prospect, declared_scale
from errandry_learners.adaptive.habits import Odds, habits_after
from errandry_learners.adaptive.model import AdaptiveModel, Change, Pattern
from errandry_learners.adaptive.patterns import Patterns, constants_in
from errandry_learners.adaptive.regions import Region, regions_of
from errandry_learners.adaptive.trials import Trial

_UNTRIED_SCALE = 0.8
"""An untried skill may be quicker than it says."""
_MAX_STREAK = 5
"""After so many failures in a row, hope is given up for the rest of the attempt."""
_IMAGINED_SUCCESSES, _IMAGINED_FINDS = 3, 4
_SAMPLED_VARIANCE = 2.0
"""Over the posterior's, so that a close second is tried more often than it is likely to win."""
_MAX_ACTIONS = 60
"""Of a skill, for each to be a region."""


class Daring(NamedTuple):
    """How far an attempt goes.

    Attributes:
        calls: A case is tried until it has so many.
        failures: And until it has so many of these, if it has any. They are what shows where it is unsafe.
        probes: Whether it seeks out the regions where a failing skill might work.
        roams: Whether it picks among equal calls at random. If not, it practises those that a run would pick.
        sought: A hidden fact that it hopes to find.
    """

    calls: int
    failures: int = 0
    probes: bool = False
    roams: bool = False
    sought: Fact | None = None


class Exploration(Experience):
    """An attempt's experience, with its hopes.

    Args:
        earlier: The calls of earlier attempts, by skill.
    """

    def __init__(self, trained: AdaptiveModel, earlier: Mapping[str, list[Trial]], daring: Daring, seed: float) -> None:
        super().__init__(trained, keeps_trials=True)
        self._earlier, self.daring, self._seed = earlier, daring, seed
        self._hopes: dict[tuple[str, Model], tuple[object, tuple[Forecast, ...]]] = {}
        self._probes: dict[tuple[str, Model, int, int], list[tuple[float, Region]]] = {}

    def hopes(self, task: Task, patterns: Patterns) -> Forecasts:
        """Give the forecasts that it acts on."""
        hopes = {}
        for name, plain in self.forecasts(task.model).items():
            if self._hopes.get((name, task.model), [None])[0] is not plain:
                self._hopes[name, task.model] = plain, tuple(self._hoped(name, task, patterns))
            hopes[name] = self._hopes[name, task.model][1]
        return hopes

    def hoped_odds(self, model: Model) -> Odds:
        """Give the odds as they would be after a few finds of what it seeks."""
        if (sought := self.daring.sought) is None:
            return self.odds(model)
        habits = self.trained.hidden
        for _ in range(_IMAGINED_FINDS):
            habits = habits_after(habits, {sought: True}, model.facts.among(model.facts.hidden))
        return Odds(model, habits, self.looks)

    def _hoped(self, name: str, task: Task, patterns: Patterns) -> Iterator[Forecast]:
        cost, tracker, daring = task.model.operators[name].skill.cost, self._tracker(name), self.daring
        is_hopeful = tracker.history.streak < _MAX_STREAK
        for number, plain in self._by_case(name, cost).items():
            failures = plain.calls * plain.failing
            if is_hopeful and (plain.calls < daring.calls or 0 < failures < daring.failures):
                scale = declared_scale(cost) * _UNTRIED_SCALE if plain.calls < daring.calls else None
                ways = _with_failing(plain, 0.0)
                yield plain._replace(prospects=tuple(way._replace(scale=scale or way.scale) for way in ways))
                continue
            if failures and is_hopeful and daring.probes:
                for rate, region in self._promising(name, task, patterns, number):
                    yield Forecast((*plain.when, *region), _with_failing(plain, rate), 0.0)
            yield _sampled(plain, f"{self._seed} {name} {plain.when}") if failures else plain

    def _promising(self, name: str, task: Task, patterns: Patterns, case: int) -> list[tuple[float, Region]]:
        """List a case's promising regions. They stand until the skill fails again."""
        tracker = self._tracker(name)
        key = name, task.model, case, tracker.history.failures
        if key not in self._probes:
            trials = [*self._earlier.get(name, ()), *self.trials.get(name, ())]
            own = [each for each in trials if each.case_among(tracker.cases) == case]
            circumstances = task.once((Exploration, name), lambda: _circumstances(task, patterns, name))
            self._probes[key] = _promising(own, *circumstances) if own else []
        return self._probes[key]


def _circumstances(task: Task, patterns: Patterns, skill: str) -> tuple[list[Pattern], list[Action]]:
    """List what may bear on a skill, true yet or not. None names an object that is like another."""
    model = task.model
    alike = set(Symmetry(model, task.goal).interchangeable)
    actions = [model.action(each) for each in model.actions.ground if each.name == skill]
    everything = (1 << len(model.facts.listed)) - 1
    around = {pattern for action in actions[:_MAX_ACTIONS] for pattern in patterns.around(action, everything)}
    singled = [each for each in actions if alike.isdisjoint(each.objects)] if len(actions) <= _MAX_ACTIONS else []
    return sorted(each for each in around if alike.isdisjoint(constants_in([each]))), singled


def _promising(
    trials: Sequence[Trial], patterns: Sequence[Pattern], actions: Sequence[Action]
) -> list[tuple[float, Region]]:
    """Give the best region on each side of each pattern, if it has less than half the others' rate of failure."""
    failed = [not each.outcome.succeeded for each in trials]
    best: dict[object, tuple[float, float, Region]] = {}
    for region, inside in regions_of(trials, patterns, actions).items():
        calls, failures, clause = int(inside.sum()), int(inside[failed].sum()), region[0]
        rate = failures / (calls + _IMAGINED_SUCCESSES)
        if 2 * rate * (len(trials) - calls) < sum(failed) - failures:
            side = tuple((each.of, each.holds) for each in region)
            entry = rate, clause.at_least if clause.holds else -clause.at_least, region  # of equals, the widest
            best[side] = min(entry, best.get(side, entry), key=lambda each: each[:2])
    return [(rate, region) for rate, _, region in sorted(best.values(), key=lambda each: each[0])]


def _with_failing(forecast: Forecast, rate: float) -> tuple[Prospect, ...]:
    """Give prospects with a lower chance of failure. What is gained goes to the declared outcome."""
    failing, prospects = forecast.failing, forecast.prospects
    gained = max(0.0, failing - rate)
    kept = 1 - gained / failing if gained else 1.0
    ways = (way if way.change.succeeded else way._replace(chance=way.chance * kept) for way in prospects)
    return tuple(way._replace(chance=way.chance + gained) if way.change == Change() else way for way in ways)


def _sampled(forecast: Forecast, seed: str) -> Forecast:
    """Draw chances from a Dirichlet distribution. With one seed, a further call changes them little."""
    shapes = [(way.chance * forecast.calls + 0.5) / _SAMPLED_VARIANCE for way in forecast.prospects]
    draws = [random.Random(f"{seed} {number}").gammavariate(shape, 1) for number, shape in enumerate(shapes)]
    pairs = zip(forecast.prospects, draws, strict=True)
    return forecast._replace(prospects=tuple(way._replace(chance=draw / sum(draws)) for way, draw in pairs))
