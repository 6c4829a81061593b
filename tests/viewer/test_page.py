"""The recorded page, without a browser."""

import json

import pytest

from errandry.viewer.page import for_page
from errandry.viewer.thinning import thinned


def test_the_page_gets_json_that_browsers_read_and_nothing_that_only_resuming_needs():
    entry = {"t": float("nan"), "why": "NaN", "tape": [1], "checkpoint": 1, "recipe": {}}
    assert for_page(entry) == b'{"t":null,"why":"NaN"}'


@pytest.mark.slow
def test_view_writes_the_page_of_a_record(cli, tmp_path):
    assert cli("run", "sorting", "--backend", "model", "--record", "record").returncode == 0
    assert json.loads(cli("view", "record", "--json").stdout) == {"success": True, "page": "record/view.html"}
    assert (tmp_path / "record/view.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    refused = cli("view", "record", "--out", "record/journal.jsonl")
    assert refused.returncode == 2
    assert "is not a page" in refused.stderr


def test_thinning_keeps_every_event_and_every_figures_latest_place():
    frames = [{"kind": "frame", "t": 100 * n, "figures": {f"f{n % 3}": [n]}} for n in range(12)]
    frames[1]["true"], frames[11]["result"] = ["a()"], {}
    assert [{**each, "kind": 0} for each in thinned(map(dict, frames), 5)] == [
        {"kind": 0, "t": 0, "figures": {"f0": [0]}},
        {"kind": 0, "t": 100, "true": ["a()"]},
        {"kind": 0, "t": 500, "figures": {"f0": [3], "f1": [4], "f2": [5]}},
        {"kind": 0, "t": 1000, "figures": {"f0": [9], "f1": [10], "f2": [8]}},
        {"kind": 0, "t": 1100, "figures": {"f2": [11]}, "result": {}},
    ]
    assert [each["t"] for each in thinned(map(dict, frames), 20, detail=600)] == [0, 100, *range(300, 1000, 100), 1100]
