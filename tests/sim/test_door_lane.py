"""The `door_lane` world: its lifetime, motors and sensors."""

import statistics
import sys
from pathlib import Path

import numpy as np
import pytest

from errandry.navigation import Pose2
from tests.support.lane_driver import Lane
from tests.support.programs import python

pytestmark = pytest.mark.slow


def test_a_world_prints_nothing():
    done = python(
        "from tests.support.lane_driver import Lane\nwith Lane() as lane: lane.tick(5); lane.world.picture(32, 24)"
    )
    assert (done.stdout, done.stderr) == ("", "")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_closed_worlds_give_their_memory_back():
    def megabytes_after(worlds: int) -> float:
        for seed in range(worlds):
            with Lane(seed, cubes=8) as lane:
                lane.tick()
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6

    before = megabytes_after(5)
    assert megabytes_after(30) - before < 10


def test_two_worlds_do_not_interfere_and_extra_readings_change_nothing():
    with Lane(1) as alone:
        alone.robot.legs.follow(Pose2(-1, 0.3))
        alone.tick(90)
    with Lane(2) as other, Lane(1) as lane:
        lane.robot.legs.follow(Pose2(-1, 0.3))
        other.robot.legs.lie()
        for _ in range(90):
            lane.robot.tracker.pose("door")
            lane.robot.tracker.pose("body")
            lane.tick()
            other.tick()
        assert lane.body == alone.body


def test_a_closed_world_cannot_touch_the_world_that_takes_its_server():
    with Lane() as old:
        old.tick()
    with Lane() as lane:
        old.world.close()
        with pytest.raises(RuntimeError, match="closed"):
            old.tick()
        lane.tick()


def test_sightings_have_two_millimetres_of_noise():
    with Lane() as lane:
        errors = []
        lane.watch = lambda: errors.append(lane.robot.tracker.pose("body").x - lane.body.x)
        lane.tick(400)
    assert statistics.mean(errors) == pytest.approx(0, abs=0.0004)
    assert statistics.stdev(errors) == pytest.approx(0.002, rel=0.15)


def test_motors_keep_their_speed_limit_under_a_sudden_command():
    with Lane() as lane:
        legs = lane.world.hardware.legs
        legs.command([0, 2.5, -2.9] * 4)
        speeds = []
        for _ in range(20):
            lane.world.client.stepSimulation()
            speeds += [abs(state[1]) for state in lane.world.client.getJointStates(lane.world.body, legs.indices)]
    assert 15 < max(speeds) <= 21


def test_pictures_show_the_robot_in_the_middle():
    with Lane() as lane:
        picture = lane.world.picture(160, 100)
    assert (picture.shape, picture.dtype) == ((100, 160, 3), np.uint8)
    red, _, blue = picture[25:75, 40:120].astype(int).transpose(2, 0, 1)
    assert np.mean(red - blue > 100) > 0.03
