"""A run's orders: accepting them from any thread, and handing them to the tick when their time has come."""

import heapq
import itertools
import math
import threading
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from errandry.declarations import Object
from errandry.errors import InputError, Where, blaming
from errandry.logic.parser import parse_condition
from errandry.logic.statements import Statements, read_facts
from errandry.logic.syntax import Expression
from errandry.logic.vocabulary import Vocabulary, canonical
from errandry.orders.order import Cancellation, Order, OrderId, OrderOutcome, OrderText, read_message
from errandry.reading.entry import Entry
from errandry.robot import TIME_TOLERANCE
from errandry.text import composed


class Contents(NamedTuple):
    """An order, parsed."""

    objects: list[Object]
    facts: Statements
    goal: Expression


def read_contents(entry: Entry, world: Vocabulary, others: dict[str, Object]) -> Contents:
    """Parse an order, which may name the world's objects, its own, and some `others`."""
    own: dict[str, Object] = {}
    vocabulary = replace(world, objects=cast(dict[str, Object], ChainMap(own, world.objects, others)), awaited={})
    for type_name, names in entry["objects"].parts.items():
        with blaming(names.where):
            kind = world.kind(type_name)
        for name in names:
            if canonical(name.data) in own or not name.data:
                raise name.error(f"the order brings '{name.data}' twice" if name.data else "an object needs a name")
            own[canonical(name.data)] = kind(composed(name.data))
    facts = read_facts(entry["facts"], vocabulary, may_deny=True)
    with blaming(entry["goal"].where):
        return Contents(list(own.values()), facts, parse_condition(entry["goal"].data, vocabulary, {}))


class OrderBook:
    """Every order of one run. Only `submit` and `cancel` may be called outside the tick's thread.

    Attributes:
        messages: The orders and cancellations that it has accepted, in turn. The first `own` are the mission's.
        on_message: Each is given a message before it counts as accepted, and may raise to refuse it.
        on_change: Each is called with an order that arrives or ends.
        arrived: The orders whose time has come, and `open` those of them that have not ended.
        owners: The order that brings each object, by the object's name.
        feeds: The number of pipes that may still bring orders. `is_fed` is what the tick last saw of that.
        is_served: Whether a page is served, through which orders may come.
    """

    def __init__(self, vocabulary: Callable[[], Vocabulary]) -> None:
        self.messages: list[OrderText | Cancellation] = []
        self.on_message: list[Callable[[dict[str, Any]], None]] = []
        self.on_change: list[Callable[[Order], None]] = []
        self.arrived: list[Order] = []
        self.open: list[Order] = []
        self.owners: dict[str, Order] = {}
        self.feeds = self.own = 0
        self.is_fed = self.is_served = self._is_closed = False
        self._vocabulary = vocabulary
        self._lock = threading.RLock()
        self._by_id: dict[str, Order] = {}
        self._promised: dict[str, Object] = {}
        self._schedule: list[tuple[float, int]] = []
        self._taken = self._coming = 0

    def submit(self, entry: Entry) -> Order:
        """Accept an order or a cancellation and give the order, or raise `InputError` with the cause."""
        message = read_message(entry)
        with self._lock:
            if self._is_closed:
                raise InputError("the run has ended, so it takes no more orders")
            if isinstance(message, OrderText):
                self._check(entry, message)
            elif str(message.cancel) not in self._by_id:
                raise entry["cancel"].error(f"there is no order with the id '{message.cancel}' to cancel")
            for listener in self.on_message:
                listener(message.model_dump(exclude_defaults=True))
            return self._enter(message, entry.where)

    def cancel(self, id: OrderId) -> None:
        """Withdraw an order."""
        with self._lock:
            if not self._is_closed:
                self.submit(Entry.of({"cancel": id}, Where("cancel")))

    def restore(self, entry: Entry) -> None:
        """Take a message of a record again. What it names may not have been discovered yet, so that is not checked."""
        message = read_message(entry)
        if isinstance(message, Cancellation) and str(message.cancel) not in self._by_id:
            raise entry.error("it cancels an order that the record does not have")
        with blaming(entry.where):
            self._enter(message, entry.where)

    @contextmanager
    def holding(self) -> Iterator[list[dict[str, Any]]]:
        """Give the messages so far that are not the mission's own, and accept no other until the block ends."""
        with self._lock:
            yield [each.model_dump(exclude_defaults=True) for each in self.messages[self.own :]]

    def _enter(self, message: OrderText | Cancellation, where: Where) -> Order:
        if isinstance(message, Cancellation):
            order = self._by_id[str(message.cancel)]
        else:
            numbers = (number for number in itertools.count(len(self._by_id) + 1) if str(number) not in self._by_id)
            id = next(numbers) if message.id is None else message.id
            order = self._by_id[str(id)] = Order(id, message, where, partial(self.cancel, id))
            for type_name, names in message.objects.items():
                for name in names:
                    self._promised[canonical(name)] = self._vocabulary().kind(type_name)(composed(name))
                    self.owners[canonical(name)] = order
            message = message.model_copy(update={"id": id})
        self.messages.append(message)
        return order

    def _check(self, entry: Entry, order: OrderText) -> None:
        world = self._vocabulary()
        if order.id is not None and str(order.id) in self._by_id:
            raise entry["id"].error(f"there is already an order with the id '{order.id}'")
        for name in (name for names in entry["objects"] for name in names):
            owner = self.owners.get(canonical(name.data))
            if owner is None and (twin := world.find(name.data)) is not None:
                raise name.error(f"there is already a {type(twin).__name__} named '{twin}'; leave it out of `objects`")
            if owner is not None and owner.outcome != "done":
                raise name.error(f"order {owner.id} brings '{name.data}' and is not done; leave it out of `objects`")
        read_contents(entry, world, self._promised)

    @property
    def next_time(self) -> float:
        """When the next message is due."""
        return self._schedule[0][0] if self._schedule else math.inf

    @property
    def expects_more(self) -> bool:
        """Whether an order is still to come, or a pipe is open."""
        return self._coming > 0 or self.is_fed

    def due(self, count: int, now: float) -> Iterator[tuple[Order, bool]]:
        """Schedule the first `count` messages, and give the order of each that is due, with whether it is cancelled."""
        for number in range(self._taken, count):
            heapq.heappush(self._schedule, (max(self.messages[number].at, now), number))
            self._coming += isinstance(self.messages[number], OrderText)
        self._taken = count
        while self.next_time <= now + TIME_TOLERANCE:
            message = self.messages[heapq.heappop(self._schedule)[1]]
            order = self._by_id[str(message.id if isinstance(message, OrderText) else message.cancel)]
            if order.submitted is None:  # one that is cancelled before its time arrives only to be listed
                order.submitted, self._coming = now, self._coming - 1
                self.arrived.append(order)
            yield order, isinstance(message, Cancellation)

    def admit(self, order: Order) -> None:
        """Open an order whose objects and facts have joined the world."""
        self.open = sorted([*self.open, order], key=lambda each: -each.priority)
        self._announce(order)

    def end(self, order: Order, outcome: OrderOutcome, now: float, reason: str = "") -> None:
        """Give an order its outcome."""
        order.outcome, order.finished, order.reason = outcome, now, reason
        order.late = outcome == "done" and order.is_overdue(now)
        self.open = [each for each in self.open if each is not order]
        self._announce(order)

    def close(self, now: float) -> Sequence[Order]:
        """Refuse further orders, and list those that have come, with any that the tick has not seen yet."""
        with self._lock:
            self._is_closed = True
        self.arrived += [each for each in self._by_id.values() if each.submitted is None and each.text.at <= now]
        for order in self.arrived:
            order.submitted = now if order.submitted is None else order.submitted
            order.late |= order.outcome == "open" and order.is_overdue(now)
        return self.arrived

    def _announce(self, order: Order) -> None:
        for listener in self.on_change:
            listener(order)
