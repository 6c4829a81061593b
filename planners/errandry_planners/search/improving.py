"""Making a plan cheaper, with a bounded effort."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from errandry_planners.kernels import editing
from errandry_planners.kernels.layout import EXHAUSTED, FOUND, UNREACHED, Scope
from errandry_planners.search.budget import OutOfMemory
from errandry_planners.search.rounds import round_of_plan
from errandry_planners.search.workspace import CheapestSearch, Workspace

_REORDERINGS = 3
_PRUNING_WORK = 300_000_000


class Improver:
    """The keeper of the best plan so far.

    Attributes:
        is_optimal: No plan weighs less.
    """

    def __init__(self, space: Workspace, scope: Scope, plan: Sequence[int]) -> None:
        self._space, self._scope = space, scope
        self.plan = list(plan)
        self.is_optimal = False

    def offer(self, plan: Sequence[int]) -> list[int]:
        """Give a plan less its needless steps, and keep that if it is cheaper, or as cheap and shorter."""
        space, steps = self._space, np.array(plan, np.int32)
        arguments = space.net, self._scope, space.state(), steps, space.log(len(steps))
        space.runner.resume(editing.drop_needless, _PRUNING_WORK, *arguments)
        pruned: list[int] = steps[steps != editing.DROPPED].tolist()
        self.plan = min(self.plan, pruned, key=lambda each: (space.weight(each), len(each)))
        return pruned

    def reorder(self, plan: list[int], work: int) -> None:
        """Take a plan's stops in an order that needs less travel."""
        for _ in range(_REORDERINGS):
            tour = round_of_plan(self._space, plan)
            order = None if tour is None else tour.better_order(plan, work)
            if tour is None or order is None or not (fresh := tour.plan(order)):
                return
            earlier, plan = plan, self.offer(fresh)
            if self._space.weight(plan) >= self._space.weight(earlier):
                return

    def search_nearby(self, work: int) -> None:
        """Find the cheapest way through the states near the plan, ever farther from it. That cuts out loops too."""
        space, radius = self._space, 1
        with suppress(OutOfMemory):
            while work > 0 and not self.is_optimal and space.weight(self.plan) < UNREACHED:
                search = CheapestSearch(space, self._scope, None, self.plan, space.weight(self.plan), radius)
                status, plan = search.run(work)
                work -= search.work
                self.is_optimal = status in (FOUND, EXHAUSTED) and search.is_complete
                if status == FOUND:
                    self.offer(plan)
                else:
                    radius += 1 + radius // 4
