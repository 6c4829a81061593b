"""The shape of the source."""

import graphlib
import pkgutil

import grimp
import pytest

import errandry
from tests.support.programs import python

PACKAGES = ("errandry", "errandry_learners", "errandry_planners", "errandry_sim", "errandry_skills")


def test_no_imports_run_in_a_circle():
    """grimp also counts the imports inside functions, and those for type checkers."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "errandry.records.recorder" in imports["errandry.runtime.execution"]
    order = list(graphlib.TopologicalSorter(imports).static_order())  # it raises with the circle
    assert order.index("errandry.logic.model") < order.index("errandry.runtime.context")


def test_few_modules_lie_loose():
    assert sum(not each.ispkg for each in pkgutil.iter_modules(errandry.__path__)) < 14


def test_each_scene_has_the_folder_of_its_name():
    registry = errandry.Registry()
    modules = {name: registry.get("scene", name).__module__ for name in registry.get("plugin", "sim").offers["scene"]}
    assert modules == {name: f"errandry_sim.scenes.{name}.scene" for name in modules}


@pytest.mark.slow
def test_a_run_on_the_model_imports_no_heavy_library():
    code = "import sys, errandry, errandry.cli.app as cli; cli.build_app(); errandry.run('fetch_mug', backend='model')"
    loaded = python(f"{code}; print(*sys.modules)").stdout.split()
    assert {"numpy", "scipy", "numba", "torch", "pybullet", "matplotlib"} & set(loaded) == set()
