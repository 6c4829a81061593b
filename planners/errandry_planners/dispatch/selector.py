"""The planner under `take_orders`: it schedules the open orders together, and searches for those that need more."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

from errandry.logic.formulas import All, Formula, Some, join
from errandry.logic.model import Model
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Impossible, OpenOrder, Selector, Situation, Task
from errandry.text import counted
from errandry_planners.dispatch.roles import Refill, Roles
from errandry_planners.dispatch.routes import relaxed_precondition
from errandry_planners.dispatch.schedules import Schedule, Scheduler
from errandry_planners.domains import Price, domain_of, repriced
from errandry_planners.search.budget import BRIEF_WORK, Budget
from errandry_planners.search.masks import Op, cost_of
from errandry_planners.search.problem import Domain, Problem
from errandry_planners.search.solve import QUICK, SearchResult, solve, solve_blind
from errandry_planners.selector import planning_of
from errandry_planners.setbacks import Call, Setbacks, no_plan

HORIZON = 6
"""Only so many orders are scheduled at a time, besides those that are under way, so that a backlog costs no time."""

_MAX_JOINT = 3
"""Of the orders that one general search takes together."""


class Dispatcher(Selector):
    """The selector that follows a schedule. `plan` holds the steps that are left, the running one first."""

    reads_rules = False

    def __init__(self, task: Task, episode: Episode) -> None:
        self.task, self.settings = task, planning_of(task)
        for key in ("engine", "optimal"):
            if getattr(self.settings, key):
                raise task.planning[key].error(f"`{key}` is for `achieve`; `take_orders` has a search of its own")
        self.plan: Sequence[Op] = ()
        self._setbacks = Setbacks()
        self._roles: dict[tuple[Model, frozenset[Call]], Roles] = {}
        self._expected: int | None = None
        self._considered: set[int | str] = set()
        self._served: list[OpenOrder] = []
        self._late = 0
        self._handled: set[str] = set()
        self._budget = Budget(math.inf)
        self._repriced: Domain | None = None

    def take_over(self, earlier: "Dispatcher") -> None:
        """Keep the count of failures and, if the model is the same and no order is new to it, the plan."""
        self._setbacks = earlier._setbacks
        self._handled = earlier._handled & {name for order in self.task.orders for name in order.names}
        if earlier.task.model is self.task.model and not self.task.model.facts.hidden:
            self._roles, by_id = earlier._roles, {order.id: order for order in self.task.orders}
            ended = [order for order in earlier._served if order.id not in by_id]
            if by_id.keys() <= earlier._considered and all(o.goal.holds(earlier._expected or 0) for o in ended):
                self.plan, self._expected, self._considered = earlier.plan, earlier._expected, earlier._considered
                self._served = [by_id[order.id] for order in earlier._served if order.id in by_id]
                self._late = earlier._late

    def reprice(self, price: Price) -> None:
        """Schedule with other costs than the declared ones from now on."""
        self._repriced, self._roles, self.plan = repriced(self._declared_domain(), price), {}, ()
        self._setbacks.are_priced = True

    def choose(self, situation: Situation) -> Choice:
        """Offer the plan's next step, after scheduling anew if the plan no longer does what it did."""
        state = situation.state
        self._budget, why = Budget(self.settings.seconds, situation.is_halted), "the plan holds"
        if not self._holds(state, situation.time):
            why = "planned"
            try:
                self._schedule(state, situation.time, self._setbacks.avoided())
            except Impossible:
                if (hopeless := self._setbacks.hopeless()) == self._setbacks.avoided():
                    raise
                self._schedule(state, situation.time, hopeless)
        self._expected = state
        first, *rest = (self._domain().label(op.action) for op in self.plan)
        orders = ", ".join(str(order.id) for order in self._served)
        return Choice(first, f"{why}: {counted(len(self.plan), 'step')} to go, for order {orders}", plan=rest)

    def learn(self, step: Step) -> None:
        """Move on after a success, and count a failure against its action."""
        op = self.plan[0]
        self._setbacks.note(op.action[:2], step)
        if step.outcome == "succeeded" and self._expected is not None:
            self.plan, self._expected = self.plan[1:], op.apply(self._expected)
            self._handled.update(op.action.objects)

    def _holds(self, state: int, time: float) -> bool:
        avoided, numbers = self._setbacks.avoided(), self.task.model.facts.numbers
        if not (self.plan and self._served) or self._expected is None or (state ^ self._expected) & ~numbers:
            return False
        if any(op.action[:2] in avoided for op in self.plan):
            return False
        scheduler = Scheduler(self._served, self._roles_without(avoided, state), state, time)
        end = scheduler.follow(scheduler.start, self.plan)
        is_whole = end is not None and math.inf not in end.finishes and scheduler.is_safe(end.state)
        return end is not None and is_whole and scheduler.late(end) <= self._late

    def _roles_without(self, banned: frozenset[Call], state: int) -> Roles:
        model = self.task.model
        if (model, banned) not in self._roles:
            self._roles = {(model, banned): Roles(model, self._domain().actions, banned, state)}
        return self._roles[model, banned]

    def _domain(self) -> Domain:
        return self._repriced or self._declared_domain()

    def _declared_domain(self) -> Domain:
        """Give the domain in which a look finds what any of the orders hopes for."""
        goal = copy(self.task.goal)
        goal.formula = All(rest=tuple(order.goal.formula for order in self.task.orders))
        return self.task.once(Domain, lambda: domain_of(replace(self.task, goal=goal, cache={})))

    def _horizon(self, time: float) -> list[OpenOrder]:
        """Pick the orders to schedule: by priority, then those that can still be in time, by deadline."""
        ranked = sorted(self.task.orders, key=lambda order: (-order.priority, order.deadline < time, order.deadline))
        return ranked[:HORIZON] + self._under_way(ranked[HORIZON:])[:HORIZON]

    def _under_way(self, orders: Sequence[OpenOrder]) -> list[OpenOrder]:
        """Keep the orders that have an object to themselves which a step has handled."""
        shared = Counter(name for order in self.task.orders for name in order.names)
        return [each for each in orders if any(shared[name] == 1 for name in each.names & self._handled)]

    def _schedule(self, state: int, time: float, banned: frozenset[Call]) -> None:
        orders = self._horizon(time)
        scheduler = Scheduler(orders, self._roles_without(banned, state), state, time)
        best = scheduler.best(self._budget.check_halted)
        left_out = [number for number, finish in enumerate(best.finishes) if finish == math.inf]
        top = [number for number, order in enumerate(orders) if order.priority == orders[0].priority]
        if 0 in left_out or (len(top) < len(orders) and all(map(scheduler.is_held_up, top))):
            best = self._searched(scheduler, best, [each for each in top if each in left_out or not each], banned)
        self.plan, self._late = best.steps, scheduler.late(best)
        self._served = [order for order, finish in zip(orders, best.finishes, strict=True) if finish < math.inf]
        self._considered = {order.id for order in self._served}

    def _searched(self, scheduler: Scheduler, known: Schedule, group: list[int], banned: frozenset[Call]) -> Schedule:
        """Serve the most urgent order by the general search: alone, or with others if that is better or needed."""
        first, *others = orders = scheduler.orders
        answer = self._search(scheduler, [first], banned)
        if answer.status != "solved":
            if known.finishes[0] < math.inf:
                return known
            raise Impossible(first, no_plan(answer, self.task.model, self._setbacks.causes(banned)))
        plans = [answer.plan]
        alone = self._followed(scheduler, answer.plan)
        blocked = [each for each in others[:_MAX_JOINT] if not self._is_possible(each, alone.state)]
        for joint in ([orders[number] for number in group[:_MAX_JOINT]], [first, *blocked]):
            plans += [self._search(scheduler, joint, banned).plan] if len(joint) > 1 else []
        options = [known, *(self._followed(scheduler, plan) for plan in plans if plan)]
        safe = [each for each in options if each.steps and (each is known or scheduler.is_safe(each.state))]
        if not safe and scheduler.refills:
            refilling = self._search(scheduler, [first], banned, scheduler.refills).plan
            safe = [self._followed(scheduler, refilling)] if refilling else []
        if not safe and (self.task.expects_orders or len(self.task.orders) > 1):
            raise Impossible(first, "it would leave the robot with no way to refill what it uses up")
        return min(safe or options[1:], key=lambda each: self._worth(scheduler, each, blocked))

    def _worth(self, scheduler: Scheduler, schedule: Schedule, blocked: Sequence[OpenOrder]) -> list[float]:
        """Rank a schedule: by the orders that it shuts out, the first order, lateness, and the time an order."""
        pairs = zip(scheduler.orders, schedule.finishes, strict=True)
        done = {order: finish for order, finish in pairs if finish < math.inf}
        peers = [finish for order, finish in done.items() if order.priority == scheduler.orders[0].priority]
        shut_out = sum(order not in done and not self._is_possible(order, schedule.state) for order in blocked)
        pace = (max(peers) - scheduler.start.time) / len(peers) if peers else math.inf
        return [shut_out, scheduler.orders[0] not in done, scheduler.late(schedule), pace]

    def _followed(self, scheduler: Scheduler, plan: Iterable[Op]) -> Schedule:
        schedule = scheduler.follow(scheduler.start, plan)
        assert schedule is not None
        return schedule

    def _is_possible(self, order: OpenOrder, state: int) -> bool:
        return self._solve([order], order.goal.formula, state, frozenset(), effort=0).status != "no_plan"

    def _search(
        self,
        scheduler: Scheduler,
        orders: Sequence[OpenOrder],
        banned: frozenset[Call],
        refills: Sequence[Sequence[Refill]] = (),
    ) -> SearchResult:
        """Plan for some orders and, after them, to stand ready for one of each list of refills."""
        numbers, state = self.task.model.facts.numbers, scheduler.start.state
        ready = [
            join(Some, (join(All, [relaxed_precondition(way.op, numbers), *way.reserves(state)]) for way in ways))
            for ways in refills
        ]
        goal = join(All, [*(order.goal.formula for order in orders), *ready])
        return self._solve(orders, goal, state, banned)

    def _solve(
        self, orders: Sequence[OpenOrder], goal: Formula, state: int, banned: frozenset[Call], effort: int = QUICK
    ) -> SearchResult:
        """Search all the actions. With numbers that may never end, so it is brief where the orders' own answer."""
        whole, own = self._domain(), None
        problem = Problem(Domain(whole.actions, goal, whole.predicates), state & (1 << whole.width) - 1, banned)
        if whole.has_numbers:
            goals, begun = ([o.goal.formula for o in each] for each in (orders, self._under_way(self.task.orders)))
            actions = self._roles_without(banned, state).narrowed(goals, begun, state)
            own = solve_blind(Problem(Domain(actions, goal, whole.predicates), problem.start), self._budget)
        if own is None:
            is_optional = whole.has_numbers and len(orders) > 1
            return solve(problem, self._budget.within(BRIEF_WORK) if is_optional else self._budget, effort=effort)
        if own.plan and not effort:
            return own
        answers = solve(problem, self._budget.within(BRIEF_WORK), effort=effort), own
        settled = [each for each in answers if each.status != "out_of_budget"]
        return min(settled, key=lambda each: (each.status != "solved", cost_of(each.plan)))
