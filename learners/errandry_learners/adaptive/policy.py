"""The policy with the least expected time under some forecasts, by value iteration over every state that they allow."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from errandry.logic.actions import Action
from errandry.mdp.graph import STEP_SECONDS, Branch, Floats, Graph, TooLarge
from errandry.mdp.symmetry import Symmetry
from errandry.selectors.base import Halted, Situation, Task
from errandry_learners.adaptive.experience import Forecast, Forecasts, forecast_for, unit_of
from errandry_learners.adaptive.habits import Group, Odds
from errandry_learners.adaptive.model import Change, Pattern
from errandry_learners.adaptive.patterns import Patterns, constants_in

MAX_BRANCHES = 300_000
"""Of the outcomes of all actions in all states. Exploring them takes a few seconds."""
_CERTAIN_SHARE = 0.1
"""Of that limit, where nothing is left to chance. The planner does about as well there."""
DEAD_END_SECONDS = 360_000.0
_TIE_SECONDS = STEP_SECONDS / 4
_BITS_A_BRANCH = 500
"""A state of this width doubles the work of a branch."""
_POLICIES_KEPT, _SPACES_KEPT, _SOLUTIONS_KEPT = 6, 12, 4


class _Shape(NamedTuple):
    """All that a space's states depend on: each skill's changes, the objects that forecasts name, and the odds."""

    changes: tuple[tuple[str, tuple[Change, ...]], ...]
    named: frozenset[str]
    groups: tuple[Group, ...]

    @classmethod
    def of(cls, forecasts: Forecasts, odds: Odds) -> "_Shape":
        ways = {name: {way.change for each in cases for way in each.prospects} for name, cases in forecasts.items()}
        patterns = [clause.of for cases in forecasts.values() for each in cases for clause in each.when]
        for each in set[Change]().union(*ways.values()):
            patterns += (*each.adds, *each.deletes, *dict(each.increases))
        changes = tuple((name, tuple(sorted(each))) for name, each in ways.items())
        return cls(changes, frozenset(constants_in(patterns)), tuple(odds.groups.values()))


class _Space:
    """The states that can follow from one, under any forecasts of one shape. A branch's tag is its change's number."""

    def __init__(self, task: Task, patterns: Patterns, shape: _Shape, odds: Odds, start: Situation) -> None:
        self.shape, self._patterns, self._odds, model = shape, patterns, odds, task.model
        self._changes = dict(shape.changes)
        marks = {position: dict(group.odds)[position] for position, group in odds.groups.items()}
        self.symmetry = symmetry = Symmetry(model, task.goal, shape.named, marks)
        self._column, self.values = cache(self._values_of), lru_cache(_SOLUTIONS_KEPT)(self._solve)
        self._calls: list[tuple[Action, int]] = []

        def choices(state: int) -> Iterator[list[Branch[int]]]:
            if start.is_halted():
                raise Halted
            for action in symmetry.distinct(model.applicable(state), state):
                self._calls.append((action, state))
                yield self.branches(state, action)

        limit = MAX_BRANCHES / (1 + len(model.facts.listed) / _BITS_A_BRANCH)
        is_certain = not odds.groups and all(each == (Change(),) for each in self._changes.values())
        limit *= _CERTAIN_SHARE if is_certain else 1
        self.graph = Graph(symmetry.canonical(start.state), task.goal.holds, choices, limit)
        skills = np.array([action.skill.name for action, _ in self._calls], dtype=str)
        self._choices_of = {name: np.flatnonzero(skills == name) for name in self._changes}

    def branches(self, state: int, action: Action) -> list[Branch[int]]:
        """List a call's outcomes. A branch has its look's chance and its unit of time, which a forecast scales."""
        unit, apply, canonical = unit_of(action, state), self._patterns.apply, self.symmetry.canonical
        findings = list(self._odds.findings(state, action.observes)) if action.observes else [(1.0, 0)]
        return [
            (chance, unit, canonical(apply(change, action, state, found)), tag)
            for tag, change in enumerate(self._changes[action.skill.name])
            for chance, found in (findings if change.as_declared else [(1.0, 0)])
        ]

    def numbers(self, skill: str, forecast: Forecast) -> list[tuple[float, float]]:
        """Give the chance and the scale of each of a skill's tags."""
        ways = {way.change: (way.chance, way.scale) for way in forecast.prospects}
        return [ways.get(change, (0.0, 0.0)) for change in self._changes[skill]]

    def _values_of(self, skill: str, pattern: Pattern) -> Floats:
        return np.array([self._patterns.value(pattern, *self._calls[each]) for each in self._choices_of[skill]])

    def _solve(self, forecasts: tuple[tuple[str, tuple[Forecast, ...]], ...]) -> Floats:
        graph, firsts, table = self.graph, np.zeros(len(self._calls), np.intp), list[tuple[float, float]]()
        for skill, cases in forecasts:
            for case in reversed(cases):
                applies = np.ones(len(self._choices_of[skill]), bool)
                for clause in case.when:
                    applies &= clause.admits(self._column(skill, clause.of))
                firsts[self._choices_of[skill][applies]] = len(table)
                table += self.numbers(skill, case)
        chances, scales = np.array(table)[firsts[graph.choices] + graph.tags].T
        return graph.solve(DEAD_END_SECONDS, graph.chances * chances, graph.seconds * scales).values


class Appraisal(NamedTuple):
    """A state's least expected cost, and what each call would add to that. A dead end has no calls."""

    value: float
    losses: Mapping[Action, float]

    @property
    def best(self) -> list[Action]:
        """The calls that add least."""
        least = min(self.losses.values(), default=0.0)
        return [action for action, loss in self.losses.items() if loss <= least + _TIE_SECONDS]


class Policy:
    """A task's best actions. All its runs share it, and what it keeps makes it quicker but changes no answer."""

    def __init__(self, task: Task, patterns: Patterns) -> None:
        self._task, self._patterns = task, patterns
        self._spaces: list[_Space] = []
        self._too_large: set[tuple[_Shape, int]] = set()

    def appraise(self, situation: Situation, forecasts: Forecasts, odds: Odds) -> Appraisal:
        """Weigh the calls that can start.

        Raises:
            TooLarge: If there are too many states.
        """
        state, space = situation.state, self._space(situation, _Shape.of(forecasts, odds), odds)
        values, places = space.values(tuple(forecasts.items())), space.graph.numbers

        def loss(action: Action) -> float:
            """Give Q − V, where a call that changes nothing is repeated."""
            numbers = space.numbers(action.skill.name, forecast_for(action, state, forecasts, self._patterns))
            cost = leaving = 0.0
            for share, unit, after, tag in space.branches(state, action):
                chance = share * numbers[tag][0]
                cost += chance * (unit * numbers[tag][1] + STEP_SECONDS + values[places[after]] - value)
                leaving += chance * (after != here)
            return cost / leaving if leaving else DEAD_END_SECONDS

        here = space.symmetry.canonical(state)
        if (value := float(values[places[here]])) >= DEAD_END_SECONDS * (1 - 1e-6):
            return Appraisal(value, {})
        return Appraisal(value, {action: loss(action) for action in situation.applicable})

    def _space(self, situation: Situation, shape: _Shape, odds: Odds) -> _Space:
        state = situation.state
        for space in self._spaces:
            if space.shape == shape and space.symmetry.canonical(state) in space.graph.numbers:
                self._spaces.sort(key=lambda each: each is not space)
                return space
        if (shape, state) in self._too_large:
            raise TooLarge
        try:
            space = _Space(self._task, self._patterns, shape, odds, situation)
        except TooLarge:
            self._too_large = {(shape, state), *list(self._too_large)[:_SPACES_KEPT]}
            raise
        self._spaces = [space, *self._spaces[: _SPACES_KEPT - 1]]
        return space


policy_of = lru_cache(_POLICIES_KEPT)(Policy)
"""Gives a task's policy. Only the last few are kept, since each seed may have a task of its own."""
