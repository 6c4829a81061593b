"""A mission's tree, drawn without running it."""

from py_trees.behaviour import Behaviour

from errandry.errors import look_up
from errandry.logic.actions import Action
from errandry.mission.loader import Mission
from errandry.runtime.execution import Execution
from errandry.runtime.observer import Observer
from errandry.runtime.results import Step
from errandry.tree.achieve import Achieve
from errandry.tree.draw import node_ids, to_dot, to_svg, to_text
from errandry.tree.leaves import SkillLeaf

TREE_FORMATS = {"text": to_text, "dot": to_dot, "svg": to_svg}


def draw(mission: Mission, format: str = "text", seed: int = 0, plan: bool = False) -> str:
    """Draw a mission's tree as text, dot or SVG. With `plan`, each `achieve` shows the planner's first plan for it."""
    drawer, root = look_up("format", format, TREE_FORMATS), mission.program(seed).build_tree()
    plans = _first_plans(mission, seed) if plan else {}
    for node, path in node_ids(root).items():
        if isinstance(node, Achieve):
            node.add_children([SkillLeaf(node.context, each.request, node.task.where) for each in plans.get(path, ())])
    return drawer(root)


def _first_plans(mission: Mission, seed: int) -> dict[str, list[Action]]:
    """Dry-run the mission, so that each node is planned for from where the tree reaches it."""
    execution = Execution(mission, selector="planner", backend="model", seed=seed)
    execution.context.observers.append(first := _FirstPlans())
    execution.run()
    return {execution.node_ids[node]: plan for node, plan in first.plans.items()}


class _FirstPlans(Observer):
    def __init__(self) -> None:
        self.plans: dict[Behaviour, list[Action]] = {}

    def on_call(self, step: Step) -> None:
        if step.node and step.action and isinstance(node := step.node.parent, Achieve):
            self.plans.setdefault(node, [step.action, *node.plan])
