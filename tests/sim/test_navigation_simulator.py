import json
import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from courses import generated_episode
from distributed import LocalCluster
from gymnasium.vector import AutoresetMode
from navigation import BARN_RULES, BarnRobot, barn_score

from errandry.errors import InputError
from errandry.navigation import Pose2, Twist
from errandry_sim.buildings.crowd import PERSON_RADIUS, VX, VY
from errandry_sim.buildings.embodied import EmbodiedSimulator
from errandry_sim.buildings.episodes import LIMITS, Course, evaluate
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.layouts import lay_out
from errandry_sim.buildings.pool import prepare
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.simulator import Simulator
from errandry_sim.buildings.study import Study, run
from errandry_sim.buildings.vector import END_REWARD, NavigationEnv
from errandry_sim.buildings.worlds import World, sweep

pytestmark = pytest.mark.slow

STATIC = World(), World("clutter", 0.8), World("junctions")
PEOPLED = World(people=6), World("clutter", 0.5, people=6, reacting=False), World("hall", people=20)
EXACT = Sensing(range_noise=0, distance_bias=0, turn_bias=0, veer_bias=0, distance_noise=0, turn_noise=0)
IDLE = """
import os
from errandry import hook
from errandry.navigation import Navigator, Pose2, Twist

class Idle(Navigator):
    pose, progress = Pose2(0, 0), "no_route"
    def observe(self, reading): pass
    def head_for(self, goal, tolerance=0.2): pass
    def steer(self): return Twist()

@hook
def register_navigators():
    return {"idle": lambda limits: Idle(), "fatal": lambda limits: os._exit(1)}
"""


@pytest.fixture(scope="module")
def pool():
    return prepare(STATIC, range(3))


def pursue(observations):
    bearing = np.arctan2(observations[:, -3], observations[:, -4])
    return np.stack([0.7 * np.cos(bearing).clip(0) ** 8, 2 * bearing], axis=1)


def twin(env, world, body=Simulator):
    """Make the single simulator that stands where the robot of an environment with one floor does."""
    floor, _ = lay_out(world, 0)
    pose, crowd = Pose2(*env.robots["pose"][0].tolist()), env.crowds[0].astype(float)
    return body(floor, pose, np.random.default_rng(0), EXACT, crowd=crowd)


@pytest.mark.parametrize("world", [*PEOPLED, World("junctions")], ids=str)
def test_scans_agree_with_pybullet_to_a_centimetre(world):
    """A beam that grazes an edge may hit in one and pass in the other. It must agree from 3 mm to a side."""
    env, agreed = NavigationEnv(1, [world], pool=1, sensing=EXACT), []
    for seed in range(2):
        observations, _ = env.reset(seed=seed)
        with closing(twin(env, world, EmbodiedSimulator)) as physical:
            theirs, single = physical.read().scan.ranges, twin(env, world)
        agreed.append(abs(theirs - observations[0, :64]) < 0.01)
        shifts = [Pose2(0, 0, turn).compose(Pose2(0.003, 0, -turn)) for turn in np.arange(8) * math.pi / 4]
        beside = [replace(single, pose=single.pose.compose(shift)).true_ranges() for shift in shifts]
        assert (agreed[-1] | ((np.min(beside, axis=0) < theirs) & (theirs < np.max(beside, axis=0) + 0.01))).all()
    assert np.mean(agreed) > 0.99


@pytest.mark.parametrize("world", PEOPLED, ids=str)
def test_the_batch_the_single_simulator_and_pybullet_move_alike(world):
    env = NavigationEnv(1, [world], pool=1, sensing=EXACT)
    env.reset(seed=1)
    single, start = twin(env, world), Pose2(*env.robots["pose"][0].tolist())
    with closing(twin(env, world, EmbodiedSimulator)) as physical:
        for _ in range(8):
            observations, _, ended, _, info = env.step(np.array([[0.15, -3.0]]))
            for each in (single, physical):
                each.step(Twist(0.15, -6.0))
        assert not ended[0]
        assert info["pose"][0] == pytest.approx(start.relative(single.pose), abs=1e-4)
        assert observations[0, :64] == pytest.approx(single.read().scan.ranges, abs=2e-3)
        assert observations[0, 66:] == pytest.approx([0.15, -LIMITS.turn])
        assert observations[0, 64:66] == pytest.approx(info["goal"][0], abs=0.02)
        assert physical.pose.distance(single.pose) < 0.02
        assert physical.crowd[:, :2] == pytest.approx(single.crowd[:, :2], abs=0.02)


def test_following_the_waypoint_succeeds_and_earns_the_length_of_the_route(pool):
    env = NavigationEnv(24, pool=pool, waypoint=0.5)
    observations, first = env.reset(seed=0)
    assert ((first["distance"] > 4.99) & (first["distance"] < 20.01)).all()
    assert np.hypot(*first["waypoint"].T) == pytest.approx(0.55, abs=0.2)
    returns, running = np.zeros(24), np.ones(24, bool)
    while running.any():
        observations, rewards, terminated, truncated, info = env.step(pursue(observations))
        returns += rewards * running
        assert not (truncated | info["collision"]).any()
        assert (info["spl"][terminated] > 0.9).all()
        assert (np.hypot(*info["final_state"][terminated, 3:5].T) <= 0.5).all()
        running &= ~terminated
    assert returns == pytest.approx(first["distance"] - 0.5 + END_REWARD, abs=0.15)


def test_an_ended_episode_restarts_in_the_same_step(pool):
    env = NavigationEnv(64, pool=pool, seconds=3)
    assert env.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
    env.reset(seed=0)
    crashed = np.zeros(64, bool)
    for _ in range(30):
        observations, rewards, terminated, truncated, info = env.step(np.tile([1.0, 0.0], (64, 1)))
        ended, crashed = terminated | truncated, crashed | terminated
        assert observations in env.observation_space
        assert (info["_final_obs"] == ended).all()
        assert (rewards[terminated] < 1 - END_REWARD).all()
        assert (info["final_obs"][terminated, :64].min(axis=1) < 0.33).all()
        assert (info["final_obs"][ended, 66] > 0).all()
        assert not observations[ended, 66:].any()
        assert not info["pose"][ended].any()
    assert 0 < crashed.sum() < 64
    assert (truncated == ~crashed).all()


def test_the_batch_is_seeded_and_has_the_standard_noise(pool):
    env = NavigationEnv(1000, pool=pool)
    observations, _ = env.reset(seed=3)
    assert (observations == NavigationEnv(1000, pool=pool).reset(seed=3)[0]).all()
    again = env.step(np.zeros((1000, 2)))[0]
    assert (again - observations)[:, :64][again[:, :64] < 7].std() == pytest.approx(0.02 * math.sqrt(2), rel=0.03)
    for _ in range(12):
        observations, _, _, _, info = env.step(np.tile([0.0, 1.0], (1000, 1)))
    believed, true = (goal @ [1, 1j] for goal in (observations[:, 64:66], info["goal"]))
    turned = info["pose"][0, 2]
    assert np.angle(believed / true).std() == pytest.approx(math.hypot(0.02 * turned, 0.01 * turned**0.5), rel=0.1)


@pytest.mark.parametrize("world", [World("hall", people=20), World(people=8)], ids=str)
def test_people_keep_walking_clear_of_walls_and_of_a_robot_that_they_react_to(world):
    episode = generated_episode(1, world)
    simulator = Simulator(episode.floor, episode.start, np.random.default_rng(0), crowd=episode.crowd.copy())
    speeds = []
    for _ in range(400):
        simulator.step(Twist())
        speeds.append(np.hypot(simulator.crowd[:, VX], simulator.crowd[:, VY]))
        assert all(episode.floor.clearance(Pose2(x, y), 1) > PERSON_RADIUS - 1e-6 for x, y in simulator.crowd[:, :2])
    assert not simulator.touched
    assert np.max(speeds) <= 1.2
    assert np.mean(speeds, axis=0).min() > 0.35


def test_people_who_ignore_the_robot_walk_into_it():
    env = NavigationEnv(32, [World("hall", people=20, reacting=False)], pool=1)
    assert env.reset(seed=0)[1]["clearance"].min() > 0.09
    assert sum(env.step(np.zeros((32, 2)))[4]["collision"].sum() for _ in range(200)) > 16


def test_junctions_are_connected_without_loops_and_have_dead_ends():
    free = np.pad(~lay_out(World("junctions"), 4)[0].solid, 1).astype(int)
    ways = (free[:-2, 1:-1] + free[2:, 1:-1] + free[1:-1, :-2] + free[1:-1, 2:])[free[1:-1, 1:-1] > 0]
    assert ways.sum() / 2 == len(ways) - 1
    assert ways.min() == 1
    assert (ways > 2).sum() >= 3


def test_routes_in_clutter_keep_clear_of_the_posts():
    course = Course.of(World("clutter", 1.2), 0)
    assert len(course.floor.posts) == 173
    assert min(course.floor.clearance(Pose2(x, y), 1) for x, y in course.routes.places[::20]) > 0.349


def test_a_sweep_keeps_reacting_and_ignoring_crowds_apart():
    assert list(map(str, sweep(["hall"], people=[0, 5]))) == ["hall", "hall, 5 reacting", "hall, 5 ignoring"]
    assert list(map(str, sweep(["building", "clutter"], [0.5]))) == ["building", "clutter 0.5/m²"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: World("cluter"), "did you mean 'clutter'"),
        (lambda: World("clutter", math.nan), "posts a m², not nan"),
        (lambda: World(people=-1), "0 to 60 people"),
        (lambda: sweep(["hall"], crowds=["reactive"]), "did you mean 'reacting'"),
        (lambda: NavigationEnv(1, pool=2, first_seed=9999), "training seeds run from 0 to 9,999"),
        (lambda: NavigationEnv(1, STATIC, pool=2), "a floor for each"),
        (lambda: run(Study(["classical"], range(1), backend="bullet")), "did you mean 'pybullet'"),
        (lambda: run(Study(["classical"], range(1), STATIC, map_file="a.yaml")), "no other kind of world"),
    ],
)
def test_bad_input_is_explained(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("actions", [np.zeros((1, 2)), np.full((2, 2), np.nan)])
def test_bad_actions_are_refused(pool, actions):
    env = NavigationEnv(2, pool=pool)
    env.reset()
    with pytest.raises(ValueError, match="finite and of shape"):
        env.step(actions)


def test_nav_eval_compares_navigators_on_the_same_episodes(cli, write, tmp_path):
    options = "--navigator", "classical,idle", "--plugin", write("idle.py", IDLE), "--plot", tmp_path / "plot.svg"
    worlds = "--worlds", "hall", "--people", 2, "--episodes", 1
    rows = json.loads(cli("nav", "eval", *options, *worlds, "--workers", 1, "--json").stdout)["results"]
    assert [(row["world"]["reacting"], row["navigator"], row["success"]) for row in rows] == [
        (reacting, *score) for reacting in (True, False) for score in (("classical", 1), ("idle", 0))
    ]
    assert rows[0]["success_ci"] == pytest.approx([0.2065, 1], abs=1e-4)
    assert rows[0]["outcomes"][0]["shortest"] == rows[1]["outcomes"][0]["shortest"]
    assert "people ignoring" in (tmp_path / "plot.svg").read_text()


def test_a_navigator_that_kills_its_worker_is_reported(write):
    rows = run(Study(["idle", "fatal"], range(1), [World("hall")], plugins=[write("idle.py", IDLE)]), workers=2)
    assert [row.score.outcomes[0].ending for row in rows] == ["no_route", "crash"]


def test_nav_eval_gives_the_same_outcomes_on_a_dask_scheduler(cli):
    command = "nav", "eval", "--worlds", "hall", "--people", 2, "--crowd", "reacting", "--episodes", 2, "--json"
    with LocalCluster(
        n_workers=1, processes=False, dashboard_address=None, protocol="tcp://", host="127.0.0.1"
    ) as cluster:
        remote = json.loads(cli(*command, "--scheduler", cluster.scheduler_address).stdout)
    assert remote["success"] == 1
    assert remote == json.loads(cli(*command, "--workers", 1).stdout)


def test_the_classical_navigator_does_as_well_in_pybullet():
    flat, physical = (evaluate("classical", [2], body=body) for body in (Simulator, EmbodiedSimulator))
    assert physical.success == 1
    assert physical.spl == pytest.approx(flat.spl, abs=0.05)


def test_barn_has_a_rectangular_footprint():
    floor = Floor(np.zeros((1, 1), bool), 10.0, Pose2(0, 0), np.array([[5.0, 5.3, 0.075]]))
    robot = BarnRobot(floor, Pose2(5, 5), np.random.default_rng(0), limits=BARN_RULES.limits)
    assert robot.room() == pytest.approx(0.06)
    assert replace(robot, pose=Pose2(5, 5, math.pi / 2)).room() == pytest.approx(0.015)


def test_the_barn_score_is_the_published_one(data):
    barn = np.load(data / "barn/barn.npz")
    world, success, _, _, seconds, score = barn["lics_runs"].T
    assert barn_score(success, seconds, barn["ref_length"][world.astype(int)]) == pytest.approx(score, abs=1e-3)
