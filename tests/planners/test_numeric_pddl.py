"""PDDL with numeric fluents."""

import pytest

import errandry
from errandry_planners.pddl.solving import plan
from tests.planners.test_pddl import is_valid

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

DOMAIN = """(define (domain d) (:requirements :fluents :typing) (:types tank) (:constants s t - tank)
  (:predicates (p)) (:functions (x) (y) (unset) (total-cost) (level ?t - tank))
  {})"""
PROBLEM = """(define (problem p) (:domain d)
  (:init (= (x) -2) (= (y) 1.5e1) (= (level s) .5) (= (level t) 2))
  (:goal {}) {})"""
STEP = "(:action a :effect (increase (x) 1))"


@pytest.fixture
def solve(write):
    def solve(actions, goal, metric=""):
        files = write("d.pddl", DOMAIN.format(actions)), write("p.pddl", PROBLEM.format(goal, metric))
        return plan(*files, optimal=True)

    return solve


@pytest.mark.parametrize(
    ("actions", "goal", "steps"),
    [
        (STEP, "(= (x) (- 1))", 1),
        (STEP, "(> (* (x) 2 3) (/ (+ (y) -4 1) 2))", 4),
        (STEP, "(and (not (= (x) -2)) (not (< x 0)))", 2),
        ("(:action a :effect (and (assign (x) (y)) (assign (y) (x))))", "(and (= (x) 15) (= (y) -2))", 1),
        ("(:action a :effect (and (scale-up (x) 2) (scale-down (y) 2)))", "(and (= (x) -8) (= (y) 3.75))", 2),
        ("(:action a :effect (increase (x) 0.1))", "(= (x) -1.7)", 3),
        ("(:action a :effect (forall (?t - tank) (when (< (level ?t) 2) (increase (x) (level ?t)))))", "(= (x) 0)", 4),
        ("(:action a :effect (and (increase (x) 1) (when (>= (x) 0) (p))))", "(p)", 3),
        ("(:derived (p) (> (x) 0))" + STEP, "(p)", 3),
        ("(:action a :effect (and (p) (increase (unset) 1)))", "(p)", None),
        ("(:action a :effect (and (p) (increase (y) (unset))))", "(p)", None),
        ("(:action a :precondition (not (> (unset) 0)) :effect (p))", "(p)", None),
        ("(:action a :effect (and (p) (increase (unset) 1))) (:action b :effect (assign (unset) 0))", "(p)", 2),
        ("(:action a :precondition (< (total-cost) 2) :effect (increase (total-cost) 1))", "(> (total-cost) 2)", None),
    ],
)
def test_it_means_what_the_language_says(solve, actions, goal, steps):
    found = solve(actions, goal)
    assert (found.status, found.cost) == ("solved" if steps else "no_plan", steps)


WAYS = """(:action slow :effect (and (increase (x) 1) (decrease (y) 1) (increase (level s) 2)))
  (:action fast :effect (and (increase (x) 2) (decrease (y) 5) (when (< (x) -1) (increase (total-cost) (- (x))))))"""


@pytest.mark.parametrize(
    ("metric", "cost"),
    [
        ("minimize (total-time)", 1),
        ("maximize (y)", 2),
        ("minimize (- (* 4 (total-time)) (/ (y) 2))", 6.5),
        ("minimize (+ 7 (total-cost) (level s))", 2),
        ("minimize (+ (total-cost) (level t))", 0),
    ],
)
def test_a_linear_metric_gives_the_costs(solve, metric, cost):
    assert solve(WAYS, "(>= (x) 0)", f"(:metric {metric})").cost == cost


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("minimize (* (x) (x))", "p.pddl:3: unsupported PDDL feature: a metric that is not linear"),
        ("maximize (x)", "d.pddl:3: unsupported PDDL feature: a metric that this action may improve, by changing x"),
        ("maximize (total-time)", "a metric that gains by time"),
        ("minimize (z)", "p.pddl:3: unknown function 'z'"),
    ],
)
def test_other_metrics_are_refused_by_name(solve, metric, message):
    with pytest.raises(errandry.InputError) as caught:
        solve(WAYS, "(p)", f"(:metric {metric})")
    assert message in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["delivery/pfile10", "expedition/pfile10", "rover/pfile13", "zenotravel/pfile1"])
def test_competition_plans_are_valid(data, name):
    problem = data / f"numeric/{name}.pddl"
    assert is_valid(problem.with_name("domain.pddl"), problem, plan(problem.with_name("domain.pddl"), problem).plan)
