"""Looking at a mission without running it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from py_trees.behaviour import Behaviour

from errandry.analysis import Check, Finding, StateSpace
from errandry.blind_starts import find_blind_starts
from errandry.context import Context
from errandry.errors import look_up
from errandry.execution import Execution
from errandry.logic.model import Action
from errandry.mission.loader import Mission
from errandry.results import Step
from errandry.selectors.base import Choice, Selector, Situation, Stuck
from errandry.tree.achieve import Achieve
from errandry.tree.draw import node_ids, to_dot, to_svg, to_text
from errandry.tree.leaves import SkillLeaf

TREE_FORMATS = {"text": to_text, "dot": to_dot, "svg": to_svg}
_NOT_INCLUDED = ("world", "robot", "limits", "faults", "suites")


class _Idle(Selector):
    def choose(self, situation: Situation) -> Choice:
        raise Stuck("this tree is only for drawing")


def build_tree(mission: Mission, seed: int = 0) -> Behaviour:
    """Build a mission's py_trees tree, with no robot and no selectors."""
    program = mission.program(seed)
    return program.root(Context(program.model, seed, lambda task, own: _Idle()))


def check(mission: Mission, seed: int = 0, **options: Any) -> list[Finding]:
    """Look for trouble without starting physics. The options are those of `Execution`.

    Raises `InputError` if the mission could not run with them, and otherwise gives the warnings.
    """
    program = Execution(mission, seed=seed, **options).program
    checks: list[Check] = [mission.registry.get("check", name) for name in mission.registry.names("check")]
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


def draw(mission: Mission, format: str = "text", seed: int = 0, plan: bool = False) -> str:
    """Draw a mission's tree as text, dot or SVG. With `plan`, each `achieve` shows the planner's first plan for it."""
    drawer, root = look_up("format", format, TREE_FORMATS), build_tree(mission, seed)
    plans = _first_plans(mission, seed) if plan else {}
    for node, path in node_ids(root).items():
        if isinstance(node, Achieve):
            node.add_children([SkillLeaf(node.context, each.request, node.task.where) for each in plans.get(path, ())])
    return drawer(root)


def _first_plans(mission: Mission, seed: int) -> dict[str, list[Action]]:
    """Dry-run the mission, so that each node is planned for from where the tree reaches it."""
    execution = Execution(mission, selector="planner", backend="model", seed=seed)
    plans: dict[str, list[Action]] = {}

    def note(step: Step) -> None:
        if step.node and step.action and isinstance(node := step.node.parent, Achieve):
            plans.setdefault(execution.node_ids[node], [step.action, *node.plan])

    execution.context.on_call.append(note)
    execution.run()
    return plans
