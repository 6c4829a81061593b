"""The executive's side of an errand, for robots that are stepped in a batch. The rules come from the declarations."""

from dataclasses import dataclass, field

from errandry.backends.base import Setup
from errandry.backends.model import ModelBackend
from errandry.logic.model import Action
from errandry.robot import Robot
from errandry.runtime.knowledge import Knowledge
from errandry.runtime.results import Step
from errandry.selectors.base import Selector, Situation, Stuck, Task


class _Reported(ModelBackend):
    """Its facts are sensed as the last search reported them."""

    senses, sighted = True, 0

    def observe(self, state: int, facts: int) -> int:
        return state & ~facts | self.sighted & facts


@dataclass(eq=False)
class Errand:
    """One robot's facts, and the selector that chooses its calls."""

    task: Task
    selector: Selector
    calls: int = 0
    action: Action = field(init=False)

    def __post_init__(self) -> None:
        self._backend = _Reported(Setup(self.task.model, None, Robot))
        self._knowledge = Knowledge(self.task.model, self._backend)
        self.selector.begin()

    @property
    def state(self) -> int:
        """The facts now."""
        return self._knowledge.current()

    def choose(self) -> bool:
        """Set the next `action`. Give False if the selector has none that can start."""
        try:
            call = self.selector.choose(Situation(self.state, self.task.model, self._knowledge.resolve)).request
        except Stuck:
            return False
        if (action := self._knowledge.resolve(call)) is None:
            return False
        self.action, self.calls = action, self.calls + 1
        return True

    def conclude(self, failure: str, found: bool) -> None:
        """Take in how the action ended."""
        action, backend = self.action, self._backend
        if not failure:
            changes = self._knowledge.foresee(action.effect)
            backend.sighted = backend.sighted & ~action.observes | action.observes * found
            self._knowledge.conclude(changes, action.observes)
        step = Step(action.skill.name, action.arguments, 0.0, 0.0, self.task.where, action=action)
        step.outcome, step.reason = "failed" if failure else "succeeded", failure
        self.selector.learn(step)
