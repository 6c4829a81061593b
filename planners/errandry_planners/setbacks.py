"""The planner's memory of what keeps failing, and its reasons for having no plan."""

import itertools
from collections.abc import Collection, Sequence

from errandry.logic.formulas import All, union
from errandry.logic.joins import Row
from errandry.logic.model import Model
from errandry.logic.syntax import Atom, show
from errandry.runtime.results import Step
from errandry.selectors.patience import Patience
from errandry_planners.search.solve import SearchResult

AVOID_AFTER = 3
"""Failures of one action, with no success between, after which another route is taken if there is one."""

GIVE_UP_AFTER = 6
GIVE_UP_AFTER_FAULTS = 20
"""With no other route it is tried this often. Injected faults are known to be chance, so they get more tries."""

type Call = tuple[str, Row]
"""An action's skill and objects, which outlive its model."""


class Setbacks:
    """A count of each action's failures since it last succeeded."""

    def __init__(self) -> None:
        self._patience = Patience[Call](GIVE_UP_AFTER, GIVE_UP_AFTER_FAULTS)
        self._reasons: dict[Call, str] = {}
        self.are_priced = False
        """Whether costs already allow for failures, so that only a hopeless action is avoided."""

    def note(self, call: Call, step: Step) -> None:
        """Count how a call ended."""
        if step.outcome == "succeeded":
            self._patience.forgive(call)
        elif step.outcome != "halted":
            self._patience.note(call, step)
            self._reasons[call] = step.reason

    def forgive(self) -> None:
        """Start every count anew."""
        self._patience.forgive()

    def avoided(self) -> frozenset[Call]:
        """Find the actions to do without, if that can be done."""
        often = frozenset(call for call, count in self._patience.setbacks.items() if count >= AVOID_AFTER)
        return frozenset(filter(self._patience.is_spent, often)) if self.are_priced else often

    def hopeless(self) -> frozenset[Call]:
        """Find those to do without in any case."""
        return frozenset(filter(self._patience.is_spent, self.avoided()))

    def causes(self, calls: Collection[Call]) -> list[str]:
        """Name some actions, each with why it last failed."""
        chosen = [call for call in self._reasons if call in calls]
        return [f"{show(Atom(*call), {}) if call[1] else call[0]} ({self._reasons[call]})" for call in chosen]


def no_plan(answer: SearchResult, model: Model, without: Sequence[str]) -> str:
    """Say why a search that left some actions out has given no plan."""
    if answer.status == "out_of_budget":
        return f"the search stopped because {answer.spent}; a plan may still exist"
    cause = f"no plan exists without {' or '.join(without)}, which keeps failing" if without else "no plan exists"
    parts, names = [each for each in answer.unreachable if isinstance(each, All)], model.facts.names
    literals = [*names(union(each.true for each in parts)), *map("not {}".format, names(union(e.false for e in parts)))]
    return cause + (f"; nothing leads to {', '.join(itertools.islice(literals, 3))}" if literals else "")
