"""A PDDL description to a search problem, by the executive's own grounder."""

from errandry.errors import Where, blaming
from errandry.logic.facts import Facts
from errandry.logic.formulas import Formula, Some, join, mask_of
from errandry.logic.grounding import Grounder
from errandry.logic.joins import Row
from errandry.logic.reachability import reachable
from errandry.logic.schemas import GroundAction, instantiate
from errandry.logic.syntax import changed_atoms, changed_quantities
from errandry.logic.tables import Tables
from errandry_planners.pddl.derived import strata
from errandry_planners.pddl.description import TOO_LARGE, Description
from errandry_planners.pddl.schemas import schemas_of
from errandry_planners.search.problem import Domain, Problem


def spelled(name: str, objects: Row) -> str:
    """Write a ground action or a fact as PDDL does."""
    return f"({' '.join((name, *objects))})"


def ground(description: Description) -> tuple[Problem, Facts]:
    """Ground a description. The table names the problem's bits."""
    schemas, first = list(schemas_of(description)), description.facts
    changed = dict.fromkeys(atom.predicate for schema in schemas for atom in changed_atoms(schema.effects))
    fixed = [name for name in description.predicates if name not in changed and name not in description.rules]
    constants = description.functions.keys() - {name for each in schemas for name in changed_quantities(each.effects)}
    members = description.members
    grounder = Grounder(Facts(), Tables(members.objects, members, fixed, first, constants, description.first_value))
    with blaming(description.goal_where and Where(description.goal_where.file), f"the first state {TOO_LARGE}"):
        start = mask_of(grounder.index(atom.predicate, atom.terms) for atom in first if atom.predicate in changed)
    with blaming(description.goal_where, f"the goal {TOO_LARGE}"):
        goal = grounder.formula(description.goal, {})  # with all its facts, so that those out of reach can be named
    rows, grounder.possible = reachable(schemas, grounder.tables, changed, first)
    actions: list[GroundAction] = []
    for schema, objects in zip(schemas, rows, strict=True):
        with blaming(schema.where, schema.blame):
            actions += instantiate(schema, objects, grounder)
    derived = _ground_rules(description, grounder)
    domain = Domain(
        actions, goal, [fact.predicate for fact in grounder.facts.listed], derived, lambda action: spelled(*action[:2])
    )
    return Problem(domain, start | grounder.facts.first_values), grounder.facts


def _ground_rules(description: Description, grounder: Grounder) -> dict[int, Formula]:
    """Give the formula of each derived fact that something mentions, lower strata first."""
    listed, derived, levels = grounder.facts.listed, {}, strata(description.rules)
    for index, fact in enumerate(listed) if levels else ():  # the list grows as formulas mention more
        options = []
        for rule in description.rules.get(fact.predicate, ()):
            ranges = grounder.tables.ranges(rule.parameters)
            if all((name,) in kind.rows for name, kind in zip(fact.objects, ranges.values(), strict=True)):
                with blaming(rule.where, f"the rule for '{fact.predicate}' {TOO_LARGE}"):
                    options.append(grounder.formula(rule.body, dict(zip(ranges, fact.objects, strict=True))))
        if fact.predicate in levels:
            derived[index] = join(Some, options)
    return dict(sorted(derived.items(), key=lambda item: levels[listed[item[0]].predicate]))
