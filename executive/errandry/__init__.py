"""A mission executive for robots."""

import pluggy

from errandry.declarations import Failed, Object, Ticks, belief, predicate, skill
from errandry.robot import Robot

hook = pluggy.HookimplMarker("errandry")

__all__ = ["Failed", "Object", "Robot", "Ticks", "belief", "hook", "predicate", "skill"]
