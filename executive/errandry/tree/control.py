"""Nodes that py_trees lacks, or has with another meaning."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence

from py_trees import common, composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.errors import InputError, Where
from errandry.logic.conditions import Condition
from errandry.robot import TIME_TOLERANCE
from errandry.runtime.context import Context
from errandry.runtime.late import Current, Late


def conclude(node: Behaviour, status: Status) -> Behaviour:
    """End a node's tick with this status."""
    if status != Status.RUNNING:
        node.stop(status)
    node.status = status
    return node


def reset_children(node: Behaviour) -> None:
    """Clear the statuses that a composite's last run left."""
    for child in node.children:
        if child.status != Status.INVALID:
            child.stop(Status.INVALID)


class Together(composites.Parallel):
    """The `parallel` and `race` nodes. The child that decides one has its siblings halted before they tick again."""

    def __init__(self, context: Context, children: Sequence[Behaviour], race: bool) -> None:
        policy = common.ParallelPolicy.SuccessOnOne() if race else common.ParallelPolicy.SuccessOnAll()
        super().__init__("race" if race else "parallel", policy, children)
        self.context = context
        self.race = race

    def tick(self) -> Iterator[Behaviour]:
        """Tick the children that have not finished."""
        if self.status != Status.RUNNING:
            reset_children(self)
        status = Status.SUCCESS
        for child in self.children:
            if child.status == Status.SUCCESS:
                continue
            self.current_child = child
            yield from child.tick()
            if child.status == Status.RUNNING:
                status = Status.RUNNING
            elif self.race or child.status == Status.FAILURE:
                status = child.status
                reason = f"{child.name} ended the race" if self.race else f"{child.name} failed beside it"
                for sibling in self.children:
                    if sibling.status == Status.RUNNING:
                        self.context.halt(sibling, reason)
                break
        yield conclude(self, status)


class _Watch(decorators.Decorator):
    """A decorator that halts its child and fails as soon as it has an objection."""

    code: str

    def __init__(self, context: Context, name: str, child: Behaviour, where: Where) -> None:
        super().__init__(name, child)
        self.context = context
        self.where = where

    @abstractmethod
    def objection(self) -> str | None:
        """Say why the child may not go on."""

    def update(self) -> Status:
        """Pass the child's status on."""
        return self.decorated.status

    def tick(self) -> Iterator[Behaviour]:
        """Look first, then tick the child."""
        if self.status != Status.RUNNING:
            self.initialise()
        reason = self.objection()
        if reason is None:
            yield from self.decorated.tick()
            yield conclude(self, self.update())
        else:
            self.context.halt(self.decorated, reason)
            yield conclude(self, self.context.fail((self.code,), lambda: reason, self.where))


class Guard(_Watch):
    """The `guard` node, which halts its child when its condition is false."""

    code = "guard"

    def __init__(self, context: Context, condition: Late[Condition], child: Behaviour, where: Where) -> None:
        super().__init__(context, f"guard while {condition.first}", child, where)
        self.condition = Current(context, condition)

    def objection(self) -> str | None:
        """Name the part of the condition that is false, or the value that is missing."""
        try:
            condition = self.condition.get()
        except InputError as error:
            return f"the guard cannot tell: {error.cause}"
        if self.context.knowledge.holds(condition):
            return None
        return f"the guard needs {condition.lacking(self.context.knowledge.state)}"


class Timeout(_Watch):
    """The `timeout` node, which halts its child when its time is up on the mission's clock."""

    code = "timeout"

    def __init__(self, context: Context, seconds: float, child: Behaviour, where: Where) -> None:
        super().__init__(context, f"timeout {seconds:g} s", child, where)
        self.seconds = seconds
        self.deadline = 0.0

    def initialise(self) -> None:
        """Start the clock."""
        self.deadline = self.context.time + self.seconds

    def objection(self) -> str | None:
        """Say that the time is up."""
        self.context.deadline = min(self.context.deadline, self.deadline)
        return f"timeout after {self.seconds:g} s" if self.context.time >= self.deadline - TIME_TOLERANCE else None


class Invert(decorators.Decorator):
    """The `invert` node, which succeeds if its child fails, and fails if it succeeds."""

    def __init__(self, context: Context, child: Behaviour, where: Where) -> None:
        super().__init__("invert", child)
        self.context = context
        self.where = where

    def update(self) -> Status:
        """Turn the child's ending round."""
        if self.decorated.status == Status.SUCCESS:
            return self.context.fail(("invert",), lambda: f"{self.decorated.name} succeeded, inverted", self.where)
        return Status.SUCCESS if self.decorated.status == Status.FAILURE else Status.RUNNING


class Configured(decorators.Decorator):
    """A node above one whose number is a saved value. It sets that attribute of its child on the way in."""

    def __init__(self, context: Context, name: str, child: Behaviour, attribute: str, value: Late[float]) -> None:
        super().__init__(name, child)
        self.context, self._attribute, self._value = context, attribute, Current(context, value)

    def update(self) -> Status:
        """Pass the child's status on."""
        return self.decorated.status

    def tick(self) -> Iterator[Behaviour]:
        """Read the value, and tick the child. Something that is to be done 0 times succeeds at once."""
        try:
            if self.status != Status.RUNNING:
                setattr(self.decorated, self._attribute, self._value.get())
        except InputError as error:
            yield conclude(self, self.context.fail_for_value(error, self.context.place_of(self)))
            return
        if self._value.latest:
            yield from self.decorated.tick()
        yield conclude(self, self.update() if self._value.latest else Status.SUCCESS)


def ancestors(node: Behaviour | None) -> Iterator[Behaviour]:
    """List the nodes above one, nearest first."""
    while node is not None and (node := node.parent) is not None:
        yield node


class Recover(composites.Composite):
    """The `recover` node. When its first child fails, it runs the handler for the reason and tries again."""

    def __init__(self, context: Context, child: Behaviour, handlers: Mapping[str, Behaviour], times: int) -> None:
        self.handlers = {reason: decorators.PassThrough(f"on {reason}", each) for reason, each in handlers.items()}
        super().__init__(f"recover, {times} attempts", [child, *self.handlers.values()])
        self.context = context
        self.times = times
        self.attempts = 0

    def tick(self) -> Iterator[Behaviour]:
        """Tick the child or the handler whose turn it is."""
        main = self.children[0]
        if self.status != Status.RUNNING:
            reset_children(self)
            self.current_child, self.attempts = main, 0
        while True:
            child = self.current_child
            assert child is not None
            yield from child.tick()
            if child is main and child.status == Status.FAILURE and (handler := self._handler()):
                self.current_child = handler
            elif child is not main and child.status == Status.SUCCESS:
                self.current_child = main
                yield conclude(self, Status.RUNNING)
                return
            else:
                yield conclude(self, child.status)
                return

    def _handler(self) -> Behaviour | None:
        self.attempts += 1
        codes = self.context.failure.codes if self.context.failure else ()
        reason = next((code for code in (*codes, "any") if code in self.handlers), None)
        return self.handlers[reason] if reason is not None and self.attempts < self.times else None


def is_recoverable(node: Behaviour, codes: Sequence[str]) -> bool:
    """Tell whether a `recover` above this node has a handler, by name, for a failure with these codes."""
    while (parent := node.parent) is not None:
        if isinstance(parent, Recover) and node is parent.children[0] and parent.handlers.keys() & codes:
            return True
        node = parent
    return False
