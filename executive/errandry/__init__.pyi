from .analysis.checking import check as check
from .analysis.drawing import draw as draw
from .comparison.running import compare as compare
from .comparison.study import Study as Study
from .declarations import (
    Failed as Failed,
    Object as Object,
    Ticks as Ticks,
    belief as belief,
    hook as hook,
    predicate as predicate,
    quantity as quantity,
    skill as skill,
)
from .errors import InputError as InputError
from .mission.loader import Mission as Mission, load as load
from .offloading import off_tick as off_tick
from .plugins.registry import Registry as Registry
from .plugins.scaffold import new_plugin as new_plugin
from .records.resuming import resume as resume
from .robot import Robot as Robot
from .runtime.execution import Execution as Execution, run as run
from .runtime.results import Result as Result, Step as Step
from .selectors.base import Choice as Choice, Selector as Selector, Situation as Situation, Stuck as Stuck
from .training.running import train as train
