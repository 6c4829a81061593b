"""The suite `search` of the fetch mission: the mug's habits, the distances, and who chooses the room."""

import re
from collections import Counter

import pytest

import errandry
from errandry.errors import InputError
from errandry_sim.scenes.building.scene import BuildingScene
from tests.support.runs import calls


@pytest.fixture(scope="module")
def mission():
    return errandry.load("fetch_mug", suite="search")


def metres(scene, seed):
    matches = (re.fullmatch(r"metres\((\w+), (\w+)\) == (.*)", fact) for fact in scene.inventory(seed).facts)
    return {(each[1], each[2]): float(each[3]) for each in matches if each}


def test_the_mug_follows_its_habits():
    scene = BuildingScene(rooms=5, habits={"office": 3, "studio": 1})
    rooms = Counter(scene.draw(seed).mug_room for seed in range(1000))
    assert rooms == pytest.approx({"office": 750, "studio": 250}, abs=40)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"habits": {"ofice": 1}}, "did you mean 'office'"), ({"habits": {"office": 1}, "mug": "elsewhere"}, "one of")],
)
def test_habits_that_make_no_sense_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        BuildingScene(**options).inventory(0)


def test_the_hand_rules_search_the_nearest_room_first_until_they_find_the_mug(mission):
    result = errandry.run(mission, selector="hand", backend="model", seed=0)
    searched, way = [step.args["room"] for step in result.steps if step.skill == "locate"], metres(mission.scene, 0)
    rooms, mug_room = mission.scene.draw(0)
    assert (result.success, searched[0], searched[-1]) == (True, "lounge", mug_room)
    for number, here in enumerate(searched[:-1], 1):
        assert way[here, searched[number]] == min(way[here, room] for room in rooms if room not in searched[:number])


def test_any_room_may_be_searched_first_and_a_further_one_costs_more(mission):
    model, way = mission.program(0).model, metres(mission.scene, 0)
    drives = [action for action in model.applicable(model.start) if action.skill.name == "navigate"]
    costs = [each.cost(model.start) for each in sorted(drives, key=lambda each: way["lounge", each.objects[0]])]
    assert len(costs) == 6
    assert costs == sorted(costs)
    assert costs[0] < costs[-1]


@pytest.mark.slow
def test_the_mug_is_fetched_in_physics_from_the_room_of_the_model(mission):
    result = errandry.run(mission, selector="hand", seed=1)
    assert result.success, result.reason
    assert f"approach(mug, {mission.scene.draw(1).mug_room})" in calls(result)
