"""Every import path and name that 0.1.0's docs, examples and plugin scaffold show, in code or in prose."""

import importlib
import inspect

import pytest

import errandry

NAMES = {
    "errandry": """Choice Execution Failed InputError Mission Object Registry Result Robot Selector Situation Step Stuck
        Study Ticks belief check compare draw hook load new_plugin off_tick predicate resume run skill train""",
    "errandry.analysis": "Finding",
    "errandry.backends.robot": "RobotBackend",
    "errandry.errors": "Abort",
    "errandry.hardware": "Base DescribedHardware Gripper Joints Lidar",
    "errandry.maps": "GridMap read_map write_map",
    "errandry.mission.compiler": "NodeKind",
    "errandry.navigation": "Navigator Pose2 Twist",
    "errandry.pacing": "Pace",
    "errandry.records.journal": "read_journal",
    "errandry.records.narrator": "Narrator",
    "errandry.scene": "Scene Simulation",
    "errandry.stance": "Outlook Stance",
    "errandry.testing": "check_effects force_outcomes run_skill",
    "errandry.training": "TrainerKind",
    "errandry.viewer.page": "write_page",
    "errandry.viewer.server": "serving",
    "errandry_learners.composition.skills": "dock go_to search",
    "errandry_learners.environment": "MissionEnv",
    "errandry_learners.navigation.checkpoints": "read_policy",
    "errandry_learners.navigation.navigators": "EndToEndNavigator hybrid",
    "errandry_learners.navigation.runs": "begin run",
    "errandry_learners.stance.policy": "read_stance",
    "errandry_planners.pddl.solving": "plan",
    "errandry_planners.pddl.writer": "write_pddl",
    "errandry_sim.buildings.episodes": "evaluate",
    "errandry_sim.buildings.generator": "generate",
    "errandry_sim.buildings.mapped": "from_map",
    "errandry_sim.buildings.study": "Study run",
    "errandry_sim.buildings.vector": "NavigationEnv",
    "errandry_sim.buildings.worlds": "World",
    "errandry_skills.control.arm_geometry": "reach_for",
    "errandry_skills.control.body": "Manner",
    "errandry_skills.control.frames": "to_body",
    "errandry_skills.control.whole_body": "Weights",
    "errandry_skills.navigation.classical": "ClassicalNavigator",
    "errandry_skills.navigation.localisation": "ParticleFilter",
    "errandry_skills.navigation.logs": "read_log",
    "errandry_skills.navigation.mapping": "map_log",
    "errandry_skills.navigation.rollouts": "Caution",
    "errandry_skills.navigation.slam": "Slam",
    "errandry_skills.sorting.walking": "walk",
}
NOT_OURS = ("Ticks", "hook")
"""An alias of a type of the standard library, and pluggy's marker."""
LISTED = {
    "errandry_learners.navigation": "foresight gates gru network observations ppo settings weighing",
    "errandry_skills.navigation": """clouds correlation discs loop_closure movers obstacles occupancy odometry
        pose_graph routing scan_matching steering tracks""",
}
"""The modules that a page's table lists under a package, with no name in them."""
PARAMETERS = {
    "Choice": "call why where plan",
    "Execution": "mission selector backend seed model gui on_step on_tick record",
    "Failed": "reason detail",
    "Registry": "files",
    "Robot": "clock",
    "Study": "missions selectors suites episodes backend seed plugins settings",
    "check": "mission seed",
    "compare": "study out workers scheduler",
    "draw": "mission format seed plan",
    "load": "mission plugins settings suite backend",
    "new_plugin": "name out",
    "off_tick": "robot work args cancel",
    "resume": "folder plugins gui",
    "train": "mission selector out on_attempt",
}


def cases(table):
    """The core is quick to import, and the other packages load numba and torch."""
    in_core = {module: module.partition(".")[0] == "errandry" for module in table}
    return [pytest.param(module, marks=[] if quick else pytest.mark.slow) for module, quick in in_core.items()]


def is_within(module, package):
    return f"{module}.".startswith(f"{package}.")


def home(thing):
    """Give the module that defines a class or a function, also beneath a decorator such as `skill`."""
    return inspect.unwrap(getattr(thing, "function", thing)).__module__


@pytest.mark.parametrize("path", cases(NAMES))
def test_a_documented_module_is_the_home_of_its_names(path):
    """A module may have become a package, whose own modules define the names."""
    module = importlib.import_module(path)
    homes = {name: home(getattr(module, name)) for name in NAMES[path].split() if name not in NOT_OURS}
    assert module.__name__ == path
    assert {name: found for name, found in homes.items() if not is_within(found, path)} == {}


def test_the_package_still_exports_its_names():
    assert set(NAMES["errandry"].split()) <= {name for name in errandry.__all__ if hasattr(errandry, name)}


@pytest.mark.parametrize("package", cases(LISTED))
def test_a_listed_module_has_code_of_its_own(package):
    def defines_something(path):
        members = vars(importlib.import_module(path)).values()
        return any(is_within(getattr(each, "__module__", ""), path) for each in members if callable(each))

    assert [name for name in LISTED[package].split() if not defines_something(f"{package}.{name}")] == []


@pytest.mark.parametrize("name", PARAMETERS)
def test_documented_parameters_keep_their_names_and_order(name):
    documented, real = PARAMETERS[name].split(), inspect.signature(getattr(errandry, name)).parameters
    positional = [each for each in documented if real[each].kind is not inspect.Parameter.KEYWORD_ONLY]
    assert list(real)[: len(positional)] == positional


def test_documented_attributes_are_there():
    mission = errandry.load("sorting", settings={"world.cubes": 1})
    execution = errandry.Execution(mission, backend="model")
    result = execution.run()
    documented = [
        (mission, "name description path plugins scene declared"),
        (errandry.Registry(), "plugins problems names get"),
        (execution, "tick run pause resume stop state result context"),
        (result, "success status ending reason sim_seconds wall_seconds steps facts measures to_json"),
        (result.steps[0], "skill args outcome reason codes why where start end describe"),
        (errandry.InputError("cause"), "cause where"),
    ]
    assert [name for thing, names in documented for name in names.split() if not hasattr(thing, name)] == []
