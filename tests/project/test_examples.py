import os
import re
import signal
import subprocess
import sys
import time

import pytest

import errandry
from tests.support.paths import GREENHOUSE, ROOT
from tests.support.programs import PATH

EXAMPLES = ROOT / "examples"
CART = EXAMPLES / "remote_robot"
SHOWN = {
    "greenhouse": "succeeded  refill",
    "hospital": "60 orders: 60 done\n",
    "nav2_tree": "succeeded  wait(5.0)",
    "own_selector": "succeeded  water(basil)",
    "own_urdf": "succeeded  push(red)",
    "walk_back": "succeeded  walk_back",
}


def test_every_example_is_tested_and_listed():
    folders = {path.parent.name for path in EXAMPLES.glob("*/*.py")}
    assert folders == {*SHOWN, CART.name} == set(re.findall(r"\]\((\w+)\)", (EXAMPLES / "README.md").read_text()))


@pytest.mark.slow
@pytest.mark.parametrize("name", SHOWN)
def test_the_commands_of_a_readme_run(name):
    (commands,) = re.findall(r"```sh\n(.*?)```", (EXAMPLES / name / "README.md").read_text(), re.DOTALL)
    done = subprocess.check_output(["sh", "-ec", commands], cwd=EXAMPLES / name, env={**os.environ, "PATH": PATH})
    assert SHOWN[name] in done.decode()


@pytest.mark.slow
def test_the_planner_needs_the_added_skill_and_it_is_true_to_its_word(check_effects):
    folder = EXAMPLES / "walk_back"
    mission = errandry.load(folder / "forgetful.yaml", [folder / "walk_back.py"])
    check_effects(mission, "walk_back", after=["walk_to_door"])
    without = errandry.load(mission.path, mission.registry, {"uses": ["sorting"]})
    assert "no plan exists" in errandry.run(without, backend="model").reason


@pytest.fixture
def driver(monkeypatch):
    with subprocess.Popen([sys.executable, CART / "cart_driver.py", "0"], stdout=subprocess.PIPE, text=True) as process:
        monkeypatch.setenv("CART_PORT", process.stdout.readline().split()[-1])
        yield process
        process.kill()


@pytest.fixture
def rolling(driver):
    execution = errandry.Execution(errandry.load(CART / "round.yaml", [CART / "cart.py"]), backend="cart")
    for _ in range(3):
        execution.tick()
    assert execution.context.backend.link.speed > 0
    yield execution
    execution.stop()
    execution.run()


@pytest.mark.slow
def test_the_cart_runs_in_real_time(rolling, driver):
    result = rolling.run()
    assert result.success
    assert 1 < result.sim_seconds <= result.wall_seconds
    assert driver.wait(5) == 0


def test_a_pause_stops_the_cart_and_it_goes_on(rolling):
    rolling.pause()
    rolling.tick()
    assert (rolling.state, rolling.context.backend.link.speed) == ("paused", 0)
    rolling.resume()
    for _ in range(3):
        rolling.tick()
    assert rolling.context.backend.link.speed > 0


@pytest.mark.slow
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_the_mission_halts_when_the_driver_dies_or_hangs(rolling, driver, fate):
    driver.send_signal(fate)
    began, result = time.monotonic(), rolling.run()
    assert (result.status, result.reason) == ("failed", "the link to the cart dropped")
    assert [step.outcome for step in result.steps] == ["halted"]
    assert time.monotonic() - began < 3


@pytest.mark.slow
def test_the_cart_brakes_when_the_executive_hangs(rolling, driver):
    assert "the link is silent" in driver.stdout.readline()


@pytest.mark.slow
def test_the_cart_brakes_when_the_link_drops(rolling, driver):
    rolling.context.backend.link.close()
    assert driver.communicate(timeout=5)[0].startswith("braked")


def test_the_greenhouse_example():
    result = errandry.run(errandry.load(GREENHOUSE / "greenhouse.yaml", [GREENHOUSE / "greenhouse.py"]))
    assert result.success
    assert [step.skill for step in result.steps][-3:] == ["water", "refill", "water"]
    assert len(result.steps) == 7
