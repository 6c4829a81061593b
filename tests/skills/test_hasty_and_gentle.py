"""The skills of the suites `risk` and `drift`, and the deep boxes and greasy pads that they meet, in PyBullet."""

from contextlib import suppress
from functools import partial

import pytest

import errandry
from errandry import Failed
from errandry_skills.control.arm import TOP_SPEED
from errandry_skills.control.frames import to_world
from errandry_skills.extras.sorting_gentle import load_gently
from errandry_skills.extras.sorting_hasty import grab, lost, throw
from errandry_skills.sorting import in_box, lie_down, on_table, pick, to_back
from errandry_skills.sorting.walking import TABLE_STANCE
from tests.support.lane_driver import Lane

pytestmark = pytest.mark.slow


def succeeds(lane, cube, *skills):
    with suppress(Failed):
        lane.run(*(partial(skill, cube=cube) for skill in skills))
        return True
    return False


def test_a_grab_that_misses_leaves_its_cube_to_be_picked():
    with Lane(0, cubes=6) as lane:
        lane.run(lie_down)
        missed = 0
        for cube in lane.robot.cubes:
            if not succeeds(lane, cube, grab):
                missed += 1
                assert lane.holds("on_floor", cube, "start")
                assert succeeds(lane, cube, pick)
            assert succeeds(lane, cube, to_back)
        assert 0 < missed < 6


def test_a_thrown_cube_lands_in_its_box():
    with Lane(0, boxes="deep") as lane:
        client, place = lane.world.client, (TABLE_STANCE.x, 0, lane.body.z)
        client.resetBasePositionAndOrientation(lane.world.body, place, (0, 0, 0, 1))
        lane.tick(5)
        lane.place("cube1", *to_world(lane.body, (0.012, 0.064, 0.08)))
        lane.tick(20)
        assert succeeds(lane, "cube1", pick, throw)
        lane.tick(30)
        assert lane.holds("in_box", "cube1")


@pytest.mark.parametrize(("boxes", "elsewhere"), [("deep", lost), ("shallow", on_table)])
def test_a_cube_in_a_wrong_box_is_lost_only_if_that_is_deep(boxes, elsewhere):
    with Lane(0, boxes=boxes) as lane:
        for colour in ("red", "green", "blue", "purple"):
            box = lane.world.true_pose(f"{colour}_box")
            lane.place("cube1", box.x, box.y + 0.025, box.z + 0.03)
            lane.tick(40)
            expected = in_box if colour == lane.world.cubes.colour("cube1") else elsewhere
            for fact in (in_box, lost, on_table):
                assert fact(lane.robot, "cube1") == lane.holds(fact.name, "cube1") == (fact is expected)


def test_greasy_pads_drop_a_cube_in_a_quick_swing_and_keep_it_in_a_gentle_one():
    with Lane(1, cubes=2, disturbances={"grease": 1}) as lane:
        lane.world.cubes.grease.lifts_left = 1
        lane.run(lie_down)
        assert succeeds(lane, "cube1", pick, to_back)
        assert not succeeds(lane, "cube2", pick, to_back)
        assert succeeds(lane, "cube2", load_gently)
        assert lane.holds("on_back", "cube2")


def test_a_halted_gentle_skill_gives_the_arm_its_speed_back():
    with Lane(1) as lane:
        lane.run(lie_down)
        lane.run(partial(load_gently, cube="cube1"), halt_after=90)
        assert lane.holds("holding", "cube1")
        assert lane.robot.arm.speed == TOP_SPEED


@pytest.mark.parametrize("backend", ["model", "pybullet"])
def test_a_loss_ends_the_run_at_once_and_says_why(backend):
    mission = errandry.load("sorting", suite="risk", backend=backend)
    results = (errandry.run(mission, selector="planner", backend=backend, seed=seed) for seed in range(12))
    result = next(each for each in results if not each.success)
    assert (result.steps[-1].skill, result.steps[-1].codes[0]) == ("throw", "lost")
    assert "failed: lost" in result.reason


def test_on_the_model_quick_swings_fail_more_as_the_job_goes_on():
    settings = {"world.cubes": 8, "world.disturbances": {"grease": 1, "slip": 0.01}}
    mission = errandry.load("sorting", settings=settings)
    runs = [errandry.run(mission, backend="model", seed=seed).steps for seed in range(10)]
    swings = [[step.outcome == "failed" for step in steps if step.skill in ("to_back", "to_box")] for steps in runs]
    assert sum(sum(each[:3]) for each in swings) < 3
    assert sum(sum(each[-3:]) for each in swings) > 15
