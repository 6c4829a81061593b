"""The door's mechanisms and the skills that work it, in PyBullet."""

import pytest

from errandry import Failed
from errandry_sim.scenes.door_lane.scene import ZONES
from errandry_skills.sorting import (
    at,
    close_door,
    door_latched,
    door_open,
    lie_down,
    open_door,
    stand_up,
    walk_through,
    walk_to_door,
    walk_to_table,
)
from errandry_skills.sorting.walking import TABLE_STANCE
from tests.support.lane_driver import Lane

pytestmark = pytest.mark.slow


def assert_state(lane: Lane, zone: str, is_open: bool) -> None:
    """The robot's predicates and the true state must both agree with what is expected."""
    assert [each for each in ZONES if at(lane.robot, each)] == [zone]
    assert lane.holds("at", zone)
    assert door_open(lane.robot) == lane.holds("door_open") == is_open
    assert door_latched(lane.robot) == lane.holds("door_latched") != is_open


@pytest.mark.parametrize("door", ["latch", "free"])
def test_it_carries_eight_loose_cubes_through_and_shuts_the_door(door):
    with Lane(cubes=8, door=door) as lane:
        for number, cube in enumerate(lane.robot.cubes):
            lane.place(cube, 0.066 - 0.054 * (number // 2), 0.064 * (-1) ** number, 0.37)
        for skill, zone, is_open in [
            (walk_to_door, "at_door", False),
            (open_door, "at_door", True),
            (walk_through, "past_door", True),
            (close_door, "past_door", False),
            (walk_to_table, "table", False),
        ]:
            lane.run(skill)
            assert_state(lane, zone, is_open)
        assert TABLE_STANCE.distance(lane.body) < 0.05
        assert all(lane.holds("on_back", cube) for cube in lane.robot.cubes)
        assert lane.robot.time < 22


def test_repeats_rests_and_a_return_from_the_table_change_nothing_else():
    with Lane(3) as lane:
        lane.run(walk_to_door, walk_to_door, lie_down, stand_up, open_door, walk_to_door, lie_down, stand_up)
        assert_state(lane, "at_door", is_open=True)
        lane.run(walk_through, lie_down, stand_up, walk_to_table, walk_to_table, lie_down, stand_up)
        assert_state(lane, "table", is_open=True)
        lane.run(close_door, lie_down)
        assert_state(lane, "past_door", is_open=False)


@pytest.mark.parametrize(
    ("door", "turned", "gives"),
    [("latch", False, False), ("latch", True, True), ("free", False, True), ("locked", True, False)],
)
def test_only_the_handle_releases_the_latch(door, turned, gives):
    with Lane(door=door) as lane:
        client, body = lane.world.client, lane.world.door.body
        if turned:
            client.setJointMotorControl2(body, client.link(body, "spindle"), client.POSITION_CONTROL, 0.6, force=2)
        for _ in range(60):
            client.applyExternalTorque(body, client.link(body, "leaf"), (0, 0, 40), client.WORLD_FRAME)
            lane.tick()
        assert lane.holds("door_open") == gives


@pytest.mark.parametrize("angle", [0.02, 0.03, 0.05, 0.07, 0.5])
def test_a_resting_door_is_plainly_open_or_plainly_latched(angle):
    with Lane() as lane:
        client, body = lane.world.client, lane.world.door.body
        client.resetJointState(body, client.link(body, "hinge"), angle)
        lane.tick(60)
        lane.watch = lambda: assert_state(lane, "start", is_open=angle > 0.06)
        lane.tick(60)


def test_a_locked_door_says_so_each_time():
    with Lane(door="locked") as lane:
        lane.run(walk_to_door)
        for _ in range(3):
            with pytest.raises(Failed) as failure:
                lane.run(open_door)
            assert failure.value.reason == "locked"
            assert_state(lane, "at_door", is_open=False)


@pytest.mark.parametrize("seed", range(3))
def test_a_draught_shuts_the_door_once_and_it_opens_again(seed):
    with Lane(seed, disturbances={"draught": 1}) as lane:
        lane.run(walk_to_door, open_door)
        with pytest.raises(Failed) as failure:
            lane.run(walk_through)
        assert failure.value.reason == "door_shut"
        assert_state(lane, "at_door", is_open=False)
        lane.run(open_door, walk_through)
        assert_state(lane, "past_door", is_open=True)


def test_it_noses_through_a_door_that_is_only_ajar():
    with Lane() as lane:
        client, body = lane.world.client, lane.world.door.body
        client.resetJointState(body, client.link(body, "hinge"), 0.1)
        lane.run(walk_to_door, walk_through)
        assert_state(lane, "past_door", is_open=True)


def test_halted_in_the_doorway_it_can_rest_there_and_go_on():
    with Lane() as lane:
        lane.run(walk_to_door, open_door)
        body = walk_through(lane.robot)
        while lane.body.x < 2.87:
            next(body)
            lane.tick()
        body.close()
        lane.run(lie_down, stand_up)
        assert_state(lane, "doorway", is_open=True)
        lane.run(walk_through)
        assert_state(lane, "past_door", is_open=True)


@pytest.mark.parametrize("ticks", range(40, 260, 35))
def test_opening_and_closing_can_be_halted_and_taken_up_again(ticks):
    with Lane(ticks) as lane:
        lane.run(walk_to_door)
        lane.run(open_door, halt_after=ticks // 2 + 20)
        lane.robot.stop()
        lane.tick(45)
        if not door_open(lane.robot):
            lane.run(open_door)
        lane.run(walk_through)
        lane.run(close_door, halt_after=ticks)
        lane.tick(45)
        if door_open(lane.robot):
            lane.run(close_door)
        assert_state(lane, "past_door", is_open=False)


@pytest.mark.parametrize("ticks", [69, 78, 87, 96, 99])
def test_it_opens_the_door_after_lying_down_with_its_hand_left_at_the_lever(ticks):
    with Lane(ticks) as lane:
        lane.run(walk_to_door)
        lane.run(open_door, halt_after=ticks)
        lane.robot.stop()
        lane.run(lie_down, stand_up, open_door)
        assert_state(lane, "at_door", is_open=True)
