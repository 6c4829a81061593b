"""Letting orders into a run's world as their time comes, and dropping the objects that nothing needs any more."""

from collections.abc import Iterator, Sequence

from errandry.declarations import Object
from errandry.errors import InputError
from errandry.logic.inertness import inert_objects
from errandry.logic.rebuilding import Change, statements_about
from errandry.logic.statements import Statements
from errandry.logic.syntax import Expression, mentioned_terms
from errandry.logic.vocabulary import canonical
from errandry.orders.book import OrderBook, read_contents
from errandry.orders.order import Order
from errandry.reading.entry import Entry
from errandry.runtime.context import Context
from errandry.runtime.world import change_world, objects_in_use


class Admission:
    """What a context calls before each tick, if its mission takes orders.

    A dropped object's facts are kept aside, and an order that names it brings it back.

    Args:
        watched: The mission's conditions, whose values must not change when an object is dropped.
    """

    def __init__(self, context: Context, book: OrderBook, watched: Sequence[Expression]) -> None:
        self._context, self._book, self._watched = context, book, watched
        self._goals: dict[Order, Expression] = {}
        self._brought: dict[Object, tuple[Order, Statements]] = {}
        self._dropped: dict[str, Object] = {}
        self._kept_facts: dict[str, Statements] = {}
        self._tick = -1

    def __call__(self) -> None:
        """Take the messages that have come. A record notes at which tick, so it looks only once in each."""
        context, book = self._context, self._book
        if self._tick != context.ticks:
            self._tick = context.ticks
            book.is_fed = context.channel.recall("order feeds", lambda: book.feeds > 0)  # first, or one may slip by
            count = context.channel.recall("orders", book.messages.__len__)
            arriving: list[Order] = []
            for order, is_cancelled in book.due(count, context.time):
                if order.outcome == "open" and is_cancelled:
                    book.end(order, "cancelled", context.time)
                arriving += [] if is_cancelled else [order]
            if arriving := [order for order in arriving if order.outcome == "open"]:
                self._admit(arriving)
        context.deadline = min(context.deadline, book.next_time)

    def dropped_facts(self) -> list[str]:
        """Name what was true of the dropped objects, but for what no skill changes."""
        fixed = self._context.model.grounder.fixed
        atoms = (atom for each in self._kept_facts.values() for atom in each.true if atom.predicate not in fixed)
        return list(dict.fromkeys(map(str, atoms)))

    def _admit(self, orders: Sequence[Order]) -> None:
        """Admit them with one change of the world or, if that fails, one by one."""
        try:
            self._bring_in(orders)
        except InputError as error:
            if len(orders) == 1:
                self._book.end(orders[0], "impossible", self._context.time, error.cause)
            for half in (orders[: len(orders) // 2], orders[len(orders) // 2 :]) if len(orders) > 1 else ():
                self._admit(half)
            return
        for order in orders:
            self._book.admit(order)

    def _bring_in(self, orders: Sequence[Order]) -> None:
        world = self._context.model.vocabulary
        self._goals = {order: self._goals[order] for order in self._book.open}
        added: dict[str, Object] = {}
        told: list[Statements] = []
        brought: dict[Object, tuple[Order, Statements]] = {}
        for order in orders:
            entry = Entry.of(order.text.model_dump(), order.where)
            objects, facts, goal = read_contents(entry, world, self._dropped | added if added else self._dropped)
            for each in objects:
                if world.find(each) not in (None, *self._brought):
                    raise InputError(f"there is already a {type(world.find(each)).__name__} named '{each}'")
            order.names = frozenset([*objects, *mentioned_terms(goal), *facts.names()])
            self._goals[order] = goal
            added |= {canonical(each): each for each in objects}
            revived = [each for key, each in self._revived(order) if key not in added]
            added |= {canonical(each): each for each in revived}
            told += [*(self._kept_facts[each] for each in revived), facts]
            brought |= {each: (order, statements_about(each, facts)) for each in (*objects, *revived)}
        if added or any(map(any, told)):
            self._change(list(added.values()), told, {**self._brought, **brought})

    def _revived(self, order: Order) -> Iterator[tuple[str, Object]]:
        keys = sorted(map(canonical, order.names))
        return ((key, self._dropped[key]) for key in keys if key in self._dropped)

    def _change(
        self, added: list[Object], told: list[Statements], brought: dict[Object, tuple[Order, Statements]]
    ) -> None:
        context = self._context
        known = context.knowledge.statements()
        spent = [each for each in self._spent(known) if each not in added]
        urgency = {each: order.priority for each, (order, _) in brought.items()}
        change_world(
            context, Change(added, [*spent, *(each for each in added if each in self._brought)], told, urgency)
        )
        for each in added:
            self._dropped.pop(canonical(each), None)
            self._kept_facts.pop(each, None)
        for each in spent:
            self._dropped[canonical(each)], self._kept_facts[each] = each, statements_about(each, known)
        self._brought = {each: origin for each, origin in brought.items() if context.model.vocabulary.find(each)}

    def _spent(self, known: Statements) -> list[Object]:
        """Find the objects to drop. Of an order that was not done, those are only the ones that nothing has touched."""
        context = self._context
        needed = objects_in_use(context).union(*(order.names for order in self._goals))
        needed |= context.model.vocabulary.awaited_named
        ended = [
            each
            for each, (order, first) in self._brought.items()
            if each not in needed and context.model.vocabulary.find(each)
            if order.outcome == "done" or set(statements_about(each, known).true) == set(first.true)
        ]
        conditions = [*self._watched, *self._goals.values()]
        return inert_objects(ended, context.model, context.knowledge.for_referee(), known, conditions)
