"""What a run reports."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from py_trees.behaviour import Behaviour

from errandry.errors import Where
from errandry.logic.actions import Action
from errandry.orders.order import Order
from errandry.runtime.values import plain

type Outcome = Literal["running", "succeeded", "refused", "failed", "halted"]


class Failure(NamedTuple):
    """Why a node failed. `recover` matches `codes`; the text is made only if somebody reads it."""

    codes: tuple[str, ...]
    explain: Callable[[], str]
    where: Where

    def __str__(self) -> str:
        return f"{self.explain()} ({self.where})"


@dataclass
class Step:
    """One call of a skill. Times are seconds on the mission's clock.

    Attributes:
        reason: Empty on success; otherwise the false condition or the cause.
        codes: The short names of that reason, most specific first.
        action: What ran. None if the call was refused, and once the world's objects have changed twice since.
        why: The selector's reason for choosing it.
        value: What the skill returned.
        number: Its place among the run's steps, and `node` the leaf that made it.
    """

    skill: str
    args: dict[str, Any]
    start: float
    end: float
    where: Where
    outcome: Outcome = "running"
    reason: str = ""
    codes: tuple[str, ...] = ()
    action: Action | None = None
    why: str = ""
    value: Any = field(default=None, compare=False)
    number: int = 0
    node: Behaviour | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.skill}({', '.join(map(str, self.args.values()))})" if self.args else self.skill

    @property
    def is_setback(self) -> bool:
        """Whether it failed or was refused."""
        return self.outcome in ("failed", "refused")

    def describe(self) -> str:
        """Say how it ended, and why."""
        return f"{self} {self.outcome}" + (f": {self.reason}" if self.reason else "")

    def to_json(self) -> dict[str, Any]:
        """Give it as plain data."""
        told = {name: getattr(self, name) for name in ("skill", "args", "outcome", "reason", "why")}
        return {**told, "start": round(self.start, 6), "end": round(self.end, 6), "value": plain(self.value)}


@dataclass(frozen=True)
class Result:
    """How a run ended.

    Attributes:
        status: succeeded, failed or stopped.
        ending: What ended it: tree, limit, referee (the goal was false), stop, or crash (something raised).
        reason: Empty on success.
        sim_seconds: The mission's clock when the tree ended.
        wall_seconds: Real time from starting the backend to closing it.
        facts: What the executive took to be true at the end.
        values: The quantities that change or are sensed, as they were then.
        measures: The scene's own figures, from the true world, and those of plugins.
        unverified: After a success, the goal's facts that no referee or sensor confirmed.
        orders: In the order that they came.
    """

    mission: str
    backend: str
    seed: int
    status: str
    ending: str
    reason: str
    sim_seconds: float
    wall_seconds: float
    steps: list[Step]
    facts: list[str]
    values: dict[str, float]
    measures: dict[str, float]
    unverified: list[str]
    orders: list[Order]

    @property
    def success(self) -> bool:
        """Whether the tree succeeded and the goal holds."""
        return self.status == "succeeded"

    def to_json(self) -> dict[str, Any]:
        """Give it as plain data."""
        return {
            "success": self.success,
            **vars(self),
            "sim_seconds": round(self.sim_seconds, 6),
            "values": {name: value if math.isfinite(value) else None for name, value in self.values.items()},
            "orders": [order.to_json() for order in self.orders],
            "steps": [step.to_json() for step in self.steps],
        }
