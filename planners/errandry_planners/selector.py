"""The `planner` selector: follow a plan, check it after every skill, and replan when the world disagrees."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from pydantic import Field

from errandry.errors import blaming
from errandry.logic.actions import Action
from errandry.reading.entry import Section
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Selector, Situation, Stuck, Task
from errandry.text import counted
from errandry_planners.domains import Price, domain_of, repriced
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import Op, cost_of, follow, priced
from errandry_planners.search.ordering import Ordering
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.repair import repair
from errandry_planners.search.solve import DEFAULT_SECONDS, QUICK, THOROUGH, SearchResult, is_small, solve
from errandry_planners.setbacks import Call, Setbacks, no_plan

SHORT_PLAN = 30
"""A plan with at most this many steps is cheap enough to make a second time with another first step."""
LONG_PLAN = 60
"""A plan with more steps than this is mended, if a few steps do it, instead of being made anew."""


class Planning(Section):
    """A mission's `planning:` section."""

    optimal: bool = False
    seconds: float = Field(DEFAULT_SECONDS, gt=0)
    engine: str | None = None


def planning_of(task: Task) -> Planning:
    """Read a task's `planning:` section."""
    return Planning() if task.planning.data is None else task.planning.parse(Planning, "`planning`")


def _ordering(domain: Domain) -> Callable[[Sequence[Op], int], list[Op]]:
    """Give what puts a plan's steps in order. In a large domain they stay as they were found."""
    return Ordering(domain.masks) if is_small(domain) else lambda plan, state: list(plan)


class Planner(Selector):
    """The selector that follows a plan. `plan` holds the steps that are left, the running one first."""

    def __init__(self, task: Task, episode: Episode) -> None:
        self.task = task
        self.settings = planning_of(task)
        self.domain = domain_of(task)
        self._order = task.once(Ordering, lambda: _ordering(self.domain))
        self.plan: Sequence[Op] = ()
        self._is_halted: Callable[[], bool] = lambda: False
        self._expected: int | None = None
        self._has_left_its_plan = self._has_new_prices = False
        self._setbacks = Setbacks()
        if self.settings.engine is not None:
            from errandry_planners.engines import check_engine

            with blaming(task.planning["engine"].where):
                check_engine(self.settings.engine)

    def begin(self) -> None:
        """Forgive past failures: a `recover` may have cured them."""
        self._setbacks.forgive()

    def take_over(self, earlier: "Planner") -> None:
        """Keep the count of failures."""
        self._setbacks = earlier._setbacks

    def reprice(self, price: Price) -> None:
        """Plan with other costs than the declared ones from now on."""
        self.domain, self._has_new_prices = repriced(domain_of(self.task), price), True
        self._order, self._setbacks.are_priced = _ordering(self.domain), True

    def choose(self, situation: Situation) -> Choice:
        """Offer the plan's next step, after replanning if the state is not the one expected."""
        state, self._is_halted = situation.state, situation.is_halted
        if self._has_new_prices:
            self.plan = self._at_new_prices(state)
        avoided = self._setbacks.avoided()
        is_avoiding = bool(avoided) and any(op.action.ground[:2] in avoided for op in self.plan)
        why = "the plan holds"
        if self._has_left_its_plan and situation.precedent:
            why = "as recorded"
        elif is_avoiding or not self.plan or not self._is_as_expected(state) or self._has_left_its_plan:
            why = "replanned" if self._expected is not None else "planned"
            fresh = self._replan(state, avoided)
            self._has_left_its_plan = self._has_new_prices = False
            if (
                is_avoiding
                or not self._reaches_goal(self.plan, state)
                or cost_of(fresh) < cost_of(priced(self.plan, state))
            ):
                self.plan = self._order(fresh, state)
                self._defer_to_skill(situation, avoided)
        self._follow_precedent(situation)
        if situation.precedent and not self.plan:
            return self.choose(replace(situation, precedent=None))
        self._expected = state
        rest = [op.action for op in self.plan[1:]]
        return Choice(self.plan[0].action, f"{why}: {counted(len(self.plan), 'step')} to go", plan=rest)

    def learn(self, step: Step) -> None:
        """Move on after a success, and count a failure against its action."""
        op = self.plan[0]
        self._setbacks.note(op.action.ground[:2], step)
        if step.outcome == "succeeded":
            assert self._expected is not None
            self.plan, self._expected = self.plan[1:], op.apply(self._expected)

    def _at_new_prices(self, state: int) -> list[Op]:
        """Give the plan in the steps of the present domain, or nothing if it can no longer be followed."""
        plan, numbers = [], self.task.model.facts.numbers
        for old in self.plan:
            forms = (op for op in self.domain.successors(state) if op.action is old.action)
            if not (alike := [op for op in forms if not (op.apply(state) ^ old.apply(state)) & ~numbers]):
                return []
            plan.append(alike[0])
            state = alike[0].apply(state)
        return plan

    def _is_as_expected(self, state: int) -> bool:
        """A reading that is not the one predicted is no cause to replan, while the plan still reaches the goal."""
        if self._expected is None or self._has_new_prices or (state ^ self._expected) & ~self.task.model.facts.numbers:
            return False
        return state == self._expected or self._reaches_goal(self.plan, state)

    def _follow_precedent(self, situation: Situation) -> None:
        """Where a record has another call than the plan, as one from another release may, take that call."""
        recorded = situation.precedent.fitting(situation.state) if situation.precedent else []
        if recorded and not (self.plan and self.plan[0].action in recorded):
            self.plan, self._has_left_its_plan = self._first_steps(recorded[0], situation.state), True

    def _first_steps(self, action: Action | None, state: int) -> list[Op]:
        """Give an action as a plan of one step, if it can start."""
        return [op for op in self.domain.successors(state) if op.action is action][:1]

    def _problem(self, state: int, banned: Collection[Call]) -> Problem:
        known = state & (1 << self.domain.width) - 1  # no action reads a fact that was first mentioned later
        return Problem(self.domain, known, banned)

    def _solve(self, problem: Problem, optimal: bool = False, effort: int = QUICK) -> SearchResult:
        return solve(problem, Budget(self.settings.seconds, self._is_halted), optimal, effort)

    def _defer_to_skill(self, situation: Situation, avoided: Collection[Call]) -> None:
        """Start with the objects that the first skill itself would choose, such as the nearest, at no more cost."""
        skill = self.plan[0].action.skill
        if not (skill.prefer or skill.order) or len(self.plan) > SHORT_PLAN or self.settings.engine:
            return
        favourite = situation.resolve(situation.model.request(skill.name, {}, {}))
        if favourite is self.plan[0].action or (favourite and favourite.ground[:2] in avoided):
            return
        for first in self._first_steps(favourite, situation.state):
            after = first.apply(situation.state)
            rest = self._solve(self._problem(after, avoided))
            if rest.status == "solved" and cost_of([first, *rest.plan]) <= cost_of(self.plan):
                self.plan = [first, *self._order(rest.plan, after)]

    def _reaches_goal(self, plan: Sequence[Op], state: int) -> bool:
        end = follow(plan, state)
        return end is not None and self.domain.goal.holds(end)

    def _replan(self, state: int, avoided: Collection[Call]) -> Sequence[Op]:
        """Plan without the actions that keep failing or, if there is no such plan, without the hopeless ones."""
        answer = self._search(state, avoided)
        hopeless = self._setbacks.hopeless()
        if answer.status != "solved" and len(hopeless) < len(avoided):
            answer = self._search(state, hopeless)
        if answer.status != "solved":
            raise Stuck(no_plan(answer, self.task.model, self._setbacks.causes(hopeless)))
        return answer.plan

    def _search(self, state: int, banned: Collection[Call]) -> SearchResult:
        settings, problem = self.settings, self._problem(state, banned)
        if settings.engine is not None:
            from errandry_planners.engine_tasks import solve_task

            how = settings.engine, settings.optimal, settings.seconds
            actions = [self.task.model.action(each) for each in self.task.model.actions.ground if each[:2] in banned]
            return solve_task(self.task, problem, actions, *how, self._is_halted)
        if self._expected is None and self._has_new_prices:
            return self._solve(problem, settings.optimal, THOROUGH)
        if self._expected is None:  # the first plan is worth more thought, and most runs start alike
            key = (Planner, state)
            if (answer := self.task.cache.get(key)) is None:
                answer = self._solve(problem, settings.optimal, THOROUGH)
                if state == self.task.model.start:
                    self.task.cache[key] = answer
            return answer
        if len(self.plan) > LONG_PLAN and not (banned or settings.optimal) and (mended := repair(problem, self.plan)):
            return SearchResult("solved", mended)
        return self._solve(problem, settings.optimal)
