"""The state of one run, which its nodes share. Nothing is kept process-wide, so runs can be interleaved."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.base import Backend
from errandry.errors import Abort, Where
from errandry.logic.model import Action, Model
from errandry.runtime.call import Call
from errandry.runtime.knowledge import Knowledge
from errandry.runtime.results import Failure, Outcome, Step

if TYPE_CHECKING:
    from errandry.selectors.base import Selector, Task
    from errandry.tree.foreign import ForeignNode

OVERTAKEN = "a higher branch of a priority node took over"


class LimitReached(Exception):
    """The mission has used up its skills or its time."""


class Context:
    """Nodes are built with it, before there is a backend; `attach` gives it one.

    Attributes:
        failure: The latest failure of a node, which is the one that its ancestors pass on.
        unsettled: A call has ended since the tree was last ticked from the top. No skill starts until it has been,
            so that guards and priorities see the new facts first.
        deadline: The earliest time at which a node must be ticked again.
        channel: What the tree talks to: the backend, or the tape of a record in front of it.
        on_call: Each is called with a call that starts, as `on_step` is with one that ends.
        on_visit: Each is called with every node after its tick.
        holds_back: Asked before a skill starts.
        blockers: The skills that have been warned of for blocking a tick.
        foreign: Plugins' own leaves and decorators.
        refunded_seconds: The time of first tries that a crash lost, which the mission's limit does not count.
        decision_seconds: How long, by the wall, each choice took, by the selector's name where its node has one.
    """

    backend: Backend
    channel: Backend
    knowledge: Knowledge

    def __init__(
        self,
        model: Model,
        seed: int,
        make_selector: Callable[["Task", str | None], "Selector"],
        max_skills: float = math.inf,
    ) -> None:
        self.model = model
        self.seed = seed
        self.make_selector = make_selector
        self.max_skills = max_skills
        self.steps: list[Step] = []
        self.running: list[Call] = []
        self.on_step: list[Callable[[Step], None]] = []
        self.failure: Failure | None = None
        self.halt_reason = OVERTAKEN
        self.unsettled = False
        self.deadline = math.inf
        self.tick = 0
        self.decision_seconds: defaultdict[str | None, list[float]] = defaultdict(list)
        self.on_call: list[Callable[[Step], None]] = []
        self.on_visit: list[Callable[[Behaviour], None]] = []
        self.holds_back: Callable[[Behaviour], bool] = lambda leaf: False
        self.blockers: set[str] = set()
        self.foreign: dict[Behaviour, ForeignNode] = {}
        self.refunded_seconds = 0.0
        self._keys = itertools.count(1)
        self._places: dict[Behaviour, Where] = {}

    def attach(self, backend: Backend, hidden: int, channel: Backend | None = None) -> None:
        """Start from the model's first state, on this backend, with these facts true and still to be looked for."""
        self.backend, self.channel = backend, channel or backend
        self.knowledge = Knowledge(self.model, self.channel, hidden)

    @property
    def time(self) -> float:
        """The mission's clock."""
        return self.channel.time

    @property
    def replaying(self) -> bool:
        """Whether a resumed run is still catching up with its record."""
        return self.channel.replaying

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

    @cached_property
    def fault_dice(self) -> random.Random:
        """Decides which calls get an injected fault."""
        return random.Random(f"faults {self.seed}")

    def tick_tree(self, root: Behaviour) -> Status:
        """Tick a tree, and again each time that a call ends in it."""
        self.unsettled = True
        while self.unsettled:
            self.unsettled = False
            for node in root.tick():
                if node.status is Status.INVALID:  # py_trees would only log it, and `retry` take it for success
                    raise Abort(f"{self.place_of(node)}: the node '{node.name}' gave no py_trees Status")
                for listener in self.on_visit:
                    listener(node)
            if root.status != Status.RUNNING:
                break
        return root.status

    def advance_world(self, until: float) -> None:
        """Step the backend, no further than `until` or a node's deadline."""
        self.channel.step(min(until, self.deadline))
        self.deadline = math.inf
        self.tick += 1
        self.knowledge.expire()

    def record(self, node: Behaviour, skill: str, args: Mapping[str, Any], where: Where, why: str) -> Step:
        """Add a call to the run's steps."""
        if len(self.steps) >= self.max_skills:
            raise LimitReached(f"the limit of {self.max_skills:g} skills was reached")
        step = Step(skill, dict(args), self.time, self.time, where, why=why, number=len(self.steps), node=node)
        self.steps.append(step)
        return step

    def start(self, action: Action, options: Mapping[str, Any], step: Step) -> Call:
        """Begin a call whose preconditions hold."""
        step.action = action
        try:
            call = Call(self, action, options, step)
        except BaseException:
            self.finish(step, "halted", "the mission ended as it was starting", ("halted",))
            raise
        self.running.append(call)
        for listener in self.on_call:
            listener(step)
        return call

    def finish(self, step: Step, outcome: Outcome, reason: str, codes: tuple[str, ...]) -> None:
        """Give a step its outcome, and tell those who listen."""
        step.outcome, step.reason, step.codes, step.end = outcome, reason, codes, self.time
        for listener in self.on_step:
            listener(step)

    def fail(self, codes: tuple[str, ...], explain: Callable[[], str], where: Where) -> Status:
        """Note why a node fails."""
        self.failure = Failure(codes, explain, where)
        return Status.FAILURE

    def halt(self, node: Behaviour, reason: str) -> None:
        """Stop a node, and halt the skills that are running under it for this reason."""
        self.halt_reason = reason
        try:
            node.stop(Status.INVALID)
        finally:
            self.halt_reason = OVERTAKEN
