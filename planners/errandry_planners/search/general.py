"""The search for any problem, on the kernels: a first plan, then a better one."""

import math

import numpy as np

from errandry.logic.formulas import Formula
from errandry_planners.kernels.layout import FOUND, NEVER, UNREACHED
from errandry_planners.search.budget import PATIENCE, Budget, OutOfBudget
from errandry_planners.search.improving import Improver
from errandry_planners.search.portfolio import find_cheap_plan, find_plan
from errandry_planners.search.problem import Problem
from errandry_planners.search.rounds import plan_by_goals, stops_of
from errandry_planners.search.workspace import CheapestSearch, Workspace

_EVALUATIONS_A_GOAL, _EVALUATIONS_A_STEP = 10, 5
"""For guessing whether compiled kernels will be needed."""
_EXPLORATIONS_A_STEP, _SMALL_WORK, _MAX_WORK = 3, 6_000_000, 200_000_000
"""Each way to improve a plan gets work by its length and the problem's size, and more while that is little."""
_SECOND_TRY = 100_000_000
"""The most for searching, where stages or the goals' own relaxed plans have given a plan."""
_LIGHT_WORK, _WORK_A_STATE = 200_000, 5
"""For all the improving, in plain Python: this, and some for each state of the effort."""


class GeneralSearch:
    """One problem's search."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._space = space = Workspace(problem, budget)
        space.runner.expect(space.size * len(space.encoding.targets) * _EVALUATIONS_A_GOAL)
        self._scope = space.scope()
        self._improver: Improver | None = None

    @property
    def plan(self) -> list[int] | None:
        """The best so far, in numbers of actions."""
        return None if self._improver is None else self._improver.plan

    @property
    def stops(self) -> list[int]:
        """Those of its plan's steps that are not travel."""
        return stops_of(self._space, self.plan or ())

    def unreachable_goals(self) -> list[Formula]:
        """List the parts of the goal that stay out of reach even if nothing is ever deleted."""
        space, found = self._space, self._space.relaxation()
        space.explore(self._scope, space.state(), found)
        return [
            goal
            for goal, atom in zip(space.encoding.goals, self._scope.targets, strict=True)
            if found.costs[atom] == UNREACHED
        ]

    def reachable_actions(self) -> list[int]:
        """List the actions that can start if nothing is ever deleted."""
        space, found = self._space, self._space.relaxation()
        space.explore(
            self._scope._replace(targets=np.arange(space.encoding.atoms, dtype=np.int32)), space.state(), found
        )
        return np.flatnonzero(found.tallies[: space.actions] & NEVER == 0).tolist()

    def prune(self, plan: list[int]) -> None:
        """Take a plan, less its needless steps."""
        self._improver = Improver(self._space, self._scope, plan)
        self._improver.offer(plan)

    def run(self, known: list[int] | None, effort: int) -> bool:
        """Find a plan if there is one, and improve it and any that is `known`. Tell whether the answer is proven."""
        space = self._space
        self._scope = space.relevant_scope()
        plans = [each for each in (known, plan_by_goals(space, self._scope)) if each is not None]
        has_searched = not plans
        if not plans:
            if (found := find_plan(space, self._scope, math.inf)) is None:
                return True
            plans = [found]
        self._improver = Improver(space, self._scope, min(plans, key=space.weight))
        if effort and (work := len(self._improver.plan) * space.size * _EVALUATIONS_A_STEP) > PATIENCE:
            space.runner.expect(work)
        with space.runner.lightly(_LIGHT_WORK + _WORK_A_STATE * effort):
            if effort:
                self._improve(self._improver, plans, has_searched)
        return self._improver.is_optimal and space.encoding.is_exact

    def _improve(self, improver: Improver, plans: list[list[int]], has_searched: bool) -> None:
        space, scope = self._space, self._scope
        work = len(improver.plan) * space.size * _EXPLORATIONS_A_STEP
        work = min(work + min(10 * work, _SMALL_WORK), _MAX_WORK)
        for plan in [improver.offer(plan) for plan in plans]:
            improver.reorder(plan, work)
        if not has_searched and (found := find_plan(space, scope, min(3 * work, _SECOND_TRY))):
            improver.reorder(improver.offer(found), work)
        if len(np.unique(space.encoding.costs)) > 1:
            by_cost = space.scope(scope.tallies[: space.actions] != NEVER, by_cost=True)
            if found := find_cheap_plan(space, by_cost, work):
                improver.reorder(improver.offer(found), work)
        improver.search_nearby(work)

    def prove(self) -> None:
        """Find the cheapest plan, by Dijkstra's algorithm."""
        assert self._improver is not None
        if not self._space.encoding.is_exact:
            raise OutOfBudget("the actions' costs are too far apart for a proof, or depend on the state")
        search = CheapestSearch(self._space, self._scope, bound=self._space.weight(self._improver.plan))
        status, plan = search.run(math.inf)
        if status == FOUND:
            self._improver.offer(plan)
