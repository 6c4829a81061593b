"""The fetch mission, from its file to the physics."""

import math

import numpy as np
import pytest

import errandry
from errandry.maps import write_map
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.generator import generate

SEED = 10_001
SKILLS = ["navigate", "locate", "approach", "grasp", "lift", "navigate", "place"]


@pytest.mark.slow
@pytest.mark.parametrize("selector", ["hand", "planner", "q"])
def test_on_the_model_the_mug_is_hidden_by_seed_and_found(selector):
    mission = errandry.load("fetch_mug", suite="faults", backend="model")
    results = [errandry.run(mission, backend="model", selector=selector, seed=SEED + n) for n in range(60)]
    assert all(result.success for result in results)
    assert {str(result.steps[0]) for result in results} == {"navigate(kitchen)"}
    hidden_in = [mission.scene.draw(SEED + n).mug_room for n in range(60)]
    assert [next(step.args["room"] for step in each.steps if step.skill == "approach") for each in results] == hidden_in
    elsewhere = 1 - hidden_in.count("kitchen") / 60
    assert elsewhere == pytest.approx(mission.scene.disturbances.elsewhere, abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("selector", ["script", "hand", "planner", "q"])
def test_it_delivers_in_pybullet_with_the_facts_that_the_model_predicts(selector):
    mission = errandry.load("fetch_mug")
    result, predicted = (
        errandry.run(mission, selector=selector, seed=SEED, backend=each) for each in ("pybullet", "model")
    )
    assert result.success, result.reason
    assert [step.skill for step in result.steps] == SKILLS
    assert result.facts == predicted.facts
    assert result.measures["base_contacts"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("disturbance", "setbacks"),
    [("moved", [("approach", "halted")]), ("blocked", []), ("slip", [("lift", "slipped")]), ("person", [])],
)
def test_the_planner_copes_with_each_disturbance(disturbance, setbacks):
    calm, nearest = errandry.run(errandry.load("fetch_mug", settings={"world.rooms": 4}), seed=SEED), [math.inf]

    def watch(execution):
        figures = execution.context.backend.simulation.figures()
        if "person" in figures:
            nearest[0] = min(nearest[0], math.dist(figures["person"][:2], figures["robot"][:2]))

    settings = {f"world.disturbances.{disturbance}": 1, "world.rooms": 4}
    result = errandry.run(errandry.load("fetch_mug", settings=settings), seed=SEED, on_tick=[watch])
    assert (result.success, result.measures["base_contacts"]) == (True, 0), result.reason
    assert [(step.skill, step.codes[0]) for step in result.steps if step.outcome != "succeeded"] == setbacks
    if disturbance == "person":
        assert 0.5 < nearest[0] < 3, "they meet, and do not touch"
    else:
        assert result.sim_seconds > calm.sim_seconds + 1


@pytest.mark.slow
def test_with_the_mug_absent_it_ends_and_says_where_it_looked():
    result = errandry.run(errandry.load("fetch_mug", settings={"world.mug": "absent", "world.rooms": 4}), seed=SEED)
    assert not result.success
    assert "limit" not in result.reason
    assert all(f"in_room(mug, {room})" in result.reason for room in ("kitchen", "lounge", "office", "library"))


@pytest.mark.parametrize("selector", ["hand", "planner", "q", "embedding"])
def test_every_selector_stops_once_all_rooms_are_searched(selector):
    mission = errandry.load("fetch_mug", settings={"world.mug": "absent", "world.rooms": 6})
    result = errandry.run(mission, selector=selector, backend="model")
    assert (result.ending, len(result.steps), result.reason.count("in_room(mug, ")) == ("tree", 12, 6)


@pytest.mark.slow
def test_a_map_beside_the_mission_builds_the_world(write, tmp_path):
    write_map(grid_of(generate(3, 8)), tmp_path / "maps/office.yaml")
    text = "name: m\nuses: [fetch]\nworld: {scene: building, map: maps/office.yaml, rooms: 4}\ngoal: delivered(mug)"
    result = errandry.run(write("m.yaml", text), seed=SEED)
    assert result.success, result.reason
    with pytest.raises(errandry.InputError, match=r"absent\.yaml: cannot read it"):
        errandry.load(write("m.yaml", text.replace("office", "absent")))


@pytest.mark.parametrize(
    ("name", "setting", "cause"),
    [
        ("fetch_mug", "robot.navigator=clasical", "did you mean 'classical'"),
        ("sorting", "robot.a=1", "no plugin in `uses`"),
    ],
)
def test_a_mistake_in_the_robot_section_is_found_before_physics(name, setting, cause):
    with pytest.raises(errandry.InputError, match=cause):
        errandry.load(name, settings=[setting])


@pytest.mark.slow
def test_the_senses_match_the_building_and_keep_to_their_limits():
    scene = errandry.load("fetch_mug", settings={"world.sensors.range_noise": 0}).scene
    world = scene.simulate(SEED, gui=False)
    scan = world.hardware.lidar.scan()
    expected = Floor.of(grid_of(world.building)).ranges(world.building.start, scan.angles, scan.reach)
    assert np.median(np.abs(scan.ranges - expected)) < 0.005
    assert world.hardware.detector.detect("mug") is None
    for bearing, seen in ((0.0, True), (2.0, False)):
        x, y, _ = world.building.start.compose(errandry.navigation.Pose2(0.5 * np.cos(bearing), 0.5 * np.sin(bearing)))
        world.mug.put(world.place._replace(x=x, y=y))
        assert (world.hardware.detector.detect("mug") is not None) == seen
    world.close()
