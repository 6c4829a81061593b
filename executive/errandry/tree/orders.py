"""The node that serves orders."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.robot import BARE_PERIOD
from errandry.errors import InputError
from errandry.logic.conditions import Condition, Goal
from errandry.logic.references import NoValue
from errandry.orders.book import OrderBook
from errandry.orders.order import Order
from errandry.runtime.context import Context
from errandry.runtime.late import Current, Late
from errandry.runtime.referee import judge_order
from errandry.runtime.results import Step
from errandry.selectors.base import Impossible, OpenOrder, Stuck, Task
from errandry.text import counted
from errandry.tree.achieve import Achieve
from errandry.tree.control import conclude


class TakeOrders(Achieve):
    """The `take_orders` node: an `achieve` whose task is the open orders.

    Args:
        serving: Makes the task for some open orders, with or without its rules.
    """

    def __init__(
        self,
        context: Context,
        task: Late[Task],
        own_selector: str | None,
        serving: Callable[[Sequence[OpenOrder], bool], Task],
        until: Late[Condition] | None,
        idle: Behaviour | None,
    ) -> None:
        super().__init__(context, task, own_selector)
        self.name = "take orders" + (f" until {until.first}" if until else "")
        self._serving, self._idle = serving, idle
        self._until = until and Current(context, until)
        self._goals: dict[Order, Goal] = {}
        self._goals_world = context.world
        self._made_for: tuple[object, ...] = ()
        self._served: Sequence[Order] = ()
        self._review: Generator[None, None, None] | None = None
        self._has_idled = False
        self.add_children([idle] if idle else [])
        self._written_children = len(self.children)

    @property
    def _book(self) -> OrderBook:
        assert self.context.orders is not None
        return self.context.orders

    def initialise(self) -> None:
        """Start with no idle spell behind it."""
        super().initialise()
        self._has_idled = False

    def tick(self) -> Iterator[Behaviour]:
        """Serve the open orders, or wait for one."""
        context, idle = self.context, self._idle
        if self.status != Status.RUNNING:
            self.initialise()
            self.status = Status.RUNNING
        if self._leaf is None:
            self._close_those_done()
        if not context.is_committed(self):
            if (status := self._ending()) is not None:
                yield conclude(self, status)
                return
            if self._leaf is not None:
                self._make_way()
            elif idle and idle.status == Status.RUNNING and self._book.open:
                context.halt(idle, "an order came")
        is_idling = idle is not None and idle.status == Status.RUNNING
        if not is_idling and (self._leaf is not None or self._book.open):
            self._has_idled = False
            yield from super().tick()
            return
        self._stop_deliberating()
        if idle and not self._has_idled:
            yield from idle.tick()
            self._has_idled = idle.status != Status.RUNNING
        if self._has_idled or not idle:
            self._wait()
        yield self

    def stop(self, new_status: Status = Status.INVALID) -> None:
        """Halt the idle node too."""
        if self._idle and self._idle.status == Status.RUNNING:
            self._idle.stop(Status.INVALID)
        super().stop(new_status)

    def _ending(self) -> Status | None:
        context, book = self.context, self._book
        if self._until is None:
            if book.open or book.expects_more or (self._leaf is not None and self._leaf.call is not None):
                return None
            self._halt_children("no order is left")
            lost = [order for order in book.arrived if order.outcome == "impossible"]
            reason = f"{counted(len(lost), 'order')} could not be done" + "".join(
                f"; {o}: {o.reason}" for o in lost[:3]
            )
            return context.fail(("impossible",), lambda: reason, context.place_of(self)) if lost else Status.SUCCESS
        try:
            if not context.knowledge.holds(self._until.get()):
                return None
        except NoValue:
            return None
        except InputError as error:
            return context.fail_for_value(error, context.place_of(self))
        self._halt_children(f"{self._until.latest} holds")
        self._close_those_done()
        return Status.SUCCESS

    def _halt_children(self, reason: str) -> None:
        for child in filter(None, (self._idle, self._leaf)):
            if child.status == Status.RUNNING:
                self.context.halt(child, reason)

    def _wait(self) -> None:
        """Leave no step. While only a pipe can bring work, a simulated clock keeps to the wall."""
        context, book = self.context, self._book
        if book.is_fed and not (context.backend.is_real or context.replaying or book.next_time < float("inf")):
            time.sleep(BARE_PERIOD)
        else:
            context.wait(self)

    def _close_those_done(self) -> None:
        context = self.context
        if self._goals_world != context.world:
            self._goals, self._goals_world = {}, context.world
        for order in self._book.open:
            try:
                if order not in self._goals:
                    self._goals[order] = context.compiled(lambda model, _: model.goal(order.goal))  # noqa: B023
            except InputError as error:
                self._book.end(order, "impossible", context.time, error.cause)
                continue
            if context.knowledge.holds(self._goals[order]):
                judge_order(order, self._goals[order], context)
                self._book.end(order, "done", context.time)

    def _current_task(self) -> Task:
        book = self._book
        if (now := (book.open, self.context.revision)) != self._made_for:
            self._goals = {order: self._goals[order] for order in book.open}
            orders = [
                OpenOrder(each.id, goal, each.priority, each.deadline, each.names, each.where)
                for each, goal in self._goals.items()
            ]
            task = self._serving(orders, self.selector.reads_rules)
            self._made = replace(task, expects_orders=self._until is not None or book.expects_more)
            self._made_for = now
        self._served = book.open
        return self._made

    def _decide(self) -> Status | None:
        """Where an `achieve` would end, go on to the other orders."""
        while (status := super()._decide()) is Status.SUCCESS:
            self._close_those_done()
            if not self._book.open:
                self.context.unsettled = True
                return Status.RUNNING
        return status

    def _give_up(self, stuck: Stuck, setback: Step | None) -> Status:
        culprit = stuck.order if isinstance(stuck, Impossible) else self.task.orders[0]
        order = next(each for each in self._served if each.id == culprit.id)
        self._book.end(order, "impossible", self.context.time, self._explain(culprit.goal, stuck, setback))
        return Status.SUCCESS

    def _make_way(self) -> None:
        """If a more urgent order has come or one is cancelled, halt the call unless it would still be chosen."""
        if self._review is None and self._is_overtaken():
            self._review = self._reconsider()
        if self._review is not None and next(self._review, True):
            self._review = None

    def _is_overtaken(self) -> bool:
        now, before = self._book.open, self._served
        if now is before:
            return False
        return any(order.outcome == "cancelled" for order in before) or any(
            order.priority > max(each.priority for each in before) for order in now[:1]
        )

    def _reconsider(self) -> Generator[None, None, None]:
        leaf, before = self._leaf, self._served
        assert leaf is not None
        while self._is_overtaken():
            is_cancelled = any(order.outcome == "cancelled" for order in before)
            self._close_those_done()
            if self._book.open and not self._is_overtaken():
                return
            if self._book.open and leaf.call is not None and self._adopt_task() is None:
                state = self.context.knowledge.current()
                try:
                    choice = yield from self._runner.ask(self._question(state, False, None))
                except Stuck as stuck:
                    self._give_up(stuck, None)
                    self._served = before
                    continue
                called = leaf.call.action.ground[:2]
                if any(each.ground[:2] == called for each in choice.request.fitting(state)):
                    self.plan, self._teacher = tuple(choice.plan), self.selector
                    return
            self.context.halt(leaf, "its order was cancelled" if is_cancelled else "a more urgent order came")
            super()._retire()
            return

    def _retire(self) -> None:
        review, self._review = self._review, None
        if review is not None:
            review.close()
        super()._retire()
