import sys

import pytest

import errandry
from tests.support.paths import FERRY


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    """Make a study of a tree, in a folder whose weights and modules all name the right skill."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ERRANDRY_CACHE", str(tmp_path / "cache"))
    write("weights", "moor")
    write("ferry.py", FERRY.read_text())
    for name in ("ferry_helper", "ferry_extra"):
        write(f"{name}.py", "NAME = 'moor'")

    def study(tree, *selectors, more="", file="m.yaml", **options):
        write(file, f"name: ferry\nuses: [ferry]\ntree: {tree}\n{more}")
        return errandry.Study(
            [file], selectors, plugins=["ferry.py"], **{"episodes": 2, "training_seeds": 1, **options}
        )

    yield study
    for name in ("ferry_helper", "ferry_extra", "quay"):
        sys.modules.pop(name, None)
