"""An order, as it is written and as a run follows it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from errandry.errors import Where
from errandry.reading.entry import Entry, Section
from errandry.robot import TIME_TOLERANCE

MAX_ORDER_VALUES = 20_000
"""In one order. Long text counts as several."""

OrderId = int | Annotated[str, Field(min_length=1, max_length=200)]
type OrderOutcome = Literal["open", "done", "cancelled", "impossible"]


class OrderText(Section):
    """A goal to bring about, with the objects and facts that come with it."""

    goal: str = Field(description="A condition, such as lies_in(p17, icu).")
    at: float = Field(0.0, ge=0, description="When it arrives, on the mission's clock.")
    objects: dict[str, list[str]] = Field({}, description="New names, by type.")
    facts: list[str] = Field([], description="What becomes true as it arrives.")
    priority: float = Field(0, description="The higher goes first.")
    deadline: float | None = Field(None, ge=0, description="On the mission's clock.")
    id: OrderId | None = Field(None, description="A name to cancel it by. By default its number.")


class Cancellation(Section):
    """The withdrawal of an earlier order."""

    cancel: OrderId = Field(description="The order's id.")
    at: float = Field(0.0, ge=0, description="When, on the mission's clock.")


def read_message(entry: Entry) -> OrderText | Cancellation:
    """Check the shape of an order or a cancellation."""
    if entry.size > MAX_ORDER_VALUES:
        raise entry.error(f"an order may have at most {MAX_ORDER_VALUES:,} values")
    if "cancel" in entry.parts:
        return entry.parse(Cancellation, "a cancellation")
    order = entry.parse(OrderText, "an order")
    if order.deadline is not None and order.deadline < order.at:
        cause = f"the deadline, {order.deadline:g}, is before the order arrives; both are on the mission's clock"
        raise entry["deadline"].error(cause)
    return order


@dataclass(eq=False)
class Order:
    """One order of a run. Times are on the mission's clock.

    Attributes:
        cancel: Withdraws it, from any thread. One that has ended stays as it is.
        submitted: When it arrived. None until then.
        reason: Why it is impossible.
        late: It was done after its deadline, or was still open then when the run ended.
        names: The objects that it brings or mentions, once it has arrived.
    """

    id: OrderId
    text: OrderText = field(repr=False)
    where: Where = field(repr=False)
    cancel: Callable[[], None] = field(repr=False)
    outcome: OrderOutcome = "open"
    submitted: float | None = None
    finished: float | None = None
    reason: str = ""
    late: bool = False
    names: frozenset[str] = field(default=frozenset(), repr=False)

    def __str__(self) -> str:
        return f"order {self.id}, {' '.join(self.goal.split())}"

    @property
    def goal(self) -> str:
        """As it was written."""
        return self.text.goal

    @property
    def priority(self) -> float:
        """The higher goes first."""
        return self.text.priority

    @property
    def deadline(self) -> float:
        """Infinite if it has none."""
        return math.inf if self.text.deadline is None else self.text.deadline

    def is_overdue(self, time: float) -> bool:
        """Tell whether its deadline has passed."""
        return time > self.deadline + TIME_TOLERANCE

    def to_json(self) -> dict[str, Any]:
        """Give it as plain data."""
        times = {"submitted": self.submitted, "finished": self.finished}
        return {
            "id": self.id,
            "goal": self.goal,
            "priority": self.priority,
            "deadline": self.text.deadline,
            "outcome": self.outcome,
            **{name: time and round(time, 6) for name, time in times.items()},
            "late": self.late,
            "reason": self.reason,
        }
