"""What an outside planner answers."""

from dataclasses import dataclass, field
from typing import Literal

from errandry.errors import InputError


@dataclass(frozen=True)
class EnginePlan:
    """How an engine's search ended.

    Attributes:
        status: `no_plan` only with a proof. A search that gives up without one is `out_of_budget`.
        plan: Lines such as `(move a b)`, or in a temporal plan `0.000: (move a b) [5.000]`.
        cost: The problem's metric, or with none the number of steps. Of a temporal plan, the makespan.
        optimal: The plan is proven to be the cheapest.
        spent: Why the search stopped, if it is out of budget.
    """

    status: Literal["solved", "no_plan", "out_of_budget"]
    plan: list[str] = field(default_factory=list)
    cost: float | None = None
    optimal: bool = False
    spent: str = ""


OUT_OF_TIME, OUT_OF_MEMORY, GAVE_UP = "ran out of time", "ran out of memory", "gave up without a proof"


def stopped(engine: str, why: str) -> EnginePlan:
    """Give the answer of a search that found neither a plan nor a proof."""
    return EnginePlan("out_of_budget", spent=f"{engine} {why}")


def refusal(engine: str, cause: str) -> InputError:
    """Make the error for a problem that an engine cannot take."""
    return InputError(f"the engine '{engine}' cannot take this problem: {cause}")
