"""The `planner` selector: follow a plan, check it after every skill, and replan when the world disagrees."""

import itertools
from collections.abc import Callable, Collection, Sequence

from pydantic import Field

from errandry.errors import blaming
from errandry.logic.formulas import All
from errandry.logic.model import Action
from errandry.reading.entry import Section
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Selector, Situation, Stuck, Task
from errandry.selectors.patience import Patience
from errandry.text import counted
from errandry_planners.domains import domain_of
from errandry_planners.search.ordering import Ordering
from errandry_planners.search.problem import Op, Problem, cost_of, follow
from errandry_planners.search.repair import repair
from errandry_planners.search.solve import DEFAULT_SECONDS, QUICK, THOROUGH, SearchResult, solve

AVOID_AFTER = 3
"""Failures of one action, with no success between, after which another route is taken if there is one."""
GIVE_UP_AFTER = 6
GIVE_UP_AFTER_FAULTS = 20
"""With no other route it is tried this often. Injected faults are known to be chance, so they get more tries."""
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


class Planner(Selector):
    """The selector that follows a plan. `plan` holds the steps that are left, the running one first."""

    def __init__(self, task: Task, episode: Episode) -> None:
        self.task = task
        self.settings = planning_of(task)
        self.domain = domain_of(task)
        self._order = task.once(Ordering, lambda: Ordering(self.domain))
        self.plan: Sequence[Op] = ()
        self._is_halted: Callable[[], bool] = lambda: False
        self._expected: int | None = None
        self._patience = Patience[Action](GIVE_UP_AFTER, GIVE_UP_AFTER_FAULTS)
        self._latest: dict[Action, Step] = {}
        if self.settings.engine is not None:
            from errandry_planners.engines import check_engine

            with blaming(task.planning["engine"].where):
                check_engine(self.settings.engine)

    def begin(self) -> None:
        """Forgive past failures: a `recover` may have cured them."""
        self._patience.forgive()

    def choose(self, situation: Situation) -> Choice:
        """Offer the plan's next step, after replanning if the state is not the one expected."""
        state, self._is_halted = situation.state, situation.is_halted
        avoided = [action for action, count in self._patience.setbacks.items() if count >= AVOID_AFTER]
        holds = self._reaches_goal(self.plan, state) and not any(op.action in avoided for op in self.plan)
        why = "the plan holds"
        if not (holds and state == self._expected):
            why = "replanned" if self._expected is not None else "planned"
            fresh = self._replan(state, avoided)
            if not holds or cost_of(fresh) < cost_of(self.plan):
                self.plan = self._order(fresh, state)
                self._defer_to_skill(situation, avoided)
        self._expected = state
        rest = [op.action for op in self.plan[1:]]
        return Choice(self.plan[0].action, f"{why}: {counted(len(self.plan), 'step')} to go", plan=rest)

    def learn(self, step: Step) -> None:
        """Move on after a success, and count a failure against its action."""
        op = self.plan[0]
        if step.outcome == "succeeded":
            assert self._expected is not None
            self.plan, self._expected = self.plan[1:], op.apply(self._expected)
            self._patience.forgive(op.action)
        elif step.outcome != "halted":
            self._patience.note(op.action, step)
            self._latest[op.action] = step

    def _defer_to_skill(self, situation: Situation, avoided: Collection[Action]) -> None:
        """Start with the objects that the first skill itself would choose, such as the nearest, at no more cost."""
        skill, domain = self.plan[0].action.skill, self.domain
        if not (skill.prefer or skill.order) or len(self.plan) > SHORT_PLAN or self.settings.engine:
            return
        favourite = situation.resolve(situation.model.request(skill.name, {}, {}))
        if favourite is self.plan[0].action or favourite in avoided:
            return
        ops = [op for op in domain.ops if op.action not in avoided]
        for first in [op for op in ops if op.action is favourite and op.can_start(situation.state)][:1]:
            after = first.apply(situation.state)
            rest = solve(Problem(domain, after, ops), seconds=self.settings.seconds, is_halted=self._is_halted)
            if rest.status == "solved" and cost_of([first, *rest.plan]) <= cost_of(self.plan):
                self.plan = [first, *self._order(rest.plan, after)]

    def _reaches_goal(self, plan: Sequence[Op], state: int) -> bool:
        end = follow(plan, state)
        return end is not None and self.domain.goal.holds(end)

    def _replan(self, state: int, avoided: Collection[Action]) -> Sequence[Op]:
        """Plan without the actions that keep failing or, if there is no such plan, without the hopeless ones."""
        answer = self._search(state, avoided)
        hopeless = list(filter(self._patience.is_spent, avoided))
        if answer.status != "solved" and len(hopeless) < len(avoided):
            answer = self._search(state, hopeless)
        if answer.status == "out_of_budget":
            raise Stuck(f"the search stopped because {answer.spent}; a plan may still exist")
        if answer.status == "no_plan":
            raise Stuck(self._explain(answer, hopeless))
        return answer.plan

    def _search(self, state: int, banned: Collection[Action]) -> SearchResult:
        settings, domain = self.settings, self.domain
        problem = Problem(domain, state, [op for op in domain.ops if op.action not in banned] if banned else domain.ops)
        if settings.engine is not None:
            from errandry_planners.engine_tasks import solve_task

            how = settings.engine, settings.optimal, settings.seconds
            return solve_task(self.task, problem, banned, *how, self._is_halted)
        if self._expected is None:  # the first plan is worth more thought, and most runs start alike
            key = (Planner, state)
            if (answer := self.task.cache.get(key)) is None:
                answer = solve(problem, settings.optimal, settings.seconds, THOROUGH, self._is_halted)
                if state == self.task.model.start:
                    self.task.cache[key] = answer
            return answer
        if len(self.plan) > LONG_PLAN and not (banned or settings.optimal) and (mended := repair(problem, self.plan)):
            return SearchResult("solved", mended)
        return solve(problem, settings.optimal, settings.seconds, QUICK, self._is_halted)

    def _explain(self, answer: SearchResult, hopeless: Collection[Action]) -> str:
        without = " or ".join(f"{action} ({self._latest[action].reason})" for action in hopeless)
        cause = f"no plan exists without {without}, which keeps failing" if hopeless else "no plan exists"
        names = self.task.model.facts.names
        parts = [each for each in answer.unreachable if isinstance(each, All)]
        literals = [*names(sum(each.true for each in parts)), *map("not {}".format, names(sum(e.false for e in parts)))]
        return cause + (f"; nothing leads to {', '.join(itertools.islice(literals, 3))}" if literals else "")
