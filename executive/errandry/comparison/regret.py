"""How much slower than the best possible policy an episode on `model` was, with its luck taken out.

A step's advantage is Q*(s, a) − V*(s). Over an episode the advantages add up, on average, to the selector's expected
cost less the best policy's. Their sum varies far less than job times do, and is 0 if every choice is the best.
"""

from typing import NamedTuple

from errandry.comparison.yardstick import yardstick_of
from errandry.runtime.execution import Execution
from errandry.runtime.observer import Observer
from errandry.runtime.results import Step


class Regret(NamedTuple):
    """The seconds that an episode's choices were expected to waste, and the best policy's expected job time."""

    wasted: float
    best: float


class RegretMeter(Observer):
    """The observer that scores the calls of a run on `model`."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._calls: list[tuple[Step, int]] = []
        execution.context.observers.append(self)

    def on_step(self, step: Step) -> None:
        """Note a call, and the state after it."""
        self._calls.append((step, self._execution.context.knowledge.state))

    def regret(self, success: bool) -> Regret | None:
        """Follow the calls of the run that has ended through the true model. None if that has no yardstick."""
        if (yardstick := yardstick_of(self._execution)) is None:
            return None
        node, wasted = yardstick.start, 0.0
        for step, state in self._calls:
            if step.action is not None and step.outcome != "halted":
                wasted += yardstick.advantage(node, step.action)
                if (after := yardstick.after(node, step.action, step.outcome == "succeeded", state)) is None:
                    return None
                node = after
        return Regret(wasted if success else wasted + yardstick.penalty - yardstick.value(node), yardstick.best_seconds)
