"""The rounds skills and the navigator on a given map, in PyBullet."""

import math

import numpy as np
import pytest

from errandry import Failed
from errandry.maps import GridMap
from errandry.navigation import Pose2
from errandry_sim.rig import Rig
from errandry_sim.scenes.rounds.layout import distances
from errandry_sim.scenes.rounds.scene import RoundsScene
from errandry_skills.navigation.obstacles import ObstacleLayer
from errandry_skills.rounds import (
    at,
    battery,
    charge,
    drive,
    holding,
    lies_in,
    make_robot,
    metres_to,
    pick,
    place,
    rejoin,
)

pytestmark = pytest.mark.slow

SEED = 1


@pytest.fixture
def rig():
    with Rig(RoundsScene(rooms=4), make_robot, SEED) as rig:
        yield rig


def drain(rig, skill, *objects):
    before = rig.world.battery.used
    rig.perform(skill(rig.robot, *objects))
    return rig.world.battery.used - before


def test_a_mug_is_brought_to_its_spot_for_less_than_the_predicted_charge(rig):
    robot, world = rig.robot, rig.world
    assert 0.5 < drain(rig, drive, "lounge", "office") / distances(SEED, 4)["lounge", "office"] < 0.85
    assert world.truth("at", ["office"])
    assert 1 < drain(rig, pick, "mug2", "office") < 4
    assert [mug for mug in world.mugs if holding(robot, mug)] == ["mug2"]
    assert (world.truth("holding", ["mug2"]), lies_in(robot, "mug2", "office")) == (True, False)
    assert drain(rig, drive, "office", "lounge") < distances(SEED, 4)["office", "lounge"]
    assert 1 < drain(rig, place, "mug2", "lounge") < 4
    assert math.dist(world.mugs["mug2"].foot[:3], robot.hardware.site.spots["mug2", "lounge"][:3]) < 0.05
    assert robot.mugs["mug2"] == "lounge"
    assert [world.truth("lies_in", each) for each in robot.mugs.items()] == [True] * 6
    assert drain(rig, charge, "lounge") < 3
    assert battery(robot) == pytest.approx(100, abs=0.1)
    assert world.bumps == 0
    dead_reckoning = world.building.start.compose(robot.hardware.base.odometry())
    assert 0.005 < world.measures()["localisation_error"] < 0.08 < dead_reckoning.distance(world.machine.pose)


def test_a_halted_drive_leaves_the_robot_in_no_room_and_knowing_the_way_on(rig):
    robot = rig.robot
    rig.perform(drive(robot, "lounge", "office"), halt_after=210)
    robot.stop()
    assert not any(at(robot, room) for room in rig.world.building.rooms)
    onward, back = metres_to(robot, "office"), metres_to(robot, "lounge")
    assert onward + back == pytest.approx(distances(SEED, 4)["lounge", "office"], abs=1.5)
    assert 0.5 * back < drain(rig, rejoin, "lounge") < back
    assert (at(robot, "lounge"), rig.world.truth("at", ["lounge"])) == (True, True)


def test_a_mug_that_is_not_on_its_counter_is_given_up(rig):
    rig.robot.mugs["mug2"] = "lounge"
    with pytest.raises(Failed, match="mug_gone"):
        rig.perform(pick(rig.robot, "mug2", "lounge"))
    assert not lies_in(rig.robot, "mug2", "lounge")


def test_a_turned_map_gives_its_obstacles_in_the_right_place():
    cells = np.zeros((40, 60), np.int8)
    cells[30, 10] = 100
    grid = GridMap(cells, 0.05, Pose2(3.0, -1.0, 0.7))
    assert ObstacleLayer.of(grid).near(grid.centre(28, 12), 1.0) == pytest.approx(np.array([grid.centre(30, 10)[:2]]))
