"""A run in which the caller, not a selector, chooses the skills of one `achieve` node. Training is built on it."""

import math

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.errors import InputError
from errandry.logic.actions import Request
from errandry.mission.loader import Mission
from errandry.runtime.context import LimitReached
from errandry.runtime.results import Step
from errandry.runtime.run import Run
from errandry.selectors.base import Choice, Selector, Situation, Task
from errandry.tree.leaves import SkillLeaf


class _Reached(BaseException):
    """The signal that the tree has come to the node. It passes through the handlers of a selector's errors."""


class _Handover(Selector):
    is_quick = True

    def __init__(self, task: Task) -> None:
        self._task = task

    def choose(self, situation: Situation) -> Choice:
        raise _Reached(self._task)


class Rehearsal(Run):
    """A run that follows the mission's tree until task number `index` is first asked for a skill, and stops there.

    The other `achieve` nodes on the way follow their hand rules or script, or else the planner. If the tree never
    asks, as when it has no `achieve`, the rehearsal starts where the mission does. `task` is as the node had it
    then, with the saved values and the orders so far. No more orders arrive.
    """

    def __init__(self, mission: Mission, index: int = 0, backend: str | None = None, seed: int = 0) -> None:
        super().__init__(mission, backend=backend, seed=seed)
        if not self.program.tasks:
            cause = "the mission has no goal and no `achieve`, so there is nothing to choose"
            raise InputError(cause, mission.file.where)
        self.task = self.program.tasks[index]
        self._start_backend()
        if (mission.file["tree"].data is not None or self.task.takes_orders) and not self._approach():
            self.close()
            self.context = self._new_context()
            self._start_backend()
        self.context.max_skills = math.inf
        self._leaves: dict[Request, SkillLeaf] = {}

    @property
    def facts(self) -> int:
        """The state now."""
        return self.context.knowledge.current()

    def make_selector(self, task: Task, own: str | None = None) -> Selector:
        """Make a selector that needs no training or, for the rehearsed task, one that hands over."""
        return (
            _Handover(task) if task.number == self.task.number else super().make_selector(task, task.untrained_selector)
        )

    def call(self, request: Request) -> Step:
        """Run one call to its end, or to the mission's limit on seconds."""
        if (leaf := self._leaves.get(request)) is None:
            leaf = self._leaves[request] = SkillLeaf(self.context, request, self.task.where)
        if not self._run_to_end(leaf):
            self.context.halt(leaf, "the limit on seconds was reached")
        assert leaf.step is not None
        return leaf.step

    def close(self) -> None:
        """Halt what is running, stop the robot and close the backend."""
        try:
            for call in list(self.context.running):
                call.halt("the rehearsal ended")
            self.context.backend.stop()
            if self.context.backend.is_real:
                self.context.backend.settle()
        finally:
            self.context.backend.close()

    def _run_to_end(self, node: Behaviour) -> bool:
        """Tick a node, and tell whether it ended within the mission's limits."""
        try:
            while self.context.tick(node) is Status.RUNNING:
                pass
        except LimitReached:
            return False
        return True

    def _approach(self) -> bool:
        self._build_tree()
        try:
            self._run_to_end(self.root)
        except _Reached as reached:
            self.task, self.context.before_tick = reached.args[0], None
            for call in list(self.context.running):
                call.halt("training took over")
            return True
        return False
