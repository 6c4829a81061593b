"""The landmark-cut estimate (Helmert and Domshlak, 2009), which never exceeds the true cost."""

import heapq
import math

from errandry.logic.formulas import indices, union
from errandry_planners.search.masks import MaskProblem


class LandmarkCut:
    """The heuristic: find a set of operators of which every relaxed plan uses one, pay for the cheapest, and repeat."""

    def __init__(self, problem: MaskProblem) -> None:
        domain = self._domain = problem.domain
        ops = [*problem.ops, *domain.finishers]
        goal = union(each.needs for each in domain.goals)
        self._used = goal | union(op.needs for op in ops)
        self._always = self._used.bit_length()
        self._done = self._always + 1
        self._needs = [list(indices(needs)) or [self._always] for needs in (*(op.needs for op in ops), goal)]
        self._gives = [*(list(indices(op.gives & self._used)) for op in ops), [self._done]]
        self._costs = [*(op.cost for op in ops), 0.0]
        self._users: list[list[int]] = [[] for _ in range(self._done + 1)]
        self._givers: list[list[int]] = [[] for _ in range(self._done + 1)]
        for op, (needs, gives) in enumerate(zip(self._needs, self._gives, strict=True)):
            for literal in needs:
                self._users[literal].append(op)
            for literal in gives:
                self._givers[literal].append(op)

    def __call__(self, state: int) -> float:
        """Estimate the cost from a state to the goal."""
        start = [self._always, *indices(self._domain.literals(state) & self._used)]
        costs, total = self._costs.copy(), 0.0
        while True:
            height, hardest = self._heights(start, costs)
            if height in (0, math.inf):
                return total + height
            cut = self._cut(start, costs, hardest)
            least = min(costs[op] for op in cut)
            total += least
            for op in cut:
                costs[op] -= least

    def _heights(self, start: list[int], costs: list[float]) -> tuple[float, list[int]]:
        """Give the goal's h-max, and for each operator the precondition that is reached last."""
        heights = [math.inf] * (self._done + 1)
        missing = list(map(len, self._needs))
        hardest = [-1] * len(costs)
        for literal in start:
            heights[literal] = 0.0
        frontier = [(0.0, literal) for literal in sorted(start)]
        while frontier:
            height, literal = heapq.heappop(frontier)
            if height > heights[literal]:
                continue
            for op in self._users[literal]:
                missing[op] -= 1
                if not missing[op]:
                    hardest[op], further = literal, height + costs[op]
                    for given in self._gives[op]:
                        if further < heights[given]:
                            heights[given] = further
                            heapq.heappush(frontier, (further, given))
        return heights[self._done], hardest

    def _cut(self, start: list[int], costs: list[float], hardest: list[int]) -> set[int]:
        """Find the operators that cross from the start's side to the literals from which the goal is free."""
        near_goal, pending = {self._done}, [self._done]
        while pending:
            for op in self._givers[pending.pop()]:
                if not costs[op] and hardest[op] >= 0 and hardest[op] not in near_goal:
                    near_goal.add(hardest[op])
                    pending.append(hardest[op])
        cut, seen, pending = set(), set(start), start.copy()
        while pending:
            literal = pending.pop()
            for op in self._users[literal]:
                for given in self._gives[op] if hardest[op] == literal else ():
                    if given in near_goal:
                        cut.add(op)
                    elif given not in seen:
                        seen.add(given)
                        pending.append(given)
        return cut
