"""The skill-embedding policy on the model: training time, more objects, and skills that it has never seen."""

import tempfile
from functools import partial
from pathlib import Path

from common import arguments, header, row, spread

import errandry

EXAMPLES = Path(__file__).parent.parent / "examples"
REPLACEMENTS = {
    "open_door": "badge_in",
    "walk_through": "badge_in",
    "close_door": "switch_light_off",
    "to_box": "lift_lid",
    "to_back": "clear_rack",
    "lie_down": "check_floor",
}
PLUGIN = """
from dataclasses import replace
from errandry import belief, skill
from errandry_skills.sorting import *

@belief
def permitted(): ...

@skill(effects="permitted()", cost=2)
def {helper}(robot): ...

def renamed(robot{parameters}): ...

renamed = replace({skill}, function=renamed, requires="permitted() and (" + {skill}.requires + ")")
del {skill}
"""


def replaced(folder, skill):
    """Load `sorting` with a skill replaced by one of another name that needs a new fact, which a new skill gives."""
    plugin = Path(folder, f"without_{skill}.py")
    parameters = ", cube: Cube" if skill.startswith("to_") else ""
    plugin.write_text(PLUGIN.format(skill=skill, helper=REPLACEMENTS[skill], parameters=parameters))
    faults = {"renamed": 0.1, "pick": 0.1}
    return errandry.load("sorting", [plugin], {"uses": [plugin.stem], "script": None, "hand": None, "faults": faults})


def play(mission, seeds, model=None):
    results = [errandry.run(mission, selector="embedding", backend="model", seed=seed, model=model) for seed in seeds]
    return f"{sum(each.success for each in results)}/{len(results)}", max(len(each.steps) for each in results)


def timed_training(seeds, name):
    if name == "greenhouse":
        mission = errandry.load(EXAMPLES / "greenhouse/greenhouse.yaml", [EXAMPLES / "greenhouse/greenhouse.py"])
    else:
        mission = errandry.load(name, suite="faults", backend="model")
    with tempfile.TemporaryDirectory() as folder:
        training = errandry.train(mission, "embedding", Path(folder, "model"), seed=1)
        return name, f"{training.seconds:.0f} s", play(mission, seeds, Path(folder, "model"))[0]


def main():
    options = arguments(__doc__, ["scale", "replaced", "training"])
    if "scale" in options.parts:
        header("Cubes", "Succeeded", "Most skills", "Shortest")
        for cubes in (12, 32):
            row(cubes, *play(errandry.load("sorting", settings={"world.cubes": cubes}), options.seeds), 4 * cubes + 7)
    if "replaced" in options.parts:
        header("Replaced skill", "Succeeded")
        with tempfile.TemporaryDirectory() as folder:
            for skill in REPLACEMENTS:
                row(skill, play(replaced(folder, skill), options.seeds)[0])
    if "training" in options.parts:
        header("Mission", "Training, on one core", "Succeeded")
        for cells in spread(
            partial(timed_training, options.seeds), ["sorting", "fetch_mug", "greenhouse"], options.workers, ""
        ):
            row(*cells)


if __name__ == "__main__":
    main()
