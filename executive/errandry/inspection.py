"""Looking at a mission without running it."""

from typing import Any

from py_trees.behaviour import Behaviour

from errandry.analysis import Check, Finding, state_space
from errandry.context import Context
from errandry.errors import look_up
from errandry.execution import Execution
from errandry.mission.loader import Mission
from errandry.selectors.base import Choice, Selector, Situation, Stuck
from errandry.tree.draw import to_dot, to_text

TREE_FORMATS = {"text": to_text, "dot": to_dot}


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
    tasks = Execution(mission, seed=seed, **options).program.tasks
    checks: list[Check] = [mission.registry.get("check", name) for name in mission.registry.names("check")]
    findings: dict[str, Finding] = {}
    for task in {task.where: task for task in reversed(tasks)}.values():  # for_each repeats a node; one stands for all
        found = [finding for each in checks for finding in each(task)]
        if not (space := state_space(task)).complete:
            text = f"the state space is too large to finish: only the nearest {len(space.edges):,} states were checked"
            found.append(Finding("too_large", text, task.where))
        findings.update({finding.message: finding for finding in found})
    return list(findings.values())


def draw(mission: Mission, format: str = "text", seed: int = 0) -> str:
    """Draw a mission's tree as text or dot."""
    return look_up("format", format, TREE_FORMATS)(build_tree(mission, seed))
