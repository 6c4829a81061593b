"""PDDL as people write it, what the language defines, and the limits."""

import pytest

import errandry
from errandry_planners.pddl.solving import plan
from errandry_planners.search import budget

DOMAIN = """(define (domain d) (:requirements :adl :action-costs)
  (:types room thing - object cellar - room) (:constants hall - room)
  (:predicates (at ?r - room) (lit ?x - (either room thing)) (p) (q))
  (:functions (total-cost) (price ?r - room))
  {actions})"""
PROBLEM = """(define (problem p) (:domain d) (:objects vault - cellar lamp - thing {objects})
  (:init (at hall) {init})
  (:goal {goal}) {metric})"""
GO = "(:action go :parameters (?r - room) :effect (at ?r))"


@pytest.fixture
def solve(write):
    def solve(actions=GO, goal="(at vault)", objects="", init="", metric="", **options):
        problem = PROBLEM.format(objects=objects, init=init, goal=goal, metric=metric)
        return plan(write("my domain.pddl", DOMAIN.format(actions=actions)), write("p.pddl", problem), **options)

    return solve


@pytest.mark.parametrize(
    ("parts", "steps"),
    [
        ({"objects": "Cafe\u0301 रसोई - room", "goal": "(and (at CAFÉ) (at रसोई))"}, ["(go café)", "(go रसोई)"]),
        ({"actions": "(:action a ; (no parameters\n\t:effect (and (and (p))))", "goal": "(p)"}, ["(a)"]),
        ({"actions": "(:action a :effect (and (p) (not (p))))", "goal": "(p)"}, ["(a)"]),
        ({"actions": "(:action a :effect (and (when (at hall) (p)) (not (p))))", "goal": "(p)"}, ["(a)"]),
        ({"actions": "(:action a :effect (and (p) (when (p) (q))))", "goal": "(q)"}, ["(a)", "(a)"]),
        ({"goal": "(exists (?r - room) (and (at ?r) (not (= hall ?r))))"}, ["(go vault)"]),
        ({"goal": "(forall (?r - room) (imply (not (at ?r)) (exists (?r - cellar) (at ?r))))"}, ["(go vault)"]),
        ({"init": "(not (at vault))", "goal": "(or (at vault) (= hall vault))"}, ["(go vault)"]),
        (
            {
                "actions": "(:action a :effect (when (at hall) (forall (?x - (either cellar thing)) (lit ?x))))",
                "goal": "(and (lit lamp) (lit vault) (not (lit hall)))",
            },
            ["(a)"],
        ),
        (
            {"objects": "hq:lab 1st_floor - room", "goal": "(and (at hq:lab) (at 1st_floor))"},
            ["(go 1st_floor)", "(go hq:lab)"],
        ),
        ({"actions": "(:action a :precondition (q) :effect (p))", "init": "(\nq\n)(not (p))", "goal": "(p)"}, ["(a)"]),
        ({"init": "; an old Mac's line\r(p)", "goal": "(p)"}, []),
        ({"goal": "(not " * 240 + "(at vault)" + ")" * 240}, ["(go vault)"]),
    ],
)
def test_it_means_what_the_language_says(solve, parts, steps):
    assert sorted(solve(**parts).plan) == steps


def names(count):
    return " ".join(f"r{number}" for number in range(count)) + " - room"


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"actions": f"{GO}\n{GO}"}, "domain.pddl:6: the action 'go' is given twice"),
        ({"init": "(= (price hall) 1) (= (price hall) 2)"}, "p.pddl:2: a value of 'price' is given twice"),
        ({"init": "(at lamp)"}, "p.pddl:2: 'at' needs the type room here, which 'lamp' is not"),
        ({"init": "(p)\n(q)\n(at attic)"}, "p.pddl:4: unknown object 'attic'"),
        ({"init": "(p)\n(= (prize hall) 1)"}, "p.pddl:3: unknown function 'prize'; did you mean 'price'"),
        ({"init": '(= (price hall) "2")'}, "p.pddl:2: not valid PDDL: unexpected '\"2\"'"),
        ({"actions": "(:action a :parameters (?r) :effect (= ?r hall))"}, "unexpected '='"),
        ({"actions": "(:action a :efect (p))"}, "unexpected ':efect'; is it misspelt"),
        ({"goal": "(not " * 5000 + "(p)" + ")" * 5000}, "p.pddl:3: parentheses nest more than 250 deep"),
        (
            {"objects": names(80), "actions": "(:action a :parameters (?a ?b ?c - room) :effect (p))"},
            "domain.pddl:5: the action 'a' makes the problem too large: there are more than 400,000 ground actions",
        ),
        (
            {"objects": names(200), "goal": "(forall (?a ?b ?c - room) (p))"},
            "p.pddl:3: the goal makes the problem too large",
        ),
    ],
)
def test_what_is_wrong_is_refused_with_its_line(solve, parts, message):
    with pytest.raises(errandry.InputError) as caught:
        solve(**parts)
    assert message in str(caught.value)


def test_wider_states_are_kept_in_smaller_numbers(solve, monkeypatch):
    monkeypatch.setattr(budget, "MAX_STATE_BITS", 3200)
    found = solve(objects=names(30), goal="(forall (?r - room) (at ?r))", optimal=True)
    assert found.status == "out_of_budget"
    assert "the limit of 100 states" in found.reason


def test_empty_sections_are_read(write):
    domain = "(define (domain d) (:requirements) (:types) (:predicates (a:p)) (:functions ) (:action a :effect (a:p)))"
    problem = "(define (problem 4) (:domain d) (:objects) (:init) (:goal (a:p)))"
    assert plan(write("d.pddl", domain), write("p.pddl", problem)).plan == ["(a)"]


def test_a_free_step_that_does_nothing_for_the_goal_is_dropped(write):
    domain = """(define (domain cart) (:predicates (cart ?p) (at ?b ?p) (aboard ?b) (road ?a ?b))
      (:functions (total-cost))
      (:action load :parameters (?b ?p) :precondition (and (cart ?p) (at ?b ?p))
        :effect (and (not (at ?b ?p)) (aboard ?b)))
      (:action unload :parameters (?b ?p) :precondition (and (cart ?p) (aboard ?b))
        :effect (and (at ?b ?p) (not (aboard ?b))))
      (:action drive :parameters (?a ?b) :precondition (and (cart ?a) (road ?a ?b))
        :effect (and (not (cart ?a)) (cart ?b) (increase (total-cost) 1))))"""
    problem = """(define (problem p) (:domain cart) (:objects x y p0 p1 p2 p3)
      (:init (cart p0) (road p0 p1) (road p1 p2) (road p2 p3) (at x p0) (at y p1))
      (:goal (and (at x p2) (at y p3))) (:metric minimize (total-cost)))"""
    found = plan(write("d.pddl", domain), write("p.pddl", problem))
    assert (len(found.plan), found.cost) == (7, 3)
