import json
import math
from itertools import pairwise

import numpy as np
import pytest
from courses import generated_episode

from errandry.errors import InputError
from errandry.maps import FREE, OCCUPIED, GridMap, write_map
from errandry.navigation import BaseLimits, Navigator, Pose2, Twist
from errandry.scene import Area
from errandry_sim.buildings.episodes import PointGoalEpisode, evaluate, play
from errandry_sim.buildings.floor import Floor, cells_of
from errandry_sim.buildings.routes import Routes
from errandry_sim.buildings.simulator import Simulator
from errandry_skills.navigation.classical import ClassicalNavigator
from errandry_skills.navigation.local import Situation
from errandry_skills.navigation.obstacles import ObstacleLayer
from errandry_skills.navigation.rollouts import RolloutPlanner
from errandry_skills.navigation.routing import find_route
from errandry_skills.navigation.steering import pursue

LIMITS = BaseLimits()
PARTITION = (4, 0, 4.1, 3), (4, 3.9, 4.1, 6)
DOOR = (4, 3, 4.1, 3.9)


def hall(width, depth, *blocks):
    cells = np.full((depth * 20, width * 20), FREE, np.int8)
    for block in blocks:
        cells[cells_of(Area(*block), 0.05)] = OCCUPIED
    return GridMap(cells, 0.05, Pose2(0, 0))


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


def test_shortest_routes_are_within_a_percent():
    routes = Routes(Floor.of(hall(10, 8, (5, 0, 5.05, 5))), 0.35)
    _, before = routes.search(routes.node(Pose2(1, 1)))
    to_corner = math.hypot(4, 4)
    exact = 2 * (math.sqrt(to_corner**2 - 0.35**2) + 0.35 * (math.pi / 4 + math.asin(0.35 / to_corner))) + 0.05
    assert routes.length(before, routes.node(Pose2(9.05, 1))) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_episodes_are_standard_and_the_classical_navigator_passes(seed):
    episode = generated_episode(seed)
    assert max(5, episode.start.distance(episode.goal) - 1e-6) <= episode.shortest <= 20
    assert min(episode.floor.clearance(place, 1) for place in (episode.start, episode.goal)) > 0.349
    assert play(episode, ClassicalNavigator).ending == "success"


@pytest.mark.parametrize(
    ("speed", "goal", "claim", "ending"),
    [
        (1, Pose2(7, 1), "driving", "success"),
        (1, Pose2(7, 1.6), "driving", "collision"),
        (0, Pose2(7, 1), "driving", "timeout"),
        (0, Pose2(7, 1), "arrived", "stopped_short"),
    ],
)
def test_an_episode_is_judged_by_the_truth(speed, goal, claim, ending):
    class Blind(Navigator):
        pose = Pose2(0, 0)

        def observe(self, reading): ...

        def head_for(self, goal, tolerance=0.2):
            self.progress = claim

        def steer(self):
            return Twist(speed, 0)

    outcome = play(PointGoalEpisode(0, Floor.of(hall(8, 3)), Pose2(1, 1), goal, shortest=5.4), lambda limits: Blind())
    assert outcome.ending == ending
    assert outcome.spl == pytest.approx(0.9 if ending == "success" else 0)
    assert outcome.seconds < 120.01


def test_it_crosses_a_real_office(data):
    score = evaluate("classical", range(6), next((data / "willow").glob("*.yaml")))
    assert (score.success, score.collision) == (1, 0)
    assert score.spl > 0.6


def test_nav_eval_agrees_with_the_python_call(cli, tmp_path):
    path = tmp_path / "hall.yaml"
    write_map(hall(8, 6, *PARTITION), path)
    printed = json.loads(cli("nav", "eval", "--map", path, "--episodes", 2, "--json").stdout)
    assert (printed["episodes"], printed["success"], printed["collision"]) == (2, 1, 0)
    assert printed["spl"] == evaluate("classical", [10_001, 10_002], path).spl


def test_bad_input_is_explained(tmp_path):
    write_map(hall(3, 3), tmp_path / "small.yaml")
    with pytest.raises(InputError, match=r"small.yaml: it has no route 5 m long"):
        evaluate("classical", [0], tmp_path / "small.yaml")
    with pytest.raises(InputError, match="did you mean 'classical'"):
        evaluate("clasical", [0])
