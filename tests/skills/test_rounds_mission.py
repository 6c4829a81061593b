"""The rounds mission, in PyBullet and on the model."""

from itertools import product

import pytest

import errandry
from tests.support.runs import calls, crash

pytestmark = pytest.mark.slow

OVERTAKEN = {
    "world": {"scene": "rounds", "rooms": 4, "mugs": 2, "orders": 0, "battery": 100},
    "orders": [{"goal": "lies_in(mug2, lounge)"}, {"at": 14, "goal": "lies_in(mug1, lounge)", "priority": 1}],
}
"""With seed 17, the urgent order comes while the robot carries the first mug."""


def outcomes(result):
    return [order["outcome"] for order in result.to_json()["orders"]]


def test_the_planner_delivers_six_orders_in_physics_and_charges_on_the_way():
    result = errandry.run(errandry.load("rounds"), seed=4)
    assert (result.success, outcomes(result)) == (True, ["done"] * 6)
    assert "charge(lounge)" in calls(result)[1:]
    assert 0 < result.measures["lowest_charge"] < 50 < result.measures["charge_used"]
    assert result.measures["base_contacts"] == 0
    assert result.measures["localisation_error"] < 0.1


def test_an_urgent_order_overtakes_a_carried_mug_and_the_record_resumes_exactly(tmp_path):
    mission, record = errandry.load("rounds", settings=OVERTAKEN), tmp_path / "record"
    whole = errandry.run(mission, selector="hand", seed=17)
    first, urgent = whole.to_json()["orders"]
    assert urgent["finished"] < first["finished"]
    assert outcomes(whole) == ["done", "done"]
    assert [step.skill for step in whole.steps][:6] == ["drive", "pick", "drive", "rejoin", "place", "pick"]
    execution = errandry.Execution(mission, selector="hand", seed=17, record=record)
    resumed = errandry.resume(crash(execution, record, lambda context: len(context.steps) == 4)).run()
    assert (resumed.to_json()["steps"], resumed.measures) == (whole.to_json()["steps"], whole.measures)


@pytest.mark.parametrize("selector", ["hand", "planner"])
def test_a_long_shift_on_the_model_leaves_no_order_undone(selector):
    size = {"world.orders": 12}
    mission = errandry.load("rounds", suite="scale", settings=size, backend="model")
    assert len(mission.scene.inventory(0).objects["Room"]) == 20
    result = errandry.run(mission, selector=selector, backend="model")
    assert (result.success, outcomes(result)) == (True, ["done"] * 12)
    assert calls(result).count("charge(lounge)") >= 5


def test_under_load_the_planner_is_late_less_often_than_first_come_first_served():
    mission, late = errandry.load("rounds", suite="load"), {"hand": 0, "planner": 0}
    for selector, seed in product(late, range(3)):
        result = errandry.run(mission, selector=selector, backend="model", seed=seed)
        assert outcomes(result) == ["done"] * 6
        assert "charge(lounge)" in calls(result)
        late[selector] += sum(order["late"] for order in result.to_json()["orders"])
    assert late["planner"] < late["hand"]
