import math
from itertools import pairwise

import numpy as np
import pytest

from errandry.navigation import BaseLimits, Pose2, Twist
from errandry_sim.buildings.episodes import evaluate
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.simulator import Simulator
from errandry_skills.navigation.classical import ClassicalNavigator
from errandry_skills.navigation.local import Situation
from errandry_skills.navigation.obstacles import ObstacleLayer
from errandry_skills.navigation.rollouts import RolloutPlanner
from errandry_skills.navigation.routing import find_route
from errandry_skills.navigation.steering import pursue
from tests.support.halls import PARTITION, hall

pytestmark = pytest.mark.slow

LIMITS = BaseLimits()
DOOR = (4, 3, 4.1, 3.9)


class Trip:
    def __init__(self, grid, start, seed=0, people=(), local=None):
        self.start, self.commands = start, [Twist()]
        self.world = Simulator(Floor.of(grid), start, np.random.default_rng(seed), people=people)
        self.navigator = ClassicalNavigator(LIMITS, local)
        self.navigator.observe(self.world.read())

    def to(self, goal, tolerance=0.2):
        self.navigator.head_for(self.start.relative(goal), tolerance)
        while self.navigator.progress == "driving" and len(self.commands) < 1200:
            self.commands.append(self.navigator.steer())
            self.world.step(self.commands[-1])
            self.navigator.observe(self.world.read())
        assert not self.world.touched
        return self.navigator.progress


def surveyed(grid, *poses):
    layer = ObstacleLayer()
    for pose in poses:
        world = Simulator(Floor.of(grid), pose, np.random.default_rng(0))
        for _ in range(30):
            world.step(Twist(0, 0.3))
            layer.add(world.pose, world.read().scan)
    return layer


def test_a_route_goes_straight_through_unknown_space():
    route = find_route(ObstacleLayer(), Pose2(0, 0), Pose2(12, 5), 0.25)
    assert route[-1] == pytest.approx((12, 5))
    assert np.hypot(*np.diff(route, axis=0).T).sum() < 13 * 1.03


def test_a_route_takes_the_middle_of_a_doorway_and_not_a_slit():
    start, goal = Pose2(2, 1), Pose2(6, 1)
    route = find_route(surveyed(hall(8, 6, *PARTITION), start, Pose2(3, 4)), start, goal, 0.25)
    assert route[np.abs(route[:, 0] - 4.05).argmin(), 1] == pytest.approx(3.45, abs=0.12)
    slit = hall(8, 6, *PARTITION, (4, 3, 4.1, 3.4))
    assert find_route(surveyed(slit, start, Pose2(3, 4)), start, goal, 0.25) is None


def test_pursuit_turns_first_and_then_drives():
    assert pursue(0.0, 1.0, 5.0) == (1, 0)
    speed, turn = pursue(-2.0, 1.0, 5.0)
    assert speed == 0 > turn


def test_it_comes_to_rest_at_the_goal_within_the_limits():
    trip, goal = Trip(hall(8, 6, *PARTITION), Pose2(1, 1, 3)), Pose2(7, 1)
    assert trip.to(goal, tolerance=0.08) == "arrived"
    assert trip.world.pose.distance(goal) < 0.2
    assert trip.world.velocity == pytest.approx((0, 0), abs=0.02)
    assert trip.world.time < 14
    assert trip.world.gap > 0.08
    assert np.abs(trip.commands).max(axis=0) == pytest.approx((1, 2), abs=1e-4)
    assert all(abs(b.speed - a.speed) < 0.151 and abs(b.turn - a.turn) < 0.501 for a, b in pairwise(trip.commands))


@pytest.mark.parametrize("yaw", [0.3, 1.0, math.pi / 2, 2.5])
def test_it_leaves_a_counter_that_it_nearly_touches(yaw):
    trip = Trip(hall(8, 4, (1, 3.4, 2.4, 4)), Pose2(1.7, 3.1, yaw))
    assert trip.to(Pose2(7, 3.4)) == "arrived"
    assert trip.world.gap > 0.04


def test_it_brakes_clear_of_a_corner_when_the_route_turns_back_at_full_speed():
    start, planner = Pose2(3.5, 1.92), RolloutPlanner(LIMITS)
    world = Simulator(Floor.of(hall(8, 4, (4, 2.2, 5, 4))), start, np.random.default_rng(0))
    world.velocity = Twist(LIMITS.speed, 0)
    back = [start.compose(Pose2(-0.07 * step, 0.07 * step)) for step in range(20)]
    for _ in range(10):
        route = np.array([world.pose.relative(point)[:2] for point in back])
        world.step(planner.plan(Situation(world.read().scan, world.velocity, route, np.empty((0, 2)), [])))
    assert world.gap > 0.05


def test_pauses_do_not_count_as_being_stuck():
    trip = Trip(hall(8, 4), Pose2(1, 1))
    trip.navigator.head_for(Pose2(5, 0))
    for reading in range(601):
        trip.navigator.observe(trip.world.read())
        if reading % 200 == 0:
            assert trip.navigator.steer().speed > 0


def test_a_free_place_stands_in_for_a_goal_in_furniture():
    trip = Trip(hall(8, 4, (3.6, 1.6, 4.4, 2.4)), Pose2(1, 1))
    assert trip.to(Pose2(4, 2)) == "arrived"
    assert trip.world.pose.distance(Pose2(4, 2)) < 1.2


def test_it_gives_up_at_a_shut_door_and_goes_through_once_it_opens():
    trip = Trip(hall(8, 6, *PARTITION, DOOR), Pose2(1, 1))
    assert trip.to(Pose2(7, 1)) == "no_route"
    trip.world.floor = Floor.of(hall(8, 6, *PARTITION))
    assert trip.to(Pose2(7, 1)) == "arrived"


def test_it_forgets_an_obstacle_that_left_while_out_of_sight():
    screen = (2, 0, 2.1, 4.8)
    trip = Trip(hall(8, 6, *PARTITION, screen, DOOR), Pose2(3, 1))
    assert trip.to(Pose2(7, 1)) == "no_route"
    assert trip.to(Pose2(1, 1)) == "arrived"
    trip.world.floor = Floor.of(hall(8, 6, *PARTITION, screen))
    assert trip.to(Pose2(7, 1)) == "arrived"


@pytest.mark.parametrize("heading", [0.8, math.pi / 2, 2.4, math.pi, -math.pi / 2])
def test_it_avoids_a_walker_who_ignores_it(heading):
    def walker(time):
        return Pose2(6, 6, heading).compose(Pose2(1.2 * (time - 5.3), 0))

    assert Trip(hall(12, 12), Pose2(1, 6), people=[walker]).to(Pose2(11, 6)) == "arrived"


def test_the_local_planner_can_be_replaced():
    class Eager:
        def plan(self, situation):
            x, y = situation.route[:6][-1]
            return Twist(*pursue(math.atan2(y, x), 2 * math.hypot(x, y), 5.0))

    assert Trip(hall(8, 6), Pose2(1, 1), local=Eager()).to(Pose2(6, 4)) == "arrived"


def test_it_crosses_a_real_office(data):
    score = evaluate("classical", range(6), next((data / "willow").glob("*.yaml")))
    assert (score.success, score.collision) == (1, 0)
    assert score.spl > 0.6
