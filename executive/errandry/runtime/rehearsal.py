"""A run in which the caller, not a selector, chooses the skills of one `achieve` node. Training is built on it."""

import math

from py_trees.common import Status

from errandry.errors import InputError
from errandry.logic.model import Request
from errandry.mission.loader import Mission
from errandry.runtime.context import LimitReached
from errandry.runtime.results import Step
from errandry.runtime.run import Stage
from errandry.selectors.base import Choice, Selector, Situation, Task
from errandry.tree.leaves import SkillLeaf


class _Reached(BaseException):
    """The tree has come to the node. It passes through the handlers that catch a selector's errors."""


class _Handover(Selector):
    is_quick = True

    def choose(self, situation: Situation) -> Choice:
        raise _Reached


class Rehearsal:
    """Runs the mission's tree until task number `index` is first asked for a skill, and stops there.

    The other `achieve` nodes on the way follow their hand rules or script, or else the planner. If the tree never
    asks, as when it has no `achieve`, the rehearsal starts where the mission does.
    """

    def __init__(self, mission: Mission, index: int = 0, backend: str | None = None, seed: int = 0) -> None:
        stage = Stage(mission, backend, seed)
        if not stage.program.tasks:
            raise InputError(
                "the mission has no goal and no `achieve`, so there is nothing to choose", mission.file.where
            )
        self.program = stage.program
        self.task = stage.program.tasks[index]

        def make_selector(task: Task, own: str | None) -> Selector:
            return _Handover() if task is self.task else stage.selector(task, task.untrained_selector)

        self.context = stage.context(make_selector)
        self.context.attach(stage.start_backend(), self.program.hidden)
        if mission.file["tree"].data is not None and not self._approach():
            self.close()
            self.context = stage.context(make_selector)
            self.context.attach(stage.start_backend(), self.program.hidden)
        self.first_step = len(self.context.steps)
        self.context.max_skills = math.inf
        self._leaves: dict[Request, SkillLeaf] = {}

    @property
    def state(self) -> int:
        """The facts now."""
        return self.context.knowledge.current()

    @property
    def out_of_time(self) -> bool:
        """Whether the mission's limit on seconds has passed."""
        return self.context.time >= self.program.max_seconds

    def call(self, request: Request) -> Step:
        """Run one call to its end, or to the mission's limit on seconds."""
        context = self.context
        if (leaf := self._leaves.get(request)) is None:
            leaf = self._leaves[request] = SkillLeaf(context, request, self.task.where)
        context.unsettled = False
        while leaf.update() == Status.RUNNING and not self.out_of_time:
            context.advance_world(self.program.max_seconds)
        context.halt(leaf, "the limit on seconds was reached")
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

    def _approach(self) -> bool:
        context, root = self.context, self.program.root(self.context)
        try:
            while context.tick_tree(root) == Status.RUNNING and not self.out_of_time:
                context.advance_world(self.program.max_seconds)
        except LimitReached:
            pass
        except _Reached:
            for call in list(context.running):
                call.halt("training took over")
            return True
        return False
