"""The node that lets a selector run skills until a goal holds."""

import time
from collections.abc import Iterator

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.context import Context
from errandry.errors import Abort, InputError, describe
from errandry.logic.model import Action, Request
from errandry.results import Step
from errandry.selectors.base import Choice, Situation, Stuck, Task
from errandry.tree.control import conclude, is_recoverable
from errandry.tree.leaves import SkillLeaf

PATIENCE = 10
"""How often in a row one call may go wrong before the node gives up. Injected faults aside."""

_LOOKS_NAMED = 12


class Achieve(composites.Composite):
    """The skills that it has run are its children. `plan` is what the selector means to run after them."""

    def __init__(self, context: Context, task: Task, own_selector: str | None) -> None:
        super().__init__(f"achieve {task.goal}")
        self.context = context
        self.task = task
        self.own_selector = own_selector
        self.selector = context.make_selector(task, own_selector)
        self.plan: tuple[Action, ...] = ()
        self._last: Step | None = None
        self._leaf: SkillLeaf | None = None
        self._attempt: str | None = None
        self._repeats = 0

    def initialise(self) -> None:
        """Start with full patience."""
        self._attempt, self._repeats = None, 0
        self.selector.begin()

    def tick(self) -> Iterator[Behaviour]:
        """Tick the running skill or, between skills, look at the goal and ask the selector."""
        if self.status != Status.RUNNING:
            self._report()
            self.initialise()
        if self._leaf is None and (status := self._decide()) is not None:
            yield conclude(self, status)
            return
        assert self._leaf is not None
        yield from self._leaf.tick()
        if self._leaf.status != Status.RUNNING:
            unrecorded = self._leaf.step is None
            self._retire()
            if unrecorded:  # a priority node was only looking, and the branch below it goes on
                yield conclude(self, Status.FAILURE)
                return
        yield conclude(self, Status.RUNNING)

    def terminate(self, new_status: Status) -> None:
        """Forget the call that was halted, and the plan."""
        self._retire()
        self.plan = ()

    def stop(self, new_status: Status = Status.INVALID) -> None:
        """Halt the running skill, and leave the finished ones their statuses."""
        if self._leaf is not None:
            self._leaf.stop(Status.INVALID)
        self.terminate(new_status)
        self.status = new_status

    def _retire(self) -> None:
        leaf, self._leaf = self._leaf, None
        if leaf is not None and leaf.step is None:
            self.remove_child(leaf)
        elif leaf is not None:
            self._last = leaf.step

    def _decide(self) -> Status | None:
        """Add the next skill as a child, or give the status to return without one."""
        context, goal = self.context, self.task.goal
        if context.unsettled:
            return Status.RUNNING
        state, last = context.knowledge.current(), self._report()
        if goal.holds(state):
            return Status.SUCCESS
        setback = last if last is not None and last.outcome in ("failed", "refused") else None
        if setback and is_recoverable(self, setback.codes):
            return context.fail(setback.codes, setback.describe, setback.where)
        try:
            choice = self._ask(Situation(state, context.model, context.knowledge.resolve))
            self._check_patience(choice, setback)
        except Stuck as stuck:
            after = f"; {setback.describe()}" if setback else ""
            facts = context.model.facts
            if absent := facts.names(facts.hidden & ~facts.unknown(state) & ~state):
                after += f"; it looked, and these are false: {', '.join(absent[:_LOOKS_NAMED])}"
                after += ", ..." if len(absent) > _LOOKS_NAMED else ""
            reason = f"cannot achieve {goal.lacking(state)}: {stuck}{after}"
            return context.fail((*(setback.codes if setback else ()), "stuck"), lambda: reason, self.task.where)
        self.plan = tuple(choice.plan)
        request = choice.call if isinstance(choice.call, Request) else choice.call.request
        self.current_child = self._leaf = SkillLeaf(context, request, choice.where or self.task.where, choice.why)
        self.add_child(self._leaf)
        return None

    def _report(self) -> Step | None:
        """Tell the selector how its last choice ended, once."""
        last, self._last = self._last, None
        if last is not None:
            self.selector.learn(last)
        return last

    def _ask(self, situation: Situation) -> Choice:
        began = time.perf_counter()
        try:
            return self.selector.choose(situation)
        except (Stuck, Abort, InputError):
            raise
        except Exception as error:
            raise Abort(f"the selector raised {describe(error)}") from error
        finally:
            self.context.decision_seconds[self.own_selector].append(time.perf_counter() - began)

    def _check_patience(self, choice: Choice, setback: Step | None) -> None:
        attempt = str(choice.call)
        if setback is None or attempt != self._attempt:
            self._repeats = 0
        elif "fault" not in setback.codes:
            self._repeats += 1
        self._attempt = attempt
        if self._repeats >= PATIENCE:
            raise Stuck(f"the same call went wrong {PATIENCE} times in a row")
