"""A plan as a round: *stops*, such as picking and dropping, with *travel* between them.

A step settles something if it gives a goal for good, or uses up a first fact. Stops are the actions of those names
whose steps mostly do, and all others are travel. Stops in order become a plan by the cheapest travel to each.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from errandry_planners.kernels import tours
from errandry_planners.kernels.layout import FOUND, RUNNING, Scope, State, Tour
from errandry_planners.search.arrays import Array, listed, pairs_in
from errandry_planners.search.portfolio import find_cheap_plan
from errandry_planners.search.workspace import CheapestSearch, Workspace

MAX_STOPS = 1000
_TRAVEL_WORK, _FLUENT_THRIFT = 30, 6
"""For finding the way to one stop, in explorations' worth. With fluents, Dijkstra's algorithm gets a sixth."""


class Round:
    """Some stops, and the travel that may lie between them."""

    def __init__(self, space: Workspace, stops: Sequence[int]) -> None:
        self._space, self.stops = space, np.array(stops, np.int32)
        kinds = space.encoding.kinds
        is_travel = ~np.isin(kinds, kinds[self.stops])
        self._scope = space.scope(is_travel, by_cost=True)
        self._travel = _changed_by(space, is_travel)

    def plan(self, order: Array) -> list[int] | None:
        """Find the travel to each stop in turn, and then to the goal."""
        space, plan = self._space, list[int]()
        state = space.state()
        for stop in [*self.stops[order].tolist(), None]:
            targets = space.encoding.targets if stop is None else listed(space.net.inputs, stop)
            if (steps := self._travel_to(targets, state)) is None:
                return None
            steps += [] if stop is None else [stop]
            if not space.advance(state, steps):
                return None
            plan += steps
        return plan

    def _travel_to(self, targets: Array, state: State) -> list[int] | None:
        """Find the cheapest way. With fluents each way ends in a state of its own, so greedy search soon takes over."""
        space, work = self._space, _TRAVEL_WORK * self._space.size
        if not len(unmet := targets[state.values[targets] == 0]):
            return []
        scope = space.narrowed(self._scope, state, targets, unmet)
        status, steps = CheapestSearch(space, scope, state).run(work // _FLUENT_THRIFT if space.net.fluents else work)
        if status == RUNNING and space.net.fluents:
            return find_cheap_plan(space, scope, work, state)
        return steps if status == FOUND else None

    def first_order(self, gaps: Array | None = None) -> Array | None:
        """Order the stops by always taking the nearest that can start or, with no `gaps`, the first."""
        space, order = self._space, np.arange(len(self.stops), dtype=np.int32)
        tour = self._tour(np.zeros((len(order) + 1) ** 2, np.int64) if gaps is None else gaps)
        return order if space.runner.call(tours.order_nearest_first, space.net, space.state(), tour, order) else None

    def better_order(self, plan: Sequence[int], work: int) -> Array | None:
        """Look for an order with less travel than a plan's, which has the stops as they are listed."""
        space, gaps, given = self._space, self._gaps(plan), np.arange(len(self.stops), dtype=np.int32)

        def length(order: Array) -> int:
            path = np.concatenate([[len(order)], order, [len(order)]])
            return int(gaps[path[:-1] * (len(order) + 1) + path[1:]].sum())

        nearest = self.first_order(gaps)
        orders = [given.copy(), *([] if nearest is None else [nearest])]
        for order in orders:
            space.runner.resume(tours.exchange_runs, work // 2, space.net, space.state(), self._tour(gaps), order)
        best = min(orders, key=length)
        return best if length(best) < length(given) else None

    def _tour(self, gaps: Array) -> Tour:
        return Tour(self.stops, self._space.encoding.targets, gaps, self._travel, self._space.log(len(self.stops)))

    def _gaps(self, plan: Sequence[int]) -> Array:
        """Estimate the travel from where the plan is after each stop, and at the start, to each stop and the goal."""
        space, count = self._space, len(self.stops)
        needs = [*(listed(space.net.inputs, stop) for stop in self.stops), space.encoding.targets]
        owners, atoms = np.repeat(np.arange(count + 1), list(map(len, needs))), np.concatenate(needs)
        owners, atoms = (each[self._travel[atoms] != 0] for each in (owners, atoms))
        state, found = space.state(), space.relaxation()
        scope = space.narrowed(self._scope, state, atoms, atoms)
        gaps, done = np.zeros((count + 1, count + 1), np.int64), 0
        for row in [count, *range(count)]:
            if row < count:
                end = plan.index(self.stops[row], done) + 1
                space.advance(state, plan[done:end])
                done = end
            space.explore(scope, state, found)
            gaps[row] = np.bincount(owners, found.costs[atoms], count + 1)
        return gaps.ravel()


def round_of_plan(space: Workspace, plan: Sequence[int]) -> Round | None:
    """Give a plan as a round, if it has both stops and travel."""
    stops = stops_of(space, plan)
    return Round(space, stops) if 2 < len(stops) <= min(MAX_STOPS, len(plan) - 2) else None


def stops_of(space: Workspace, plan: Sequence[int]) -> list[int]:
    """Find the stops of a plan."""
    net, targets = space.net, set(space.encoding.targets.tolist())
    gives = [listed(net.outputs, action).tolist() for action in plan]
    last = {atom: position for position, atoms in enumerate(gives) for atom in atoms}
    settles = [
        any(atom in targets and last[atom] == position for atom in gives[position])
        or any(space.start[fact] and fact not in last for fact in listed(net.deletes, action).tolist())
        for position, action in enumerate(plan)
    ]
    kinds = _stop_kinds(space, zip(plan, settles, strict=True))
    return [action for action in plan if space.encoding.kinds[action] in kinds]


def plan_by_goals(space: Workspace, scope: Scope) -> list[int] | None:
    """Take the stops from each goal's own relaxed plan. This fails quickly unless goals are separate errands."""
    steps = _relaxed_steps(space, scope) if len(scope.targets) <= MAX_STOPS else []
    kinds = _stop_kinds(space, steps)
    stops = list(dict.fromkeys(rule for rule, settles in steps if settles and space.encoding.kinds[rule] in kinds))
    if not 0 < len(stops) <= MAX_STOPS or len(kinds) == len(set(space.encoding.kinds.tolist())):
        return None
    tour = Round(space, stops)
    return None if (order := tour.first_order()) is None else tour.plan(order)


def _relaxed_steps(space: Workspace, scope: Scope) -> list[tuple[int, bool]]:
    """List each goal's relaxed plan, and whether each step settles something. Give none if one is not all actions."""
    net, state, found = space.net, space.state(), space.relaxation()
    space.explore(scope, state, found)
    values, supporters = state.values.data, found.supporters.data
    errands, readers = [], Counter[int]()
    for target in scope.targets.tolist():
        atoms, rules = [target], dict[int, None]()
        for atom in atoms:
            if not values[atom] and (rule := supporters[atom]) not in rules:
                if rule >= space.actions:
                    return []
                rules[rule] = None
                atoms += listed(net.inputs, rule).tolist()
        readers.update(set(atoms))
        errands.append(list(rules))
    private = {atom for atom, count in readers.items() if count == 1 and values[atom]}
    return [
        (rule, rule == rules[0] or not private.isdisjoint(listed(net.deletes, rule).tolist()))
        for rules in errands
        for rule in reversed(rules)
    ]


def _changed_by(space: Workspace, actions: Array) -> Array:
    """Mark the atoms that the marked actions may change: facts, negations, the gates that read those, and tests."""
    net, changed = space.net, np.zeros(space.encoding.atoms, np.uint8)
    rules = np.zeros(len(net.needs), bool)
    rules[: net.first_test] = space.by_rule(actions)
    rules[net.first_test : net.first_gate] = net.needs[net.first_test : net.first_gate] == 1  # not the numeric ones
    (readers, read), (givers, given), (deleters, deleted) = map(pairs_in, (net.inputs, net.outputs, net.deletes))
    changed[deleted[rules[deleters]]] = 1
    changed[net.negation[(net.negation >= 0) & np.isin(np.arange(net.always + 1), given[rules[givers]])]] = 1
    while True:
        changed[given[rules[givers]]] = 1
        gates = readers[(readers >= net.first_gate) & (changed[read] != 0)]
        if rules[gates].all():
            return changed
        rules[gates] = True


def _stop_kinds(space: Workspace, steps: Iterable[tuple[int, bool]]) -> set[int]:
    """Find the kinds of action whose steps mostly settle something."""
    votes = Counter[int]()
    for action, settles in steps:
        votes[int(space.encoding.kinds[action])] += 1 if settles else -1
    return {kind for kind, vote in votes.items() if vote > 0}
