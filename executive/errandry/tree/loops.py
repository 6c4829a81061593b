"""Nodes that run their children again, in turn, or by the clock."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from py_trees import composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.declarations import Object
from errandry.robot import TIME_TOLERANCE
from errandry.runtime.context import Context
from errandry.tree.control import conclude, reset_children


class Rate(decorators.Decorator):
    """The `rate` node. It waits until a period has passed since its child last started, and then runs it."""

    def __init__(self, context: Context, hz: float, child: Behaviour) -> None:
        super().__init__(f"rate {hz:g} Hz", child)
        self.context, self.hz = context, hz
        self._started = -math.inf

    def update(self) -> Status:
        """Pass the child's status on."""
        return self.decorated.status

    def terminate(self, new_status: Status) -> None:
        """Be due at once after a halt, as a new plan is after a recovery."""
        if new_status == Status.INVALID and self.status == Status.RUNNING:
            self._started = -math.inf

    def tick(self) -> Iterator[Behaviour]:
        """Tick the child if it is running or due."""
        context = self.context
        if self.decorated.status != Status.RUNNING:
            if context.time < (due := self._started + 1 / self.hz) - TIME_TOLERANCE:
                context.wait(self, due)
                yield conclude(self, Status.RUNNING)
                return
            self._started = context.time
        yield from self.decorated.tick()
        yield conclude(self, self.update())


class RoundRobin(composites.Composite):
    """The `round_robin` node: a fallback that starts, each time, after the child that last ended."""

    def __init__(self, children: Sequence[Behaviour]) -> None:
        super().__init__("round robin", children)
        self._turn = self._failures = 0

    def tick(self) -> Iterator[Behaviour]:
        """Tick the child whose turn it is, and the next if it fails."""
        if self.status != Status.RUNNING:
            reset_children(self)
            self._failures = 0
        status = Status.FAILURE
        while status == Status.FAILURE and self._failures < len(self.children):
            self.current_child = child = self.children[self._turn]
            yield from child.tick()
            status = child.status
            self._turn = (self._turn + (status != Status.RUNNING)) % len(self.children)
            self._failures += status == Status.FAILURE
        yield conclude(self, status)


class Pipeline(composites.Composite):
    """The `pipeline` node: a sequence whose earlier children are run again and again while a later one runs."""

    def __init__(self, context: Context, children: Sequence[Behaviour]) -> None:
        super().__init__("pipeline", children)
        self.context = context
        self._furthest = 0

    def tick(self) -> Iterator[Behaviour]:
        """Tick the children up to the furthest that has been reached, and on if that succeeds."""
        if self.status != Status.RUNNING:
            reset_children(self)
            self._furthest = 0
        for position, child in enumerate(self.children):
            self.current_child = child
            yield from child.tick()
            if child.status == Status.FAILURE or (child.status == Status.RUNNING and position >= self._furthest):
                self._furthest = position
                break
        for other in self.children if child.status != Status.RUNNING else ():
            if other.status == Status.RUNNING:
                self.context.halt(other, f"{child.name} ended the pipeline")
        yield conclude(self, child.status)


class ForEach(decorators.Decorator):
    """The `for_each` node over types that may gain objects. Its one child reads the variables as saved values."""

    def __init__(self, context: Context, name: str, kinds: Mapping[str, type[Object]], child: Behaviour) -> None:
        super().__init__(name, child)
        self.context, self._kinds = context, kinds
        self._rows: Iterator[tuple[Object, ...]] = iter(())

    def update(self) -> Status:
        """Pass the child's status on."""
        return self.decorated.status

    def tick(self) -> Iterator[Behaviour]:
        """Run the child for the objects that there were when the node was entered, and that are still there."""
        child, status = self.decorated, Status.SUCCESS
        if self.status != Status.RUNNING:
            self._rows = itertools.product(*map(self.context.model.vocabulary.members, self._kinds.values()))
        while status == Status.SUCCESS and (child.status == Status.RUNNING or self._take_next()):
            yield from child.tick()
            status = self.update()
        yield conclude(self, status)

    def terminate(self, new_status: Status) -> None:
        """Let go of the objects."""
        for slot in self._kinds:
            self.context.values.pop(slot, None)

    def _take_next(self) -> bool:
        row = next((row for row in self._rows if all(map(self.context.model.vocabulary.find, row))), None)
        for slot, each in zip(self._kinds, row or (), strict=False):
            self.context.save(slot, each)
        return row is not None
