"""The quadruped's legs, in PyBullet."""

import math

import numpy as np
import pytest

from errandry import Failed, Robot
from errandry.navigation import Pose2
from errandry_skills.control.gait import CORNERS, HIP_X, HIP_Y, leg_angles
from errandry_skills.control.legs import LYING_HEIGHT, STANDING_HEIGHT
from errandry_skills.sorting import Quadruped, lie_down, lying, make_robot, stand_up, walk_to_door
from errandry_skills.sorting.walking import walk
from tests.support.lane_driver import Lane
from tests.support.programs import python

pytestmark = pytest.mark.slow


def test_the_plugin_imports_nothing_heavy():
    loaded = python("import sys, errandry_skills.sorting; print(*sys.modules)").stdout.split()
    assert not {"numpy", "pybullet", "numba", "torch", "errandry_sim"} & set(loaded)


def test_the_plugin_makes_a_robot_only_for_a_quadruped():
    with Lane() as lane:
        assert isinstance(make_robot(lane.world.hardware), Quadruped)
        assert make_robot(Robot(lane.world.hardware)) is None


@pytest.mark.parametrize("leg", range(4))
def test_inverse_kinematics_agrees_with_the_urdf(leg):
    (end, side), foot = CORNERS[leg], (0.06, 0.02, -0.22)
    with Lane() as lane:
        client, body = lane.world.client, lane.world.body
        joints = lane.world.hardware.legs.indices[3 * leg : 3 * leg + 3]
        for joint, angle in zip(joints, leg_angles(*foot, side), strict=True):
            client.resetJointState(body, joint, angle)
        knee = client.getLinkState(body, joints[-1], computeForwardKinematics=True)[4:6]
        found, _ = client.multiplyTransforms(*knee, (0, 0, -0.2), (0, 0, 0, 1))
    assert found == pytest.approx(np.add(foot, (end * HIP_X, side * HIP_Y, STANDING_HEIGHT)), abs=1e-5)


def test_it_lies_down_stays_put_and_stands_up():
    with Lane() as lane:
        lane.run(lie_down)
        assert lying(lane.robot)
        assert lane.holds("lying")
        down = lane.body
        lane.tick(600)
        assert math.dist(lane.body[:3], down[:3]) < 0.003
        assert lane.body.z == pytest.approx(LYING_HEIGHT, abs=0.01)
        lane.run(stand_up)
        assert not lane.holds("lying")
        assert lane.body.z == pytest.approx(STANDING_HEIGHT, abs=0.01)


@pytest.mark.parametrize(("ticks", "height"), [(8, STANDING_HEIGHT), (26, LYING_HEIGHT)])
def test_halted_halfway_down_it_takes_the_nearer_posture(ticks, height):
    with Lane() as lane:
        lane.run(lie_down, halt_after=ticks)
        lane.tick(60)
        assert lane.robot.at_rest
        assert lane.body.z == pytest.approx(height, abs=0.01)


@pytest.mark.parametrize("goal", [Pose2(2, 0), Pose2(-1.5, 0), Pose2(0, -0.7), Pose2(-0.5, 0.5, 3.0)])
def test_it_walks_any_way_level_and_within_its_motors_limits(goal):
    with Lane() as lane:
        client, joints = lane.world.client, lane.world.hardware.legs.indices

        def keeps_limits():
            for _, speed, _, torque in client.getJointStates(lane.world.body, joints):
                assert abs(speed) <= 21
                assert abs(torque) <= 33.001
            assert max(abs(lane.body.roll), abs(lane.body.pitch)) < 0.15

        lane.watch = keeps_limits
        for _ in walk(lane.robot, goal):
            lane.tick()
        assert goal.distance(lane.body) < 0.04
        assert lane.body.yaw == pytest.approx(goal.yaw, abs=0.08)


def test_a_long_pause_at_full_speed_stops_it_and_it_then_goes_on():
    with Lane() as lane:
        body = walk_to_door(lane.robot)
        for _ in range(90):
            next(body)
            lane.tick()
        paused = lane.body
        lane.robot.pause()
        lane.tick(60)
        assert lane.robot.at_rest
        lane.tick(1200)
        assert lane.body.x - paused.x < 0.3
        lane.robot.time_lost += 1260 * lane.robot.clock.period  # as the executive does after a pause
        lane.robot.resume()
        lane.perform(body)
        assert lane.holds("at", "at_door")


def test_a_halt_at_full_speed_stops_it_with_its_cargo():
    with Lane() as lane:
        lane.place("cube1", 0.012, 0.064, 0.37)
        lane.run(walk_to_door, halt_after=90)
        halted = lane.body
        lane.tick(60)
        assert lane.robot.at_rest
        assert lane.body.x - halted.x < 0.3
        assert lane.holds("on_back", "cube1")


def test_cubes_under_its_feet_neither_trip_it_nor_leave_the_zone():
    with Lane(cubes=8) as lane:
        placed = {cube: (0.35 + 0.07 * row, 0.125 * (-1) ** row, 0.015) for row, cube in enumerate(lane.robot.cubes)}
        for cube, place in placed.items():
            lane.place(cube, *place)
        lane.run(walk_to_door)
        assert lane.holds("at", "at_door")
        assert all(lane.holds("on_floor", cube, "start") for cube in placed)
        assert any(math.dist(lane.world.true_pose(cube)[:3], place) > 0.01 for cube, place in placed.items())


def test_a_walk_into_the_shut_door_fails_in_bounded_time():
    def walk_on():
        for _ in walk(lane.robot, Pose2(3.5, 0)):
            lane.tick()

    with Lane() as lane:
        with pytest.raises(Failed, match="blocked"):
            walk_on()
        lane.tick(60)
        assert abs(lane.body.roll) < 0.05
        assert lane.holds("door_latched")
        assert lane.holds("at", "at_door")
