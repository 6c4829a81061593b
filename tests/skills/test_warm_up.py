"""Once the first skill has begun, no kernel is compiled or loaded and no module is imported."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

WATCHED_RUN = """
import json, sys
import errandry
from errandry.runtime.observer import Observer

def loaded():
    from numba.core.dispatcher import Dispatcher

    ours = [module for name, module in sys.modules.items() if name.startswith("errandry")]
    kernels = [each for module in ours for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {*sys.modules, *(f"{kernel.__name__}{signature}" for kernel in kernels for signature in kernel.signatures)}

name, settings, seed, record = json.loads(sys.argv[1])
mission = errandry.load(name, settings=settings)
assert "numba" not in sys.modules
execution, seen = errandry.Execution(mission, seed=seed, record=record), []
execution.context.observers.append(watcher := Observer())
watcher.on_call = lambda step: seen or seen.append(loaded())
result = execution.run()
print(json.dumps([[step.skill for step in result.steps], sorted(loaded() - seen[0])]))
"""
EVENTFUL = {"world.disturbances": {"elsewhere": 0.4, "moved": 0.25, "blocked": 0.3, "slip": 0.2, "person": 0.5}}
"""With seed 2, the robot comes back far enough from its track for loop closure to search widely."""


@pytest.mark.parametrize(
    ("name", "settings", "seed", "last"),
    [
        ("fetch_mug", EVENTFUL, 2, "place"),
        (
            "fetch_mug",
            {"robot": {"navigator": "hybrid", "stance": "learned"}, "world.disturbances.person": 1},
            1,
            "place",
        ),
        ("fetch_mug", {"robot.navigator": "end_to_end", "world.rooms": 4}, 1, "place"),
        ("fetch_2d", {}, 1, "dock"),
    ],
    ids=["classical", "hybrid", "end_to_end", "fetch_2d"],
)
def test_nothing_is_loaded_while_the_robot_moves(tmp_path, name, settings, seed, last):
    run = json.dumps([name, settings, seed, str(tmp_path / "record")])
    skills, late = json.loads(subprocess.check_output([sys.executable, "-c", WATCHED_RUN, run]))
    assert last in skills
    assert late == []
