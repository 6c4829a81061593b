"""Missions with quantities: their plans, their PDDL, and what `check` says of them."""

import json
import random
import subprocess
import sys

import pytest

import errandry
from errandry_planners.domains import domain_of
from errandry_planners.pddl.solving import plan
from errandry_planners.pddl.writer import write_pddl
from errandry_planners.search.budget import Budget
from errandry_planners.search.masks import cost_of
from errandry_planners.search.problem import Problem
from errandry_planners.search.solve import THOROUGH, solve
from tests.planners.test_pddl import is_valid
from tests.support.paths import HAULIER

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def haulier(write):
    def haulier(places, parcels, facts=("battery() == 60",), more="True", **settings):
        rng, names = random.Random(1), [f"w{n}" for n in range(places)]
        trips = {f"x{n}": rng.sample(names, 2) for n in range(parcels)}
        facts = ["at(w0)", "dock(w1)", *facts, *(f"lies_in({x}, {a})" for x, (a, _) in trips.items())]
        goal = " and ".join([more, *(f"lies_in({x}, {b})" for x, (_, b) in trips.items())])
        world = {"objects": {"Place": names, "Parcel": list(trips)}, "facts": facts}
        path = write("c.yaml", json.dumps({"name": "c", "uses": ["haulier"], "world": world, "goal": goal, **settings}))
        return errandry.load(path, [HAULIER])

    return haulier


def _solve(mission, **options):
    task = mission.program(0).overall
    return solve(Problem(domain_of(task), task.model.start), Budget(60), **options)


def test_a_small_mission_gets_the_cheapest_plan_without_numpy(haulier):
    mission = haulier(5, 2)
    run = f"errandry.run(errandry.load({str(mission.path)!r}, [{str(HAULIER)!r}]), backend='model', selector='planner')"
    code = f"import errandry, sys; print({run}.sim_seconds); assert 'numpy' not in sys.modules"
    seconds = float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    best = _solve(mission, optimal=True)
    assert best.optimal
    assert "charge(w1)" in [str(op.action) for op in best.plan]
    assert seconds == pytest.approx(cost_of(best.plan), abs=0.5)


@pytest.mark.slow
def test_a_round_among_25_places_gets_its_charges_where_they_are_cheapest(haulier):
    mission = haulier(25, 1, more="battery() >= 50")
    best = _solve(mission, optimal=True)
    assert best.optimal
    assert cost_of(_solve(mission).plan) == pytest.approx(cost_of(best.plan))
    longer = haulier(25, 6)
    result = errandry.run(longer, backend="model", selector="planner")
    assert result.success
    assert result.sim_seconds == pytest.approx(cost_of(_solve(longer, effort=THOROUGH).plan), abs=2)


@pytest.mark.parametrize(
    "more",
    [
        "True",
        "max(battery(), 20) != 20 and abs(load() - 1) == 1",
        "sum(metres(w0, p) for p in Place if p != w0 and at(p)) + count(carried(x) for x in Parcel) < battery()",
    ],
)
def test_an_export_has_the_missions_own_cheapest_plan(haulier, tmp_path, more):
    mission = haulier(4, 2, more=more)
    files = write_pddl(mission, tmp_path)
    found = plan(*files, optimal=True)
    assert found.cost == pytest.approx(cost_of(_solve(mission, optimal=True).plan))
    assert is_valid(*files, found.plan)


def test_an_exported_quantity_with_no_value_cannot_be_read(own, tmp_path):
    code = """
        from errandry import quantity
        @quantity
        def level(): ...
        @skill(effects="assign(level(), -0.00001)")
        def reset(robot): ...
        @skill(effects="increase(level(), 1)")
        def add(robot): ...
    """
    assert plan(*write_pddl(own(code, "goal: not level() > 0.5"), tmp_path)).plan == ["(reset)"]
    files = write_pddl(own(code, "goal: level() > 0.5"), tmp_path)
    assert plan(*files).plan == ["(reset)", "(add)"]
    assert is_valid(*files, ["(reset)", "(add)"])


def test_a_number_with_too_many_cases_is_refused(haulier, tmp_path):
    with pytest.raises(errandry.InputError, match=r"count.* has too many cases to write out"):
        write_pddl(haulier(12, 1, more="count(at(p) for p in Place) < battery()"), tmp_path)


@pytest.mark.parametrize(("places", "charge"), [(3, 60), (25, 1000)])
def test_a_battery_that_can_run_flat_is_a_dead_end(haulier, places, charge):
    mission = haulier(places, 1, [f"battery() == {charge}"])
    findings = {each.kind: each for each in errandry.check(mission, backend="model")}
    assert set(findings) - {"too_large"} == {"dead_end"}
    model = mission.program(0).overall.model
    state, actions = model.start, {str(each): each for each in model.actions}
    for name in findings["dead_end"].example:
        assert actions[name].requires.holds(state)
        state = actions[name].apply(state)
    assert solve(Problem(domain_of(mission.program(0).overall), state), Budget(60)).status == "no_plan"


@pytest.mark.parametrize("places", [3, 25])
def test_a_sensed_quantity_with_no_first_value_gets_the_benefit_of_the_doubt(haulier, places):
    assert errandry.check(haulier(places, 2, facts=(), hand=[{"do": "drive"}]), backend="model") == []


KETTLE = """
    from errandry import quantity
    @quantity
    def degrees({sensed}): return 20
    @quantity
    def cups(): return 0
    @belief
    def served(): ...
    @skill(requires="degrees() > 90", effects="served()")
    def pour(robot): ...
    @skill(effects="increase(cups(), 1)")
    def wash(robot): ...
"""


@pytest.mark.parametrize(("sensed", "kinds"), [("robot", []), ("", ["never_starts", "unreachable_goal"])])
def test_only_a_sensed_quantity_may_change_by_itself(own, sensed, kinds):
    mission = own(KETTLE.format(sensed=sensed), "goal: served()\nworld: {facts: [degrees() == 20]}")
    assert [each.kind for each in errandry.check(mission, backend="model")] == kinds


def test_rules_loop_though_a_counter_grows(own):
    mission = own(KETTLE.format(sensed=""), "goal: served()\nworld: {facts: [degrees() == 95]}\nhand: [{do: wash}]")
    assert [each.kind for each in errandry.check(mission, backend="model")] == ["hand_loops"]
