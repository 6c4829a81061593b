"""The embedded planner: which search runs when."""

import math
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from errandry.logic.formulas import Formula, conjuncts, indices, union
from errandry.logic.schemas import GroundAction
from errandry_planners.search.budget import Budget, GaveUp, OutOfBudget
from errandry_planners.search.exact import cheapest
from errandry_planners.search.landmark_cut import LandmarkCut
from errandry_planners.search.masks import MaskProblem, Op, cost_of, priced
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.projection import without_fluents
from errandry_planners.search.refuelling import lone_vehicle, through_stops
from errandry_planners.search.relaxation import explore, useful
from errandry_planners.search.resources import Resources
from errandry_planners.search.staged import Stages

if TYPE_CHECKING:
    from errandry_planners.search.general import GeneralSearch

DEFAULT_SECONDS = 30.0

# Shares of work, in generated states.
QUICK, THOROUGH = 1_500, 100_000
"""For trying to better a plan with the cheapest. A thousand take about a millisecond."""
_LONG_PLAN, _LONG_PLAN_THRIFT = 30, 8
"""A problem that needs more steps than this is seldom small, so it gets an eighth of the effort."""
_STAGES = 16_000
_BLIND, _SOON = 300_000, 40_000
_ROUND = 300_000
"""For each half of a lone vehicle's plan: the order of its stops, and the way through them."""
_WORK_A_STATE = 50
"""With numbers there are no stages, so Dijkstra's algorithm gets at least the budget's patience over this."""
_SMALL, _ACTIONS_A_GOAL = 500, 12
"""A problem is small with at most so many actions, or so many for each conjunct of its goal."""


@dataclass(frozen=True)
class SearchResult:
    """How a search ended.

    Attributes:
        optimal: The plan is proven to be the cheapest.
        unreachable: With no plan, the parts of the goal that cannot be reached even alone.
        spent: What ran out, if the budget did.
    """

    status: Literal["solved", "no_plan", "out_of_budget"]
    plan: Sequence[Op] = ()
    optimal: bool = False
    unreachable: Sequence[Formula] = ()
    spent: str = ""


def solve(problem: Problem, budget: Budget, optimal: bool = False, effort: int = QUICK) -> SearchResult:
    """Find a good plan fast, then spend `effort` on finding a cheaper one or, if `optimal`, all the budget."""
    if not problem.domain.derived and problem.domain.goal.holds(problem.start):
        return SearchResult("solved", optimal=True)
    solver = _Solver(problem, budget)
    try:
        if unreachable := solver.unreachable_goals():
            return SearchResult("no_plan", unreachable=unreachable)
        is_proven = solver.run(effort) or (optimal and solver.prove())
    except OutOfBudget as spent:
        if solver.plan is None or optimal:
            return SearchResult("out_of_budget", solver.plan or (), spent=str(spent))
        is_proven = False
    return SearchResult("no_plan") if (plan := solver.plan) is None else SearchResult("solved", plan, is_proven)


def unreachable_goals(problem: Problem) -> list[Formula]:
    """List the parts of the goal that stay out of reach even if nothing is ever deleted."""
    return _Solver(problem, Budget(math.inf, max_work=sys.maxsize)).unreachable_goals()


def solve_blind(problem: Problem, budget: Budget) -> SearchResult | None:
    """Run Dijkstra's algorithm alone, presuming that more of a resource is better. None if it does not end soon."""
    solver = _Solver(problem, budget)
    with suppress(OutOfBudget):
        if problem.domain.fits_masks and solver.search_blind():
            return SearchResult("no_plan") if solver.plan is None else SearchResult("solved", solver.plan)
    return None


def reachable_actions(domain: Domain, state: int, more: int) -> list[int]:
    """List the actions that can start if nothing is ever deleted, and `more` facts may be true besides."""
    if is_small(domain):
        reached, _ = explore(domain.masks.ops, domain.masks.literals(state) | more)
        return [op.number for op in domain.masks.ops if not op.needs & ~reached]
    from errandry_planners.search.general import GeneralSearch

    gifts = [GroundAction("", (), 0.0, add=list(indices(more)))] if more else []
    helped = Domain([*domain.actions, *gifts], domain.goal, domain.predicates) if more else domain
    reached_actions = GeneralSearch(Problem(helped, state), Budget(math.inf, max_work=sys.maxsize)).reachable_actions()
    return [number for number in reached_actions if number < len(domain.actions)]


def is_small(domain: Domain) -> bool:
    """Tell whether the searches on masks go first."""
    return domain.fits_masks and len(domain.actions) <= max(_SMALL, _ACTIONS_A_GOAL * len(conjuncts(domain.goal)))


class _Solver:
    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._problem, self._budget, self._is_small = problem, budget, is_small(problem.domain)
        self._general: GeneralSearch | None = None
        self._plan: list[Op] | None = None

    @property
    def plan(self) -> list[Op] | None:
        """The best so far."""
        if self._general and self._general.plan is not None:
            found = self._steps(self._general.plan)
            return found if self._plan is None or cost_of(found) <= cost_of(self._plan) else self._plan
        return self._plan

    def _steps(self, numbers: Iterable[int]) -> list[Op]:
        steps = list(map(self._problem.domain.op, numbers))
        return priced(steps, self._problem.start) if any(op.pricing for op in steps) else steps

    def unreachable_goals(self) -> list[Formula]:
        if not self._is_small:
            return self._general_search().unreachable_goals()
        problem = self._problem.masks
        reached, _ = explore([*problem.ops, *problem.domain.finishers], problem.domain.literals(problem.start))
        return [goal.formula for goal in problem.domain.goals if goal.needs & ~reached]

    def run(self, effort: int) -> bool:
        """Find a plan if there is one. Tell whether it is proven the cheapest."""
        search = self._search_numbers if self._problem.domain.has_numbers else self._search_masks
        is_good, is_proven = search(effort) if self._is_small else (False, False)
        if self._problem.domain.has_numbers and effort and not (is_good or is_proven):
            is_good = self._refuel(effort)
        known = None if self._plan is None else [op.number for op in self._plan]
        if not (is_good or is_proven):
            return self._general_search().run(known, effort)
        if known and effort and not all(op.cost for op in self._plan or ()):  # a free step may be there for nothing
            self._general_search().prune(known)
        return is_proven

    def _search_masks(self, effort: int) -> tuple[bool, bool]:
        """Try stages, then Dijkstra's algorithm. Tell whether stages suit it, and whether the answer is proven."""
        problem, budget, is_good = self._useful_masks(), self._budget, False
        budget.share = max(_STAGES, effort)
        with suppress(GaveUp):
            stages = Stages(problem, budget)
            self._plan = None if stages.entangled else stages.plan(budget)
            is_good = self._plan is not None and stages.suits(self._plan)
        is_long = len(self._plan or ()) > _LONG_PLAN
        return is_good, self._try_cheapest(problem, effort // _LONG_PLAN_THRIFT if is_long else effort)

    def _search_numbers(self, effort: int) -> tuple[bool, bool]:
        """Try Dijkstra's algorithm, at first with presumed resources. Tell whether it has a plan, and a proof."""
        problem, share = self._useful_masks(), max(effort, self._budget.patience // _WORK_A_STATE)
        presumed = self._resources(problem, presuming=True)
        is_done = self._try_cheapest(problem, share, resources=presumed)
        if is_done and presumed.signs != self._resources(problem).signs:
            is_done = self._try_cheapest(problem, share)
        return self._plan is not None, is_done

    def search_blind(self) -> bool:
        """Try Dijkstra's algorithm with presumed resources. Tell whether it came to an end."""
        problem = self._useful_masks()
        return self._try_cheapest(problem, _SOON, resources=self._resources(problem, presuming=True))

    def _refuel(self, effort: int) -> bool:
        """Plan the round of a lone vehicle, with its stops ever freer to change places. Tell whether that worked."""
        problem, budget = self._problem, self._budget
        if not problem.domain.fits_masks or (vehicle := lone_vehicle(problem)) is None:
            return False
        unlimited = _general_search(replace(problem, domain=without_fluents(problem.domain, vehicle.fuel)), budget)
        unlimited.run(None, _ROUND)
        stops = [stop for stop in unlimited.stops if problem.domain.actions[stop].name not in vehicle.moves]
        masks, window, share = self._useful_masks(), 1, _ROUND
        resources = self._resources(masks, presuming=True)
        while self._try_cheapest(through_stops(problem, masks, stops, window), share, resources=resources):
            if window >= len(stops):
                break
            window, share = 2 * window + 1, max(effort // 2, _STAGES)
            if self._plan:  # from now on, only the places that it has been to
                visited = problem.start | union(op.add for op in self._plan)
                masks = replace(masks, ops=[op for op in masks.ops if not op.add & ~visited])
        return self._plan is not None

    def _resources(self, problem: MaskProblem, presuming: bool = False) -> Resources:
        actions = [self._problem.domain.actions[number] for number in dict.fromkeys(op.number for op in problem.ops)]
        return Resources(actions, problem.domain.goal, presuming)

    def prove(self) -> bool:
        """Find the cheapest plan, with all the budget."""
        self._plan = self.plan
        if not self._problem.domain.fits_masks:
            self._general_search().prove()
        elif not self._try_cheapest(problem := self._useful_masks(), _BLIND):
            self._try_cheapest(problem, math.inf, LandmarkCut(problem))
        return True

    def _try_cheapest(
        self,
        problem: MaskProblem,
        share: float,
        estimate: LandmarkCut | None = None,
        resources: Resources | None = None,
    ) -> bool:
        self._budget.share, bound = share, math.inf if self._plan is None else cost_of(self._plan)
        if resources is None and self._problem.domain.has_numbers:
            resources = self._resources(problem)
        try:
            better = cheapest(problem, self._budget, bound, estimate, resources)
        except GaveUp:
            return False
        if better is not None:
            self._plan = better if resources is None else self._steps(op.number for op in better)
        return True

    def _useful_masks(self) -> MaskProblem:
        problem = self._problem.masks
        domain = problem.domain
        wanted = union(goal.reads for goal in domain.goals)
        ops = useful(domain, [*problem.ops, *domain.finishers], domain.literals(problem.start), wanted)
        return replace(problem, ops=[op for op in ops if op.action is not None])

    def _general_search(self) -> "GeneralSearch":
        if self._general is None:
            self._general = _general_search(self._problem, self._budget)
        return self._general


def _general_search(problem: Problem, budget: Budget) -> "GeneralSearch":
    with budget.loading():
        from errandry_planners.search.general import GeneralSearch
    return GeneralSearch(problem, budget)
