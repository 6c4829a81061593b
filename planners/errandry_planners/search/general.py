"""The search for any problem, on the kernels: a first plan, then a better one."""

import math

import numpy as np

from errandry.logic.formulas import Formula
from errandry_planners.kernels.layout import EXHAUSTED, FOUND, NEVER, UNREACHED
from errandry_planners.search.budget import Budget
from errandry_planners.search.improving import Improver
from errandry_planners.search.portfolio import find_cheap_plan, find_plan
from errandry_planners.search.problem import Problem
from errandry_planners.search.rounds import plan_by_goals
from errandry_planners.search.workspace import CheapestSearch, Workspace

_FIRST_TRY = 30_000_000
"""The portfolio's work, where the goals' own relaxed plans have given a plan already."""
_EVALUATIONS_A_GOAL = 10
"""For guessing whether compiled kernels will be needed."""
_WORK_A_STATE, _EXPLORATIONS_A_STEP, _SMALL_WORK = 3, 3, 6_000_000
_MAX_WORK = 200_000_000
"""Each way to improve a plan gets work by the effort, the plan's length and the problem's size, up to this."""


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
        """Find a plan, and improve it and any that is `known`. Tell whether it is the cheapest, or there is none."""
        space = self._space
        scope = self._scope = space.relevant_scope()
        plans = [each for each in (known, plan_by_goals(space, scope)) if each is not None]
        if plans:
            self._improver = Improver(space, scope, min(plans, key=space.weight))
        status, found = find_plan(space, scope, _FIRST_TRY if plans else math.inf)
        if status == EXHAUSTED:
            return not plans
        plans += [found] if status == FOUND else []
        improver = self._improver = Improver(space, scope, min(plans, key=space.weight))
        work = len(improver.plan) * space.size * _EXPLORATIONS_A_STEP
        work = min(_WORK_A_STATE * effort + work + min(10 * work, _SMALL_WORK), _MAX_WORK)
        if effort and len(set(space.encoding.costs.tolist())) > 1:
            plans += filter(
                None, [find_cheap_plan(space, space.scope(scope.tallies[: space.actions] != NEVER, by_cost=True), work)]
            )
        for plan in plans if effort else ():
            improver.reorder(improver.offer(plan), work)
        improver.search_nearby(work if effort else 0)
        return improver.is_optimal

    def prove(self) -> None:
        """Find the cheapest plan, by Dijkstra's algorithm."""
        assert self._improver is not None
        search = CheapestSearch(self._space, self._scope, bound=self._space.weight(self._improver.plan))
        status, plan = search.run(math.inf)
        if status == FOUND:
            self._improver.offer(plan)
