"""A domain with some fluents left out, as if each were always what a condition wants."""

from dataclasses import replace

from errandry.logic.effects import Effect
from errandry.logic.formulas import TRUE, All, Comparison, Formula, join, support, union
from errandry.logic.schemas import GroundAction
from errandry_planners.search.problem import Domain
from errandry_planners.search.trends import updates_of


def without_fluents(domain: Domain, bits: int) -> Domain:
    """Leave out the fluents that have these bits, and those computed from them. The actions keep their numbers."""
    updates = {update for action in domain.actions for update in updates_of(action)}
    while more := union(e.fluent.mask for e in updates if bits & (support(e.amount) | support(e.test))) & ~bits:
        bits |= more

    def lighter(effect: Effect) -> Effect:
        when = tuple((_granted(test, bits), add, delete) for test, add, delete in effect.when)
        return replace(effect, when=when, updates=tuple(each for each in effect.updates if not each.fluent.mask & bits))

    def freer(action: GroundAction) -> GroundAction:
        tests = [test for each in action.tests if (test := _granted(each, bits)) is not TRUE]
        return action._replace(tests=tests, effects=[e for e in map(lighter, action.effects) if e != Effect()])

    return Domain(list(map(freer, domain.actions)), _granted(domain.goal, bits), domain.predicates, label=domain.label)


def _granted(formula: Formula, bits: int) -> Formula:
    if not support(formula) & bits:
        return formula
    if isinstance(formula, Comparison) or ((formula.true | formula.false) & bits and not isinstance(formula, All)):
        return TRUE
    literals = type(formula)(formula.true & ~bits, formula.false & ~bits)
    return join(type(formula), [literals, *(_granted(part, bits) for part in formula.rest)])
