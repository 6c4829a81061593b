"""Finding trouble in a mission, without starting physics."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from errandry.analysis import Finding, TaskCheck
from errandry.analysis.blind_starts import find_blind_starts
from errandry.analysis.states import StateSpace
from errandry.analysis.tasks import first_form
from errandry.declarations import Object
from errandry.logic.certainty import predicates_read
from errandry.logic.model import hidden_truth
from errandry.logic.syntax import Expression, Population, Quantified, changed_atoms, walk
from errandry.mission.loader import Mission
from errandry.runtime.execution import Execution
from errandry.selectors.base import Task

_NOT_INCLUDED = ("world", "robot", "limits", "faults", "suites", "orders")


def check(mission: Mission, seed: int = 0, **options: Any) -> list[Finding]:
    """Look for trouble without starting physics. The options are those of `Execution`.

    Raises `InputError` if the mission could not run with them, and otherwise gives the warnings.
    """
    program = Execution(mission, seed=seed, **options).program
    checks: list[TaskCheck] = [mission.registry.get("check", name) for name in mission.registry.names("check")]
    findings = {finding.message: finding for finding in _not_included(mission)}
    nodes = {task.where: task for task in reversed(program.tasks)}  # for_each repeats a node; one stands for all
    for task in filter(None, (first_form(mission, task, seed) for task in nodes.values())):
        space = StateSpace(task, hidden_truth(task.model))
        explored = replace(task, cache={StateSpace: space})  # a copy, since selectors must not find the space
        found = [finding for each in checks for finding in each(explored) if not _may_be_cured(finding, task)]
        if not space.complete:
            text = f"the state space is too large to finish: only the nearest {len(space.edges):,} states were checked"
            found.append(Finding("too_large", text, task.where))
        findings.update({finding.message: finding for finding in found})
    rules = [rule for task in nodes.values() if not task.is_stand_in for rule in task.hand]
    blind = find_blind_starts(replace(program.overall, hand=rules), program.hidden)
    findings.update({finding.message: finding for finding in blind})
    return list(findings.values())


def _may_be_cured(finding: Finding, task: Task) -> bool:
    """Tell whether a finding may rest only on the lack of objects or facts that are still to come."""
    vocabulary, operators = task.model.vocabulary, task.model.operators.values()
    discovered = [skill.discovers for skill in vocabulary.skills.values() if skill.discovers]

    def may_grow(kinds: Iterable[type[Object]], condition: Expression) -> bool:
        names = [kind for each in walk(condition) if isinstance(each, Quantified) for _, kind in each.variables]
        names += [each.type_name for each in walk(condition) if isinstance(each, Population)]
        return any(issubclass(each, (*kinds, *map(vocabulary.kind, names))) for each in discovered)

    waiting = [each for each in operators if may_grow(each.skill.parameters.values(), each.requires)]
    if finding.kind == "never_starts":
        return task.takes_orders or any(each.skill.where == finding.where for each in waiting)
    changed = {atom.predicate for each in waiting for atom in changed_atoms(each.effects)}
    return may_grow((), task.goal.syntax) or not changed.isdisjoint(predicates_read(task.goal.syntax))


def _not_included(mission: Mission) -> Iterator[Finding]:
    """A whole mission may be included for its tree. Say which of its other sections then have no effect."""
    for path, file in mission.sources.items():
        keys = [*_NOT_INCLUDED, *(["goal"] if file["tree"].data is not None else [])]
        for key in keys:
            if file[key].data and file[key].data != mission.file[key].data:
                text = f"`{key}` of {path.name} has no effect where it is included: only its tree is taken"
                yield Finding("not_included", text, file[key].where)
