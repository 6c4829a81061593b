"""Looking at a mission without running it."""

from py_trees.behaviour import Behaviour

from errandry.context import Context
from errandry.errors import look_up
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


def draw(mission: Mission, format: str = "text", seed: int = 0) -> str:
    """Draw a mission's tree as text or dot."""
    return look_up("format", format, TREE_FORMATS)(build_tree(mission, seed))
