"""A mission executive for robots. Declaring skills imports little; the rest of the API loads when it is used."""

import importlib
from typing import TYPE_CHECKING, Any

import pluggy

from errandry.declarations import Failed, Object, Ticks, belief, predicate, skill
from errandry.errors import InputError
from errandry.offloading import off_tick
from errandry.robot import Robot

if TYPE_CHECKING:
    from errandry.analysis.checking import check
    from errandry.analysis.drawing import draw
    from errandry.comparison.running import compare
    from errandry.comparison.study import Study
    from errandry.mission.loader import Mission, load
    from errandry.plugins.registry import Registry
    from errandry.plugins.scaffold import new_plugin
    from errandry.records.resuming import resume
    from errandry.runtime.execution import Execution, run
    from errandry.runtime.results import Result, Step
    from errandry.selectors.base import Choice, Selector, Situation, Stuck
    from errandry.training.running import train

hook = pluggy.HookimplMarker("errandry")

_LAZY = {
    "analysis.checking": ("check",),
    "analysis.drawing": ("draw",),
    "comparison.running": ("compare",),
    "comparison.study": ("Study",),
    "mission.loader": ("Mission", "load"),
    "plugins.registry": ("Registry",),
    "plugins.scaffold": ("new_plugin",),
    "records.resuming": ("resume",),
    "runtime.execution": ("Execution", "run"),
    "runtime.results": ("Result", "Step"),
    "selectors.base": ("Choice", "Selector", "Situation", "Stuck"),
    "training.running": ("train",),
}

__all__ = [
    "Choice",
    "Execution",
    "Failed",
    "InputError",
    "Mission",
    "Object",
    "Registry",
    "Result",
    "Robot",
    "Selector",
    "Situation",
    "Step",
    "Stuck",
    "Study",
    "Ticks",
    "belief",
    "check",
    "compare",
    "draw",
    "hook",
    "load",
    "new_plugin",
    "off_tick",
    "predicate",
    "resume",
    "run",
    "skill",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"errandry.{module}"), name)
    raise AttributeError(f"module 'errandry' has no attribute '{name}'")
