"""Plugins' own py_trees nodes: the reasons for which they fail, and what they answer when a record is played back."""

from functools import partial
from typing import Any

from py_trees import behaviours, composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.runtime.context import Context
from errandry.runtime.observer import Observer
from errandry.runtime.results import Failure

_PLAIN = (
    composites.Sequence,
    composites.Selector,
    decorators.Retry,
    decorators.Repeat,
    decorators.PassThrough,
    behaviours.Success,
)
"""Those that do nothing of their own, and fail only when a child does."""
_PY_TREES_OWN = frozenset(vars(behaviours.Success("")))


def adopt_foreign_nodes(root: Behaviour, context: Context) -> dict[Behaviour, "ForeignNode"]:
    """Prepare the nodes of a tree that are not errandry's, and give its leaves and decorators among them."""
    foreign = [node for node in root.iterate() if _is_foreign(type(node))]
    if foreign:
        context.observers.append(_Reasons(context, set(foreign)))
    return {node: ForeignNode(node, context) for node in foreign if not isinstance(node, composites.Composite)}


def _is_foreign(kind: type[Behaviour]) -> bool:
    return kind not in _PLAIN and not kind.__module__.startswith("errandry.")


class _Reasons(Observer):
    """The observer that gives a foreign node's failure a reason: that of its child that has just failed, or its own."""

    visits_nodes = True

    def __init__(self, context: Context, foreign: set[Behaviour]) -> None:
        self._context, self._foreign = context, foreign
        self._latest: Failure | None = None
        self._of_children: dict[Behaviour | None, tuple[int, Failure | None]] = {}

    def on_visit(self, node: Behaviour) -> None:
        context = self._context
        tick, inherited = self._of_children.pop(node, (-1, None))
        if node.status is Status.FAILURE:
            if node in self._foreign and context.failure is self._latest:
                context.failure = inherited if tick == context.ticks else self._own(node)
            self._of_children[node.parent] = context.ticks, context.failure
        self._latest = context.failure

    def _own(self, node: Behaviour) -> Failure:
        message = str(node.feedback_message or "")
        text = f"{node.name} failed" + (f": {message}" if message else "")
        return Failure((message, "node") if message else ("node",), lambda: text, self._context.place_of(node))


class ForeignNode:
    """A stand-in for a node's `initialise`, `update` and `terminate`, so that a played-back record skips them.

    py_trees' own decorators do run, since they act on nothing and keep the tree's position.

    Attributes:
        began: When the node was last entered, on the mission's clock.
    """

    def __init__(self, node: Behaviour, context: Context) -> None:
        self.began = 0.0
        self._is_stock_decorator = type(node).__module__ == decorators.__name__
        self._node, self._context, self._key = node, context, context.new_key("node")
        self._initialise, self._update, self._terminate = node.initialise, node.update, node.terminate
        self._is_skipped = False
        self._first_attributes: dict[str, Any] | None = None
        vars(node).update(initialise=self.initialise, update=self.update, terminate=self.terminate)
        if isinstance(node, decorators.EternalGuard):
            node.condition = partial(self._recall_condition, node.condition)

    def initialise(self) -> None:
        """Enter the node, unless it is being played back."""
        self.began = self._context.time
        self._first_attributes = self._first_attributes or dict(vars(self._node))
        self._is_skipped = self._context.replaying and not self._is_stock_decorator
        if not self._is_skipped:
            self._initialise()

    def update(self) -> Status:
        """Update the node, or recall how that went."""
        context = self._context
        ask = self._ask().copy if self._is_stock_decorator else self._ask
        status, *failure = context.channel.recall(self._key, ask)
        if failure and context.replaying:
            self._node.feedback_message, *own = failure
            if own:
                context.fail(tuple(own[1:]), lambda: own[0], context.place_of(self._node))
        return Status[status]

    def terminate(self, new_status: Status) -> None:
        """Leave the node, if it was really entered."""
        if not self._is_skipped:
            self._terminate(new_status)

    def changed_attributes(self) -> dict[str, Any]:
        """Give the node's own attributes that may have changed since it was set up."""
        first = self._first_attributes
        if first is None or self._is_stock_decorator:
            return {}
        return {
            key: value
            for key, value in vars(self._node).items()
            if key not in _PY_TREES_OWN and not (isinstance(value, int | float | str) and value is first.get(key))
        }

    def _ask(self) -> list[str]:
        """Give the status and, with a failure, the node's message and any reason and codes that it gave the context."""
        if self._is_skipped:  # it was running when the record ended, and starts anew
            self._is_skipped = False
            self._initialise()
        earlier = self._context.failure
        status, failure = self._update(), self._context.failure
        if status is not Status.FAILURE:
            return [status.name if isinstance(status, Status) else Status.INVALID.name]
        own = [failure.explain(), *failure.codes] if failure and failure is not earlier else []
        return [status.name, str(self._node.feedback_message or ""), *own]

    def _recall_condition(self, condition: Any) -> bool:
        def ask() -> bool:
            value = condition()
            return value is not Status.FAILURE and bool(value)

        return self._context.channel.recall(f"{self._key} condition", ask)
