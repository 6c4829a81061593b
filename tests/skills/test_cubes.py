"""Picking, carrying and sorting cubes, and recovering dropped ones, in PyBullet."""

import math
from functools import partial

import pytest

from errandry import Failed
from errandry.navigation import Pose2
from errandry_sim.scenes.door_lane.cubes import ARM_X, SCATTER_RADII, TABLE, TABLE_DEPTH
from errandry_sim.scenes.door_lane.scene import ZONES
from errandry_skills.control.arm_geometry import DOWN, Reach
from errandry_skills.control.frames import to_world
from errandry_skills.sorting import cubes, lie_down, pick, stand_up, to_back, to_box
from errandry_skills.sorting.walking import TABLE_STANCE, walk
from tests.support.lane_driver import Lane

pytestmark = pytest.mark.slow

FACTS = [("holding",), ("on_back",), ("on_table",), ("in_box",), *(("on_floor", zone) for zone in ZONES)]


def on(skill, cube="cube1"):
    return partial(skill, cube=cube)


def where(lane, cube="cube1"):
    """The one fact about a cube, on which the robot and the referee must agree."""
    (true,) = [fact for fact in FACTS if lane.holds(fact[0], cube, *fact[1:])]
    assert [fact for fact in FACTS if getattr(cubes, fact[0])(lane.robot, cube, *fact[1:])] == [true]
    return " ".join(true)


def drop(lane, point, cube="cube1"):
    lane.place(cube, *point)
    lane.tick(30)


def set_at_table(lane):
    lane.world.client.resetBasePositionAndOrientation(lane.world.body, (TABLE_STANCE.x, 0, lane.body.z), (0, 0, 0, 1))
    lane.tick(5)


def test_the_seed_sets_the_cubes_places_and_colours():
    def layout(seed):
        with Lane(seed, cubes=4) as lane:
            return [(lane.world.cubes.pose(cube), lane.world.cubes.colour(cube)) for cube in lane.robot.cubes]

    assert layout(1) == layout(1)
    poses, colours = zip(*(layout(seed)[0] for seed in range(16)), strict=True)
    radii = [math.hypot(pose.x - ARM_X, pose.y) for pose in poses]
    assert SCATTER_RADII[0] <= min(radii) < max(radii) <= SCATTER_RADII[1]
    assert min(pose.y for pose in poses) < -0.15 < 0.15 < max(pose.y for pose in poses)
    assert set(colours) == {"red", "green", "blue", "purple"}


def test_eight_cubes_are_loaded_by_name_and_ride_out_a_trot_and_come_off_by_name():
    with Lane(3, cubes=8) as lane:
        lane.run(lie_down)
        for cube in lane.robot.cubes:
            lane.run(on(pick, cube))
            assert where(lane, cube) == "holding"
            lane.run(on(to_back, cube))
            assert where(lane, cube) == "on_back"
        lane.run(lambda robot: walk(robot, Pose2(1.8, 0), Pose2(1.8, 0.8, 2.5)))
        for cube in lane.robot.cubes:
            lane.run(on(pick, cube), on(to_back, cube))
        assert {where(lane, cube) for cube in lane.robot.cubes} == {"on_back"}


def test_friction_alone_holds_a_cube_through_a_long_walk_and_the_facts_never_flicker():
    with Lane(cubes=2) as lane:
        constraints = lane.world.client.getNumConstraints()
        lane.run(lie_down, on(pick, "cube2"), on(to_back, "cube2"), on(pick))
        seen = set()
        lane.watch = lambda: seen.add((cubes.holding(lane.robot, "cube1"), cubes.on_back(lane.robot, "cube2")))
        for spot in (Pose2(-3, 0, 3), Pose2(0, 1, 0)):
            lane.run(lambda robot, spot=spot: walk(robot, spot))
        assert seen == {(True, True)}
        assert where(lane) == "holding"
        assert lane.world.client.getNumConstraints() == constraints


@pytest.mark.parametrize("seed", range(4))
def test_a_held_cube_does_not_creep_out_in_fast_swings(seed):
    with Lane(seed) as lane:
        lane.run(lie_down, on(pick))
        for yaw in (1.5, -1.5) * 3:
            lane.robot.arm.travel(Reach(yaw, 0.2, 0.12, DOWN))
            lane.tick(70)
        assert where(lane) == "holding"


def test_a_cube_on_a_zones_border_stays_in_one_zone():
    with Lane() as lane:
        drop(lane, (lane.robot.floor_plan.zones["start"].x_max, 1, 0.015))
        seen = set()
        lane.watch = lambda: seen.add(lane.robot.whereabouts.place("cube1"))
        lane.tick(200)
        assert len(seen) == 1
        assert seen < {"start", "at_door"}


@pytest.mark.parametrize("lying", [False, True])
def test_to_box_works_in_either_posture_and_keeps_it(lying):
    with Lane() as lane:
        set_at_table(lane)
        drop(lane, to_world(lane.body, (0.012, 0.064, 0.08)))
        lane.run(*[lie_down] * lying, on(pick), on(to_box))
        lane.tick(30)
        assert where(lane) == "in_box"
        assert lane.holds("lying") == lying


@pytest.mark.parametrize("point", [(-0.15, -0.064), (-0.04, 0.0), (0.13, 0.07)], ids=["rear", "middle", "by the arm"])
def test_a_cube_anywhere_on_the_trunk_is_picked(point):
    with Lane() as lane:
        drop(lane, to_world(lane.body, (*point, 0.08)))
        assert where(lane) == "on_back"
        lane.run(on(pick))
        assert where(lane) == "holding"


def test_a_cube_under_another_in_the_rack_is_dug_out():
    with Lane(cubes=2) as lane:
        drop(lane, to_world(lane.body, (0.012, 0.064, 0.075)))
        drop(lane, to_world(lane.body, (0.012, 0.064, 0.106)), "cube2")
        lane.run(on(pick))
        assert (where(lane), where(lane, "cube2")) == ("holding", "on_back")


@pytest.mark.parametrize("corner", [(0.04, 0.028), (-0.04, -0.028)])
def test_a_cube_in_the_corner_of_a_wrong_box_is_sorted(corner):
    with Lane() as lane:
        set_at_table(lane)
        wrong = lane.world.cubes.pose("red_box" if lane.world.cubes.colour("cube1") != "red" else "blue_box")
        drop(lane, to_world(wrong, (*corner, 0.016)))
        assert where(lane) == "on_table"
        lane.run(on(pick), on(to_box))
        assert where(lane) == "in_box"


def test_a_cube_balanced_on_the_tables_edge_is_sorted():
    with Lane() as lane:
        set_at_table(lane)
        assert where(lane) == "on_floor start"
        drop(lane, to_world(TABLE, (0.003 - TABLE_DEPTH / 2, 0.04, 0.0151)))
        assert where(lane) == "on_table"
        lane.run(on(pick), on(to_box))
        assert where(lane) == "in_box"


@pytest.mark.parametrize("offset", [(0.25, 0.05), (0.0, 0.5), (-0.09, 0.1)], ids=["behind", "beside", "against"])
def test_a_cube_on_the_floor_by_the_table_is_fetched(offset):
    with Lane() as lane:
        set_at_table(lane)
        drop(lane, to_world(TABLE._replace(z=0), (*offset, 0.015)))
        assert where(lane) == "on_floor table"
        lane.run(lie_down, on(pick))
        assert lane.holds("lying")
        assert lane.holds("at", "table")
        lane.run(stand_up, on(to_box))
        assert where(lane) == "in_box"


def test_pick_gives_up_on_a_cube_that_it_cannot_lift():
    with Lane() as lane:
        drop(lane, to_world(lane.body, (0.012, 0.064, 0.075)))
        lane.world.client.changeDynamics(lane.world.cubes.bodies["cube1"], -1, lateralFriction=0)
        with pytest.raises(Failed, match="missed"):
            lane.run(on(pick))
        assert lane.robot.time < 20


@pytest.mark.parametrize("ticks", range(5, 70, 8))
def test_halted_skills_can_be_called_again(ticks):
    with Lane(ticks) as lane:
        lane.run(lie_down)
        for skill, result in ((pick, "holding"), (to_back, "on_back")):
            lane.run(on(skill), halt_after=ticks)
            lane.tick(20)
            if where(lane) != result:
                lane.run(on(skill))
            assert where(lane) == result


@pytest.mark.parametrize("seed", range(3))
def test_a_slip_really_drops_the_cube_and_it_is_picked_again(seed):
    with Lane(seed, disturbances={"slip": 1}) as lane:
        lane.run(lie_down, on(pick))
        with pytest.raises(Failed, match="slipped: cube1 fell"):
            lane.run(on(to_back))
        assert where(lane) in ("on_floor start", "on_back")
        lane.run(on(pick))
        assert where(lane) == "holding"


def test_a_nudge_moves_a_cube_while_the_hand_comes_for_it():
    with Lane(disturbances={"nudge": 1}) as lane:
        start, on_the_floor = lane.world.cubes.pose("cube1"), []
        lane.watch = lambda: lane.robot.arm.gripping or on_the_floor.append(lane.world.cubes.pose("cube1"))
        lane.run(lie_down, on(pick))
        assert 0.005 < math.dist(start[:2], on_the_floor[-1][:2]) < 0.05
        assert where(lane) == "holding"
