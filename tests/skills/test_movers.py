import numpy as np
import pytest

from errandry.navigation import Pose2, Twist
from errandry_learners.navigation.observations import BEAMS, BEARINGS, REACH
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.simulator import Simulator
from errandry_sim.buildings.vector import NavigationEnv
from errandry_sim.buildings.worlds import World
from errandry_skills.navigation.movers import MoverTracker
from errandry_skills.navigation.tracks import Memory, track

pytestmark = pytest.mark.slow

HALL = Floor(np.zeros((1, 1), bool), 8.0, Pose2(0, 0), np.array([[3.0, 1.5, 0.25]]))


@pytest.mark.parametrize("beams", [64, 720])
def test_a_walker_is_tracked_and_walls_and_posts_are_not(beams):
    tracker, people = MoverTracker(), [lambda time: Pose2(4, 2.5 + time)]
    world = Simulator(HALL, Pose2(1, 3), np.random.default_rng(0), Sensing(beams=beams), people=people)
    velocities = []
    for _ in range(15):
        world.step(Twist(0.5, 0))
        reading = world.read()
        tracker.update(reading.odometry, reading.scan)
        velocities += [each[2:] for each in tracker.movers]
    (mover,) = tracker.movers
    assert mover[:2] == pytest.approx((4 - world.pose.x, 1), abs=0.15)
    assert np.mean(velocities, axis=0) == pytest.approx((0, 1), abs=0.15)
    assert np.median(reading.scan.ranges[tracker.returns]) == pytest.approx(np.hypot(*mover[:2]) - 0.25, abs=0.1)


def test_most_people_close_by_in_a_crowd_are_tracked():
    env, memory = NavigationEnv(200, [World("hall", people=20)], pool=1), Memory.blank(200, BEAMS)
    seen, info = env.reset(seed=0)
    for _ in range(15):
        seen, *_, info = env.step(np.tile([0.0, 0.5], (200, 1)))
        movers, _, _ = track(memory, info["odometry"], seen[:, :BEAMS].copy(), BEARINGS, REACH)
    x, y, yaw = env.robots["pose"].T[..., None]
    truth = (env.crowds[..., 0] - x + 1j * (env.crowds[..., 1] - y)) * np.exp(-1j * yaw)
    misses = abs(truth[..., None] - (movers[..., 0] + 1j * movers[..., 1])[:, None]).min(-1)
    assert np.mean(misses[abs(truth) < 2] < 0.1) > 0.8
