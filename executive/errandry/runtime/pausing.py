"""When a run should pause: on request, at a breakpoint, or after one step."""

from collections.abc import Mapping

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.runtime.context import Context
from errandry.runtime.observer import Observer


class Pausing(Observer):
    """The observer that lets no skill start while a pause is `wanted`. Its attributes may be set from any thread.

    Attributes:
        breakpoints: The ids of the nodes at whose entry it pauses.
        at: The breakpoint that it is paused at.
    """

    def __init__(self, context: Context, ids: Mapping[Behaviour, str]) -> None:
        self.wanted = False
        self.breakpoints: set[str] = set()
        self.at: str | None = None
        self._context = context
        self._ids = ids
        self._starts_left: int | None = None
        self._is_holding = False
        self._entered: set[Behaviour] = set()
        context.observers.append(self)

    def is_due(self) -> bool:
        """Tell whether to pause now. A record is played back first."""
        return self.wanted and not self._context.replaying

    def go_on(self, one_step: bool = False) -> None:
        """End the pause, for good or until the next skill is about to start."""
        self._starts_left = int(self._is_holding) if one_step else None
        self.at, self._is_holding, self.wanted = None, False, False

    def holds_back(self, leaf: Behaviour) -> bool:
        """Tell whether a skill that is ready must wait."""
        if self._context.replaying:
            return False
        node: Behaviour | None = leaf
        while self.breakpoints and node is not None:
            if node.status != Status.RUNNING:
                self._enter(node)
            node = node.parent
        if self._starts_left is not None:
            self.wanted |= self._starts_left == 0
            self._starts_left -= 1
        self._is_holding |= self.wanted
        return self.wanted

    def before_tick(self) -> None:
        """Note which of the nodes with a breakpoint have been entered already."""
        self.visits_nodes = bool(self.breakpoints) and not self._context.replaying
        self._entered = {
            node for node, id_ in self._ids.items() if id_ in self.breakpoints and node.status == Status.RUNNING
        }

    def on_visit(self, node: Behaviour) -> None:
        """Pause if a node with a breakpoint has been entered."""
        if node not in self._entered:
            self._enter(node)
        (self._entered.add if node.status == Status.RUNNING else self._entered.discard)(node)

    def _enter(self, node: Behaviour) -> None:
        if (id_ := self._ids.get(node)) in self.breakpoints:
            self.at, self.wanted = self.at or id_, True
