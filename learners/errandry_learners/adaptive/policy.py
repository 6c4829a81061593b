"""The policy with the least expected time under some forecasts, by value iteration over every state that they allow."""

from collections.abc import Hashable, Iterator
from functools import cache, lru_cache
from itertools import count

import numpy as np

from errandry.logic.actions import Action
from errandry.logic.formulas import Formula
from errandry.mdp.graph import STEP_SECONDS, Branch, Floats, Graph, TooLarge
from errandry.mdp.symmetry import Symmetry
from errandry.selectors.base import Halted, Situation, Task
from errandry_learners.adaptive.experience import Forecasts, prospects_of, shape_of, unit_of
from errandry_learners.adaptive.habits import Odds
from errandry_learners.adaptive.model import Change
from errandry_learners.adaptive.patterns import Patterns, arguments_of, constants_in

MAX_BRANCHES = 300_000
"""Of the outcomes of all actions in all states. Exploring them takes a few seconds."""
_CERTAIN_SHARE = 0.1
"""Of that limit, where nothing is left to chance. The planner does about as well there."""
DEAD_END_SECONDS = 360_000.0
_TIE_SECONDS = STEP_SECONDS / 4
_BITS_A_BRANCH = 500
"""A state of this width doubles the work of a branch."""
_POLICIES_KEPT, _SPACES_KEPT, _SOLUTIONS_KEPT = 6, 12, 4


class _Space:
    """The states that can follow from one, for forecasts of one shape. A branch's tag is its prospect's number."""

    def __init__(self, task: Task, patterns: Patterns, forecasts: Forecasts, odds: Odds, start: Situation) -> None:
        self._patterns, self._odds, model, tags = patterns, odds, task.model, count()
        self._cases = {
            name: [(each.when, [(way.change, next(tags)) for way in each.prospects]) for each in cases]
            for name, cases in forecasts.items()
        }
        changes = [way.change for way in prospects_of(forecasts)]
        named = constants_in(
            [clause.of for cases in forecasts.values() for each in cases for clause in each.when]
            + [pattern for each in changes for pattern in (*each.adds, *each.deletes, *dict(each.increases))]
        )
        marks = {position: dict(group.odds)[position] for position, group in odds.groups.items()}
        self.symmetry = symmetry = Symmetry(model, task.goal, named, marks)
        self._tests, self.values = cache(self._compile), lru_cache(_SOLUTIONS_KEPT)(self._solve)

        def choices(state: int) -> Iterator[list[Branch[int]]]:
            if start.is_halted():
                raise Halted
            return (self.branches(state, each) for each in symmetry.distinct(model.applicable(state), state))

        limit = MAX_BRANCHES / (1 + len(model.facts.listed) / _BITS_A_BRANCH)
        limit *= _CERTAIN_SHARE if not odds.groups and set(changes) == {Change()} else 1
        self.graph = Graph(symmetry.canonical(start.state), task.goal.holds, choices, limit)

    def branches(self, state: int, action: Action) -> list[Branch[int]]:
        """List a call's outcomes. A branch has its look's chance and its unit of time, which its prospect scales."""
        ways = next(ways for test, ways in self._tests(action) if test.holds(state))
        unit, apply, canonical = unit_of(action, state), self._patterns.apply, self.symmetry.canonical
        findings = list(self._odds.findings(state, action.observes)) if action.observes else [(1.0, 0)]
        return [
            (chance, unit, canonical(apply(change, action, state, found)), tag)
            for change, tag in ways
            for chance, found in (findings if change.as_declared else [(1.0, 0)])
        ]

    def _compile(self, action: Action) -> list[tuple[Formula, list[tuple[Change, int]]]]:
        arguments = arguments_of(action)
        return [(self._patterns.formula(when, arguments), ways) for when, ways in self._cases[action.skill.name]]

    def _solve(self, numbers: tuple[tuple[float, float], ...]) -> Floats:
        chances, scales = np.array(numbers)[self.graph.tags].T
        return self.graph.solve(DEAD_END_SECONDS, self.graph.chances * chances, self.graph.seconds * scales).values


class Policy:
    """A task's best actions. All its runs share it, and what it keeps makes it quicker but changes no answer."""

    def __init__(self, task: Task, patterns: Patterns) -> None:
        self._task, self._patterns = task, patterns
        self._spaces: list[tuple[Hashable, _Space]] = []
        self._too_large: set[tuple[Hashable, int]] = set()

    def best(self, situation: Situation, forecasts: Forecasts, odds: Odds) -> tuple[list[Action], float]:
        """List the actions with the least expected cost, and give that. There are none in a dead end.

        Raises:
            TooLarge: If there are too many states.
        """
        state, space = situation.state, self._space(situation, forecasts, odds)
        numbers = tuple((way.chance, way.scale) for way in prospects_of(forecasts))
        values, places = space.values(numbers), space.graph.numbers

        def worth(action: Action) -> float:
            """Give Q − V, where a call that changes nothing is repeated."""
            cost = leaving = 0.0
            for share, unit, after, tag in space.branches(state, action):
                chance = share * numbers[tag][0]
                cost += chance * (unit * numbers[tag][1] + STEP_SECONDS + values[places[after]] - value)
                leaving += chance * (after != here)
            return cost / leaving if leaving else DEAD_END_SECONDS

        here = space.symmetry.canonical(state)
        if (value := float(values[places[here]])) >= DEAD_END_SECONDS * (1 - 1e-6):
            return [], value
        worths = {action: worth(action) for action in situation.applicable}
        least = min(worths.values())
        return [action for action, each in worths.items() if each <= least + _TIE_SECONDS], value

    def _space(self, situation: Situation, forecasts: Forecasts, odds: Odds) -> _Space:
        shape, state = (shape_of(forecasts), tuple(odds.groups.values())), situation.state
        for each, space in self._spaces:
            if each == shape and space.symmetry.canonical(state) in space.graph.numbers:
                self._spaces.sort(key=lambda pair: pair[1] is not space)
                return space
        if (shape, state) in self._too_large:
            raise TooLarge
        try:
            space = _Space(self._task, self._patterns, forecasts, odds, situation)
        except TooLarge:
            self._too_large = {(shape, state), *list(self._too_large)[:_SPACES_KEPT]}
            raise
        self._spaces = [(shape, space), *self._spaces[: _SPACES_KEPT - 1]]
        return space


policy_of = lru_cache(_POLICIES_KEPT)(Policy)
"""Gives a task's policy. Only the last few are kept, since each seed may have a task of its own."""
