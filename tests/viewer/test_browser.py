"""The recorded and the live page, in headless Chromium."""

import base64
import io
import json
import math
import statistics
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import errandry
from errandry.pacing import Pace
from errandry.records import recorder
from errandry.records.narrator import Narrator
from errandry.viewer.page import page as page_pieces, write_page
from errandry.viewer.server import serving
from tests.support.paths import COURIER

pytestmark = pytest.mark.slow

MISSION = """
    tree:
      sequence:
        - work: {label: first, ticks: 50}
        - fallback:
            - check: ready()
            - work: {label: second, ticks: 50}
        - achieve: marked(a) and marked(bb)
        - work: {label: last, ticks: 50}
    selector: planner
"""
HOSTILE = "</script><!--<img src=x onerror=alert(1)> \"'&amp; [bold red]x[/] {{ 1 }} \x1b[31m"
HOSTILE_SHOWN = HOSTILE.replace("\x1b", "␛")


@pytest.fixture
def replay(visit, tmp_path):
    def replay(mission, **options):
        execution = errandry.Execution(mission, **options)
        recorder.record(execution, tmp_path / "record")
        execution.run()
        return visit(write_page(tmp_path / "record").as_uri())

    return replay


@pytest.fixture
def live(visit):
    """Start a mission paused, in real time, and give its execution and its page."""

    def live(mission):
        execution = errandry.Execution(mission, on_tick=[Pace(1.0)])
        execution.pause()
        url = stack.enter_context(serving(execution, Narrator(execution)))
        thread = threading.Thread(target=execution.run)
        thread.start()
        stack.callback(thread.join)
        stack.callback(execution.stop)
        page = visit(url)
        expect(page.locator("#state")).to_have_text("paused")
        return execution, page

    with ExitStack() as stack:
        yield live


def node(page, id_):
    return page.locator(f'[data-id="{id_}"]')


def expect_statuses(page, statuses):
    for id_, status in statuses.items():
        expect(node(page, id_)).to_have_attribute("data-status", status)


def scrub(page, seconds):
    page.locator("#scrubber").fill(str(seconds))
    expect(page.locator("#clock")).to_contain_text(f"{seconds:.1f} /")


def pixels_of(page, colour):
    """Count the scene's pixels that have a colour, or nearly."""
    picture = Image.open(io.BytesIO(page.locator("#scene").screenshot())).convert("RGB")
    return (abs(np.asarray(picture, int) - colour).max(axis=-1) < 10).sum()


def test_scrubbing_moves_the_tree_the_facts_and_the_reason_both_ways(replay, mission):
    page = replay(mission(MISSION))
    scrub(page, 2.6)
    expect_statuses(page, {"0.0": "succeeded", "0.1.0": "failed", "0.2": "succeeded", "0.3": "running"})
    expect(page.locator(".fact.gained")).to_have_text(["marked(a)", "marked(bb)"])
    expect(page.locator("#choice h3")).to_contain_text("work(last")
    scrub(page, 0.5)
    expect_statuses(page, {"0": "running", "0.0": "running", "0.1.0": "", "0.3": ""})
    expect(page.locator(".fact:visible")).to_have_text(["early()"])
    expect(page.locator(".call, #stage:visible")).to_have_count(0)


def test_quantities_and_open_orders_stand_among_the_facts(replay, write):
    world = "world: {objects: {Place: [p0, p1, p2]}, facts: [at(p0)]}\norders: [goal: at(p1), {goal: at(p2), at: 30}]"
    page = replay(errandry.load(write("m.yaml", f"name: m\nuses: [courier]\n{world}"), [COURIER]), backend="model")
    scrub(page, 35)
    expect(page.locator(".fact:visible")).to_have_text(["battery() == 90", "at(p1)", "order 2, at(p2): open"])


def test_a_node_that_runs_again_forgets_the_statuses_below_it(replay, mission):
    page = replay(mission("tree: {repeat: {times: 2, do: {sequence: [work: {ticks: 50}, work: {ticks: 50}]}}}"))
    scrub(page, 2.5)
    expect_statuses(page, {"0.0.0": "running", "0.0.1": ""})


@pytest.mark.parametrize("failure", [".mark", ".reason", '[data-id="0.1.0"] .label'])
def test_a_failure_shows_the_false_condition_and_the_missions_line(replay, mission, failure):
    page = replay(mission(MISSION))
    page.keyboard.press("End")
    page.locator(failure).click()
    expect(page.locator("#details .condition")).to_contain_text("ready()")
    expect(page.locator("#details .place")).to_have_text("test.yaml:5")
    expect(page.locator("#details .marked")).to_contain_text("- check: ready()")


def test_the_keys_step_play_and_pause(replay, mission):
    page = replay(mission(MISSION))
    page.keyboard.press("ArrowRight")
    expect_statuses(page, {"0.0": "succeeded"})
    page.keyboard.press("Home")
    page.keyboard.press("Space")
    expect(page.locator("#clock")).not_to_contain_text("0.0 /")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    page.select_option("#speed", "32")
    page.click("#play")
    expect(page.locator("#state")).to_have_text("succeeded")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#state")).to_have_text("running")


def test_a_job_shows_its_scene_and_the_remaining_plan(replay):
    page = replay(errandry.load("fetch_mug"), seed=1)
    scrub(page, 1)
    expect(page.locator(".call")).to_have_text(["▸navigate(kitchen)"])
    expect(page.locator(".planned").last).to_contain_text("place(mug)")
    expect(page.locator("#layers label:visible")).to_have_text(["map", "lidar", "true path", "estimated path"])
    scrub(page, 10)  # the map has walls by now
    for layer, colour in (("lidar", (229, 72, 77)), ("map", (23, 78, 140))):
        assert any(pixels_of(page, colour) > 30 for _ in range(20))  # a map is decoded off the frame
        page.get_by_label(layer).uncheck()
        assert pixels_of(page, colour) < 5


@pytest.mark.parametrize("is_live", [False, True])
def test_hostile_names_show_as_text(request, mission, is_live):
    loaded = mission(f"tree: {{work: {{label: {json.dumps(HOSTILE)}, then: {json.dumps(HOSTILE)}}}}}", name=HOSTILE)
    if is_live:
        _, page = request.getfixturevalue("live")(loaded)
        page.click("#resume")
    else:
        page = request.getfixturevalue("replay")(loaded)
    page.locator(".mark").click()
    for place in ("#mission", "#choice h3", ".reason", "#details .condition"):
        expect(page.locator(place)).to_contain_text(HOSTILE_SHOWN)
    expect(page.locator("#details .marked")).to_contain_text("</script><!--<img")
    expect(page.locator("img")).to_have_count(0)


def test_the_live_page_breaks_steps_and_continues_to_the_end(live, mission):
    execution, page = live(mission(MISSION))
    for id_, count in (("0.0", 1), ("0.1.1", 2), ("0.0", 1)):
        node(page, id_).click()
        expect(page.locator(".breakpoint")).to_have_count(count)
    assert execution.breakpoints == {"0.1.1"}
    page.click("#resume")
    expect(page.locator(".held")).to_have_attribute("data-id", "0.1.1")
    expect(page.locator("#state")).to_have_text("paused")
    expect(page.locator(".bar")).to_have_count(1)
    page.click("#step")
    expect_statuses(page, {"0.1.1": "succeeded"})
    expect(page.locator("#state")).to_have_text("paused")
    expect(page.locator(".bar")).to_have_count(2)
    page.click("#resume")
    expect(page.locator("#state")).to_have_text("succeeded")


def test_the_live_page_pauses_looks_back_and_stops(live, mission):
    execution, page = live(mission("tree: {sequence: [work: {ticks: 10}, work: {ticks: 100000}]}"))
    page.click("#resume")
    expect_statuses(page, {"0.1": "running"})
    page.click("#pause")
    expect(page.locator("#state")).to_have_text("paused")
    assert execution.state == "paused"
    scrub(page, 0.1)
    expect_statuses(page, {"0.0": "running", "0.1": ""})
    page.click("#stop")
    expect_statuses(page, {"0.1": "halted"})
    expect(page.locator("#state")).to_contain_text("stopped")


def test_an_open_page_gets_the_last_frame_before_the_server_goes(visit, mission):
    execution = errandry.Execution(mission(MISSION))
    with serving(execution, Narrator(execution)) as url:
        page = visit(url)
        expect(page.locator("#state")).to_have_text("ready")
        execution.run()
    expect(page.locator("#state")).to_have_text("succeeded")
    expect(page.locator("#controls")).to_be_hidden()


def long_run():
    """Ten minutes of a tree of 1,000 nodes, with 972 calls, 200 facts, 10 scans a second and a map every 4 s."""

    def tree(id_, *widths):
        children = [tree(f"{id_}.{count}", *widths[1:]) for count in range(widths[0])] if widths else []
        return {"id": id_, "name": f"node {id_}", "kind": "sequence" if widths else "skill", "children": children}

    png = io.BytesIO()
    Image.radial_gradient("L").resize((500, 400)).save(png, "png")
    grid = {"png": base64.b64encode(png.getvalue()).decode(), "x": -12, "y": -10, "cell": 0.05}
    frames = []
    for tick in range(6001):
        pose = [8 * math.sin(tick / 150), 6 * math.sin(tick / 230), tick / 50]
        scan = {"ranges": [300 + (beam + tick) % 90 for beam in range(360)], "first": 0, "step": 0.01745, "reach": 800}
        belief = {"pose": pose, "scan": scan, **({} if tick % 40 else {"map": grid})}
        frames.append({"t": tick / 10, "figures": {"robot": [*pose, 0.5, 0.5, "blue", True]}, "belief": belief})
    for count in range(972):
        branch, start, end = f"0.{count // 36}", count * 600 / 972, (count + 1) * 600 / 972
        leaf = f"{branch}.{count % 36}"
        call = {"n": count, "node": leaf, "skill": f"skill{count % 8}", "start": start, "end": end}
        for time, status, key in ((start, "running", "true"), (end, "succeeded", "false")):
            nodes = [(leaf, status), (branch, status if count % 36 == 35 else "running"), ("0", "running")]
            facts = [f"fact{(count + 100 * (key == 'true')) % 200}()"]
            frames.append({"t": time, "nodes": nodes, "calls": [{**call, "outcome": status}], key: facts})
    header = {"mission": "long", "facts": [], "sources": {}, "tree": tree("0", 27, 36), "scenery": []}
    return [header, *sorted(frames, key=lambda frame: frame["t"])]


FRAME_TIMES = """async (share) => {
  const [scrubber, times] = [document.getElementById("scrubber"), []];
  for (let count = 0, before = await new Promise(requestAnimationFrame); count < 60; count++) {
    if (share) {
      scrubber.value = ((count * share) % 1) * scrubber.max;
      scrubber.dispatchEvent(new Event("input"));
    }
    const now = await new Promise(requestAnimationFrame);
    times.push(now - before);
    before = now;
  }
  return times;
}"""


def test_a_large_tree_and_a_long_run_stay_smooth(visit, tmp_path):
    (tmp_path / "long.html").write_bytes(b"".join(page_pieces(long_run())))
    page = visit((tmp_path / "long.html").as_uri())
    expect(page.locator(".node")).to_have_count(1000)
    print(f"\nloaded in {page.evaluate('performance.getEntriesByType(`navigation`)[0].duration'):.0f} ms")
    times = {"drag": page.evaluate(FRAME_TIMES, 1 / 60), "jump": page.evaluate(FRAME_TIMES, 0.618)}
    scrub(page, 500)
    page.select_option("#speed", "4")
    page.click("#play")
    times["play"] = page.evaluate(FRAME_TIMES, 0)
    for name, each in times.items():
        print(f"{name}: median {statistics.median(each):.1f} ms, 95% {statistics.quantiles(each, n=20)[-1]:.1f} ms")
        assert statistics.median(each) < 200  # far above the usual, since other tests share the processor
