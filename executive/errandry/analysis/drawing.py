"""A mission's tree, built and drawn without running it."""

from py_trees.behaviour import Behaviour

from errandry.errors import look_up
from errandry.logic.model import Action
from errandry.mission.loader import Mission
from errandry.runtime.context import Context
from errandry.runtime.execution import Execution
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Selector, Situation, Stuck
from errandry.tree.achieve import Achieve
from errandry.tree.draw import node_ids, to_dot, to_svg, to_text
from errandry.tree.leaves import SkillLeaf

TREE_FORMATS = {"text": to_text, "dot": to_dot, "svg": to_svg}


class _Idle(Selector):
    def choose(self, situation: Situation) -> Choice:
        raise Stuck("this tree is only for drawing")


def build_tree(mission: Mission, seed: int = 0) -> Behaviour:
    """Build a mission's py_trees tree, with no robot and no selectors."""
    program = mission.program(seed)
    return program.root(Context(program.model, seed, lambda task, own: _Idle()))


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
