"""A task's ground model as a search domain, assuming the best of whatever must be looked for."""

from collections.abc import Iterator

from errandry.logic.facts import Facts
from errandry.logic.formulas import All, Comparison, Effect, Formula, Some, indices, join, support, union
from errandry.logic.model import Action
from errandry.selectors.base import Task
from errandry_planners.search.problem import Domain, Op, operators


def domain_of(task: Task) -> Domain:
    """Build a task's domain, once. Each operator's `action` is the model's."""
    return task.once(Domain, lambda: _build(task))


def _build(task: Task) -> Domain:
    model = task.model
    hoped = _positive(task.goal.formula) | union(_positive(action.requires.formula) for action in model.actions)
    ops = [op for action in model.actions for op in _outcomes(action, hoped, model.facts)]
    return Domain(ops, task.goal.formula, len(model.facts.listed))


def _positive(formula: Formula) -> int:
    """Find the facts that a formula may want to be true."""
    return support(formula) if isinstance(formula, Comparison) else formula.true | union(map(_positive, formula.rest))


def _outcomes(action: Action, hoped: int, facts: Facts) -> Iterator[Op]:
    """Give an action's operators. A look has some for finding all that is hoped for, each one thing, and nothing."""
    requires, effect, cost = action.requires.formula, action.effect, action.skill.cost
    add = effect.add | facts.knowledge_of(action.observes) & ~effect.delete
    finds = [1 << index for index in indices(action.observes & hoped & ~effect.delete)]
    if len(finds) > 1:
        every = tuple((All(false=facts.knowledge_of(fact)), fact, 0) for fact in finds)
        something_new = join(All, (requires, Some(false=facts.knowledge_of(union(finds)))))
        yield from operators(action, cost, something_new, Effect(add, effect.delete, effect.when + every))
    for fact in finds:
        still_unknown = join(All, (requires, All(false=facts.knowledge_of(fact))))
        yield from operators(action, cost, still_unknown, Effect(add | fact, effect.delete, effect.when))
    yield from operators(action, cost, requires, Effect(add, effect.delete, effect.when))
