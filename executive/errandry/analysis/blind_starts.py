"""The check for a skill that can start only because a fact that nobody has looked at reads as false."""

from collections.abc import Iterator
from dataclasses import replace

from errandry.analysis import Finding
from errandry.analysis.states import StateSpace, example
from errandry.errors import Where
from errandry.logic.actions import Action
from errandry.logic.certainty import predicates_read
from errandry.logic.conditions import Condition
from errandry.logic.syntax import asks_if_known
from errandry.selectors.base import Task


def find_blind_starts(task: Task, hidden: int) -> Iterator[Finding]:
    """Report the nearest such start of each skill, and by each hand rule. Looking is what one does blind."""
    model = task.model
    operators, hidden_predicates = model.operators.values(), model.facts.hidden_predicates
    readers = [each for each in operators if not hidden_predicates.isdisjoint(predicates_read(each.requires))]
    doubtful = [
        (action.request, action.requires, action.skill.where)
        for action in model.actions_of(readers)
        if action.requires.support & model.facts.hidden and not action.observes
    ]
    doubtful += [
        (request, test, where)
        for test, request, where in task.hand
        if test.support & model.facts.hidden and not request.skill.observes and not asks_if_known(test.syntax)
    ]
    pairs = [
        (request, test, certain, where)
        for request, test, where in doubtful
        if (certain := test.certain()).formula != test.formula
    ]
    if not pairs:
        return
    space = StateSpace(replace(task, goal=model.goal("False")), hidden)  # a tree may call skills past any goal
    reported: set[Where] = set()
    for index, state in enumerate(space.states[: len(space.edges)]):
        for request, test, certain, where in pairs:
            if where in reported or not test.holds(state) or certain.holds(state):
                continue
            for action in request.fitting(state)[:1]:
                reported.add(where)
                yield _finding(action, certain, state, space.path(index), where)


def _finding(action: Action, certain: Condition, state: int, path: list[str], where: Where) -> Finding:
    cause = f"an unknown fact reads as false; ask for {certain.lacking(state)} too"
    text = f"{action} can start blind {example(path)}, since {cause}"
    return Finding("starts_blind", text, where, path)
