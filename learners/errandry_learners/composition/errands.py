"""The executive's side of an errand, for robots that are stepped in a batch."""

from collections.abc import Mapping
from typing import Any

from py_trees.common import Status

from errandry.backends.base import Backend
from errandry.declarations import Failed, Ticks
from errandry.logic.actions import Action
from errandry.runtime.context import Context
from errandry.selectors.base import Selector, Stuck, Task
from errandry.tree.leaves import SkillLeaf


class _ReportedBackend(Backend):
    """A backend on which a call lasts one tick, and ends as the batch has reported by then."""

    time = 0.0
    failure, found, sighted = "", False, 0

    def perform(self, action: Action, options: Mapping[str, Any], faulty: bool) -> Ticks:
        yield
        if self.failure:
            raise Failed(self.failure)
        self.sighted = self.sighted | action.observes if self.found else self.sighted & ~action.observes

    def step(self, until: float) -> None:
        """Leave it to the batch."""

    def observe(self, state: int, facts: int) -> int:
        return state & ~facts | self.sighted & facts


class Errand:
    """One robot's run, and the selector that chooses its calls. `action` is the latest call's."""

    action: Action

    def __init__(self, task: Task, selector: Selector) -> None:
        self.task, self.selector = task, selector
        self.context, self._backend = Context(task.model), _ReportedBackend()
        self.context.attach(self._backend)
        selector.begin()

    @property
    def state(self) -> int:
        """The facts now."""
        return self.context.knowledge.current()

    def choose(self) -> bool:
        """Start the next call. Give False if the selector has none that can start."""
        try:
            request = self.selector.choose(self.context.situation()).request
        except Stuck:
            return False
        self._leaf = SkillLeaf(self.context, request, self.task.where)
        if has_started := self.context.tick(self._leaf) is Status.RUNNING:
            self.action = self.context.running[0].action
        return has_started

    def conclude(self, failure: str, found: bool) -> None:
        """End the call, with the reason for its failure, if any, and whether a search found its target."""
        self._backend.failure, self._backend.found = failure, found
        self.context.tick(self._leaf)
        self.selector.learn(self.context.steps[-1])
