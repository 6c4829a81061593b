"""The state of one run, and the tick that moves it on. Nothing is kept process-wide, so runs can be interleaved."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.base import Backend
from errandry.errors import Abort, InputError, Where
from errandry.logic.actions import Action
from errandry.logic.formulas import support, union
from errandry.logic.model import Model
from errandry.logic.references import DryRun, NoValue
from errandry.orders.book import OrderBook
from errandry.robot import TIME_TOLERANCE
from errandry.runtime.call import Call, draw_fault
from errandry.runtime.knowledge import Knowledge
from errandry.runtime.observer import Observer
from errandry.runtime.results import Failure, Outcome, Step
from errandry.selectors.base import Selector, Situation, Task
from errandry.selectors.baselines import Idle

OVERTAKEN = "a higher branch of a priority node took over"
_RUNNING, _INVALID = Status.RUNNING, Status.INVALID  # an enum's members are slow to look up, for a tick
_visits_nodes = attrgetter("visits_nodes")


class LimitReached(Exception):
    """The end of a mission that has used up its skills or its time."""


class Context:
    """What the nodes of one run share. They are built with it before there is a backend; `attach` gives it one.

    Attributes:
        make_selector: Gives the selector for a task, and for the name that the task's node gives, if any.
        failure: The latest failure of a node, which is the one that its ancestors pass on.
        unsettled: A call has ended since the tree was last ticked from the top. No skill starts until it has been,
            so that guards and priorities see the new facts first.
        deadline: The earliest time at which a node must be ticked again.
        channel: What the tree talks to: the backend, or the tape of a record in front of it.
        on_step: The user's listeners, each called with a call that ends.
        values: What the run has saved, by slot. `saved_at` has the `revision` of each.
        revision: Counts the changes of those and of the model, and `world` those of the model alone.
        orders: If its mission takes any. `before_tick` then admits them.
        verdicts: What the referee has found wrong with orders that seemed done.
        refunded_seconds: The time of first tries that a crash lost, which the mission's limit does not count.
        decision_seconds: How long, by the wall, each choice took, by the selector's name where its node has one.
    """

    backend: Backend
    channel: Backend
    knowledge: Knowledge

    def __init__(
        self, model: Model, seed: int = 0, max_skills: float = math.inf, max_seconds: float = math.inf
    ) -> None:
        self.model = model
        self.seed = seed
        self.max_skills = max_skills
        self.max_seconds = max_seconds
        self.make_selector: Callable[[Task, str | None], Selector] = lambda task, own: Idle()
        self.observers: list[Observer] = []
        self.on_step: list[Callable[[Step], None]] = []
        self.steps: list[Step] = []
        self.running: list[Call] = []
        self.failure: Failure | None = None
        self.halt_reason = OVERTAKEN
        self.unsettled = False
        self.deadline = math.inf
        self.ticks = 0
        self.values: dict[str, Any] = {}
        self.saved_at: dict[str, int] = {}
        self.revision = self.world = 0
        self.orders: OrderBook | None = None
        self.before_tick: Callable[[], None] | None = None
        self.verdicts: list[str] = []
        self.has_commitments = not all(skill.interruptible for skill in model.vocabulary.skills.values())
        self.refunded_seconds = 0.0
        self.decision_seconds: defaultdict[str | None, list[float]] = defaultdict(list)
        self._blocking_skills: set[str] = set()
        self._waiting: set[Behaviour] = set()
        self._released = self._steps_before_change = 0
        self._keys = itertools.count(1)
        self._places: dict[Behaviour, Where] = {}

    def attach(self, backend: Backend, hidden: int = 0) -> None:
        """Start from the model's first state, on this backend, with these facts true and still to be looked for."""
        self.backend = self.channel = backend
        for observer in self.observers:
            self.channel = observer.connect(self.channel)
        self.knowledge = Knowledge(self.model, self.channel, hidden)

    @property
    def time(self) -> float:
        """The mission's clock."""
        return self.channel.time

    @property
    def out_of_time(self) -> bool:
        """Whether the limit on seconds has passed."""
        return self.channel.time >= self.max_seconds + self.refunded_seconds - TIME_TOLERANCE

    @property
    def replaying(self) -> bool:
        """Whether a resumed run is still catching up with its record."""
        return self.channel.replaying

    def tick(self, root: Behaviour, is_pausing: Callable[[], bool] | None = None) -> Status:
        """Tick a tree and then, if it goes on and is not pausing, step the world. Every run is a loop round this."""
        if self.before_tick:
            self.before_tick()
        status = self._tick_tree(root)
        if status is _RUNNING:
            if self.out_of_time:
                raise LimitReached(f"the limit of {self.max_seconds:g} seconds was reached")
            if not (is_pausing and is_pausing()):
                if self._waiting:
                    self._skip_ahead(root)
                self.channel.step(min(self.max_seconds + self.refunded_seconds, self.deadline))
                self.deadline = math.inf
                self.ticks += 1
                self.knowledge.expire()
        return status

    def _tick_tree(self, root: Behaviour) -> Status:
        """Tick a tree, and again each time that a call ends in it."""
        visitors = tuple(filter(_visits_nodes, self.observers))
        while True:
            self.unsettled = False
            for node in root.tick():
                if node.status is _INVALID:  # py_trees would only log it, and `retry` take it for success
                    raise Abort(f"{self.place_of(node)}: the node '{node.name}' gave no py_trees Status")
                for visitor in visitors:
                    visitor.on_visit(node)
            if not (self.unsettled and root.status is _RUNNING):
                return root.status

    def wait(self, node: Behaviour, until: float = math.inf) -> None:
        """Note that a running node has nothing to do until then, or until a fact changes."""
        self._waiting.add(node)
        self.deadline = min(self.deadline, until)

    def _skip_ahead(self, root: Behaviour) -> None:
        """Let the model's clock jump if the whole tree waits, unless an order from outside is what it waits for."""
        book, waiting, self._waiting = self.orders, self._waiting, set()

        def is_waiting(node: Behaviour) -> bool:
            running = (child for child in node.children if child.status is _RUNNING)
            return node in waiting or set(map(is_waiting, running)) == {True}

        if not (self.running or (book and (book.is_served or self.deadline == math.inf))) and is_waiting(root):
            self.backend.skip_ahead()

    def is_committed(self, node: Behaviour) -> bool:
        """Tell whether a call that cannot be interrupted is running under a node."""
        for call in self.running:
            above = None if call.action.skill.interruptible else call.step.node
            while above is not None:
                if (above := above.parent) is node:
                    return True
        return False

    def save(self, slot: str, value: Any) -> None:
        """Keep a value."""
        self.revision += 1
        self.values[slot], self.saved_at[slot] = value, self.revision

    def compiled[T](self, make: Callable[[Model, Callable[[str], Any]], T]) -> T:
        """Compile something for the model and the values as they are now."""
        self.model.refresh()
        try:
            return make(self.model, self._value)
        finally:
            self.knowledge.absorb()

    def _value(self, slot: str) -> Any:
        if slot not in self.values:
            if not self.channel.senses:
                raise DryRun(f"'{slot}' has no value, since no skill's body runs on this backend")
            raise NoValue(f"'{slot}' has no value, since no call has saved it yet")
        return self.values[slot]

    def release_steps(self) -> None:
        """Have the steps that ended before the previous change of the model let go of theirs."""
        for step in self.steps[self._released : self._steps_before_change]:
            if step.outcome != "running":
                step.action = step.node = None
        self._released, self._steps_before_change = self._steps_before_change, len(self.steps)

    def situation(self) -> Situation:
        """Give what a selector is shown now."""
        return Situation(self.knowledge.current(), self.model, self.knowledge.resolve, time=self.time)

    def new_key(self, kind: str) -> str:
        """Give a name for `channel.recall`, which is the same each time that the tree is built."""
        return f"{kind} {next(self._keys)}"

    def placed(self, node: Behaviour, where: Where) -> Behaviour:
        """Note where a node was written."""
        self._places[node] = where
        return node

    def place_of(self, node: Behaviour) -> Where:
        """Say where a node was written. One that the compiler added goes by its parent."""
        return self._places.get(node) or (self.place_of(node.parent) if node.parent else Where(""))

    def record(self, node: Behaviour, skill: str, args: Mapping[str, Any], where: Where, why: str) -> Step:
        """Add a call to the run's steps."""
        if len(self.steps) >= self.max_skills:
            raise LimitReached(f"the limit of {self.max_skills:g} skills was reached")
        step = Step(skill, dict(args), self.time, self.time, where, why=why, number=len(self.steps), node=node)
        self.steps.append(step)
        return step

    def start(
        self, action: Action, options: Mapping[str, Any], step: Step, on_return: Callable[[Call, Any], None]
    ) -> Call:
        """Begin a call whose preconditions hold."""
        step.action = action
        try:
            fault = draw_fault(action, self.knowledge, self.channel.senses, self._fault_rng) if action.faults else None
            if action.ground.costs:
                self.backend.expect(action.cost(self.knowledge.current(union(map(support, action.ground.costs)))))
            body = self.channel.perform(action, options, faulty=fault is not None)
            call = Call(action, step, body, fault, self.knowledge, on_return, self._end_call, self._blocking_skills)
        except BaseException:
            self.finish(step, "halted", "the mission ended as it was starting", ("halted",))
            raise
        self.running.append(call)
        for observer in self.observers:
            observer.on_call(step)
        return call

    def finish(self, step: Step, outcome: Outcome, reason: str, codes: tuple[str, ...]) -> None:
        """Give a step its outcome, and tell those who listen."""
        step.outcome, step.reason, step.codes, step.end = outcome, reason, codes, self.time
        for observer in self.observers:
            observer.on_step(step)
        for listener in self.on_step:
            listener(step)

    def fail(self, codes: tuple[str, ...], explain: Callable[[], str], where: Where) -> Status:
        """Note why a node fails."""
        self.failure = Failure(codes, explain, where)
        return Status.FAILURE

    def fail_for_value(self, error: InputError, where: Where) -> Status:
        """Note that a node fails since a value that it reads is missing or does not fit."""
        return self.fail(("value",), lambda: error.cause, error.where or where)

    def halt(self, node: Behaviour, reason: str) -> None:
        """Stop a node, and halt the skills that are running under it for this reason."""
        self.halt_reason = reason
        try:
            node.stop(Status.INVALID)
        finally:
            self.halt_reason = OVERTAKEN

    @cached_property
    def _fault_rng(self) -> random.Random:
        return random.Random(f"faults {self.seed}")

    def _end_call(self, call: Call, outcome: Outcome, reason: str, codes: tuple[str, ...]) -> None:
        self.running.remove(call)
        self.knowledge.expire()
        self.unsettled = True
        try:
            if outcome != "succeeded":
                self._stop_limbs(call.action.skill.needs)  # first, since a listener may be slow or may raise
        finally:
            self.finish(call.step, outcome, reason, codes)

    def _stop_limbs(self, limbs: frozenset[str]) -> None:
        """Stop what a call may have left moving. One that names no limb is no cause to stop a skill that does."""
        if limbs or not any(other.action.skill.needs for other in self.running):
            self.channel.stop_limbs(limbs)
        if not self.running:
            self.channel.stop()
