"""The report, in a real browser."""

import pytest

from errandry.comparison.report import write_reports
from tests.support.comparisons import LOST, suite_of

pytestmark = pytest.mark.slow

NAME = "自适应</title></svg><img src=x onerror=alert(1)>"
CURVE = [
    {"skill_calls": 10, "success": 0.0, "seconds": None, "orders_on_time": None},
    {"skill_calls": 1000, "success": 0.5, "seconds": 40.0, "orders_on_time": None},
]
TRAINING = {"suite": "faults", "backend": "pybullet", "seeds": 1, "skill_calls": 1000, "wall_seconds": 2}
OVERFLOWING = """[...document.querySelectorAll('body *')].filter(each => {
    const box = each.getBoundingClientRect();
    return box.left < 0 || box.right > innerWidth || each.matches('td, th') && each.scrollWidth > each.clientWidth + 1;
}).map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def rows():
    times = {"hand": [(30 + n, 1) for n in range(10)], "half": [(LOST, 0), (20, 0)] * 5, NAME: [(LOST, 0)] * 10}
    rows = [*suite_of(times, "faults"), *suite_of(times, "scale")]
    for row in rows[2::3]:
        row["training"] = {**TRAINING, "greedy": [CURVE]}
    return rows


@pytest.fixture
def show(visit, tmp_path):
    return lambda rows: visit(write_reports(rows, tmp_path).as_uri())


def test_it_opens_with_the_answer_and_says_what_was_run(show, rows):
    page = show(rows)
    verdicts = page.locator("#verdicts .headline")
    assert verdicts.all_inner_texts() == ["No clear winner among hand and half"] * 2
    assert verdicts.last.bounding_box()["y"] < page.viewport_size["height"]
    for words in ("More cubes than in training.", "world.cubes=12", "limits.skills=99", "0 to 9", "no physics"):
        assert words in page.inner_text("body")


def test_success_is_drawn_from_0_to_1_and_none_has_a_mark(show, rows):
    page = show(rows[1:3])
    half, none = page.locator("td.success").all()
    assert half.locator(".mean").bounding_box()["width"] == pytest.approx(
        half.locator("svg").bounding_box()["width"] / 2
    )
    assert (half.locator(".zero").count(), none.locator(".zero").is_visible()) == (0, True)


def test_a_training_is_drawn_once_with_its_legend(show, rows):
    figure = show(rows).locator("figure")
    assert figure.count() == 1
    assert figure.locator("h4").inner_text() == "Trained on faults"
    assert figure.locator("li").inner_text() == f"{NAME}, on pybullet: 1,000 calls, 2.0 s, 1 seed. Plays faults, scale."
    success = figure.locator("svg").first
    assert success.locator("text.y").all_text_contents() == ["0%", "50%", "100%"]
    assert [each.get_attribute("cy") for each in success.locator("circle").all()] == ["100.0%", "50.0%"]


def test_identical_failures_are_shown_once(show, rows):
    failure = show(rows[2:3]).locator(".failure")
    failure.locator("summary").first.click()
    assert failure.inner_text().count("it is lost") == failure.locator(".command:visible").count() == 1
    assert failure.locator(".command").count() == 10


@pytest.mark.parametrize("width", [1280, 800, 360])
def test_nothing_of_a_hundred_rows_is_off_screen(show, rows, width):
    measures = {f"a_long_name_of_a_measure_{n}": {"mean": 12345.6, "ci": [11111.1, 13333.3]} for n in range(8)}
    suite = [*rows[:3], *({**rows[0], "selector": name * 30} for name in "xy")]
    many = [
        {**row, "mission": mission, "suite": f"suite_{n}", "measures": measures, "regret": 123.4}
        for mission in ("分拣", "b", "c" * 80)
        for n in range(7)
        for row in suite
    ]
    page = show(many)
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate(OVERFLOWING) == []


def test_one_row(show):
    page = show(suite_of({"hand": [38.6]}))
    assert page.locator("#verdicts tbody td").all_inner_texts()[1:] == [
        "Only hand was scored",
        "It succeeded in 1/1, in 38.6 s.",
    ]
