import inspect
import re
import runpy

import pytest
import yaml

import errandry
from tests.support.paths import ROOT

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_generated_files_are_current():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["generated"]().items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/generate.py"


@pytest.mark.parametrize("path", sorted((ROOT / "missions").glob("*.yaml")), ids=lambda path: path.stem)
def test_built_in_missions_point_to_the_schema(path):
    assert path.read_text().startswith("# yaml-language-server: $schema=mission.schema.json\n")


def test_the_api_page_names_everything_with_real_parameters():
    page = (DOCS / "api.md").read_text()
    assert [name for name in errandry.__all__ if not re.search(rf"`{name}[`(]", page)] == []
    for name, written in re.findall(r"^\| `(\w+)\((.*?)\)`", page, re.MULTILINE):
        if name != "skill":  # its keywords are in an overload
            assert set(re.findall(r"\w+", written)) <= set(inspect.signature(getattr(errandry, name)).parameters)


@pytest.mark.parametrize("page", ["missions.md", "selectors.md", "described.md"])
def test_yaml_examples_load_in_a_mission(page, monkeypatch):
    monkeypatch.chdir(ROOT / "examples/own_urdf")
    registry = errandry.Registry(["pusher.py", "../greenhouse/greenhouse.py"])
    by_type = {"Plant": "../greenhouse/greenhouse.yaml", "Block": "clear_table.yaml"}
    for block in blocks(page, "yaml"):
        mission = next((path for kind, path in by_type.items() if kind in block), "sorting")
        errandry.load(mission, registry, yaml.safe_load(block))


def test_the_yaml_about_orders_loads_in_the_hospital():
    folder = ROOT / "examples/hospital"
    for block in blocks("orders.md", "yaml"):
        assert errandry.load(folder / "hospital.yaml", [folder / "hospital.py"], yaml.safe_load(block)).program().tasks
