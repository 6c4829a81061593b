"""The leaves of a tree, and the priority node that they make way under."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.declarations import Object
from errandry.errors import InputError, Where
from errandry.logic.actions import Action, Request
from errandry.logic.conditions import Condition
from errandry.logic.model import Model
from errandry.logic.rebuilding import Change
from errandry.logic.references import NoValue
from errandry.logic.vocabulary import Vocabulary
from errandry.robot import TIME_TOLERANCE
from errandry.runtime.call import Call
from errandry.runtime.context import OVERTAKEN, Context
from errandry.runtime.late import Current, Late, Source
from errandry.runtime.results import Step
from errandry.runtime.world import change_world, take_value
from errandry.tree.control import conclude

_RUNNING, _FAILURE = Status.RUNNING, Status.FAILURE  # an enum's members are slow to look up, for a tick


class Priority(composites.Selector):
    """A fallback that is looked at again on every tick.

    The lower branch is stopped only after the higher one has ticked. So a skill that is about to start halts
    the branches that it overtakes itself. While a call that cannot be interrupted runs, no other branch is looked at.
    """

    def __init__(self, context: Context, children: Sequence[Behaviour]) -> None:
        super().__init__("priority", memory=False, children=children)
        self.context = context
        self._ended: dict[Behaviour, Status] = {}

    def tick(self) -> Iterator[Behaviour]:
        """Tick the branches from the top. Those that have waited get their turn even if the committed one succeeds."""
        previous, ended = self.current_child if self.status is _RUNNING else None, self._ended
        if ended:
            ended = self._ended = {each: end for each, end in ended.items() if previous and end is Status.SUCCESS}
        if previous and self.context.has_commitments and self.context.is_committed(self):
            yield from previous.tick()
            if previous.status is _RUNNING:
                yield self
                return
            ended[previous] = previous.status
        for branch in self.children:
            if ended and branch in ended:
                status = ended[branch]
            else:
                yield from branch.tick()
                status = branch.status
            if status is not _FAILURE:
                break
        self.current_child = branch
        for lower in () if branch is previous else self.children[self.children.index(branch) + 1 :]:
            if lower.status is not Status.INVALID:
                lower.stop(Status.INVALID)
        yield conclude(self, status)


def overtaken_by(node: Behaviour) -> Iterator[Behaviour]:
    """Find the running branches of priority nodes that rank below this node's."""
    while (parent := node.parent) is not None:
        if isinstance(parent, Priority) and parent.status == Status.RUNNING:
            lower = parent.children[parent.children.index(node) + 1 :]
            yield from (branch for branch in lower if branch.status == Status.RUNNING)
        node = parent


class _Leaf(Behaviour):
    """A leaf with nothing to initialise. py_trees' own tick formats log lines that take longer than its work does."""

    def tick(self) -> Iterator[Behaviour]:
        """Update, and terminate unless it is still running."""
        status = self.update()
        if status is not _RUNNING:
            self.terminate(status)
        self.status = status
        yield self


class Check(_Leaf):
    """The `check` node, which succeeds if a condition holds."""

    def __init__(self, context: Context, condition: Late[Condition], where: Where) -> None:
        super().__init__(f"check {condition.first}")
        self.context = context
        self.condition = Current(context, condition)
        self.where = where

    def update(self) -> Status:
        """Look at the condition."""
        try:
            condition = self.condition.get()
        except InputError as error:
            return self.context.fail_for_value(error, self.where)
        if self.context.knowledge.holds(condition):
            return Status.SUCCESS
        state = self.context.knowledge.state
        return self.context.fail(("check",), lambda: f"check failed: {condition.lacking(state)}", self.where)


class WaitUntil(_Leaf):
    """The `wait_until` node, which runs until a condition holds, and until the values that it reads are saved."""

    def __init__(self, context: Context, condition: Late[Condition], where: Where) -> None:
        super().__init__(f"wait until {condition.first}")
        self.context = context
        self.condition = Current(context, condition)
        self.where = where

    def update(self) -> Status:
        """Look at the condition."""
        try:
            if self.context.knowledge.holds(self.condition.get()):
                return Status.SUCCESS
        except InputError as error:
            if not isinstance(error, NoValue):
                return self.context.fail_for_value(error, self.where)
        self.context.wait(self)
        return Status.RUNNING


class Forget(_Leaf):
    """The `forget` node, which takes discovered objects that meet a condition out of the world, with their facts."""

    def __init__(self, context: Context, name: str, tests: Late[dict[Object, Condition]], where: Where) -> None:
        super().__init__(name)
        self.context = context
        self.tests = Current(context, tests)
        self.where = where
        self._own = frozenset[str](context.model.vocabulary.objects.values())

    def update(self) -> Status:
        """Drop those that no running call or open order names."""
        context = self.context
        needed = self._own.union(*(call.action.objects for call in context.running))
        needed = needed.union(*(order.names for order in context.orders.open)) if context.orders else needed
        try:
            tests = self.tests.get()
        except InputError as error:
            return context.fail_for_value(error, self.where)
        if spent := [each for each, test in tests.items() if each not in needed and context.knowledge.holds(test)]:
            change_world(context, Change(removed=spent))
        return Status.SUCCESS


class SkillLeaf(_Leaf):
    """The leaf that calls a skill, and keeps its value under the slot `save`. `step` is the latest call."""

    def __init__(
        self, context: Context, request: Request | Late[Request], where: Where, why: str = "", save: str | None = None
    ) -> None:
        late = (
            Late(request, partial(_again, request.skill.name, request.objects, request.options))
            if isinstance(request, Request)
            else request
        )
        super().__init__(str(late.first) + (f" -> {save}" if save else ""))
        self.context = context
        self.where = where
        self.why = why
        self.save = save
        self.step: Step | None = None
        self.call: Call | None = None
        self._request = Current(context, late)

    @property
    def request(self) -> Request:
        """The call, as it was last compiled."""
        return self._request.latest

    def update(self) -> Status:
        """Start the call if there is none, and advance it."""
        if self.call is None and (status := self._start()) is not None:
            return status
        context, call = self.context, self.call
        assert call is not None
        call.advance(context.ticks)
        step, timeout = call.step, call.action.skill.timeout
        if timeout is not None and step.outcome == "running":
            if context.time >= call.began + timeout - TIME_TOLERANCE:
                call.time_out()
            else:
                context.deadline = min(context.deadline, call.began + timeout)
        if step.outcome == "running":
            return Status.RUNNING
        if step.outcome != "succeeded":
            return context.fail(step.codes, step.describe, self.where)
        if self.save and (context.channel.senses or step.value is not None):
            context.save(self.save, step.value)
        return Status.SUCCESS

    def terminate(self, new_status: Status) -> None:
        """Halt the call if it is running. py_trees may call this twice, or before any call."""
        call, self.call = self.call, None
        if call is not None:
            call.halt(self.context.halt_reason)

    def _start(self) -> Status | None:
        """Start a call, or give the status to return without one."""
        context, overtaken = self.context, list(overtaken_by(self))
        try:
            request = self._request.get()
        except InputError as error:
            return self._refuse(partial(str, error.cause), bool(overtaken), ("value", "refused"))
        action = context.knowledge.resolve(request)
        if action is None:
            explain = partial(_unmet, request, context.knowledge.state, context.model.vocabulary)
            return self._refuse(explain, quietly=bool(overtaken))
        if context.unsettled:
            return Status.RUNNING
        if (clash := self._limb_clash(action, overtaken)) is not None:
            return self._refuse(lambda: clash, quietly=bool(overtaken))
        if any(observer.holds_back(self) for observer in context.observers):
            return Status.RUNNING
        for branch in overtaken:
            context.halt(branch, OVERTAKEN)
        if context.unsettled:  # their clean-up may have changed the facts
            return Status.RUNNING
        self.step = self._add_step(action.arguments)
        self.call = context.start(action, request.options, self.step, partial(take_value, context, bool(self.save)))
        return None

    def _refuse(self, explain: Callable[[], str], quietly: bool, codes: tuple[str, ...] = ("refused",)) -> Status:
        """Fail without starting. A priority node's look at a higher branch is not a call, so it leaves no step."""
        context, request = self.context, self.request
        if not quietly:
            self.step = self._add_step(request.objects)
            context.finish(self.step, "refused", explain(), codes)
        return context.fail(codes, lambda: f"{request} refused: {explain()}", self.where)

    def _add_step(self, objects: Mapping[str, str]) -> Step:
        arguments = {**objects, **self.request.options, **self.request.shown}
        return self.context.record(self, self.request.skill.name, arguments, self.where, self.why)

    def _limb_clash(self, action: Action, overtaken: Sequence[Behaviour]) -> str | None:
        for other in self.context.running:
            if limbs := action.skill.needs & other.action.skill.needs:
                leaves = (node for branch in overtaken for node in branch.iterate() if isinstance(node, SkillLeaf))
                if not any(leaf.call is other for leaf in leaves):
                    return f"needs {' and '.join(sorted(limbs))}, which {other.step} is using"
        return None


def _again(skill: str, objects: Mapping[str, Object], options: Mapping[str, Any], model: Model, _: Source) -> Request:
    return model.request(skill, {name: model.vocabulary.get(each) for name, each in objects.items()}, options)


def _unmet(request: Request, state: int, vocabulary: Vocabulary) -> str:
    open_types = [kind for name, kind in request.skill.parameters.items() if name not in request.objects]
    if not request.candidates:
        return f"the world has no {' or no '.join(kind.__name__ for kind in open_types)}"
    nearly = (n for n, each in enumerate(request.candidates.ground) if all(state >> fact & 1 for fact in each.true))
    example = request.candidates[next(nearly, 0)]
    unmet = f"requires {example.requires.lacking(state)}"
    is_only_choice = all(len(vocabulary.members(kind)) == 1 for kind in open_types)
    return unmet if is_only_choice else f"no objects fit; {example} {unmet}"
