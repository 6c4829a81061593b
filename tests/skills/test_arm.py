"""The arm's kinematics, controller and gripper, in PyBullet."""

import math
import random

import pytest

from errandry.hardware import Pose
from errandry_sim.robots.arm import FINGERS, JOINTS
from errandry_skills.control.arm import NARROWEST, STOWED, WIDEST
from errandry_skills.control.arm_geometry import DOWN, LIMITS, Reach, forward, inverse, reach_for, reachable
from errandry_skills.control.frames import to_body, to_world
from tests.support.lane_driver import Lane

pytestmark = pytest.mark.slow

OVER_RACK = reach_for((-0.04, 0.064, 0.09))
IN_FRONT = reach_for((0.33, -0.1, -0.05))


def come_to_rest(lane):
    for _ in range(300):
        lane.tick()
        if lane.robot.arm.at_rest:
            return
    raise AssertionError("the arm did not come to rest")


def test_forward_kinematics_and_limits_are_the_urdfs():
    draws = random.Random(0)
    with Lane() as lane:
        client, body = lane.world.client, lane.world.body
        joints = [client.link(body, name) for name in JOINTS]
        for joint, limits in zip(joints, LIMITS, strict=True):
            assert client.getJointInfo(body, joint)[8:12] == pytest.approx((*limits, 4.1, 4.8), abs=1e-4)
        for _ in range(20):
            angles = [draws.uniform(*limits) for limits in LIMITS]
            for joint, angle in zip(joints, angles, strict=True):
                client.resetJointState(body, joint, angle)
            hand = client.getLinkState(body, joints[-1], computeForwardKinematics=True)[4:6]
            grasp_point, _ = client.multiplyTransforms(*hand, (0.126, 0, 0), (0, 0, 0, 1))
            assert to_world(lane.body, forward(angles).point) == pytest.approx(grasp_point, abs=1e-5)


def test_inverse_kinematics_is_exact_within_reach_and_keeps_the_limits_beyond_it():
    draws, exact = random.Random(0), 0
    for _ in range(500):
        reach = Reach(draws.uniform(-3, 3), draws.uniform(0, 0.4), draws.uniform(-0.2, 0.4), draws.uniform(0, DOWN))
        angles = inverse(reach)
        assert all(low <= angle <= high for angle, (low, high) in zip(angles, LIMITS, strict=True))
        if reachable(reach):
            exact += 1
            assert forward(angles) == pytest.approx(reach)
    assert 100 < exact < 400


def test_the_fingers_point_down_until_distance_makes_them_tilt():
    near, far = reach_for((0.3, 0, -0.05)), reach_for((0.44, 0, -0.05))
    assert near.pitch == DOWN > far.pitch
    assert reachable(far)


def test_frames_agree_with_pybullet():
    pose, point = Pose(1, -2, 0.3, 0.2, -0.4, 2.5), (0.1, 0.2, -0.3)
    with Lane() as lane:
        client = lane.world.client
        expected, _ = client.multiplyTransforms(pose[:3], client.getQuaternionFromEuler(pose[3:]), point, (0, 0, 0, 1))
    assert to_world(pose, point) == pytest.approx(expected, abs=1e-6)
    assert to_body(pose, to_world(pose, point)) == pytest.approx(point)


def test_travel_is_quick_and_exact_and_keeps_the_speed_limit_and_touches_nothing():
    with Lane() as lane:
        client, body, arm = lane.world.client, lane.world.body, lane.robot.arm
        joints = [client.link(body, name) for name in JOINTS]
        links = joints + [client.link(body, name) for name in FINGERS]
        speeds, contacts = [], set()

        def watch():
            speeds.extend(abs(state[1]) for state in client.getJointStates(body, joints))
            contacts.update(*(client.touched(body, link) for link in links))

        lane.watch = watch
        for reach in (OVER_RACK, IN_FRONT, OVER_RACK, STOWED):
            start = lane.robot.time
            arm.travel(reach)
            come_to_rest(lane)
            assert math.dist(arm.grasp_point(), reach.point) < 0.002
            assert lane.robot.time - start < 1.6
    assert 4 < max(speeds) <= 4.8
    assert not contacts


def test_the_motors_keep_the_speed_limit_whatever_they_are_told():
    with Lane() as lane:
        lane.world.hardware.arm.command(inverse(STOWED._replace(yaw=3)))
        lane.tick(15)
        assert lane.world.hardware.arm.positions()[0] == pytest.approx(4.8 * lane.robot.time, rel=0.1)


def test_the_hand_cannot_pass_through_the_rack():
    with Lane() as lane:
        lane.robot.arm.travel(OVER_RACK, OVER_RACK._replace(height=0.02))
        come_to_rest(lane)
        assert lane.robot.arm.grasp_point()[2] > 0.055


@pytest.mark.parametrize("interrupt", ["pause", "stop"])
def test_a_paused_move_resumes_and_a_stopped_one_does_not(interrupt):
    with Lane() as lane:
        arm = lane.robot.arm
        arm.travel(OVER_RACK)
        lane.tick(12)
        getattr(arm, interrupt)()
        lane.tick(10)
        halfway = arm.grasp_point()
        lane.tick(20)
        assert arm.at_rest
        assert math.dist(halfway, OVER_RACK.point) > 0.1
        arm.resume()
        come_to_rest(lane)
        assert math.dist(arm.grasp_point(), OVER_RACK.point if interrupt == "pause" else halfway) < 0.002


def test_empty_fingers_travel_their_whole_range_and_grip_nothing():
    with Lane() as lane:
        arm = lane.robot.arm
        arm.open()
        lane.tick(20)
        assert arm.opening == pytest.approx(WIDEST, abs=1e-3)
        arm.close()
        lane.tick(25)
        assert arm.opening == pytest.approx(NARROWEST, abs=1e-3)
        assert not arm.gripping
        assert not arm.touching
