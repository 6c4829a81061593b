"""The best possible policy on `model`. It knows the faults, and the odds of what is hidden but not the draw."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from weakref import WeakKeyDictionary

from errandry.comparison.priors import Belief, hidden_prior
from errandry.logic.actions import Action, GroundFault
from errandry.logic.conditions import Condition
from errandry.logic.effects import Effect
from errandry.mdp.graph import STEP_SECONDS, Branch, Graph, TooLarge
from errandry.mdp.symmetry import Symmetry, names_in
from errandry.mission.loader import Mission
from errandry.runtime.execution import Execution
from errandry.runtime.knowledge import Knowledge
from errandry.tree.achieve import Achieve
from errandry.tree.control import Guard, Recover

MAX_BRANCHES = 1_500_000
"""Of the outcomes of all actions in all states. Exploring them takes about ten seconds."""
PENALTY_FACTOR = 10
"""A failed episode costs this many times the mission's limit on seconds."""
_BITS_A_BRANCH = 2_000
"""A state of this width doubles the work of a branch."""

type Node = tuple[int, Belief]
"""What selectors see, and the worlds that agree with all that they have seen."""


class _TreeStepsIn(Exception):
    """The finding that a `guard` or a `recover` may take the choice from the selector."""


class Yardstick:
    """The optimal values of a mission's one task in one world.

    Attributes:
        best_seconds: The best policy's expected job time.
    """

    def __init__(
        self, execution: Execution, node: Achieve, guards: Sequence[Condition], handled: Collection[str], prior: Belief
    ) -> None:
        model, goal = node.task.model, node.task.goal
        self._model, self._backend, self._guards, self._handled = model, execution.context.backend, guards, handled
        self.start: Node = (model.start, prior)
        self.penalty = PENALTY_FACTOR * execution.program.max_seconds
        faults = [fault for operator in model.operators.values() for fault in operator.faults]
        texts = [*(part for each in faults for part in (each.test, each.effects)), *(each.syntax for each in guards)]
        everything = model.vocabulary.objects.values()  # a belief's worlds tell objects apart
        self._symmetry = Symmetry(model, goal, list(everything) if model.facts.hidden else names_in(texts))
        limit = MAX_BRANCHES / (1 + len(model.facts.listed) / _BITS_A_BRANCH) / len(prior) ** 0.5
        graph = Graph[Node](self._canonical(self.start), lambda at: goal.holds(at[0]), self._choices, limit)
        solution = graph.solve(self.penalty)
        if not solution.has_converged:
            raise TooLarge
        self._numbers, self._values = graph.numbers, solution.values
        self.best_seconds = graph.expected_seconds(solution.values, self.penalty)

    def value(self, node: Node) -> float:
        """Give V*."""
        return float(self._values[self._numbers[self._canonical(node)]])

    def advantage(self, node: Node, action: Action) -> float:
        """Give Q* − V*. In a dead end nothing more can be lost."""
        branches = self._branches(node, action)
        worth = sum(chance * (seconds + STEP_SECONDS + self.value(after)) for chance, seconds, after, _ in branches)
        return max(0.0, min(worth, self.penalty) - self.value(node))

    def after(self, node: Node, action: Action, succeeded: bool, state: int) -> Node | None:
        """Find the node to which a call has led, unless the model has no such outcome."""
        return next((at for _, _, at, tag in self._branches(node, action) if (at[0], tag) == (state, succeeded)), None)

    def _canonical(self, node: Node) -> Node:
        return self._symmetry.canonical(node[0]), node[1]

    def _choices(self, node: Node) -> Iterator[list[Branch[Node]]]:
        state, canonical = node[0], self._symmetry.canonical
        if not all(guard.holds(state) for guard in self._guards):
            raise _TreeStepsIn
        for action in self._symmetry.distinct(self._model.applicable(state), state):
            yield [(p, s, (canonical(at[0]), at[1]), tag) for p, s, at, tag in self._branches(node, action)]

    def _branches(self, node: Node, action: Action) -> Iterator[Branch[Node]]:
        """List a call's outcomes, tagged with whether it succeeds."""
        seconds, timeout = action.cost(node[0]), action.skill.timeout
        if timeout is not None and seconds > timeout:
            self._check_unhandled("timeout")
            yield 1.0, timeout, node, False
            return
        faults: list[GroundFault] = [each for each in action.faults if each.fault.chance and each.test.holds(node[0])]
        for each in faults:
            self._check_unhandled(each.fault.reason, "fault")
            for share, after in self._successors(node, each.effect, 0):
                yield share * each.fault.chance, seconds, after, False
        if (chance := 1 - math.fsum(each.fault.chance for each in faults)) > 0:
            for share, after in self._successors(node, action.effect, action.observes):
                yield share * chance, seconds, after, True

    def _check_unhandled(self, *codes: str) -> None:
        if any(code in self._handled for code in codes):
            raise _TreeStepsIn

    def _successors(self, node: Node, effect: Effect, observes: int) -> list[tuple[float, Node]]:
        """Apply an effect in each possible world, and sort the worlds by what is then seen."""
        state, belief = node
        if not self._model.facts.hidden:
            return [(1.0, (effect.apply(state), belief))]
        seen: dict[int, Counter[int]] = defaultdict(Counter)
        for mistaken, count in belief:
            knowledge = Knowledge(self._model, self._backend, mistaken)
            knowledge.state = state
            knowledge.believe(knowledge.foresee(effect), observes)
            seen[knowledge.state][knowledge.for_referee() ^ knowledge.state] += count
        total = sum(count for _, count in belief)
        return [(worlds.total() / total, (after, _reduced(worlds))) for after, worlds in seen.items()]


def _reduced(worlds: Counter[int]) -> Belief:
    divisor = math.gcd(*worlds.values())
    return tuple(sorted((world, count // divisor) for world, count in worlds.items()))


_beyond_reach: WeakKeyDictionary[Mission, bool] = WeakKeyDictionary()
"""The missions that have a world with no yardstick. A row needs one for each seed, so their others are not tried."""


def yardstick_of(execution: Execution) -> Yardstick | None:
    """Solve a run's world, unless it is too large, cannot be won, or is not left to one `achieve`'s selector."""
    mission, task = execution.mission, execution.program.overall
    if execution.program.is_dynamic or mission in _beyond_reach:
        return None
    if (yardstick := task.once(Yardstick, lambda: _solve(execution))) is None:
        _beyond_reach[mission] = True
    return yardstick


def _solve(execution: Execution) -> Yardstick | None:
    node, guards, handled = execution.root, list[Condition](), set[str]()
    while isinstance(node, Guard | Recover):
        guards += [node.condition.get()] if isinstance(node, Guard) else []
        handled |= node.handlers.keys() if isinstance(node, Recover) else set()
        node = node.children[0]
    if not isinstance(node, Achieve) or not (prior := hidden_prior(execution.mission, execution.context.seed)):
        return None
    try:
        yardstick = Yardstick(execution, node, guards, handled, prior)
    except (TooLarge, _TreeStepsIn):
        return None
    return yardstick if yardstick.value(yardstick.start) < yardstick.penalty else None
