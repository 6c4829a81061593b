"""The built-in skills command only the limbs that they need, and those stop when a call fails or is halted."""

import math
from collections import defaultdict

import pytest

import errandry
from errandry.navigation import Pose2, Twist
from errandry.runtime.observer import Observer
from errandry_learners.stance.rig import GraspRig
from errandry_skills.control.arm_geometry import DOWN, Reach
from errandry_skills.fetch import approach, grasp, lift
from errandry_skills.sorting import lie_down, open_door, pick, walk_to_door
from tests.support.lane_driver import Lane
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

COMMANDS = {
    "sorting": {
        "legs": ("legs", ["follow", "lie", "stop"]),
        "arm": ("arm", ["follow", "open", "close"]),
    },
    "fetch_mug": {
        "base": ("drive", ["go", "command"]),
        "arm": ("body", ["servo", "tuck", "open", "close"]),
    },
}
TO_THE_TABLE = ["stand_up", "walk_to_door", "open_door", "walk_through", "close_door"]
TO_THE_MUG = [{"navigate": {"room": "kitchen"}}, "locate"]
ONE_CUBE = {"world.cubes": 1}


def cut_short(skill, seconds):
    return {"timeout": {"seconds": seconds, "do": skill}}


def commanded(monkeypatch, name, steps, **settings):
    """Run some calls, and give the skills with the limbs whose controllers were called while they ran."""
    settings |= {"tree": {"sequence": steps}, "goal": None}
    mission = errandry.load(name, [ROOT / "examples/walk_back/walk_back.py"], settings)
    execution, limbs = errandry.Execution(mission, seed=1), defaultdict(set)

    def spy(limb, method):
        def call(*arguments, **options):
            for running in execution.context.running:
                limbs[running.action.skill].add(limb)
            return method(*arguments, **options)

        return call

    class Spies(Observer):
        def on_start(self):
            for limb, (attribute, methods) in COMMANDS[name].items():
                controller = getattr(execution.context.backend.robot, attribute)
                for method in methods:
                    monkeypatch.setattr(controller, method, spy(limb, getattr(controller, method)))

    execution.context.observers.append(Spies())
    result = execution.run()
    assert result.success, result.reason
    return limbs


def assert_needs_are_true(runs, names):
    used = defaultdict(set)
    for skill, limbs in (each for run in runs for each in run.items()):
        used[skill] |= limbs
    assert {skill.name for skill in used} == set(names.split())
    assert {skill.name: limbs for skill, limbs in used.items()} == {skill.name: skill.needs for skill in used}


def test_the_sorting_skills_need_just_the_limbs_that_they_command(monkeypatch):
    settings = {"uses": ["sorting", "sorting_shortcuts", "sorting_toss", "walk_back"], "world.cubes": 2}
    out_of_reach = [
        "walk_to_door",
        "walk_back",
        {"fallback": [cut_short("walk_to_door", 1), "lie_down"]},
        "load",
        "load",
    ]
    lying_at_table = ["walk_to_table", "lie_down", "unload", "pick", "to_back", "pick", "stand_up"]
    dropped = [{"fallback": ["toss", "lie_down"]}, "pick", "to_box"]
    limbs = commanded(monkeypatch, "sorting", [*out_of_reach, *TO_THE_TABLE, *lying_at_table, *dropped], **settings)
    names = "lie_down walk_to_table walk_back pick to_back to_box load unload toss " + " ".join(TO_THE_TABLE)
    assert_needs_are_true([limbs], names)


def test_the_fetch_skills_need_just_the_limbs_that_they_command(monkeypatch):
    settings = {"uses": ["fetch", "fetch_shortcuts", "fetch_snatch"], "world.rooms": 4}
    empty_room = [{"navigate": {"room": "office"}}, "locate"]
    plain = [*TO_THE_MUG, "approach", "grasp", "lift", {"navigate": {"room": "lounge"}}, "place"]
    runs = [
        commanded(monkeypatch, "fetch_mug", [*TO_THE_MUG, {"fallback": ["snatch", "pick_up"]}], **settings),
        commanded(monkeypatch, "fetch_mug", plain, **settings),
        commanded(monkeypatch, "fetch_mug", [*TO_THE_MUG, *empty_room], **settings, **{"world.mug": "absent"}),
    ]
    assert_needs_are_true(runs, "navigate locate approach grasp lift place pick_up snatch")


@pytest.mark.parametrize(("limbs", "moving"), [({"legs"}, {"arm"}), ({"arm"}, {"legs"}), (set(), set())])
def test_the_quadruped_stops_only_the_limbs_named(limbs, moving):
    with Lane() as lane:
        robot = lane.robot
        robot.legs.follow(Pose2(-3, 0))
        robot.arm.follow(Reach(1.5, 0.17, 0.15, DOWN), seconds=3)
        lane.tick(30)
        robot.stop_limbs(limbs)
        robot.stop_limbs(limbs)
        lane.tick(45)
        x, yaw = lane.body.x, lane.world.hardware.arm.positions()[0]
        lane.tick(30)
        moved = {"legs": lane.body.x - x, "arm": lane.world.hardware.arm.positions()[0] - yaw}
        assert {limb for limb, change in moved.items() if abs(change) > 0.01} == moving


@pytest.mark.parametrize(("limbs", "moving"), [({"base"}, {"arm"}), ({"arm"}, {"base"}), (set(), set())])
def test_the_manipulator_stops_only_the_limbs_named_and_keeps_its_mug(limbs, moving):
    with GraspRig(0, 1.0) as rig:
        robot, machine = rig.robot, rig.world.machine
        rig.run(approach, grasp)
        rig.run(lift, halt_after=4)
        robot.drive.command(Twist(-0.1, 0))
        robot.stop_limbs(limbs)
        robot.stop_limbs(limbs)
        rig.tick(6)
        pose, joints = machine.pose, machine.arm.positions()
        rig.tick(15)
        moved = {"base": machine.pose.distance(pose), "arm": math.dist(machine.arm.positions(), joints)}
        assert {limb for limb, change in moved.items() if change > 0.01} == moving
        assert rig.world.mug.held


def test_fingers_that_are_stopped_do_not_go_on_to_grip():
    with GraspRig(0, 1.0) as rig:
        rig.run(approach)
        rig.robot.body.close()
        rig.robot.stop_limbs({"arm"})
        rig.tick(30)
        assert (rig.world.mug.held, rig.world.truth("poised", ["mug"])) == (False, True)
    with Lane() as lane:
        lane.run(lie_down)
        for _ in pick(lane.robot, "cube1"):
            if lane.robot.arm.gripping:
                break
            lane.tick()
        lane.robot.stop_limbs({"arm"})
        lane.tick(30)
        assert lane.holds("on_floor", "cube1", "start")


@pytest.mark.parametrize(
    ("name", "settings", "steps", "outcome"),
    [
        ("sorting", ONE_CUBE, ["lie_down", cut_short("pick", 0.4)], "halted"),
        ("sorting", {**ONE_CUBE, "world.disturbances.slip": 1}, ["lie_down", "pick", "to_back"], "failed"),
        ("sorting", {**ONE_CUBE, "world.door": "locked"}, ["walk_to_door", "open_door"], "failed"),
        (
            "sorting",
            ONE_CUBE,
            ["lie_down", "pick", "to_back", *TO_THE_TABLE, "walk_to_table", "pick", cut_short("to_box", 0.6)],
            "halted",
        ),
        ("fetch_mug", {"world.disturbances.slip": 1}, [*TO_THE_MUG, "approach", "grasp", "lift"], "failed"),
        ("fetch_mug", {}, [*TO_THE_MUG, "approach", "grasp", cut_short("lift", 0.2)], "halted"),
    ],
)
def test_the_arm_is_still_after_its_call_has_ended_badly_and_the_job_goes_on(write, name, settings, steps, outcome):
    waiting = write("waiting.py", "from errandry import skill\n@skill\ndef idle(robot):\n    yield from robot.wait(1)")
    plain = errandry.load(name)
    can_finish = "world.door" not in settings and not (name == "sorting" and outcome == "failed")
    rest = [{"achieve": plain.file["goal"].data}] * can_finish
    tree = {"fallback": [{"sequence": steps}, {"sequence": ["idle", *rest]}]}
    changes = {"uses": [*plain.file["uses"].data, "waiting"], "tree": tree, "goal": None}
    angles = []

    def watch(execution):
        if [call.step.skill for call in execution.context.running] == ["idle"]:
            angles.append(execution.context.backend.hardware.arm.positions())

    result = errandry.run(errandry.load(name, [waiting], settings | changes), seed=1, on_tick=[watch])
    assert result.success, result.reason
    assert result.steps[len(steps) - 1].outcome == outcome
    assert math.dist(angles[len(angles) // 4], angles[-1]) < 0.01


def test_a_failed_sorting_skill_has_stowed_its_arm():
    with Lane(door="locked") as lane:
        stowed = lane.robot.arm.grasp_point()
        lane.run(walk_to_door)
        with pytest.raises(errandry.Failed, match="locked"):
            lane.run(open_door)
        assert math.dist(lane.robot.arm.grasp_point(), stowed) < 0.01


def test_a_base_that_has_been_given_a_goal_is_not_at_rest():
    with GraspRig(0) as rig:
        rig.robot.drive.go(Pose2(0.6, 0))
        assert not rig.robot.at_rest
        rig.tick(120)
        assert rig.robot.at_rest
        assert rig.robot.pose.x > 0.35
