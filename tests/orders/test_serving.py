"""How `take_orders` and the planner serve orders."""

import gc
import itertools
import random
import re

import pytest

import errandry
from errandry.logic.model import Model
from errandry_planners.pddl.writer import write_pddl
from tests.support.missions import delivery
from tests.support.paths import COURIER
from tests.support.runs import calls

HAND = [
    {"for": {"p": "Parcel", "x": "Place"}, "if": "wanted(lies_in(p, x)) and carrying(p)", "do": {"hand_over": {"parcel": "p", "place": "x"}}},  # noqa: E501
    {"for": {"p": "Parcel", "x": "Place"}, "if": "wanted(lies_in(p, x)) and carrying(p)", "do": {"drive": {"b": "x"}}},
    {"for": {"p": "Parcel", "x": "Place"}, "if": "wanted(lies_in(p, x))", "do": {"load": {"parcel": "p"}}},
    {"for": {"p": "Parcel", "x": "Place"}, "if": "lies_in(p, x) and any(wanted(lies_in(p, y)) for y in Place)", "do": {"drive": {"b": "x"}}},  # noqa: E501
]  # fmt: skip
BOTH = pytest.mark.parametrize("guidance", [{}, {"hand": HAND}], ids=["planner", "hand"])


def serve(mission, backend="model"):
    return errandry.run(mission, backend=backend)


def outcomes(result):
    return [order.outcome for order in result.orders]


@BOTH
@pytest.mark.parametrize("backend", ["model", "bare"])
def test_orders_are_served_when_they_come_and_waiting_leaves_no_step(street, guidance, backend):
    result = serve(street([delivery("b", 1, 0, at=100, deadline=104), delivery("a", 0, 1, at=5)], **guidance), backend)
    assert [step.skill for step in result.steps] == ["load", "drive", "hand_over"] * 2
    keys = ("goal", "outcome", "submitted", "finished", "late")
    assert [{key: order[key] for key in keys} for order in result.to_json()["orders"]] == [
        {"goal": "lies_in(a, p1)", "outcome": "done", "submitted": 5, "finished": 20, "late": False},
        {"goal": "lies_in(b, p0)", "outcome": "done", "submitted": 100, "finished": 115, "late": True},
    ]  # fmt: skip
    assert result.success
    assert {"lies_in(a, p1)", "lies_in(b, p0)"} <= set(result.facts)


@BOTH
def test_an_urgent_order_halts_a_drive(street, guidance):
    result = serve(street([delivery("a", 3, 4), delivery("b", 0, 1, at=5, priority=1)], **guidance))
    assert (result.steps[0].describe(), result.steps[0].end) == ("drive(p0, p3) halted: a more urgent order came", 5)
    assert (result.orders[1].finished, outcomes(result)) == (20, ["done"] * 2)


@BOTH
def test_but_not_one_that_goes_its_way_nor_a_hand_over(street, guidance):
    orders = [delivery("a", 2, 1), delivery("b", 2, 1, at=5, priority=1), delivery("c", 1, 0, at=32, priority=2)]
    result = serve(street(orders, **guidance))
    assert {step.outcome for step in result.steps} == {"succeeded"}
    assert calls(result)[:5] == ["drive(p0, p2)", "load(b, p2)", "drive(p2, p1)", "hand_over(b, p1)", "load(c, p1)"]


def test_a_full_hand_is_emptied_for_an_urgent_order(street):
    result = serve(street([delivery("a", 0, 4), delivery("b", 0, 1, at=2, priority=1)], ["drawers() == 1"]))
    assert (result.orders[1].finished, outcomes(result)) == (21, ["done"] * 2)


@BOTH
def test_cancelling(street, guidance):
    orders = [delivery("a", 4, 1, id="x"), {"cancel": "x", "at": 7}, delivery("b", 0, 1, at=50), {"cancel": 2, "at": 9}]
    result = serve(street(orders, **guidance))
    assert (result.success, outcomes(result), result.sim_seconds) == (True, ["cancelled"] * 2, 9)
    assert [step.describe() for step in result.steps] == ["drive(p0, p4) halted: its order was cancelled"]


@BOTH
def test_an_impossible_order_is_reported_and_the_others_go_on(street, guidance):
    result = serve(street([delivery("a", 5, 1), delivery("b", 0, 1)], ["shut(p5)"], **guidance))
    assert (result.success, outcomes(result)) == (False, ["impossible", "done"])
    assert result.orders[0].reason.startswith("cannot achieve lies_in(a, p1): no ")
    assert result.orders[0].reason in result.reason


def test_an_order_past_the_batterys_range_is_refused_without_trying_every_other_parcel(street):
    others = [delivery(f"x{n}", n % 3, 3) for n in range(7)]
    result = serve(street([delivery("far", 0, 11, priority=1), *others], places=12))
    assert outcomes(result) == ["impossible"] + ["done"] * 7
    assert result.orders[0].reason.endswith("no plan exists")


def test_the_first_order_is_written_as_pddl(street, tmp_path):
    _, problem = write_pddl(street([delivery("a", 0, 1, at=60)]), tmp_path)
    assert re.search(r"\(:goal\s+\(lies.in a p1\)", problem.read_text())
    with pytest.raises(errandry.InputError, match="no goal to write"):
        write_pddl(street(), tmp_path)


def test_an_order_whose_objects_break_the_model_harms_nothing(street):
    result = serve(street([{"objects": {"Place": ["moon"]}, "goal": "at(moon)"}, delivery("b", 0, 1)]))
    assert (outcomes(result), "the quantity metres" in result.orders[0].reason) == (["impossible", "done"], True)


def test_until_and_idle(street):
    node = {"until": "count(lies_in(p, p1) for p in Parcel) == 2", "idle": {"achieve": "at(p0)"}}
    orders = [delivery("a", 0, 1), delivery("b", 0, 1, at=500), delivery("c", 0, 3, at=510)]
    result = serve(street(orders, tree={"take_orders": node}))
    assert calls(result)[2:5] == ["hand_over(a, p1)", "drive(p1, p0)", "load(b, p0)"]
    assert (result.success, outcomes(result)) == (True, ["done", "done", "open"])


def test_the_planner_serves_orders_together(street):
    result = serve(street([delivery("a", 0, 3), delivery("b", 1, 2)]))
    assert ([step.skill for step in result.steps].count("drive"), result.sim_seconds) == (3, 40)


def test_it_keeps_a_deadline_at_the_cost_of_a_detour(street):
    result = serve(street([delivery("a", 0, 1), delivery("b", 3, 4, deadline=46)], ["battery() == 900"]))
    assert [order.late for order in result.orders] == [False, False]
    assert result.orders[1].finished < result.orders[0].finished


def test_it_charges_first_so_as_not_to_be_stranded_for_an_order_that_it_knows_nothing_of(street):
    result = serve(street([delivery("a", 1, 4), delivery("b", 4, 0, at=1000)], ["battery() == 50", "at(p1)"]))
    assert (result.success, calls(result).index("charge") < calls(result).index("hand_over(a, p4)")) == (True, True)


def test_an_order_that_would_strand_it_is_done_only_if_it_is_the_last(street):
    assert outcomes(serve(street([delivery("a", 0, 8)]))) == ["done"]
    result = serve(street([delivery("a", 0, 8), delivery("b", 0, 1, at=900)]))
    assert (outcomes(result), "no way to refill" in result.orders[0].reason) == (["impossible", "done"], True)


def test_it_keeps_the_charge_that_docking_itself_needs(street, write):
    plugin = write("courier.py", COURIER.read_text().replace('"at(p0)"', '"at(p0) and battery() >= 15"'))
    result = serve(street([delivery("a", 0, 5), delivery("b", 0, 4, at=900), delivery("c", 0, 4)], plugin=plugin))
    assert (outcomes(result), "no way to refill" in result.orders[0].reason) == (["impossible", "done", "done"], True)


@pytest.mark.parametrize("goal", ["at(p3)", "battery() >= 90 and at(p1)", "any(carrying(p) for p in Parcel)"])
def test_orders_of_other_shapes(street, goal):
    orders = [{"objects": {"Parcel": ["a"]}, "facts": ["lies_in(a, p2)"], "goal": goal}, delivery("b", 1, 2)]
    assert outcomes(serve(street(orders, ["battery() == 40"]))) == ["done", "done"]


def test_failed_calls_are_tried_again_and_a_hopeless_one_sinks_only_its_order(street):
    faults = {"drive": 0.3, "load": {"chance": 1, "if": "place == p2"}}
    result = serve(street([delivery("a", 2, 1), delivery("b", 1, 3)], faults=faults))
    assert (outcomes(result), "keeps failing" in result.orders[0].reason) == (["impossible", "done"], True)


def shortest(jobs):
    """Try every order of the stops that two drawers allow."""
    best = float("inf")
    for turns in set(itertools.permutations([*range(len(jobs))] * 2)):
        place, seconds, aboard = 0, 0, set()
        for job in turns:
            stop = jobs[job][job in aboard]
            place, seconds, aboard = stop, seconds + 10 * abs(stop - place), aboard ^ {job}
            seconds += float("inf") if len(aboard) > 2 else 0
        best = min(best, seconds + 5 * len(jobs))
    return best


@pytest.mark.parametrize("seed", range(6))
def test_a_batch_takes_little_longer_than_by_brute_force(street, seed):
    rng = random.Random(seed)
    jobs = [rng.sample(range(10), 2) for _ in range(4)]
    result = serve(street([delivery(f"x{n}", *job) for n, job in enumerate(jobs)], ["battery() == 9000"]))
    assert result.success
    assert result.sim_seconds <= 1.1 * shortest(jobs)


@BOTH
def test_a_long_shift_keeps_few_objects_and_few_models(street, guidance):
    orders = [delivery(f"x{n}", n % 2, 1 - n % 2, at=100 * n) for n in range(40)]
    execution = errandry.Execution(street(orders, ["battery() == 9000"], **guidance), backend="model")
    gc.collect()
    before = sum(type(each) is Model for each in gc.get_objects())
    assert execution.run().success
    gc.collect()
    assert len(execution.context.model.vocabulary.objects) == 11
    assert sum(type(each) is Model for each in gc.get_objects()) - before < 8
    assert sum(fact.startswith("lies_in") for fact in execution.result.facts) == 40


def test_a_dropped_object_comes_back_when_an_order_names_it(street):
    orders = [delivery("a", 0, 1), delivery("b", 1, 2, at=100), {"goal": "lies_in(a, p0)", "at": 200}]
    assert calls(serve(street(orders)))[-3:] == ["load(a, p1)", "drive(p1, p0)", "hand_over(a, p0)"]


def test_a_parcel_on_board_and_the_place_where_it_stands_are_not_dropped(street):
    orders = [{**delivery("a", 0, 1), "goal": "carrying(a)"}, {"objects": {"Place": ["q2"]}, "goal": "at(q2)", "at": 9}]
    execution = errandry.Execution(street([*orders, delivery("b", 1, 0, at=100)]), backend="model")
    assert outcomes(execution.run()) == ["done"] * 3
    assert {"a", "q2"} <= execution.context.model.vocabulary.objects.keys()


def test_a_condition_may_name_an_object_that_is_still_to_come(street):
    orders = [delivery(name, 0, 1, at=100 * number) for number, name in enumerate("abcd")]
    result = serve(street(orders, tree={"take_orders": {"until": "lies_in(c, p1)"}}, goal="lies_in(a, p1)"))
    assert (result.success, outcomes(result)) == (True, ["done"] * 3)


def test_check_looks_at_the_first_order(street):
    (finding,) = errandry.check(street([delivery("a", 5, 1, at=50)], ["shut(p5)"]))
    assert (finding.kind, "lies_in(a, p1)" in finding.message) == ("unreachable_goal", True)


def test_the_parcels_of_one_order_share_a_trip(street):
    order = {"objects": {"Parcel": ["a", "b"]}, "facts": ["lies_in(a, p0)", "lies_in(b, p1)"]}
    assert serve(street([{**order, "goal": "lies_in(a, p3) and lies_in(b, p2)"}])).sim_seconds == 40


def test_orders_whose_things_must_be_looked_for(house):
    orders = [{"goal": "not dirty(kitchen)"}, {"goal": "not dirty(hall)", "at": 50}]
    result = serve(house(True, orders=orders))
    assert outcomes(result) == ["done"] * 2
    assert [step.args for step in result.steps] == [{"room": "kitchen"}] * 2 + [{"room": "hall"}]
