"""What plugins' py_trees nodes remember: their attributes, and the blackboard. Playing a record back skips them."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.blackboard import Blackboard

from errandry.records.snapshot import Classes, Saver, Unsavable
from errandry.robot import Robot
from errandry.runtime.context import Context
from errandry.tree.foreign import ForeignNode


def collect(nodes: Mapping[Behaviour, ForeignNode], classes: Classes) -> dict[str, Any]:
    """Gather the values that can be saved whole. One that leads to a part of the run is a reference, and stays."""

    def savable(values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if can_save(value)}

    def can_save(value: Any) -> bool:
        try:
            Saver(classes, refused=(Behaviour, Context, Robot)).exactly(value)
        except Unsavable:
            return False
        return True

    blackboard = savable(Blackboard.storage)
    return {
        "blackboard": blackboard,
        "lost": [key for key in Blackboard.storage if key not in blackboard],
        "attributes": [savable(node.changed_attributes()) for node in nodes.values()],
    }


def put_back(nodes: Iterable[Behaviour], states: dict[str, Any]) -> None:
    """Restore what `collect` gave."""
    Blackboard.storage.update(states["blackboard"])
    for node, attributes in zip(nodes, states["attributes"], strict=True):
        vars(node).update(attributes)
    if lost := [key for key in states["lost"] if key not in Blackboard.storage]:
        logging.getLogger("errandry").warning("these blackboard keys could not be saved: %s", ", ".join(lost))
