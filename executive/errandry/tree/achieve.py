"""The node that lets a selector run skills until a goal holds."""

import time
from collections.abc import Callable, Generator, Iterator
from functools import partial

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.errors import Abort, InputError, describe
from errandry.logic.actions import Action, Request
from errandry.logic.conditions import Goal
from errandry.runtime.context import Context
from errandry.runtime.late import Current, Late
from errandry.runtime.results import Step
from errandry.selectors.answers import checked_choice
from errandry.selectors.base import Choice, Halted, Selector, Situation, Stuck, Task
from errandry.selectors.patience import Patience
from errandry.text import listed
from errandry.tree.control import conclude, is_recoverable
from errandry.tree.leaves import SkillLeaf, overtaken_by
from errandry.tree.selector_thread import Query, SelectorRunner

PATIENCE = 10
"""How often in a row one call may go wrong before the node gives up. Injected faults aside."""

_LOOKS_NAMED = 12
_CALLS_KEPT = 5


class Achieve(composites.Composite):
    """The node in which a selector runs skills until a goal holds.

    The skills that it has run are its children. `plan` is what the selector means to run after them.
    When the world's objects or the values that it reads change, it gets a new task, and a new selector for that.
    """

    def __init__(self, context: Context, task: Late[Task], own_selector: str | None) -> None:
        super().__init__(f"achieve {task.first.goal}")
        self.context = context
        self.task = task.first
        self.own_selector = own_selector
        self.selector = self._teacher = self._asked = context.make_selector(self.task, own_selector)
        self._late_task = Current(context, task)
        self.plan: tuple[Action, ...] = ()
        self._runner = SelectorRunner(context, self.selector.is_quick)
        self._deliberation: Generator[None, None, Status | None] | None = None
        self._written_children = 0
        self._is_choosing = False
        self._has_begun = False
        self._last: Step | None = None
        self._leaf: SkillLeaf | None = None
        self._previous_call: str | None = None
        self._patience = Patience[str](PATIENCE)
        self._stuck: tuple[int, str] | None = None

    def initialise(self) -> None:
        """Start with full patience."""
        self._previous_call, self._has_begun = None, False

    def tick(self) -> Iterator[Behaviour]:
        """Tick the running skill or, between skills, look at the goal and ask the selector."""
        if self.status != Status.RUNNING:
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
        """Halt the running skill or the choice, and leave the finished skills their statuses."""
        if self._leaf is not None:
            self._leaf.stop(Status.INVALID)
        if self._stop_deliberating() and new_status == Status.INVALID and not self.context.running:
            self.context.channel.stop()  # the last skill may have left it rolling
        self.terminate(new_status)
        self.status = new_status

    def _stop_deliberating(self) -> bool:
        deliberation, self._deliberation = self._deliberation, None
        if deliberation is not None:
            deliberation.close()
        return deliberation is not None

    def _current_task(self) -> Task:
        return self._late_task.get()

    def _adopt_task(self) -> Status | None:
        """Take on a new task if there is one, or give the status of failing to."""
        try:
            if (task := self._current_task()) is not self.task:
                self.selector = self.context.compiled(lambda *_: self.context.make_selector(task, self.own_selector))
                self.task, self._stuck = task, None
                self._stop_deliberating()
                del self.children[self._written_children : -_CALLS_KEPT]  # each holds on to its model
        except InputError as error:
            return self.context.fail_for_value(error, self.task.where)
        return None

    def _retire(self) -> None:
        leaf, self._leaf = self._leaf, None
        if leaf is not None and leaf.step is None:
            self.remove_child(leaf)
        elif leaf is not None:
            self._last = leaf.step

    def _decide(self) -> Status | None:
        """Add the next skill as a child, or give the status to return without one."""
        if self.context.unsettled:
            return Status.RUNNING
        if (failure := self._adopt_task()) is not None:
            return failure
        if self._deliberation is None:
            self._deliberation, self._is_choosing = self._deliberate(), False
        elif self._is_choosing and self.context.knowledge.holds(self.task.goal):
            return Status.SUCCESS
        try:
            next(self._deliberation)
        except StopIteration as end:
            self._deliberation = None
            status: Status | None = end.value
            return status
        return Status.RUNNING

    def _deliberate(self) -> Generator[None, None, Status | None]:
        """Go from the end of one call to the start of the next, yielding for each tick that this must wait."""
        context = self.context
        last, self._last = self._last, None
        if last is not None:
            teacher = self._teacher
            yield from self._runner.ask(lambda _: teacher.learn(last))
        self._is_choosing = True
        setback = last if self._has_begun and last and last.is_setback else None
        if self.task.goal.holds(context.knowledge.current()):
            return Status.SUCCESS
        if setback and is_recoverable(self, setback.codes):
            return context.fail(setback.codes, setback.describe, setback.where)
        try:
            choice = yield from self._next_choice()
            self._check_patience(choice, setback)
        except Stuck as stuck:
            return self._give_up(stuck, setback)
        self.plan = tuple(choice.plan)
        self.current_child = SkillLeaf(context, choice.request, choice.where or self.task.where, str(choice.why))
        self._leaf, self._teacher = self.current_child, self.selector
        self.add_child(self._leaf)
        return None

    def _next_choice(self) -> Generator[None, None, Choice]:
        """Get a choice whose limbs are free. An answer that the facts have overtaken meanwhile is asked for again."""
        knowledge, stale_refusals = self.context.knowledge, 0
        while True:
            state = knowledge.current()
            if self._stuck and self._is_alike(self._stuck[0], state) and any(overtaken_by(self)):
                raise Stuck(self._stuck[1])  # asking again would halt the lower branch again
            is_first, self._has_begun = not self._has_begun, True
            precedents = (observer.precedent(self) for observer in self.context.observers)
            precedent = None if self.selector.is_quick else next(filter(None, precedents), None)
            try:
                choice = yield from self._runner.ask(self._question(state, is_first, precedent))
            except Stuck as stuck:
                self._stuck = (state, str(stuck)) if self._runner.is_off_tick else None
                stale_refusals += 1
                if self._is_alike(knowledge.current(), state) or stale_refusals >= PATIENCE:
                    raise
                continue
            has_waited = False
            while self._must_wait(choice.request):
                has_waited = True
                yield
            now = knowledge.current()
            if now == state or (not has_waited and choice.request.fitting(now)):
                return choice

    def _is_alike(self, state: int, other: int) -> bool:
        """Tell whether two states differ at most in readings that let no other skill start."""
        model = self.context.model
        if state == other or (state ^ other) & ~model.facts.numbers:
            return state == other
        return model.applicable(state) == model.applicable(other)

    def _must_wait(self, request: Request) -> bool:
        """Tell whether only a limb in use keeps a call from starting. Taking over from a branch never waits."""
        context = self.context
        is_busy = any(request.skill.needs & call.action.skill.needs for call in context.running)
        return is_busy and bool(request.fitting(context.knowledge.current())) and not any(overtaken_by(self))

    def _question(self, state: int, is_first: bool, precedent: Request | None) -> Callable[[Query], Choice]:
        situation = partial(Situation, state, self.task.model, precedent=precedent, time=self.context.time)
        return partial(self._choose, self.selector, state, situation, is_first)

    def _choose(
        self, selector: Selector, state: int, situation: Callable[..., Situation], is_first: bool, query: Query
    ) -> Choice:
        """Ask the selector. This may run in another thread."""
        context, began = self.context, time.perf_counter()
        times = context.decision_seconds[self.own_selector]  # the key shows that it was asked, even if it never answers

        def resolve(request: Request) -> Action | None:
            fitting = request.fitting(state)
            if len(fitting) > 1 and request.skill.order:
                return query.on_tick(partial(context.channel.first, fitting))
            return next(iter(fitting), None)

        try:
            earlier, self._asked = self._asked, selector
            if earlier is not selector:
                selector.begin()
                selector.take_over(earlier)
            if is_first:
                selector.begin()
            if query.is_halted():  # while it waited for an earlier one
                raise Halted
            choice = selector.choose(situation(resolve, query.is_halted))
        except (Stuck, Halted, Abort, InputError):
            raise
        except Exception as error:
            raise Abort(f"the selector raised {describe(error)}") from error
        finally:
            times.append(time.perf_counter() - began)
        return checked_choice(choice, selector)

    def _give_up(self, stuck: Stuck, setback: Step | None) -> Status:
        reason = self._explain(self.task.goal, stuck, setback)
        return self.context.fail((*(setback.codes if setback else ()), "stuck"), lambda: reason, self.task.where)

    def _explain(self, goal: Goal, stuck: Stuck, setback: Step | None) -> str:
        facts, state = self.context.model.facts, self.context.knowledge.state
        after = f"; {setback.describe()}" if setback else ""
        if absent := facts.names(facts.hidden & ~facts.unknown(state) & ~state):
            after += f"; it looked, and these are false: {listed(absent, _LOOKS_NAMED)}"
        return f"cannot achieve {goal.lacking(state)}: {stuck}{after}"

    def _check_patience(self, choice: Choice, setback: Step | None) -> None:
        call = str(choice.call)
        previous, self._previous_call = self._previous_call, call
        if setback is None or call != previous:
            self._patience.forgive()
            return
        self._patience.note(call, setback)
        if self._patience.is_spent(call):
            raise Stuck(f"the same call went wrong {PATIENCE} times in a row")
