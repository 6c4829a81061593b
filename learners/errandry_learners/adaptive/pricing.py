"""Planning with each action's expected time as its cost, for tasks with too many states and for orders.

An action is repeated until it succeeds, so its price is (Σ p · seconds + Σ p · setback) / p(success). A setback is what
a failure adds to the rest of the plan, beyond making the call again.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from statistics import fmean
from typing import Self

from errandry.logic.actions import Action
from errandry.logic.formulas import FALSE, TRUE, All, Count, Formula, Some, combine, indices, join, negation
from errandry.logic.schemas import GroundAction
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Situation, Stuck, Task
from errandry_learners.adaptive.consumption import Allowances, with_allowances
from errandry_learners.adaptive.experience import Forecast, Forecasts, forecast_for
from errandry_learners.adaptive.habits import Odds
from errandry_learners.adaptive.model import Change
from errandry_learners.adaptive.patterns import Patterns
from errandry_planners.dispatch.selector import Dispatcher
from errandry_planners.domains import domain_of
from errandry_planners.search.budget import BRIEF_WORK, Budget
from errandry_planners.search.masks import cost_of
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.solve import solve, solve_blind
from errandry_planners.selector import Planner

_MIN_CHANCE = 0.002
_DEAD_END_FACTOR = 100
"""Where no plan is free of risk, a dead end counts as making the call this many times."""


class PricedPlanner:
    """The planner, or the dispatcher, on a domain whose costs and risks are the forecasts'."""

    def __init__(self, task: Task, episode: Episode, patterns: Patterns) -> None:
        self._task, self._patterns = task, patterns
        self._planner = Dispatcher(task, episode) if task.takes_orders else Planner(task, episode)
        self._setbacks: dict[tuple[str, Change], float] = {}
        self._forecasts: Forecasts = {}
        self._priced_for: object = None
        self._takes_risks = False

    def begin(self) -> None:
        """Forgive past failures."""
        self._planner.begin()

    def take_over(self, earlier: Self) -> None:
        """Keep the setbacks, and what the planner itself keeps."""
        self._setbacks = earlier._setbacks
        self._planner.take_over(earlier._planner)  # type: ignore[arg-type]

    def learn(self, step: Step) -> None:
        """Tell the planner how its choice ended."""
        self._planner.learn(step)

    def choose(self, situation: Situation, forecasts: Forecasts, odds: Odds, allowances: Allowances) -> Choice:
        """Plan, find the setbacks of that plan's steps, and plan again until none is new."""
        self._forecasts = forecasts
        while True:
            terms = forecasts, allowances, len(self._setbacks), self._takes_risks, self._circumstances(situation.state)
            if is_new := terms != self._priced_for:
                self._priced_for = terms
                self._reprice(situation.state, odds, allowances)
            try:
                choice = self._planner.choose(situation)
            except Stuck:
                if self._takes_risks or math.inf not in self._setbacks.values():
                    raise
                self._takes_risks = True
                continue
            if not self._assess(situation, choice, whole_plan=is_new):
                return choice

    def _circumstances(self, state: int) -> tuple[object, ...]:
        """Give what prices depend on in a state: what is unknown and, with orders, clauses about no call's objects."""
        cases = (each for cases in self._forecasts.values() for each in cases if self._task.takes_orders)
        clauses = (self._patterns.formula([clause], ()) for each in cases for clause in each.when)
        return self._task.model.facts.unknown(state), *(each.holds(state) for each in clauses)

    def _cases(self, action: GroundAction) -> Iterator[tuple[Formula, Forecast]]:
        """List the forecasts that may apply to an action, each with the condition under which it does."""
        parameters = self._task.model.operators[action.name].skill.parameters
        arguments = tuple(zip(parameters, action.objects, strict=True))
        no_earlier: Formula = TRUE
        for _, group in groupby(self._forecasts[action.name], lambda each: each.prospects):
            alike = list(group)
            test = join(Some, (self._patterns.formula(each.when, arguments) for each in alike))
            if (alone := join(All, (test, no_earlier))) is not FALSE:
                yield alone, alike[-1]
                if test is TRUE:
                    return
                no_earlier = join(All, (no_earlier, negation(test)))

    def _reprice(self, state: int, odds: Odds, allowances: Allowances) -> None:
        """Give an action a form for each of its cases, so that a plan may prepare for the best one.

        The dispatcher has no use for that, and gets the price of the case that holds now.
        """
        model = self._task.model
        moves = [each.cost_in(state) for each in model.actions.ground] if model.facts.hidden else []
        detour = fmean([each for each in moves if math.isfinite(each)] or [0.0])

        def form(action: GroundAction, test: Formula, forecast: Forecast) -> GroundAction:
            scale, extra = self._price(action, forecast)
            is_look = model.operators[action.name].skill.observes
            if is_look and (chance := self._chance_to_find(action, state, odds)) < 1:
                extra += (1 / max(chance, _MIN_CHANCE) - 1) * (action.cost + detour)
            costs = [combine("*", Count(scale), each) for each in action.costs]
            tests = action.tests if test is TRUE else [*action.tests, test]
            return action._replace(cost=scale * action.cost + extra, costs=costs, tests=tests)

        def price(action: GroundAction) -> list[GroundAction]:
            cases = list(self._cases(action))
            safe = [pair for pair in cases if self._takes_risks or not self._is_risky(action.name, pair[1])]
            if safe and self._task.takes_orders:
                likeliest = max(safe, key=lambda pair: (pair[0].holds(state), pair[1].calls))[1]
                safe = [(join(All, (negation(pair[0]) for pair in cases if pair not in safe)), likeliest)]
            action = with_allowances(action, allowances, model.facts) if allowances else action
            return [form(action, *pair) for pair in safe] or [action._replace(tests=[FALSE])]

        self._planner.reprice(price)

    def _is_risky(self, skill: str, forecast: Forecast) -> bool:
        return any(self._setbacks.get((skill, way.change)) == math.inf for way in forecast.prospects if way.chance)

    def _price(self, action: GroundAction, forecast: Forecast) -> tuple[float, float]:
        """Give what an action's declared cost is multiplied by, and what is then added."""
        success = max(_MIN_CHANCE, sum(way.chance for way in forecast.prospects if way.change.succeeded))
        seconds = sum(way.chance * way.scale for way in forecast.prospects)
        setbacks = [(way.chance, self._setbacks.get((action.name, way.change), 0.0)) for way in forecast.prospects]
        lost = sum(chance * min(setback, _DEAD_END_FACTOR * (seconds + action.cost)) for chance, setback in setbacks)
        if isinstance(self._task.model.operators[action.name].skill.cost, str):
            return seconds / success, max(0.0, lost) / success
        return 0.0, max(seconds * success, seconds + lost) / success

    def _chance_to_find(self, look: GroundAction, state: int, odds: Odds) -> float:
        """Give the chance of what one of a look's forms supposes that it finds."""
        observes = self._task.model.action(look).observes
        supposed = look.effect().may_add & observes & ~(state >> 1)
        return math.prod(
            sum(chance for chance, found in odds.groups[position].findings(state, 1 << position) if found)
            for position in indices(supposed)
        )

    def _assess(self, situation: Situation, choice: Choice, whole_plan: bool) -> bool:
        """Find the setback of each way that a planned step may go astray. Tell whether any was new."""
        state, known = situation.state, len(self._setbacks)
        assert isinstance(choice.call, Action)
        for action, op in zip([choice.call, *(choice.plan if whole_plan else ())], self._planner.plan, strict=False):
            forecast = forecast_for(action, state, self._forecasts, self._patterns)
            planned = op.apply(state)
            for change in (way.change for way in forecast.prospects if way.change != Change()):
                after = self._patterns.apply(change, action, state, planned & action.observes)
                if after != state and (action.skill.name, change) not in self._setbacks:
                    redone = 0.0 if change.succeeded else action.cost(state)
                    self._setbacks[action.skill.name, change] = self._setback(after, planned, redone, situation)
            state = planned
        return len(self._setbacks) > known

    def _setback(self, astray: int, planned: int, redone: float, situation: Situation) -> float:
        """Give the cost of a short way back to the plan or, with none, how much longer a whole new plan is."""
        domain, costs = domain_of(self._task), list[float]()
        known = (1 << domain.width) - 1
        budget = partial(Budget, self._planner.settings.seconds, situation.is_halted)
        if not domain.has_numbers:
            facts = known & ~self._task.model.facts.numbers
            back = Domain(domain.actions, All(planned & facts, astray & ~planned & facts), domain.predicates)
            way = solve_blind(Problem(back, astray & known), budget())
            if way and way.status == "solved":
                return cost_of(way.plan) - redone
        max_work = BRIEF_WORK if domain.has_numbers else math.inf
        for state in (planned, astray):
            answer = solve(Problem(domain, state & known), budget(max_work), effort=0)
            if answer.status != "solved":
                return math.inf if costs and answer.status == "no_plan" else 0.0
            costs.append(cost_of(answer.plan))
        return max(0.0, costs[1] - costs[0]) - redone
