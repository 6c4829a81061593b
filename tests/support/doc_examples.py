"""Runs a Python example of the docs, today's or a release's, with what its page assumes, and checks its outcome.

An example is known by a phrase in its code. One with none of the phrases must assert its own outcome.
"""

import inspect
import json
import math
import re
import runpy
import shutil
import sys
import types
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import errandry
from errandry.maps import read_map, write_map
from errandry.navigation import Pose2
from tests.support.paths import ROOT
from tests.support.runs import calls, crash

PLUGIN_IMPORTS = "from errandry import Robot, belief, skill\n"
CHECKS, SLOW = {}, set()


def example(phrase, slow=False):
    """Register the check of the examples that hold a phrase. Its parameters are `run` and pytest's fixtures."""

    def register(check):
        CHECKS[phrase] = check
        SLOW.update([phrase] * slow)
        return check

    return register


def as_parameter(code, name):
    return pytest.param(code, id=name, marks=[pytest.mark.slow] * any(phrase in code for phrase in SLOW))


def check_example(code, request):
    """Save the code as example.py in a folder of its own, and run its check there."""
    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    Path("example.py").write_text(code, encoding="utf-8")
    check = next((check for phrase, check in CHECKS.items() if phrase in code), _asserts_for_itself)
    given = {"run": lambda: runpy.run_path("example.py"), "request": request}
    check(*(given.get(name) or request.getfixturevalue(name) for name in inspect.signature(check).parameters))


def _asserts_for_itself(run):
    assert re.search(r"^\s*assert ", Path("example.py").read_text(), re.MULTILINE), f"give it a check in {__name__}"
    run()


def _beside(code, text):
    """Load a mission on the example and on a plugin with what the example assumes."""
    Path("assumed.py").write_text(PLUGIN_IMPORTS + inspect.cleandoc(code))
    Path("m.yaml").write_text(f"name: m\nuses: [example, assumed]\n{text}")
    return errandry.load("m.yaml", ["example.py", "assumed.py"])


@example("def metres(")
def _driving():
    code = """
        class Rover(Robot):
            charge = 3.0
        def make_robot(hardware):
            return Rover(hardware)
    """
    world = 'world: {objects: {Place: [a, b, c]}, facts: [at(a), "metres(a, b) == 100", "metres(b, c) == 200"]}'
    result = errandry.run(_beside(code, f"{world}\ntree: {{sequence: [drive, drive]}}"))
    assert [step.outcome for step in result.steps] == ["succeeded", "refused"]
    assert "battery() is 3" in result.reason


@example("discovers=Part")
def _scanning():
    code = """
        from types import SimpleNamespace as Thing
        class Cell(Robot):
            camera = Thing(detections=lambda: [Thing(name="gear"), Thing(name="nut")])
        def make_robot(hardware):
            return Cell(hardware)
    """
    assert errandry.run(_beside(code, "goal: scanned() and count(Part) == 2\ntree: scan")).success


@example("def water(")
def _watering():
    code = """
        class Gardener(Robot):
            litres, wet = 1, 0.0
            def moisture(self, plant):
                return self.wet
            def can_is_empty(self):
                return not self.litres
            def pour(self):
                self.litres, self.wet = 0, 0.5
        def make_robot(hardware):
            return Gardener(hardware)
    """
    result = errandry.run(_beside(code, "world: {objects: {Plant: [fern]}, facts: [near(fern)]}\ngoal: watered(fern)"))
    assert (result.success, calls(result), result.sim_seconds) == (True, ["water(fern)"], pytest.approx(2))


@example("robot.scanner.capture")
def _scanning():
    code = """
        class Scanner:
            def capture(self, quality):
                return f"a {quality} cloud"
            def abort(self): ...
        class Surveyor(Robot):
            scanner = Scanner()
        def make_robot(hardware):
            return Surveyor(hardware)
    """
    execution = errandry.Execution(_beside(code, "tree: scan"))
    assert execution.run().success
    assert execution.context.backend.robot.cloud == "a fine cloud"


@example('return {"map": robot.map}')
def _saving_state(tmp_path):
    code = """
        class Mapper(Robot):
            map = ()
        def make_robot(hardware):
            return Mapper(hardware)
        @skill
        def survey(robot):
            yield
            robot.map = (*robot.map, len(robot.map))
    """
    mission, record = _beside(code, "tree: {repeat: {times: 3, do: survey}}"), tmp_path / "record"
    real = errandry.Execution(mission, backend="wall", record=record)  # only the hooks can keep a real robot's state
    resumed = errandry.resume(crash(real, record, lambda context: len(context.steps) == 3))
    assert resumed.run().success
    assert resumed.context.backend.robot.map == (0, 1, 2)


@example("class Cheapest(")
def _own_selector():
    code = """
        @belief
        def there(): ...
        @skill(effects="there()", cost=5)
        def walk(robot): ...
        @skill(effects="there()", cost=2)
        def cycle(robot): ...
    """
    result = errandry.run(_beside(code, "goal: there()"), selector="cheapest")
    assert [(step.skill, step.why) for step in result.steps] == [("cycle", "the cheapest")]


@example("class BreadthFirst(")
def _own_search():
    mission = errandry.load("fetch_mug", ["example.py"], {"world.mug": "elsewhere"})
    results = [errandry.run(mission, selector="breadth_first", backend="model", seed=seed) for seed in range(10)]
    assert [result.reason for result in results] == [""] * 10
    found_in = [next(step.args["room"] for step in result.steps if step.skill == "approach") for result in results]
    assert found_in == [mission.scene.draw(seed).mug_room for seed in range(10)]


@example("with serving(")
def _serving(run, capsys):
    assert len(run()["execution"].result.steps) == 23
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=\S+\n", capsys.readouterr().out)


@example("(run_skill):", slow=True)
def _testing(run, request):
    tests = [test for name, test in run().items() if name.startswith("test_")]
    assert len(tests) == Path("example.py").read_text().count("def test_")
    for test in tests:
        test(*map(request.getfixturevalue, inspect.signature(test).parameters))


@example("def reach_out(", slow=True)
def _moving_the_arm():
    from errandry_skills.control.frames import to_world

    settings = {
        "uses": ["sorting", "example"],
        "world.cubes": 1,
        "tree": {"sequence": ["lie_down", "reach_out"]},
        "goal": None,
    }
    reached = []

    def note(step):
        robot = execution.context.backend.robot
        reached[:] = to_world(robot.tracker.pose("body"), robot.arm.grasp_point())

    execution = errandry.Execution(errandry.load("sorting", ["example.py"], settings), on_step=[note])
    assert execution.run().success
    assert reached == pytest.approx([0.3, 0.1, 0.05], abs=0.015)


@example("manner = Manner(", slow=True)
def _manner(run):
    from errandry_learners.stance.rig import GraspRig
    from errandry_skills.fetch import approach

    with GraspRig(0) as rig:
        rig.robot.body.manner = run()["manner"]
        rig.run(approach)
        assert rig.world.machine.pose.distance(Pose2(*rig.world.mug.foot[:2])) == pytest.approx(0.55, abs=0.025)


@example("def by_height(", slow=True)
def _own_stances():
    from errandry_learners.stance.policy import read_stance
    from tests.support.model_probes import stances

    shutil.copy(ROOT / "missions/fetch_mug.stance.safetensors", "mine.safetensors")
    registry = errandry.Registry(["example.py"])
    by_height, mine = (types.SimpleNamespace(choose=registry.get("stance", name)()) for name in ("by_height", "mine"))
    assert stances(by_height) == [[0.62, 1], [0.5, 1]] * 3
    assert stances(mine) == stances(read_stance())


def _ending_in_an_empty_hall(navigator):
    from errandry_sim.buildings.episodes import PointGoalEpisode, play
    from errandry_sim.buildings.floor import Floor
    from tests.support.halls import hall

    episode = PointGoalEpisode(0, Floor.of(hall(8, 6)), Pose2(1, 1), Pose2(6, 4), shortest=math.hypot(5, 3))
    return play(episode, errandry.Registry(["example.py"]).get("navigator", navigator)).ending


@example("class Carrot:", slow=True)
def _own_local_planner():
    assert _ending_in_an_empty_hall("carrot") == "success"


@example("hybrid(read_policy(", slow=True)
def _own_navigation_policy():
    shutil.copy(ROOT / "missions/hybrid.navigation.safetensors", "hybrid.safetensors")
    assert _ending_in_an_empty_hall("mine") == "success"


@example("score = evaluate(", slow=True)
def _scoring_a_navigator(run):
    score = run()["score"]
    assert (score.success, score.collision) == (1, 0)
    assert 0.7 < score.spl <= 1


@example("NavigationEnv(64", slow=True)
def _batched_navigation(run):
    names = run()
    assert (names["observations"].shape, names["rewards"].shape) == ((64, 68), (64,))
    assert not names["truncated"].any()


@cache
def _tour():
    from tours import Tours

    from errandry_sim.buildings.floor import grid_of
    from errandry_sim.buildings.generator import generate
    from errandry_sim.buildings.sensing import Sensing

    grid = grid_of(generate(1))
    return grid, list(Tours(grid).drive(np.random.default_rng(1), 15, sensing=Sensing(beams=360)))


def _office():
    """Write a building's map and the log of a tour in it, and give the tour's true poses."""
    from tests.support.logs import tour_log

    grid, moments = _tour()
    write_map(grid, Path("map.yaml"))
    Path("office.log").write_text(tour_log(moments))
    return [moment.pose for moment in moments]


@example('.save("office-map")', slow=True)
def _mapping_a_log(run):
    truth = _office()
    run()
    driven = np.loadtxt("office-map/trajectory.csv", delimiter=",", skiprows=1)
    assert driven == pytest.approx(np.array([truth[0].relative(pose) for pose in truth]), abs=0.15)
    grid = read_map("office-map/map.yaml")
    assert grid.free[grid.index(truth[0].relative(truth[-1]))]


@example("slam = Slam()", slow=True)
def _slam(run):
    truth = _office()
    names = run()
    assert names["pose"] == pytest.approx(truth[0].relative(truth[-1]), abs=0.15)
    assert names["grid"].free[names["grid"].index(names["pose"])]


@example("particles = ParticleFilter(", slow=True)
def _localising(run):
    truth = _office()
    names = run()
    assert names["pose"].distance(truth[-1]) < 0.15
    assert names["particles"].hypotheses[0][1] > 0.9


@example("MaskablePPO(", slow=True)
def _maskable_ppo(run):
    import torch

    torch.set_num_threads(1)  # as errandry's own trainings do: other tests share the processor
    names = run()
    env, model, action, ended = names["env"], names["model"], names["action"], False
    while not ended:
        observation, _, terminated, truncated, info = env.step(action)
        action, _ = model.predict(observation, action_masks=env.action_masks(), deterministic=True)
        ended = terminated or truncated
    assert info["is_success"]


@example("SLURMCluster(", slow=True)
def _slurm(run, monkeypatch, tmp_path):
    """One local worker stands in for the cluster's, and the study is cut down to two episodes on `model`."""
    import distributed

    class StandIn(distributed.LocalCluster):
        def __init__(self, *, cores, processes, memory, walltime):
            assert cores == processes, "a worker must have one thread"
            super().__init__(n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)

        def scale(self, n=None, *, jobs=None):
            return super().scale(1 if jobs else n)

    def small(study, *arguments, compare=errandry.compare, **options):
        return compare(replace(study, selectors=["hand"], episodes=2, backend="model"), *arguments, **options)

    monkeypatch.setenv("ERRANDRY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(sys.modules, "dask_jobqueue", types.SimpleNamespace(SLURMCluster=StandIn))
    monkeypatch.setattr(errandry, "compare", small)
    run()
    played = [json.loads(line) for line in Path("comparison/episodes.jsonl").read_text().splitlines()]
    assert [each["episode"]["success"] for each in played if "episode" in each] == [True, True]
