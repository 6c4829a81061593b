"""The mobile manipulator's kinematics and the whole-body solver."""

import numpy as np
import pytest
from solver_trials import FASTEST, WORKING, base_share, improvement, jacobian_error, leak

from errandry.navigation import Pose2
from errandry_sim.bullet.client import Client
from errandry_sim.robots.manipulator import JOINTS, ManipulatorBody
from errandry_skills.control.kinematics import HAND, HAND_LENGTH, LOWER, SPEEDS, STOWED, UPPER, frames, jacobian
from errandry_skills.control.whole_body import Weights, resolve

pytestmark = pytest.mark.slow

SEEDS = range(8)


def test_the_jacobian_agrees_with_finite_differences():
    assert max(map(jacobian_error, range(30))) < 1e-8


def test_the_kinematics_and_limits_agree_with_pybullet():
    client = Client()
    machine = ManipulatorBody(client, Pose2(0, 0))
    links = [client.link(machine.body, name) for name in JOINTS]
    assert machine.arm.positions() == pytest.approx(STOWED)
    limits = np.array([client.getJointInfo(machine.body, link)[8:12] for link in links])
    assert pytest.approx(np.array([LOWER, UPPER, SPEEDS])) == limits[:, [0, 1, 3]].T
    for joints in np.random.default_rng(0).uniform(LOWER, UPPER, (10, 7)):
        for link, angle in zip(links, joints, strict=True):
            client.resetJointState(machine.body, link, angle)
        origin, turn = client.getLinkState(machine.body, links[-1], computeForwardKinematics=True)[4:6]
        axes = np.reshape(client.getMatrixFromQuaternion(turn), (3, 3)).T
        assert frames(joints)[HAND] == pytest.approx(np.vstack((axes, origin + HAND_LENGTH * axes[2])), abs=1e-5)
    client.close()


def test_the_solution_is_the_weighted_pseudoinverse_plus_the_projected_objectives():
    weights, random = Weights(speed=7, turn=3), np.random.default_rng(0)
    task, spare = random.uniform(-0.1, 0.1, 6), random.uniform(-0.1, 0.1, 9)
    matrix, mobility = jacobian(frames(WORKING), HAND), np.diag(weights.mobility)
    inverse = mobility @ matrix.T @ np.linalg.inv(matrix @ mobility @ matrix.T)
    expected = inverse @ task + (np.eye(9) - inverse @ matrix) @ spare
    assert resolve(WORKING, task, spare, weights, -FASTEST, FASTEST) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", SEEDS)
def test_null_space_motion_leaves_the_task_alone(seed):
    change_of_task, change_of_motion = leak(seed)
    assert change_of_task < 1e-9
    assert change_of_motion > 0.01


@pytest.mark.parametrize(("objective", "gain"), [("joint_limits", -0.2), ("manipulability", 0.02), ("clearance", 0.3)])
def test_each_objective_improves_its_own_quantity(objective, gain):
    before, after = np.mean([improvement(seed, objective) for seed in SEEDS], axis=0)
    assert (after / before - 1) / gain > 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_arm_makes_small_corrections_and_the_base_large_ones(seed):
    assert base_share(seed, 0.05) < 0.3
    assert base_share(seed, 2.0) > 0.7


def test_limits_hold_for_any_task_even_at_a_singularity():
    random, straight = np.random.default_rng(0), np.array([0, 0, 0, -0.467, 0, 1.5, 0])
    for joints in (straight, LOWER + 0.03, UPPER - 0.03, *random.uniform(LOWER + 0.03, UPPER - 0.03, (100, 7))):
        velocity = resolve(joints, 3 * random.normal(size=6), random.normal(size=9), Weights(), -FASTEST, FASTEST)
        assert (np.abs(velocity) <= np.concatenate((FASTEST, SPEEDS)) + 1e-9).all()
        moved = joints + velocity[2:] / 30
        assert ((moved > LOWER) & (moved < UPPER)).all()
