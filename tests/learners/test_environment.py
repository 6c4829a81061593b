"""A mission as a Gymnasium environment."""

import csv

import numpy as np
import pytest
from gymnasium.error import InvalidAction
from gymnasium.utils.env_checker import check_env

import errandry
from errandry_learners.environment import MissionEnv


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("sorting", {}),
        ("fetch_mug", {}),
        ("sorting", {"learning": {}}),
        ("sorting", {"learning.features.odd": "1 / count(False for c in Cube)"}),
    ],
)
def test_the_checker_passes_without_warnings(name, settings):
    env = MissionEnv(errandry.load(name, settings=settings))
    check_env(env)
    env.reset(seed=0)
    with pytest.raises(InvalidAction):
        env.step(-1)


@pytest.mark.filterwarnings("error")
def test_hidden_facts_and_their_knowledge_are_columns(building):
    env = MissionEnv(building("has_key()", "key_in(porch)"))
    check_env(env)
    observation, _ = env.reset(seed=0)
    assert [name for name, value in zip(env.observation_names, observation, strict=True) if value] == ["at(hall)"]
    assert "known(key_in(porch))" in env.observation_names


def test_masks_refusals_termination_and_truncation():
    env = MissionEnv(errandry.load("sorting", settings={"limits.skills": 4}))
    _, info = env.reset(seed=0)
    assert set(np.compress(info["action_mask"], env.action_names)) == {"lie_down", "walk_to_door"}
    ends = [env.step(env.action_names.index("to_box"))[1:4] for _ in range(4)]
    assert ends == [(pytest.approx(-0.4), False, False)] * 3 + [(pytest.approx(-0.4), False, True)]
    env.reset()
    ends = [env.step(env.action_names.index(name))[2:4] for name in ("walk_to_door", "open_door", "walk_through")]
    assert ends[-1] == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["model", "pybullet"])
def test_the_tutorials_published_policy_finishes_the_job(data, backend):
    with (data / "tutorial-policy.tsv").open() as file:
        policy = {tuple(row[:-1]): row[-1] for row in csv.reader(file, delimiter="\t")}
    zones = ["none", "start", "at_door", "doorway", "past_door", "table"]
    env, rewards, terminated = MissionEnv("sorting", backend), [], False
    observation, info = env.reset(seed=10_001)
    while not terminated:
        state = [zones[int(value)] if n == 1 else str(int(value)) for n, value in enumerate(observation)]
        observation, reward, terminated, _, info = env.step(env.action_names.index(policy[tuple(state)]))
        rewards.append(reward)
    env.close()
    assert (info["is_success"], len(rewards), round(sum(rewards), 2)) == (True, 23, 13.56)
