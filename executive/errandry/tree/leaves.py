"""The leaves of a tree, and the priority node that they make way under."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.errors import Where
from errandry.logic.actions import Action, Request
from errandry.logic.conditions import Condition
from errandry.logic.vocabulary import Vocabulary
from errandry.runtime.call import Call
from errandry.runtime.context import OVERTAKEN, Context
from errandry.runtime.results import Step


class Priority(composites.Selector):
    """A fallback that is looked at again on every tick.

    py_trees stops the lower branch only after the higher one has ticked. So a skill that is about to start halts
    the branches that it overtakes itself.
    """

    def __init__(self, children: Sequence[Behaviour]) -> None:
        super().__init__("priority", memory=False, children=children)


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
        if status is not Status.RUNNING:
            self.terminate(status)
        self.status = status
        yield self


class Check(_Leaf):
    """The `check` node, which succeeds if a condition holds."""

    def __init__(self, context: Context, condition: Condition, where: Where) -> None:
        super().__init__(f"check {condition}")
        self.context = context
        self.condition = condition
        self.where = where

    def update(self) -> Status:
        """Look at the condition."""
        if self.context.knowledge.holds(self.condition):
            return Status.SUCCESS
        state = self.context.knowledge.state
        return self.context.fail(("check",), lambda: f"check failed: {self.condition.lacking(state)}", self.where)


class SkillLeaf(_Leaf):
    """The leaf that calls a skill. `step` is the latest call."""

    def __init__(self, context: Context, request: Request, where: Where, why: str = "") -> None:
        super().__init__(str(request))
        self.context = context
        self.request = request
        self.where = where
        self.why = why
        self.step: Step | None = None
        self.call: Call | None = None

    def update(self) -> Status:
        """Start the call if there is none, and advance it."""
        if self.call is None and (status := self._start()) is not None:
            return status
        assert self.call is not None
        self.call.advance(self.context.ticks)
        step = self.call.step
        if step.outcome == "running":
            return Status.RUNNING
        if step.outcome == "succeeded":
            return Status.SUCCESS
        return self.context.fail(step.codes, step.describe, self.where)

    def terminate(self, new_status: Status) -> None:
        """Halt the call if it is running. py_trees may call this twice, or before any call."""
        call, self.call = self.call, None
        if call is not None:
            call.halt(self.context.halt_reason)

    def _start(self) -> Status | None:
        """Start a call, or give the status to return without one."""
        context, request = self.context, self.request
        overtaken = list(overtaken_by(self))
        action = context.knowledge.resolve(request)
        if action is None:
            state = context.knowledge.state
            return self._refuse(lambda: _unmet(request, state, context.model.vocabulary), quietly=bool(overtaken))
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
        self.call = context.start(action, request.options, self.step)
        return None

    def _refuse(self, explain: Callable[[], str], quietly: bool) -> Status:
        """Fail without starting. A priority node's look at a higher branch is not a call, so it leaves no step."""
        context, request = self.context, self.request
        if not quietly:
            self.step = self._add_step(request.objects)
            context.finish(self.step, "refused", explain(), ("refused",))
        return context.fail(("refused",), lambda: f"{request} refused: {explain()}", self.where)

    def _add_step(self, objects: Mapping[str, str]) -> Step:
        arguments = {**objects, **self.request.options}
        return self.context.record(self, self.request.skill.name, arguments, self.where, self.why)

    def _limb_clash(self, action: Action, overtaken: Sequence[Behaviour]) -> str | None:
        for other in self.context.running:
            if limbs := action.skill.needs & other.action.skill.needs:
                leaves = (node for branch in overtaken for node in branch.iterate() if isinstance(node, SkillLeaf))
                if not any(leaf.call is other for leaf in leaves):
                    return f"needs {' and '.join(sorted(limbs))}, which {other.step} is using"
        return None


def _unmet(request: Request, state: int, vocabulary: Vocabulary) -> str:
    open_types = [kind for name, kind in request.skill.parameters.items() if name not in request.objects]
    if not request.candidates:
        return f"the world has no {' or no '.join(kind.__name__ for kind in open_types)}"
    example = request.candidates[0]
    unmet = f"requires {example.requires.lacking(state)}"
    is_only_choice = all(len(vocabulary.members(kind)) == 1 for kind in open_types)
    return unmet if is_only_choice else f"no objects fit; {example} {unmet}"
