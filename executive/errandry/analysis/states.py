"""The graph of the states that a task's model can reach."""

from collections.abc import Sequence
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry.logic.formulas import support, union
from errandry.selectors.base import Task

MAX_TESTS = 600_000
"""Of preconditions while exploring, which takes about half a second."""
_STEPS_SHOWN = 12


class Edge(NamedTuple):
    """An action and the index of the state that it leads to, when it succeeds or by one of its faults."""

    action: Action
    target: int
    faulty: bool


class StateSpace:
    """The reachable states, in the order of their distance from the start. None is left where the goal holds.

    Looks find the facts in `hidden`. `edges` ends where exploring stopped. States count as one if they have the
    same `relevant` bits, which leave out the values of the quantities that nothing reads.
    """

    def __init__(self, task: Task, hidden: int) -> None:
        model, goal = task.model, task.goal
        self.hidden = hidden
        self._goal = goal
        self.states = [model.start]
        self.edges: list[list[Edge]] = []
        self._parents: list[tuple[int, Edge] | None] = [None]
        self.relevant = ~_unread_digits(task) if model.facts.fluents else -1
        numbers = {model.start & self.relevant: 0}
        for index, state in enumerate(self.states):
            if index * len(model.actions) > MAX_TESTS:
                break
            self.edges.append([])
            for action in () if goal.holds(state) else model.applicable(state):
                faulty = [each.effect.apply(state) for each in action.faults if each.test.holds(state)]
                outcomes = [action.apply(state, hidden), *faulty]
                for position, after in enumerate(outcomes):
                    target = numbers.setdefault(after & self.relevant, len(self.states))
                    edge = Edge(action, target, faulty=position > 0)
                    self.edges[index].append(edge)
                    if edge.target == len(self.states):
                        self.states.append(after)
                        self._parents.append((index, edge))
        self._frontier = set(range(len(self.edges), len(self.states)))
        self.complete = not self._frontier

    def path(self, index: int) -> list[str]:
        """Name the calls on a shortest way to a state."""
        calls = []
        while (link := self._parents[index]) is not None:
            index, edge = link
            calls.append(f"a fault of {edge.action}" if edge.faulty else str(edge.action))
        return calls[::-1]

    def live(self) -> set[int]:
        """Find the states from which the goal can be reached, or may be beyond where exploring stopped."""
        targets = {index for index, state in enumerate(self.states) if self._goal.holds(state)} | self._frontier
        sources: list[list[int]] = [[] for _ in self.states]
        for index, edges in enumerate(self.edges):
            for edge in edges:
                sources[edge.target].append(index)
        found, pending = set(targets), list(targets)
        while pending:
            fresh = set(sources[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return found


def _unread_digits(task: Task) -> int:
    model = task.model
    faults = [fault for action in model.actions for fault in action.faults]
    tests = [task.goal.formula, *(rule.test.formula for rule in task.hand), *(fault.test for fault in faults)]
    tests += [test for action in model.actions for test in (action.requires.formula, action.prefer)]
    effects = [*(action.effect for action in model.actions), *(fault.effect for fault in faults)]
    read = union(map(support, [*tests, *(part for effect in effects for part in effect.parts_read)]))
    return union(each.digits for each in model.facts.fluents.values() if not each.digits & read)


def state_space(task: Task) -> StateSpace:
    """Give the states of a task that `check` has explored."""
    space: StateSpace = task.cache[StateSpace]
    return space


def example(calls: Sequence[str]) -> str:
    """Say when something happens: "after lie_down, pick(cube1)"."""
    if len(calls) > _STEPS_SHOWN:
        half = _STEPS_SHOWN // 2
        calls = [*calls[:half], f"... {len(calls) - 2 * half} more ...", *calls[-half:]]
    return f"after {', '.join(calls)}" if calls else "at the start"
