"""The state of one run, which its nodes share. Nothing is kept process-wide, so runs can be interleaved."""

import math
import random
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.base import Backend
from errandry.calls import Call
from errandry.errors import Where
from errandry.knowledge import Knowledge
from errandry.logic.model import Action, Model
from errandry.results import Failure, Outcome, Step

if TYPE_CHECKING:
    from errandry.selectors.base import Selector, Task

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
        decision_seconds: How long, by the wall, each choice of a selector took.
    """

    backend: Backend
    knowledge: Knowledge

    def __init__(
        self,
        model: Model,
        seed: int,
        make_selector: Callable[["Task", str | None], "Selector"],
        most_skills: float = math.inf,
    ) -> None:
        self.model = model
        self.seed = seed
        self.make_selector = make_selector
        self.most_skills = most_skills
        self.steps: list[Step] = []
        self.running: list[Call] = []
        self.on_step: list[Callable[[Step], None]] = []
        self.failure: Failure | None = None
        self.halt_reason = OVERTAKEN
        self.unsettled = False
        self.deadline = math.inf
        self.tick = 0
        self.decision_seconds: list[float] = []
        self.paused_seconds = 0.0

    def attach(self, backend: Backend) -> None:
        """Start from the model's first state, on this backend."""
        self.backend = backend
        self.knowledge = Knowledge(self.model, backend)

    @property
    def time(self) -> float:
        """The mission's clock: the backend's, less the time spent paused."""
        return self.backend.time - self.paused_seconds

    @cached_property
    def fault_dice(self) -> random.Random:
        """Decides which calls get an injected fault."""
        return random.Random(f"faults {self.seed}")

    def tick_tree(self, root: Behaviour) -> Status:
        """Tick a tree, and again each time that a call ends in it."""
        self.unsettled = True
        while self.unsettled:
            self.unsettled = False
            root.tick_once()
            if root.status != Status.RUNNING:
                break
        return root.status

    def advance_world(self, until: float) -> None:
        """Step the backend, no further than `until` or a node's deadline."""
        self.backend.step(min(until, self.deadline) + self.paused_seconds)
        self.deadline = math.inf
        self.tick += 1
        self.knowledge.expire()

    def record(self, skill: str, args: Mapping[str, Any], where: Where, why: str) -> Step:
        """Add a call to the run's steps."""
        if len(self.steps) >= self.most_skills:
            raise LimitReached(f"the limit of {self.most_skills:g} skills was reached")
        step = Step(skill, dict(args), self.time, self.time, where, why=why)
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
