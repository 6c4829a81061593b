"""The mobile manipulator picks a mug up and puts it down, in PyBullet."""

import math

import numpy as np
import pytest
from reach_trials import IN_TURN, LIMITS, race

from errandry import Failed
from errandry.navigation import Pose2, Twist
from errandry_learners.stance.rig import GraspRig
from errandry_skills.fetch import approach, delivered, grasp, holding, lift, lifted, place, poised

pytestmark = pytest.mark.slow


def facts(rig):
    return {fact for fact in (poised, holding, lifted, delivered) if fact(rig.robot, "mug")}


def place_nearby(rig):
    """Have the mug put back beside where it stands, and give that place."""
    foot, building = rig.world.mug.foot, rig.world.building
    front = min(building.surfaces, key=lambda surface: surface.front.distance(Pose2(*foot[:2]))).front
    spot = front.compose(Pose2(-0.18, 0))
    x, y, yaw = building.start.relative(spot)
    rig.world.hardware.errand = rig.world.hardware.errand._replace(place=foot._replace(x=x, y=y, yaw=yaw))
    return spot.x, spot.y, foot.z


@pytest.mark.parametrize("seed", range(3))
def test_reaching_while_driving_takes_little_longer_than_the_drive(seed):
    together, in_turn = race(seed), race(seed, IN_TURN)
    assert together.success
    assert in_turn.success
    assert together.drive < together.seconds < 1.15 * together.drive < in_turn.seconds


@pytest.mark.parametrize("seed", [51, 64, 106])
def test_a_sidelong_stance_neither_folds_the_arm_nor_adds_a_turn(seed):
    together = race(seed)
    assert together.seconds < 1.15 * together.drive


@pytest.mark.parametrize(("seed", "distance"), [(1, 1.8), (5, 0.7), (14, 3.2), (19, 2.5)])
def test_the_mug_is_picked_up_from_any_side_and_put_down_upright(seed, distance):
    with GraspRig(seed, distance, oblique=1.5, clear=False) as rig:
        spot, mug = place_nearby(rig), rig.world.mug
        for skill, expected in (approach, {poised}), (grasp, {holding}), (lift, {holding, lifted}):
            rig.run(skill)
            assert facts(rig) == expected
        rig.run(place)
        assert facts(rig) == {delivered}
        assert math.dist(mug.foot[:3], spot) < 0.03
        assert (mug.upright, mug.at_rest, mug.held, rig.robot.body.tucked) == (True, True, False, True)
        assert rig.world.bumps == 0


def test_a_carried_mug_stays_upright_and_inside_the_footprint_at_the_base_limits():
    with GraspRig(0) as rig:
        rig.run(approach, grasp, lift)
        rig.tick(30)
        machine, mug = rig.world.machine, rig.world.mug
        for turn in (9, -9, 9, -9):
            rig.robot.drive.command(Twist(0, turn))
            rig.tick(30)
            assert abs(machine.velocity().turn) == pytest.approx(LIMITS.turn, rel=0.1)
        assert (mug.held, mug.upright) == (True, True)
        assert machine.pose.distance(Pose2(*mug.foot[:2])) + 0.07 < LIMITS.radius


@pytest.mark.parametrize("seed", range(3))
def test_a_slip_is_reported_and_the_mug_is_picked_up_again(seed):
    with GraspRig(seed, 1.0, disturbances={"slip": 1}) as rig:
        with pytest.raises(Failed, match="slipped"):
            rig.run(approach, grasp, lift)
        assert not facts(rig)
        rig.run(approach, grasp, lift)
        assert rig.world.mug.held


def test_a_mug_that_is_taken_away_is_missed_and_then_gone():
    with GraspRig(0, 1.0) as rig:
        rig.run(approach)
        rig.world.mug.put(rig.world.place)
        with pytest.raises(Failed, match="missed"):
            rig.run(grasp)
        with pytest.raises(Failed, match="mug_gone"):
            rig.run(approach)
        assert not facts(rig)


def test_a_mug_beyond_the_arm_is_unreachable(monkeypatch):
    monkeypatch.setattr("errandry_skills.fetch.reaching.PATIENCE", 5)
    with GraspRig(0, 1.0) as rig:
        monkeypatch.setattr(type(rig.robot.sightings), "mug", rig.robot.sightings.mug._replace(z=1.3))
        with pytest.raises(Failed, match="unreachable"):
            rig.run(approach)
        assert rig.world.bumps == 0


@pytest.mark.parametrize("ticks", [3, 9, 20, 33, 45])
def test_the_job_goes_on_after_each_skill_is_halted(ticks):
    with GraspRig(2, 1.5) as rig:
        spot = place_nearby(rig)
        next_skill = {(): approach, (poised,): grasp, (holding,): lift}
        halted = set()
        for _ in range(12):
            if delivered in facts(rig):
                break
            skill = next_skill.get(tuple(facts(rig)), place)
            rig.run(skill, halt_after=None if skill in halted else ticks)
            if skill not in halted:
                halted.add(skill)
                rig.robot.stop()
                rig.tick(30)
                assert rig.robot.at_rest
        assert math.dist(rig.world.mug.foot[:3], spot) < 0.03
        assert (rig.world.mug.upright, rig.world.mug.held, rig.world.bumps) == (True, False, 0)


def test_a_paused_arm_stands_still_and_then_folds_on():
    with GraspRig(0, 1.0) as rig:
        rig.run(approach, grasp, lift)
        rig.robot.pause()
        rig.tick(10)
        paused = np.array(rig.world.machine.arm.positions())
        rig.tick(20)
        assert (rig.robot.at_rest, rig.robot.body.tucked) == (True, False)
        assert rig.world.machine.arm.positions() == pytest.approx(paused, abs=1e-3)
        rig.robot.resume()
        rig.tick(30)
        assert (rig.robot.body.tucked, rig.world.mug.held) == (True, True)


@pytest.mark.parametrize(("seed", "ticks"), [(10, 80), (13, 88), (21, 49)])
def test_the_mug_comes_free_of_the_pads_after_the_base_has_turned_with_it(seed, ticks):
    with GraspRig(seed, 0.9) as rig:
        spot, mug = place_nearby(rig), rig.world.mug
        rig.run(approach, grasp, lift)
        rig.tick(20)
        rig.robot.drive.command(Twist(0, LIMITS.turn))
        rig.tick(ticks)
        rig.robot.drive.cancel()
        rig.run(place)
        assert math.dist(mug.foot[:3], spot) < 0.03
        assert (mug.upright, mug.held, facts(rig)) == (True, False, {delivered})


def test_a_mug_in_jammed_fingers_is_not_delivered(monkeypatch):
    with GraspRig(0, 1.0) as rig:
        place_nearby(rig)
        rig.run(approach, grasp, lift)
        monkeypatch.setattr(rig.world.hardware.gripper, "command", lambda opening: None)
        with pytest.raises(Failed, match="arm_stuck"):
            rig.run(place)
        assert facts(rig) == {holding}


@pytest.mark.parametrize("mishap", ["shifted", "toppled", "gone"])
def test_a_mug_that_is_seen_astray_is_not_delivered(mishap):
    with GraspRig(0, 1.0) as rig:
        (x, y, z), world = place_nearby(rig), rig.world
        rig.run(approach, grasp, lift)

        def upset():
            if delivered in facts(rig) and rig.robot.body.hand[2] > z + 0.2:
                rig.watch = lambda: None
                if mishap == "toppled":
                    world.client.resetBasePositionAndOrientation(world.mug.body, (x, y, z + 0.04), (1, 0, 0, 1))
                else:
                    aside = Pose2(x, y, world.machine.pose.yaw).compose(Pose2(0, 0.15))
                    world.mug.put(world.place if mishap == "gone" else world.mug.foot._replace(x=aside.x, y=aside.y))

        rig.watch = upset
        with pytest.raises(Failed, match="misplaced"):
            rig.run(place)
        assert not facts(rig)
