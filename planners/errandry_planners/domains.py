"""A task's ground model as a search domain, assuming the best of whatever must be looked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from errandry.logic.actions import Action
from errandry.logic.effects import with_look
from errandry.logic.facts import Facts
from errandry.logic.formulas import All, Formula, Some, bits, join, mask_of, polarities, subsets, support, union
from errandry.logic.schemas import GroundAction
from errandry.selectors.base import Task
from errandry_planners.search.problem import Domain

_MAX_UNDECIDED = 4
"""Up to this many of a look's facts that are wanted both ways, it has an outcome for each way that they can fall."""


type Price = Callable[[GroundAction], Iterable[GroundAction]]
"""Gives the forms that an action takes: with other costs, and perhaps more tests and other amounts."""


class Polarity(NamedTuple):
    """The facts that something may want to be true, and to be false."""

    true: int
    false: int


def domain_of(task: Task) -> Domain:
    """Build a task's domain, once. Each step's `action` is the model's."""
    return task.once(Domain, lambda: build_domain(task))


def build_domain(task: Task, more: Iterable[GroundAction] = ()) -> Domain:
    """Build a task's domain, with more actions than its skills give."""
    model, polarity = task.model, polarity_of(task)
    for_goal, _ = polarities(task.goal.formula)
    actions: list[GroundAction] = []
    for ground in model.actions.ground:
        is_look = model.operators[ground.name].skill.observes
        actions += _outcomes(model.action(ground), polarity, for_goal, model.facts) if is_look else [ground]

    def label(ground: GroundAction) -> Action | str:
        return model.action(ground) if ground.name in model.operators else ground.name

    return Domain([*actions, *more], task.goal.formula, [fact.predicate for fact in model.facts.listed], label=label)


def repriced(domain: Domain, price: Price) -> Domain:
    """Give a domain with other costs. Its steps have the same labels."""
    declared = {action[:2]: action for action in domain.actions}
    actions = [form for action in domain.actions for form in price(action)]
    return Domain(actions, domain.goal, domain.predicates, label=lambda action: domain.label(declared[action[:2]]))


def polarity_of(task: Task) -> Polarity:
    """Find what may be wanted of the facts that must be looked for."""
    hidden = task.model.facts.hidden
    true, false = wanted(task.model.actions.ground if hidden else (), task.goal.formula)
    return Polarity(true & hidden, false & hidden)


def wanted(actions: Sequence[GroundAction], goal: Formula) -> Polarity:
    """Find what a goal, and some actions' preconditions and tests of effects, may want."""
    tests = {id(test): test for action in actions for test in action.tests}
    effects = {id(effect): effect for action in actions for effect in action.effects}
    true, false = polarities(All(rest=(goal, *tests.values())))
    tested = union(support(part) for effect in effects.values() for part in effect.parts_read)
    true |= mask_of({fact for action in actions for fact in action.true})
    false |= mask_of({fact for action in actions for fact in action.false})
    return Polarity(true | tested, false | tested)


def outcome(action: Action, found: int, facts: Facts, only_if_new: bool = False) -> GroundAction:
    """Give the form of an action whose look finds these facts, of those still unknown, and no others."""
    requires, effect = action.requires.formula, action.effect
    if only_if_new:
        requires = join(All, (requires, Some(false=facts.knowledge_of(found))))
    if only_if_new and found.bit_count() == 1:  # it is surely unknown, so the search needs no conditional effect
        effect, found = replace(effect, add=effect.add | found), 0
    effects = [with_look(effect, action.observes, found)]
    return GroundAction(*action.ground[:3], tests=[requires], effects=effects, costs=action.ground.costs)


def _outcomes(action: Action, polarity: Polarity, for_goal: int, facts: Facts) -> Iterator[GroundAction]:
    """Give a form of a look for each set of things that it may find, and one for finding nothing."""
    if hoped := action.observes & polarity.true & ~action.effect.delete:
        for found in _finds(hoped, hoped & polarity.false, for_goal):
            yield outcome(action, found, facts, only_if_new=True)
    yield outcome(action, 0, facts)


def _finds(hoped: int, undecided: int, for_goal: int) -> list[int]:
    """List the sets of facts worth supposing that a look finds: all, each alone, and all but some of the undecided."""
    is_few = undecided.bit_count() <= _MAX_UNDECIDED
    choices = subsets(undecided) if is_few else [undecided & for_goal, 0]
    sets = [hoped, *bits(hoped), *(hoped & ~undecided | chosen for chosen in choices)]
    return list(filter(None, dict.fromkeys(sets)))
