import json
import os
import re
import subprocess
import tomllib

import jsonschema
import pytest
import yaml

import errandry
from tests.support.paths import ROOT
from tests.support.programs import PATH


@pytest.mark.slow
def test_the_tutorial_works_as_written(tmp_path):
    """But for the installation: the plugin's wheel goes to a folder of its own, with the sources ahead of it."""
    _, *blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/first-plugin.md").read_text(), re.DOTALL)
    install = "python -m pip install -q --no-index --no-build-isolation --target ../site ."
    script = "".join(blocks).replace("pip install -e '.[test]'", install)
    environment = {
        **os.environ,
        "PATH": PATH,
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "tidy/src"), str(tmp_path / "site")]),
    }
    (tmp_path / "tidy/src").mkdir(parents=True)
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    runs = re.findall(r"tidy succeeded after (\d+) skills and (\d+)", done.stdout)
    assert runs == [("8", "24"), *[("5", "15")] * 3]
    assert done.stdout.count("5/5") == 5
    assert (tmp_path / "site/tidy/tidy.yaml").is_file()


def test_hyphens_are_normalised_and_errandry_is_never_fetched(tmp_path):
    errandry.new_plugin("my-robot", tmp_path)
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    assert (project["entry-points"]["errandry"], project["dependencies"]) == ({"my_robot": "my_robot"}, [])
    package = tmp_path / "src/my_robot"
    mission = yaml.safe_load((package / "my_robot.yaml").read_text())
    jsonschema.validate(mission, json.loads((package / "mission.schema.json").read_text()))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "use letters") for name in ("", "2fast", "../up", "a b", "é", "end-")),
        ("class", "keyword"),
        ("json", "standard library"),
        ("yaml", "a module of that name"),
        ("pillow", "a package of that name"),
        ("sorting", "a plugin of that name"),
        ("fetch-mug", "a mission of that name"),
    ],
)
def test_unusable_names_are_refused(tmp_path, name, cause):
    with pytest.raises(errandry.InputError, match=cause):
        errandry.new_plugin(name, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_nothing_is_overwritten(cli, write, tmp_path):
    mine = write("here/pyproject.toml", "mine")
    done = cli("new-plugin", "tidy", "--out", "here")
    assert done.returncode == 2
    assert "here/pyproject.toml: it exists" in done.stderr
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
