"""A comparison still writes what a reader of 0.1.0's reports looks for, and takes over a folder of them."""

import json

import pytest
from typer.testing import CliRunner

from errandry.cli.app import build_app
from tests.support.frozen import settle, unpack

pytestmark = pytest.mark.slow

COMMAND = """compare greenhouse.yaml --plugin greenhouse.py --selectors hand,planner,q --backend model --episodes 4
    --training-seeds 1 --workers 1 --set faults.water=0.4 --set limits.skills=7"""


def keys(value, path=""):
    """Give the path and the JSON type of all that is not null in a document. A list's items share their path."""
    found = set() if value is None else {(path, "number" if type(value) in (int, float) else type(value).__name__)}
    if isinstance(value, dict):
        return found.union(*(keys(each, f"{path}.{key}") for key, each in value.items()))
    return found.union(*(keys(each, f"{path}[]") for each in value)) if isinstance(value, list) else found


def read(folder):
    columns = (folder / "results.csv").read_text().splitlines()[0].split(",")
    return json.loads((folder / "results.json").read_text()), columns


def test_a_new_comparison_replaces_the_old_one_and_has_its_keys_columns_and_scores(sources, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := sources / "examples/greenhouse")
    monkeypatch.setenv("ERRANDRY_CACHE", str(tmp_path / "cache"))
    out = unpack("comparison.zip", folder / "comparison")
    for path in out.glob("*.json*"):
        settle(path, folder)
    (old, old_columns), old_page = read(out), (out / "report.html").stat().st_mtime_ns
    done = CliRunner().invoke(build_app(), COMMAND.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    new, columns = read(out)
    assert (out / "report.html").stat().st_mtime_ns > old_page
    assert (new["format"], new["version"]) == (old["format"], old["version"]) == ("errandry-comparison", 1)
    assert keys(old) - keys(new) == set()
    assert columns[: len(old_columns)] == old_columns
    scores = [[(row["selector"], row["episodes"], row["successes"]) for row in each["results"]] for each in (new, old)]
    assert scores[0] == scores[1]
