"""Finding trouble in a mission, without starting physics."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from errandry.analysis import Finding, TaskCheck
from errandry.analysis.blind_starts import find_blind_starts
from errandry.analysis.states import StateSpace
from errandry.mission.loader import Mission
from errandry.runtime.execution import Execution

_NOT_INCLUDED = ("world", "robot", "limits", "faults", "suites")


def check(mission: Mission, seed: int = 0, **options: Any) -> list[Finding]:
    """Look for trouble without starting physics. The options are those of `Execution`.

    Raises `InputError` if the mission could not run with them, and otherwise gives the warnings.
    """
    program = Execution(mission, seed=seed, **options).program
    checks: list[TaskCheck] = [mission.registry.get("check", name) for name in mission.registry.names("check")]
    findings = {finding.message: finding for finding in _not_included(mission)}
    nodes = {task.where: task for task in reversed(program.tasks)}  # for_each repeats a node; one stands for all
    for task in nodes.values():
        space = StateSpace(task, program.hidden)
        explored = replace(task, cache={StateSpace: space})  # a copy, since selectors must not find the space
        found = [finding for each in checks for finding in each(explored)]
        if not space.complete:
            text = f"the state space is too large to finish: only the nearest {len(space.edges):,} states were checked"
            found.append(Finding("too_large", text, task.where))
        findings.update({finding.message: finding for finding in found})
    rules = [rule for task in nodes.values() for rule in task.hand]
    blind = find_blind_starts(replace(program.overall, hand=rules), program.hidden)
    findings.update({finding.message: finding for finding in blind})
    return list(findings.values())


def _not_included(mission: Mission) -> Iterator[Finding]:
    """A whole mission may be included for its tree. Say which of its other sections then have no effect."""
    for path, file in mission.sources.items():
        keys = [*_NOT_INCLUDED, *(["goal"] if file["tree"].data is not None else [])]
        for key in keys:
            if file[key].data and file[key].data != mission.file[key].data:
                text = f"`{key}` of {path.name} has no effect where it is included: only its tree is taken"
                yield Finding("not_included", text, file[key].where)
