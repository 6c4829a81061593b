"""Outside engines on PDDL files, which our own reader does not see."""

import os
import signal
import tempfile
import threading
import time
from contextlib import suppress

import psutil
import pytest
from unified_planning.engines import Engine, PlanGenerationResult, PlanGenerationResultStatus
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.environment import get_environment
from unified_planning.plans import ActionInstance, SequentialPlan, TimeTriggeredPlan

from errandry.errors import InputError
from errandry.selectors.base import Halted
from errandry_planners.engines import EnginePlan, run_apart, solve_files

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

WRAPPED = "wrapped-downward"
"""Fast Downward as unified-planning runs it, to stand for the engines that are programs."""

ROADS = """; Café roads
(define (domain Roads) (:requirements :typing :action-costs :fluents) (:types place)
  (:predicates (at ?p - place) (road ?a ?b - place)) (:functions (total-cost) (length ?a ?b - place))
  (:action drive :parameters (?a ?b - place) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (length ?a ?b)))))"""
METRIC = "(:metric minimize (total-cost))"
TRIP = f"""(define (problem trip) (:domain roads) (:objects a b c - place)
  (:init (at a) (road a b) (road b c) (road a c)
    (= (total-cost) 0) (= (length a b) 2) (= (length b c) 3) (= (length a c) 9))
  (:goal (at c)) {METRIC})"""
ONE_STEP = "(define (domain d) {} (:action a :parameters () :precondition (and) :effect {}))"
GOAL = "(define (problem q) (:domain d) (:init {}) (:goal {}) {})"
FUEL = (
    ONE_STEP.format("(:requirements :fluents) (:predicates (p)) (:functions (f))", "(and (p) (increase (f) 2.5))"),
    GOAL.format("(= (f) 1)", "(p)", "(:metric minimize (f))"),
)
TIMED = (
    """(define (domain d) (:requirements :durative-actions) (:predicates (p))
      (:durative-action a :parameters () :duration (= ?duration 5) :condition (and) :effect (at end (p))))""",
    GOAL.format("", "(p)", ""),
)
PIGEONS = (
    """(define (domain d) (:requirements :typing) (:types bird hole) (:predicates (out ?b - bird) (in ?b - bird)
        (free ?h - hole))
      (:action put :parameters (?b - bird ?h - hole) :precondition (and (out ?b) (free ?h))
        :effect (and (in ?b) (not (out ?b)) (not (free ?h)))))""",
    "(define (problem q) (:domain d) (:objects {} - bird {} - hole) (:init {} {}) (:goal (and {})))".format(
        *(
            " ".join(map(form.format, range(count)))
            for form, count in [("b{}", 21), ("h{}", 20), ("(out b{})", 21), ("(free h{})", 20), ("(in b{})", 21)]
        )
    ),
)


class Scripted(Engine, OneshotPlannerMixin):
    """An engine that answers with the class's `status` and `plan`, made of the problem's first action."""

    name = "scripted"
    status = plan = None
    supports = staticmethod(lambda kind: True)
    supported_kind = staticmethod(lambda: None)

    def __init__(self):
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)

    def _solve(self, problem, *_, **__):
        plan = Scripted.plan and Scripted.plan(ActionInstance(problem.actions[0]))
        return PlanGenerationResult(PlanGenerationResultStatus[self.status], plan, self.name)


@pytest.fixture(scope="module", autouse=True)
def _more_engines():
    factory = get_environment().factory
    preferred = list(factory.preference_list)
    factory.add_engine(WRAPPED, "up_fast_downward", "FastDownwardPDDLPlanner")
    factory.add_engine("scripted", __name__, "Scripted")
    yield
    factory.preference_list = preferred
    del factory._engines[WRAPPED], factory._engines["scripted"]


@pytest.fixture
def solve(write):
    def solve(domain, problem, engine="fast-downward", optimal=False, seconds=30):
        return solve_files(write("d.pddl", domain), write("p.pddl", problem), engine, optimal, seconds)

    return solve


@pytest.fixture
def _tidy(tmp_path, monkeypatch):
    """Check that no temporary file is left, and no process that works on one."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    time.sleep(0.2)
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            assert not process.cwd().startswith(str(folder))
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("engine", "optimal"), [("fast-downward", True), ("fast-downward-opt", False)])
def test_the_cheapest_plan(solve, engine, optimal):
    assert solve(ROADS, TRIP, engine, optimal) == EnginePlan("solved", ["(drive a b)", "(drive b c)"], 5, True)


@pytest.mark.parametrize(
    ("old", "new", "cost"), [("", "", 9), (METRIC, "", 1), ("(total-cost) 0", "(total-cost) 4", 13)]
)
def test_the_cost_is_the_metric(solve, old, new, cost):
    assert solve(ROADS, TRIP.replace(old, new)) == EnginePlan("solved", ["(drive a c)"], cost)


@pytest.mark.parametrize("optimal", [False, True])
@pytest.mark.parametrize(
    ("declared", "effect", "goal"),
    [
        ("(:predicates (p) (q)) (:derived (q) (p))", "(p)", "(q)"),
        ("(:predicates (p) (in ?obj ?obj))", "(p)", "(p)"),
        ("(:predicates (p)) (:functions )", "(p)", "(p)"),
        ("(:predicates (robot:at))", "(robot:at)", "(robot:at)"),
    ],
)
def test_fast_downward_reads_the_files_itself(solve, declared, effect, goal, optimal):
    found = solve(ONE_STEP.format(declared, effect), GOAL.format("", goal, ""), optimal=optimal)
    assert found == EnginePlan("solved", ["(a)"], 1, optimal)


def test_a_goal_that_holds_needs_no_step(solve):
    assert solve(ROADS, TRIP.replace("(:goal (at c))", "(:goal (at a))")) == EnginePlan("solved", [], 0)


@pytest.mark.parametrize("optimal", [False, True])
def test_no_plan(solve, optimal):
    assert solve(ROADS, TRIP.replace("(at c)", "(and (at b) (at c))"), optimal=optimal) == EnginePlan("no_plan")


@pytest.mark.parametrize(
    ("files", "engine", "cause"),
    [
        (FUEL, "fast-downward", "increase"),
        (TIMED, "fast-downward", "durative-action"),
        ((ROADS, TRIP.replace("(at c)", "(near c)")), "fast-downward", "near"),
        ((ROADS[:-1], TRIP), "fast-downward", "Missing '\\)'"),
        (TIMED, WRAPPED, "continuous time"),
        ((ROADS[:-1], TRIP), WRAPPED, "Expected"),
    ],
)
def test_a_refusal_names_the_engine_and_the_cause(solve, files, engine, cause):
    with pytest.raises(InputError, match=f"the engine '{engine}' cannot take this problem: .*{cause}"):
        solve(*files, engine)


def test_an_unknown_engine(solve):
    with pytest.raises(InputError, match="fast-downward"):
        solve(ROADS, TRIP, "fast-downwards")


@pytest.mark.parametrize(
    ("files", "plan", "lines", "cost"),
    [
        (FUEL, lambda step: SequentialPlan([step]), ["(a)"], 3.5),
        (TIMED, lambda step: TimeTriggeredPlan([(1, step, 5)]), ["1.000: (a) [5.000]"], 6),
    ],
)
def test_numeric_and_temporal_plans(solve, monkeypatch, files, plan, lines, cost):
    monkeypatch.setattr(Scripted, "status", "SOLVED_SATISFICING")
    monkeypatch.setattr(Scripted, "plan", plan)
    assert solve(*files, "scripted") == EnginePlan("solved", lines, cost)
    with pytest.raises(InputError, match="does not prove"):
        solve(*files, "scripted", optimal=True)


@pytest.mark.parametrize(
    ("status", "ours"), [("UNSOLVABLE_INCOMPLETELY", "out_of_budget"), ("UNSOLVABLE_PROVEN", "no_plan")]
)
def test_only_a_proof_says_that_there_is_no_plan(solve, monkeypatch, status, ours):
    monkeypatch.setattr(Scripted, "status", status)
    assert solve(*FUEL, "scripted").status == ours


@pytest.mark.usefixtures("_tidy")
@pytest.mark.parametrize("engine", ["fast-downward", WRAPPED])
def test_it_stops_at_the_budget(solve, engine):
    began = time.monotonic()
    assert solve(*PIGEONS, engine, seconds=1) == EnginePlan("out_of_budget", spent=f"{engine} ran out of time")
    assert time.monotonic() - began < 10


@pytest.mark.usefixtures("_tidy")
@pytest.mark.parametrize("engine", ["fast-downward", WRAPPED])
def test_ctrl_c_ends_the_engine(solve, engine):
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solve(*PIGEONS, engine)


@pytest.mark.usefixtures("_tidy")
def test_a_halt_ends_the_engine():
    deadline = time.monotonic() + 1
    with pytest.raises(Halted):
        run_apart([*PIGEONS, "fast-downward", False, 30], lambda: time.monotonic() > deadline)


def test_an_error_comes_back_from_another_process():
    with pytest.raises(InputError, match="engine 'nothing'"):
        run_apart([*FUEL, "nothing", False, 30], lambda: False)


@pytest.mark.parametrize("name", ["ipc-wide/psr-middle", "ipc/logistics00"])
def test_competition_files_that_unified_planning_refuses(data, name):
    problem = min((data / name).glob("p*.pddl"))
    found = solve_files(data / name / "domain.pddl", problem, "fast-downward", False, 30)
    assert (found.status, found.cost) == ("solved", len(found.plan))
