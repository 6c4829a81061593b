"""The memory of the kernels' searches, and the calls that every search makes."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from errandry_planners.kernels import editing, layout, relaxed, states, trees, uniform
from errandry_planners.kernels.layout import FIELDS, FULL, NEED_BITS, NEVER, QUEUES, Relaxation, Scope, State, Tree
from errandry_planners.kernels.running import Runner
from errandry_planners.search.arrays import Array, owners_of
from errandry_planners.search.budget import MAX_BYTES, Budget, OutOfMemory
from errandry_planners.search.problem import Problem

_FIRST_NODES = 256
_BUCKETS = 1024
_RELAXED_WEIGHTS = 200
"""The dearest action's weight where a relaxed plan goes by cost."""


class Workspace:
    """One problem as arrays, with the runner of its kernels.

    Attributes:
        size: The work of one exploration, roughly.
        start: The first state's values.
        allowed: By action.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.encoding = encoding = problem.domain.encoding.priced(problem.start)
        self.net = net = encoding.network
        self.runner, self._predicates = Runner(budget), problem.domain.predicates
        self.size = len(net.inputs) + len(net.outputs) + encoding.atoms
        self.actions = len(encoding.costs)
        self.allowed = np.ones(self.actions, bool)
        if problem.banned:
            self.allowed[:] = list(map(problem.allows, range(self.actions)))
        packed = np.frombuffer(problem.start.to_bytes(problem.domain.width // 8 + 1, "little"), np.uint8)
        self.start = np.zeros(encoding.atoms, np.uint8)
        self.start[: net.always], self.start[net.always] = np.unpackbits(packed, bitorder="little")[encoding.facts], 1
        self._amounts = np.array([fluent.value(problem.start) for fluent in encoding.fluents] * 2, np.float64)
        self._owners = owners_of(net.effects)

    @cached_property
    def predicates(self) -> list[str]:
        """Of each fact."""
        return [self._predicates[bit] for bit in self.encoding.facts.tolist()]

    def scope(self, allowed: Array | None = None, by_cost: bool = False) -> Scope:
        """Give the scope of the goal with some actions, or all. In a relaxed plan each weighs 1, or its cost."""
        net, costs = self.net, self.encoding.costs
        scale = _RELAXED_WEIGHTS / (costs.max(initial=0.0) or 1.0) if by_cost else 0
        weights = 1 + np.rint(costs * scale)
        tallies = np.zeros(len(net.needs), np.int64)
        tallies[: net.first_test] = self.by_rule(weights)
        tallies[net.first_test : net.first_gate] = 1
        tallies = tallies << NEED_BITS | net.needs
        tallies[: net.first_test][~self.by_rule(self.allowed if allowed is None else self.allowed & allowed)] = NEVER
        return Scope(self.encoding.targets, tallies)

    def narrowed(self, scope: Scope, state: State, targets: Array, wanted: Array) -> Scope:
        """Give a scope for some targets, with only the rules that lead to the `wanted` atoms."""
        tallies = np.full_like(scope.tallies, NEVER)
        self.runner.call(relaxed.keep_relevant, self.net, scope, state, wanted, tallies)
        return Scope(targets, tallies)

    def relevant_scope(self) -> Scope:
        """Give the goal's scope less the actions that cannot help. From now on, facts that cannot are not hashed."""
        net, scope = self.net, self.scope()
        if not self.encoding.is_monotone:  # a conditional effect or a test may matter by what it leaves false
            return scope
        scope = self.narrowed(scope, state := self.state(), scope.targets, scope.targets)
        is_read = state.stamps == state.counters[layout.STAMP]
        self.net = net._replace(keys=net.keys.copy())
        self.net.keys[: net.always + 1] *= is_read[: net.always + 1] | is_read[net.negation] & (net.negation >= 0)
        return scope

    def state(self, like: State | None = None) -> State:
        """Make a state with the values of another, or the first."""
        net, atoms, amounts = self.net, self.encoding.atoms, (self._amounts if like is None else like.amounts).copy()
        state = State(
            counters=np.zeros(layout.COUNTERS, np.int64),
            values=(self.start if like is None else like.values).copy(),
            true=np.zeros(net.always + 1, np.int32),
            places=np.zeros(net.always + 1, np.int32),
            gains=np.zeros(atoms, np.int32),
            stamps=np.zeros(atoms, np.int64),
            missing=np.zeros(len(net.needs) - net.first_test, np.int32),
            stack=np.zeros(atoms + 1, np.int32),
            numbers=np.zeros(len(net.code), np.float64),
            actions=np.zeros(self.actions, np.int32),
            amounts=amounts,
            words=amounts.view(np.uint16),
        )
        self.runner.call(states.list_true_facts, net, state)
        return state

    def relaxation(self) -> Relaxation:
        """Make room for explorations from one `State`."""
        atoms, rules = self.encoding.atoms, len(self.net.needs)
        return Relaxation(
            users=self.net.users,
            outputs=self.net.outputs,
            costs=np.zeros(atoms, np.int64),
            supporters=np.zeros(atoms, np.int32),
            ranks=np.zeros(atoms, np.int32),
            since=np.zeros(atoms, np.int32),
            tallies=np.zeros(rules, np.int64),
            buckets=np.zeros(_BUCKETS, np.int64),
            links=np.zeros(atoms + len(self.net.outputs), np.int64),
            heap=np.zeros(len(self.net.outputs), np.int64),
            plan=np.zeros(atoms, np.int32),
            stamps=np.zeros(rules, np.int64),
            repeats=np.zeros(atoms - self.net.first_numeric, np.int64),
            times=np.zeros(rules, np.int64),
            floors=self.encoding.floors,
            refills=self.encoding.refills,
            left=np.zeros(self.net.fluents, np.float64),
        )

    def explore(self, scope: Scope, state: State, found: Relaxation) -> bool:
        """Find what each atom costs if nothing is deleted, and tell whether the targets can be reached."""
        return self.runner.call(relaxed.explore, self.net, scope, state, found)

    def advance(self, state: State, steps: Sequence[int]) -> bool:
        """Take some steps, and tell whether each could start."""
        return self.runner.call(editing.advance, self.net, state, np.array(steps, np.int32), self.log(1))

    def log(self, steps: int) -> Array:
        """Make room for the flips of so many steps."""
        return np.zeros((steps + 1) * self.net.max_flips, np.int32)

    def weight(self, plan: Sequence[int]) -> int:
        """Add up a plan's weights."""
        return int(self.encoding.weights[list(plan)].sum())

    def by_rule(self, by_action: Array) -> Array:
        """Repeat what each action has for its conditional effects."""
        return np.take(by_action, self._owners)


class Search:
    """A search in progress: a state, and a tree that grows as the kernel asks.

    Args:
        steps: It has room for a plan of so many.
    """

    def __init__(
        self, space: Workspace, scope: Scope, start: State | None = None, steps: int = 0, queues: int = 1
    ) -> None:
        self.space, self.scope, self.state = space, scope, space.state(start)
        nodes = _FIRST_NODES << (steps // _FIRST_NODES).bit_length()
        self.tree = Tree(
            nodes=np.zeros(nodes * FIELDS, np.int32),
            hashes=np.zeros(nodes, np.int64),
            costs=np.zeros(nodes, np.int64),
            buckets=np.zeros(nodes, np.int32),
            pool=space.log(nodes),
            queues=tuple(np.zeros(nodes * (queue < queues), np.int64) for queue in range(QUEUES)),  # type: ignore[arg-type]
        )
        self.tree.buckets[0] = self.state.counters[layout.NODES] = 1  # the root, whose hash is 0

    @property
    def work(self) -> int:
        """What it has done so far."""
        return int(self.state.counters[layout.WORK])

    def resume(self, kernel: Callable[..., int], work: float, *more: Any) -> int:
        """Run a kernel until it ends, or this search has done so much work in all."""
        runner, net = self.space.runner, self.space.net
        while (status := runner.resume(kernel, work, net, self.scope, self.state, self.tree, *more)) == FULL:
            self._grow()
        return status

    def path(self, parent: int = layout.PARENT, action: int = layout.ACTION) -> list[int]:
        """Read off the actions that led to the current node, by these two fields."""
        nodes, node, plan = self.tree.nodes.data, int(self.state.counters[layout.CURRENT]), []
        while node:
            plan.append(nodes[node * FIELDS + action])
            node = nodes[node * FIELDS + parent]
        return plan[::-1]

    def _grow(self) -> None:
        """Double each array that lacks the room which the kernel asked for."""
        tree, counters = self.tree, self.state.counters
        nodes, pool, entries = counters[layout.ROOM : layout.ROOM + 3]

        def grown(array: Array, size: int) -> Array:
            return _doubled(array) if 0 < len(array) < size else array

        if sum(each.nbytes for each in (*tree[:-1], *tree.queues)) > MAX_BYTES:
            raise OutOfMemory
        queues = tuple(grown(each, counters[layout.QUEUED + n] + entries) for n, each in enumerate(tree.queues))
        self.tree = tree._replace(pool=grown(tree.pool, counters[layout.POOL] + pool), queues=queues)  # type: ignore[arg-type]
        if counters[layout.NODES] + nodes > len(tree.hashes):
            rows, hashes, costs = map(_doubled, (tree.nodes, tree.hashes, tree.costs))
            self.tree = self.tree._replace(
                nodes=rows, hashes=hashes, costs=costs, buckets=np.zeros(len(costs), np.int32)
            )
            self.space.runner.call(trees.rehash, self.state, self.tree)


class CheapestSearch(Search):
    """Dijkstra's algorithm for a path that weighs less than `bound`, within `radius` steps of a plan's states."""

    def __init__(
        self,
        space: Workspace,
        scope: Scope,
        start: State | None = None,
        around: Sequence[int] = (),
        bound: int = layout.UNREACHED,
        radius: int = layout.ITEM_MASK,
    ) -> None:
        super().__init__(space, scope, start, len(around))
        self._limits = space.encoding.weights, bound, radius
        self.state.counters[layout.QUEUED] = 1
        if around:
            space.runner.call(uniform.follow, space.net, self.state, self.tree, np.array(around, np.int32))

    @property
    def is_complete(self) -> bool:
        """Whether it has left out no state so far."""
        return not self.state.counters[uniform.LEFT_OUT]

    def run(self, work: float) -> tuple[int, list[int]]:
        """Give how it ends within so much work, and the path if it found one."""
        status = self.resume(uniform.search, self.work + work, *self._limits)
        return status, self.path(uniform.BEST_PARENT, uniform.BEST_ACTION) if status == layout.FOUND else []


def _doubled(array: Array) -> Array:
    larger = np.zeros(2 * len(array), array.dtype)
    larger[: len(array)] = array
    return larger
