"""How much slower than the best possible policy an episode on `model` was, with its luck taken out.

A step's advantage is Q*(s, a) − V*(s). Over an episode the advantages add up, on average, to the selector's expected
cost less the best policy's. Their sum varies far less than job times do, and is 0 if every choice is the best.
"""

from typing import NamedTuple

from errandry.comparison.yardstick import Node, Yardstick, yardstick_of
from errandry.runtime.execution import Execution
from errandry.runtime.observer import Observer
from errandry.runtime.results import Result, Step


class Regret(NamedTuple):
    """The seconds that an episode's choices were expected to waste, and the best policy's expected job time."""

    wasted: float
    best: float


class RegretMeter(Observer):
    """The observer that scores each call of a run. `regret` is None where the best policy cannot be computed."""

    def __init__(self, execution: Execution) -> None:
        self.regret: Regret | None = None
        self._execution = execution
        self._calls: list[tuple[Step, int]] = []
        execution.context.observers.append(self)

    def on_step(self, step: Step) -> None:
        """Note a call, and the state after it."""
        self._calls.append((step, self._execution.context.knowledge.state))

    def on_end(self, result: Result) -> None:
        """Follow the calls through the true model."""
        if yardstick := yardstick_of(self._execution):
            self.regret = Regret(self._wasted(yardstick, result.success), yardstick.best_seconds)

    def _wasted(self, yardstick: Yardstick, success: bool) -> float:
        node: Node = yardstick.start
        wasted = 0.0
        for step, state in self._calls:
            if step.action is not None and step.outcome != "halted":
                wasted += yardstick.advantage(node, step.action)
                node = yardstick.after(node, step.action, step.outcome == "succeeded", state)
        return wasted if success else wasted + yardstick.penalty - yardstick.value(node)
