"""Judging a goal by the true world, where there is one to read."""

from errandry.backends.base import Backend
from errandry.errors import Abort
from errandry.logic.conditions import Goal
from errandry.logic.facts import Fact, Facts
from errandry.logic.formulas import indices
from errandry.orders.order import Order
from errandry.runtime.context import Context
from errandry.runtime.knowledge import Knowledge


def judge(goal: Goal, facts: Facts, knowledge: Knowledge, backend: Backend) -> list[str]:
    """Raise `Abort` unless a goal holds, as observed and in truth. List its facts that rest on belief alone."""
    if not knowledge.holds(goal):
        raise Abort(f"the tree succeeded, but the goal still needs {goal.lacking(knowledge.state)}")
    taken_on_trust: dict[Fact, None] = {}

    def fixed_value(fact: Fact, believed: bool) -> bool:
        if (value := backend.truth(fact)) is None:
            taken_on_trust[fact] = None
        return believed if value is None else value

    judged = goal.with_fixed_facts(fixed_value)
    state, unjudged = true_state(facts, knowledge.for_referee(), judged.support, backend)
    if not judged.holds(state):
        raise Abort(f"the referee finds that the goal still needs {judged.lacking(state)}")
    believed_values = facts.values(state, judged.support & ~backend.readings)
    return [*facts.names(unjudged & ~backend.readings), *map(str, taken_on_trust), *believed_values]


def judge_order(order: Order, goal: Goal, context: Context) -> None:
    """Note it if the true world disagrees that an order is done. The executive goes on as it believes."""

    def objections() -> list[str]:
        try:
            judge(goal, context.model.facts, context.knowledge, context.backend)
        except Abort as objection:
            return [f"{order}: {objection}"]
        return []

    if context.backend.simulation is not None:
        context.verdicts += context.channel.recall(f"referee of order {order.id}", objections)


def true_state(facts: Facts, state: int, wanted: int, backend: Backend) -> tuple[int, int]:
    """Give the state with the wanted facts read from the true world, and those of them that cannot be."""
    unjudged = 0
    for index in indices(wanted & ~(facts.knowledge_of(facts.hidden) | facts.numbers)):
        value, bit = backend.truth(facts.listed[index]), 1 << index
        if value is None:
            unjudged |= bit
        else:
            state = state | bit if value else state & ~bit
    return state, unjudged
