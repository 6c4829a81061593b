import json
import math

import pytest
from courses import generated_episode

from errandry.errors import InputError
from errandry.maps import write_map
from errandry.navigation import Navigator, Pose2, Twist
from errandry_sim.buildings.episodes import PointGoalEpisode, evaluate, play
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.routes import Routes
from errandry_skills.navigation.classical import ClassicalNavigator
from tests.support.halls import PARTITION, hall

pytestmark = pytest.mark.slow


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
