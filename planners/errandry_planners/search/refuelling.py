"""The round of one vehicle that uses something up as it moves.

A plan that ignores the fuel gives the stops and their order. Dijkstra's algorithm then finds the cheapest way through
them with the fuel, which is quick because its states differ only in the stop that is next, the place and the fuel.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from errandry.logic.formulas import indices
from errandry_planners.search.masks import MaskProblem, Op
from errandry_planners.search.problem import Problem
from errandry_planners.search.trends import demand, merged, movement, updates_of


class Vehicle(NamedTuple):
    """The bits of the fluents that its moves use up, and the names of those moves."""

    fuel: int
    moves: set[str]


def lone_vehicle(problem: Problem) -> Vehicle | None:
    """Find the vehicle, if there is just one. A move has a cost, and swaps two facts of one predicate."""
    domain, fuel, places, moves = problem.domain, 0, 0, set[str]()
    for action in domain.actions:
        if (action.cost or action.costs) and (lowered := merged(map(movement, updates_of(action))).down):
            effect = action.effect()
            entered = {domain.predicates[fact] for fact in indices(effect.add)}
            for fact in indices(effect.delete):
                if domain.predicates[fact] in entered:
                    fuel, places, moves = fuel | lowered, places | 1 << fact, moves | {action.name}
            if (places & problem.start).bit_count() > 1:
                return None
    fuel &= demand(domain.actions, [domain.goal]).up if fuel else 0
    return Vehicle(fuel, moves) if fuel else None


def through_stops(problem: Problem, masks: MaskProblem, stops: Sequence[int], window: int) -> MaskProblem:
    """Allow of the stops' kinds of action only those, each once, and after all that are `window` or more before it."""
    actions, first = problem.domain.actions, problem.domain.width
    names = {actions[stop].name for stop in stops}

    def chained() -> Iterator[Op]:
        for position, stop in enumerate(stops):
            step, done = copy(problem.domain.op(stop)), 1 << first + position
            step.true |= (1 << max(0, position + 1 - window)) - 1 << first
            step.false, step.add = step.false | done, step.add | done
            step.when = step.when and replace(step.when, add=step.add)
            yield step

    return replace(masks, ops=[*(op for op in masks.ops if actions[op.number].name not in names), *chained()])
