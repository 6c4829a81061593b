"""A run in which the caller, not a selector, chooses the skills of one `achieve` node. Training is built on it."""

import math
import random

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.errors import InputError
from errandry.logic.actions import Request
from errandry.mission.loader import Mission
from errandry.orders.order import OrderText
from errandry.runtime.context import LimitReached
from errandry.runtime.results import Step
from errandry.runtime.run import Run
from errandry.selectors.base import Choice, Selector, Situation, Task
from errandry.tree.achieve import Achieve
from errandry.tree.leaves import SkillLeaf


class _Reached(BaseException):
    """The signal that the tree has come to the node. It passes through the handlers of a selector's errors."""


class _Handover(Selector):
    is_quick = True

    def __init__(self, task: Task, reads_rules: bool) -> None:
        self._task, self.reads_rules = task, reads_rules

    def choose(self, situation: Situation) -> Choice:
        raise _Reached(self._task)


class Rehearsal(Run):
    """A run that follows the mission's tree until task number `index` is first asked for a skill, and stops there.

    The other `achieve` nodes on the way follow their hand rules or script, or else the planner. If the tree never
    asks, as when it has no `achieve`, the rehearsal starts where the mission does. Orders go on arriving only if
    the node takes them. In a world of an odd seed they are then shuffled among their times of arrival.

    Attributes:
        task: As the node had it when it was last asked, and `first_task` as it was before the run.
        is_over: Whether `follow` has found that the node will ask for nothing more.
    """

    def __init__(
        self, mission: Mission, index: int = 0, backend: str | None = None, seed: int = 0, reads_rules: bool = False
    ) -> None:
        super().__init__(mission, backend=backend, seed=seed)
        if not self.program.tasks:
            cause = "the mission has no goal and no `achieve`, so there is nothing to choose"
            raise InputError(cause, mission.file.where)
        self.task = self.first_task = self.program.tasks[index]
        self.is_over, self._reads_rules = False, reads_rules
        self._start_backend()
        if self.task.takes_orders and seed % 2:
            self._shuffle_orders(random.Random(f"orders {seed}"))
        has_tree = mission.file["tree"].data is not None or self.task.takes_orders
        if not (is_asked := has_tree and self._approach()) and has_tree:
            self.close()
            self.context = self._new_context()
            self._start_backend()
        if self.program.is_dynamic and not is_asked:
            self._build_tree()
        self.context.max_skills = math.inf
        self._leaves: dict[Request, SkillLeaf] = {}

    @property
    def facts(self) -> int:
        """The state now."""
        return self.context.knowledge.current()

    def make_selector(self, task: Task, own: str | None = None) -> Selector:
        """Make a selector that needs no training or, for the rehearsed task, one that hands over."""
        if task.number == self.task.number:
            return _Handover(task, self._reads_rules)
        return super().make_selector(task, task.untrained_selector)

    def call(self, request: Request) -> Step:
        """Run one call to its end, or to the mission's limit on seconds."""
        if (leaf := self._leaves.get(request)) is None:
            leaf = self._leaves[request] = SkillLeaf(self.context, request, self.task.where)
        if not self._run_to_end(leaf):
            self.context.halt(leaf, "the limit on seconds was reached")
        assert leaf.step is not None
        return leaf.step

    def follow(self) -> bool:
        """Bring `task` up to date after a call, and tell whether the order that was its goal has been done.

        With no order open, it waits for the next. Once it `is_over`, `task` may be of an earlier model than `facts`.
        """
        if not self.program.is_dynamic:
            return False
        earlier, nodes = self.task, (node for node in self.node_ids if isinstance(node, Achieve))
        if node := next((each for each in nodes if each.task.number == earlier.number), None):
            node.stop(Status.FAILURE)  # the handover left it in the middle of a choice
            self.is_over, self.task = not self._run_until_asked(node), node.task
        self.is_over |= self.task.model is not self.context.model
        if self.task is not earlier:
            self._leaves.clear()
        book = self.context.orders.arrived if self.context.orders and earlier.orders else ()
        return any(order.id == earlier.orders[0].id and order.outcome == "done" for order in book)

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

    def _run_until_asked(self, node: Behaviour) -> bool:
        """Tick a node, and tell whether the rehearsed one was asked for a skill before it ended or orders ran out."""
        book = self.context.orders if self.task.takes_orders else None
        try:
            while self.context.tick(node) is Status.RUNNING and (book is None or book.open or book.expects_more):
                pass
        except _Reached as reached:
            self.task = reached.args[0]
            return True
        except LimitReached:
            pass
        return False

    def _approach(self) -> bool:
        self._build_tree()
        if is_asked := self._run_until_asked(self.root):
            self.context.before_tick = self.context.before_tick if self.task.takes_orders else None
            for call in list(self.context.running):
                call.halt("training took over")
        return is_asked

    def _shuffle_orders(self, rng: random.Random) -> None:
        assert self.context.orders is not None
        messages = self.context.orders.messages
        places = [place for place, each in enumerate(messages) if isinstance(each, OrderText)]
        for place, other in zip(places, rng.sample([messages[each] for each in places], len(places)), strict=True):
            messages[place] = other.model_copy(update={"at": messages[place].at})
