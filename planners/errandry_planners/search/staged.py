"""Planning in stages, one for each conjunct of the goal.

A stage weaves the steps for its goal into the plan so far, wherever they are cheapest. So the second cube is picked
while the robot is lying down for the first, and nothing is left behind a door that cannot be passed twice.

Each stage searches only the operators that concern its goal. They are found by taking away the first facts that just
one other goal's relaxed plan uses, such as where another cube lies, and seeing what can still be reached. The method
is incomplete, and the general search takes over where it fails.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from errandry.logic.formulas import TRUE, All, Formula, join, union
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import MaskDomain, MaskProblem, Op, Subgoal, Successors, merge
from errandry_planners.search.relaxation import explore, relaxed_plan, useful

_OWN_WEIGHT = 0.2
"""An operator that only this goal uses is hardly avoidable, so the search tries it before those that goals share."""
_DETOUR_WEIGHT = 2.0
"""Operators that give nothing the stage is known to want wait for this many times the typical cost."""
_STATES_A_STAGE, _STATES_A_NARROW_STAGE = 600, 10_000
"""A stage is narrow if at most a third of the operators concern it."""
_OPERATORS_A_STAGE, _STATES_AN_OPERATOR = 100, 2
"""Stages with more operators than this are charged for them, so a problem that does not come apart is left early."""
_SHARED_STEPS = 2
"""For each goal."""

_Node = tuple[int, int]
"""A place in the outline, and a state."""
_Parents = dict[_Node, tuple[_Node | None, Sequence[Op]]]


@dataclass
class _Stage:
    goal: Subgoal
    wanted: int
    """The literals in its relaxed plan."""
    length: int
    ops: Sequence[Op] = ()


class Stages:
    """A problem's goals, the farthest first, each with the operators that concern it."""

    def __init__(self, problem: MaskProblem, budget: Budget) -> None:
        self._problem = problem
        self._stages = _stages(problem, budget)
        users = Counter(op for stage in self._stages if stage.length for op in stage.ops)
        self._shared = {op for op, count in users.items() if count > 1}

    @property
    def entangled(self) -> bool:
        """Whether most goals have no operator to themselves, as in a tower of blocks. Stages do badly on those."""
        pending = [stage for stage in self._stages if stage.length]
        return 2 * sum(self._shared.issuperset(stage.ops) for stage in pending) > len(pending)

    def suits(self, plan: Sequence[Op]) -> bool:
        """Tell whether a plan has few steps that goals share. With many, as in a delivery round, order matters."""
        return sum(op in self._shared for op in plan) <= _SHARED_STEPS * len(self._stages)

    def plan(self, budget: Budget) -> list[Op] | None:
        """Plan goal by goal. Every stage adds to the budget's share."""
        problem = self._problem
        plan: list[Op] = []
        state = problem.start
        kept: Formula = TRUE
        while stage := next((each for each in self._stages if not each.goal.formula.holds(state)), None):
            protected = join(All, (kept, stage.goal.formula))
            wanted = stage.wanted if stage.length else self._wanted_again(stage.goal, plan)
            budget.share += _STATES_A_NARROW_STAGE if 3 * len(stage.ops) <= len(problem.ops) else _STATES_A_STAGE
            for ops in (stage.ops, problem.ops):
                if woven := _weave(problem, plan, ops, self._shared, wanted, protected, budget):
                    break
            else:
                return None
            (plan, state), kept = woven, protected
        return plan

    def _wanted_again(self, goal: Subgoal, plan: list[Op]) -> int:
        """Find the literals that restore a goal which held at the start, and which the plan has undone."""
        domain = self._problem.domain
        visited = domain.literals(self._problem.start) | union(op.gives for op in plan)
        _, achievers = explore([*self._problem.ops, *domain.finishers], visited & ~goal.needs, goal.needs)
        return goal.reads | relaxed_plan(achievers, goal.needs)[1]


def _stages(problem: MaskProblem, budget: Budget) -> list[_Stage]:
    domain = problem.domain
    ops, first = [*problem.ops, *domain.finishers], domain.literals(problem.start)
    _, achievers = explore(ops, first)
    stages, used, common = [], 0, 0
    for goal in domain.goals:
        steps, wanted = relaxed_plan(achievers, goal.needs)
        stages.append(_Stage(goal, wanted | goal.reads, 0 if goal.formula.holds(problem.start) else len(steps) + 1))
        common |= used & wanted
        used |= wanted
        budget.spend(0, 0)
    private = used & ~common & problem.start & ~union(goal.needs for goal in domain.goals)
    for stage in stages:
        concerned = useful(domain, ops, first & ~(private & ~stage.wanted), stage.goal.reads, restoring=True)
        stage.ops = [op for op in concerned if op.action is not None]
        budget.spend(_STATES_AN_OPERATOR * max(0, len(concerned) - _OPERATORS_A_STAGE), 0)
    return sorted(stages, key=lambda stage: -stage.length)


def _outline(domain: MaskDomain, start: int, plan: list[Op], ops: Sequence[Op]) -> list[tuple[list[Op], Op, int]]:
    """Cut the plan where a stage might insert steps: at the first and last of the states that look alike to it.

    Gives each piece, the piece as one operator, and the state before it. The outline's length does not grow with the
    number of goals already planned for.
    """
    seen = forbidden = 0
    for op in ops:
        seen |= op.true | op.add | op.delete
        forbidden |= op.false
    forbidden &= ~seen
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    cuts, states, state = {0, len(plan)}, [], start
    for position, op in enumerate(plan):
        look = state & seen | forbidden if state & forbidden else state & seen
        first.setdefault(look, position)
        last[look] = position
        states.append(state)
        if op.test or op.when:
            cuts.update((position, position + 1))
        state = op.apply(state)
    ordered = sorted(cuts.union(first.values(), last.values()))
    return [
        (plan[begin:end], plan[begin] if end == begin + 1 else merge(plan[begin:end]), states[begin])
        for begin, end in itertools.pairwise(ordered)
    ]


def _weave(
    problem: MaskProblem, plan: list[Op], ops: Sequence[Op], shared: set[Op], wanted: int, goal: Formula, budget: Budget
) -> tuple[list[Op], int] | None:
    """Find cheap steps to insert so that the plan ends in `goal`. Gives the new plan and its last state.

    This is Dijkstra's algorithm on pairs of a place in the outline and a state. Going on with the plan is free, and a
    step that can no longer start may be replaced by one with the same result, as when a walk begins somewhere else.
    """
    if not ops:
        return None
    domain, successors = problem.domain, Successors(ops)
    outline = _outline(domain, problem.start, plan, ops)
    helpful = [wanted | domain.literals(state) | piece.gives for _, piece, state in outline]
    helpful.append(wanted | (domain.literals(outline[-1][1].apply(outline[-1][2])) if outline else 0))
    detour, end = _DETOUR_WEIGHT * ops[len(ops) // 2].cost, len(outline)
    able: dict[int, list[Op]] = {}
    read = domain.facts(union(op.reads for op in ops))
    parents: _Parents = {}
    order = itertools.count(0, -1)
    frontier: list[tuple[float, int, int, int, _Node | None, Sequence[Op] | None]]
    frontier = [(0.0, 0, 0, problem.start, None, ())]
    while frontier:
        cost, _, place, state, parent, steps = heapq.heappop(frontier)
        node, second_visit = (place, state), steps is None
        if steps is not None:
            if node in parents:
                continue
            parents[node] = parent, steps
            if place == end and goal.holds(state):
                return _read_plan(parents, node), state
        if (starting := able.get(state & read)) is None:
            starting = able[state & read] = successors(state)
        blocked, deferred, work = None, False, 1
        if place < end:
            piece, merged, _ = outline[place]
            if not merged.can_start(state):
                blocked = merged if merged in shared else None
            elif not second_visit:
                heapq.heappush(frontier, (cost, next(order), place + 1, merged.apply(state), node, piece))
        for op in starting:
            is_promising = op not in shared or bool(op.gives & helpful[place])
            if is_promising == second_visit:  # the first visit tries the promising operators, and the second the rest
                deferred = True
                continue
            work += 1
            after = op.apply(state)
            if (place, after) not in parents:
                price = op.cost if op in shared else op.cost * _OWN_WEIGHT
                heapq.heappush(frontier, (cost + price, next(order), place, after, node, (op,)))
            if blocked and op.add & blocked.add:
                price = max(0.0, op.cost - blocked.cost)
                heapq.heappush(frontier, (cost + price, next(order), place + 1, after, node, (op,)))
        if deferred and not second_visit:
            heapq.heappush(frontier, (cost + detour, next(order), place, state, None, None))
        budget.spend(work, len(parents), domain.width)
    return None


def _read_plan(parents: _Parents, node: _Node | None) -> list[Op]:
    pieces = []
    while node is not None:
        node, steps = parents[node]
        pieces.append(steps)
    return list(itertools.chain.from_iterable(reversed(pieces)))
