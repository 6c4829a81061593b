"""The code and the missions that 0.1.0 showed still run, as they were written."""

import os
import re
import subprocess
import sys
import textwrap
import zipfile

import pytest
from typer.testing import CliRunner

import errandry
from errandry.cli.app import build_app
from tests.support.doc_examples import as_parameter, check_example
from tests.support.frozen import FROZEN
from tests.support.paths import ROOT

READINGS = 'from errandry_skills.navigation.logs import read_log\nreadings = read_log("office.log")\n'


def fed_with_readings(imports):
    """Complete a fragment whose `update` line stands for one at every reading."""
    loop = r"for odometry, scan in readings:\n    \1"
    return lambda code: imports + READINGS + re.sub(r"(?m)^(pose = \w+\.update)", loop, code)


FRAGMENTS = {
    "mapping-1": fed_with_readings("from errandry_skills.navigation.slam import Slam\n"),
    "mapping-2": fed_with_readings(
        "import numpy\nfrom errandry.maps import read_map\n"
        "from errandry_skills.navigation.localisation import ParticleFilter\n"
    ),
    "sorting-arm-0": lambda code: (
        "import errandry\n@errandry.skill\ndef reach_out(robot):\n" + textwrap.indent(code, " ")
    ),
}


def doc_examples():
    """Give the release's examples, less the one slow training while the docs' own test runs the very same code."""
    learning = (ROOT / "docs/learning.md").read_text()
    for path in zipfile.Path(FROZEN / "sources.zip", "docs/").iterdir():
        if not ("MaskablePPO" in (code := path.read_text()) and code in learning):
            yield as_parameter(FRAGMENTS.get(path.stem, str)(code), path.stem)


@pytest.mark.parametrize("code", list(doc_examples()))
def test_an_example_of_the_docs(code, request):
    check_example(code, request)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("greenhouse", "succeeded  refill"),
        ("own_selector", "succeeded  water(basil)"),
        pytest.param("own_urdf", "succeeded  push(red)", marks=pytest.mark.slow),
        pytest.param("walk_back", "succeeded  walk_back", marks=pytest.mark.slow),
    ],
)
def test_the_command_of_an_examples_readme(sources, monkeypatch, name, shown):
    monkeypatch.chdir(folder := sources / "examples" / name)
    (line,) = re.findall(r"(?m)^errandry (.*)", (folder / "README.md").read_text())
    done = CliRunner().invoke(build_app(), line.split(), catch_exceptions=False)
    assert done.exit_code == 0
    assert shown in done.stdout


@pytest.mark.slow
def test_the_remote_robot_example(sources, monkeypatch):
    folder = sources / "examples/remote_robot"
    with subprocess.Popen(
        [sys.executable, folder / "cart_driver.py", "0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            monkeypatch.setenv("CART_PORT", driver.stdout.readline().split()[-1])
            result = errandry.run(errandry.load(folder / "round.yaml", [folder / "cart.py"]), backend="cart")
            assert result.success, result.reason
            assert driver.wait(5) == 0
        finally:
            driver.kill()


@pytest.mark.slow
def test_a_scaffolded_plugin_passes_its_own_tests(sources, write):
    write("site/tidy-0.dist-info/METADATA", "Name: tidy\nVersion: 0")
    site = write("site/tidy-0.dist-info/entry_points.txt", "[errandry]\ntidy = tidy").parents[1]
    folder = sources / "scaffold"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(folder / "src"), str(site)])}
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("name", "last"),
    [("sorting", "to_box"), ("sorting_tree", "to_box"), ("fetch_mug", "place"), ("fetch_2d", "dock")],
)
@pytest.mark.parametrize("simulated", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["model", "simulated"])
def test_a_copy_of_a_built_in_mission_does_its_job(sources, name, last, simulated):
    mission = errandry.load(sources / f"missions/{name}.yaml", settings=["world.cubes=1"] * ("sorting" in name))
    result = errandry.run(mission, backend=None if simulated else "model", seed=10_001)
    assert (result.success, result.steps[-1].skill) == (True, last), result.reason


@pytest.mark.parametrize("name", ["sorting", "fetch_mug"])
@pytest.mark.parametrize("suite", ["faults", "new_skill", "wrong_model"])
def test_the_suites_of_a_copied_mission_can_be_done(sources, name, suite):
    mission = errandry.load(sources / f"missions/{name}.yaml", suite=suite, backend="model")
    result = errandry.run(mission, selector="planner", backend="model", seed=10_001)
    assert result.success, result.reason
