"""Who wins a suite, and how its numbers are written."""

import csv
import json

import pytest

from errandry.comparison.formatting import decimal, interval, percent, signed
from errandry.comparison.report import write_reports
from errandry.comparison.statistics import bootstrap
from errandry.comparison.table import cells, decision, headings, success_range
from errandry.comparison.verdicts import verdict
from tests.support.comparisons import LOST, suite_of

SPREAD = [10.0 * n for n in range(1, 21)]
"""Seeds differ far more than selectors do, so only pairing can tell those apart."""


def plus(seconds):
    return [each + seconds for each in SPREAD]


@pytest.mark.parametrize(
    ("a", "b", "outcome", "leaders", "detail"),
    [
        (plus(1), SPREAD, "win", "b", "1.0 s quicker (0.9%) than a."),
        (SPREAD, plus(1e-6), "tie", "ab", "The same on every seed."),
        (SPREAD, [each + (-1, 1.2)[n % 2] for n, each in enumerate(SPREAD)], "unclear", "ab", "within noise"),
        ([9] * 20, [LOST] * 10 + [1] * 10, "win", "a", "50 [30, 70] points more success and 8.0 s slower"),
        ([9] * 20, [LOST] + [1] * 19, "unclear", "ab", "less success (within noise) and 8.0 s quicker (89%) than a"),
        ([(1, 2)] * 8, [(9, 0)] * 8, "win", "b", "2.0 fewer orders late"),
        ([(1, 0, 1)] * 8, [(9, 3, 0)] * 8, "win", "b", "1.0 fewer orders undone"),
        ([1] * 5, [2] * 5, "unclear", "ab", "It takes at least 6 episodes"),
        ([1] * 6, [2] * 6, "win", "a", "1.0 s quicker (50%) than b."),
        ([LOST] * 8, [LOST] * 8, "none", "", ""),
    ],
)
def test_a_verdict(a, b, outcome, leaders, detail):
    found = verdict(suite_of({"a": a, "b": b}))
    assert (found["outcome"], found["leaders"]) == (outcome, list(leaders))
    assert detail in found["detail"]


def test_each_row_is_set_against_the_best_of_the_others():
    rows = suite_of({"hand": plus(3), "best": SPREAD, "second": plus(1)})
    versus = [row["versus_best_other"] for row in rows]
    assert [row["rank"] for row in rows] == [3, 1, 2]
    assert [(each["selector"], each["verdict"], each["seconds"]["ci"]) for each in versus] == [
        ("best", "worse", [3, 3]),
        ("second", "better", [-1, -1]),
        ("best", "worse", [1, 1]),
    ]
    assert versus[0]["success"] == {"mean": 0, "ci": [0, 0]}


def test_a_row_is_worse_if_any_other_beats_it():
    rows = suite_of({"safe": [9] * 20, "quick": [LOST] + [1] * 19, "middling": [LOST] + [5] * 19})
    assert [rows[2]["versus_best_other"][key] for key in ("selector", "verdict")] == ["quick", "worse"]
    assert verdict(rows)["headline"] == "No clear winner among safe and quick"


def test_regret_is_a_percentage_wherever_a_row_has_one(tmp_path):
    rows = suite_of({"a": SPREAD, "b": plus(1), "c": plus(2)})
    assert "Regret" not in headings(rows)
    rows[0]["regret"], rows[1]["regret"] = 0.0123, 123.4
    assert [cells(row, rows)[headings(rows).index("Regret")] for row in rows] == ["1.2%", "12,340%", ""]
    assert ">12,340%<" in write_reports(rows, tmp_path).read_text()
    assert json.loads((tmp_path / "results.json").read_text())["verdicts"][0]["detail"].endswith("Regret 1.2%.")
    flat = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert [(row["regret_percent"], row["seconds_vs_best_other"]) for row in flat] == [
        ("1.23", "-1.0"),
        ("12340.0", "1.0"),
        ("", "2.0"),
    ]


def test_numbers_are_readable():
    assert decision({"decision_ms": {"median": 260.0, "slowest": 12345.6}}) == "260 / 12,346"
    assert decision({"decision_ms": {"median": 0.000042, "slowest": 0.5}}) == "0.000042 / 0.5"
    shares = (0, 0.00004, 0.034, 0.72, 0.99996, 1, 1.004)
    assert list(map(percent, shares)) == ["0%", "0.004%", "3.4%", "72%", "99.996%", "100%", "100%"]
    assert list(map(signed(decimal), (-1e-9, 0, 0.02, 1234.56))) == ["0", "0.0", "+0.02", "+1,234.6"]


def test_only_a_row_that_varies_has_intervals():
    varied, alike = suite_of({"a": [1, 2] * 400, "b": [1] * 800})
    assert (success_range(varied), success_range(alike)) == ("99.5%–100%", "all alike")
    assert interval(alike["seconds"]) == "1.0"
    assert bootstrap([0.1 + 0.2, 0.3] * 5) == {"mean": 0.3, "ci": [0.3, 0.3]}
