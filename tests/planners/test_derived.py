"""Derived predicates, against an interpreter of their definition."""

import itertools
import random

import pytest

import errandry
from errandry_planners.pddl.solving import plan

NODES = "abcd"
DOMAIN = """(define (domain grid) (:requirements :adl :derived-predicates)
  (:predicates (wire ?a ?b) (source ?a) (closed ?a) (live ?a) (dark ?a) (safe) (mended ?a))
  (:derived (safe) (forall (?a) (or (dark ?a) (source ?a) (mended ?a))))
  (:derived (dark ?a) (not (live ?a)))
  (:derived (live ?a) (and (source ?a) (closed ?a)))
  (:derived (live ?a) (and (closed ?a) (exists (?b) (and (wire ?b ?a) (live ?b)))))
  (:action close :parameters (?a) :precondition (and (safe) (not (closed ?a))) :effect (closed ?a))
  (:action trip :effect (forall (?a) (when (live ?a) (not (closed ?a)))))
  (:action mend :parameters (?a) :precondition (and (dark ?a) (not (closed ?a))) :effect (mended ?a)))"""


def _live(closed, wires, sources):
    live = set(sources & closed)
    while more := {b for a, b in wires if a in live and b in closed} - live:
        live |= more
    return live


def _successors(state, wires, sources):
    closed, mended = state
    live = _live(closed, wires, sources)
    after = {"(trip)": (closed - live, mended)}
    for node in set(NODES) - closed:
        after[f"(mend {node})"] = closed, mended | {node}
        if live <= sources | mended:
            after[f"(close {node})"] = closed | {node}, mended
    return after


@pytest.mark.parametrize("optimal", [False, True])
def test_random_grids_agree_with_brute_force(write, optimal):
    domain, outcomes = write("d.pddl", DOMAIN), []
    for seed in range(40):
        rng = random.Random(seed)
        wires, sources = rng.sample(list(itertools.permutations(NODES, 2)), 5), set(rng.sample(NODES, 1))
        start = frozenset(rng.sample(NODES, rng.randint(0, 4))), frozenset()
        *lit, unlit = rng.sample(NODES, 3)

        def is_goal(state, lit=lit, unlit=unlit, wires=wires, sources=sources):
            live = _live(state[0], wires, sources)
            return live >= set(lit) and unlit not in live and live <= sources | state[1]

        facts = [f"(wire {a} {b})" for a, b in wires] + [f"(source {a})" for a in sources]
        init = " ".join(facts + [f"(closed {a})" for a in sorted(start[0])])
        goal = f"(and (live {lit[0]}) (not (dark {lit[1]})) (not (live {unlit})) (safe))"
        problem = f"(define (problem p) (:domain grid) (:objects a b c d) (:init {init}) (:goal {goal}))"
        found = plan(domain, write("p.pddl", problem), optimal=optimal)
        steps = {start: 0}
        for state in (queue := [start]):
            for after in set(_successors(state, wires, sources).values()) - set(steps):
                steps[after] = steps[state] + 1
                queue.append(after)
        fewest = min((count for state, count in steps.items() if is_goal(state)), default=None)
        outcomes.append(found.status)
        assert found.status == ("no_plan" if fewest is None else "solved"), seed
        state = start
        for step in found.plan:
            state = _successors(state, wires, sources)[step]
        assert fewest is None or is_goal(state), seed
        assert found.cost == fewest or not (optimal or found.optimal), seed
    assert min(map(outcomes.count, ("solved", "no_plan"))) > 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(and (source ?a) (closed ?a))",
            "(dark ?a)",
            "d.pddl:4: 'dark' is derived from 'not live', which is derived in a",
        ),
        (":effect (mended ?a)", ":effect (live ?a)", "d.pddl:9: 'live' is derived, so the action 'mend' cannot change"),
        ("(:derived (dark ?a)", "(:derived (drak ?a)", "d.pddl:4: unknown predicate 'drak'; did you mean 'dark'"),
        ("(:derived (dark ?a)", "(:derived (dark ?a ?b)", "d.pddl:4: 'dark' takes 1 argument"),
        ("(not (live ?a))", "(not (live ?b))", "d.pddl:4: the variable ?b is not declared"),
        ("(closed a)", "\n(live a)", "p.pddl:2: 'live' is derived, so it cannot be a first fact"),
    ],
)
def test_a_mistake_in_them_is_named(write, old, new, message):
    problem = "(define (problem p) (:domain grid) (:objects a) (:init (source a) (closed a)) (:goal (safe)))"
    with pytest.raises(errandry.InputError) as caught:
        plan(write("d.pddl", DOMAIN.replace(old, new)), write("p.pddl", problem.replace(old, new)))
    assert message in str(caught.value)


def test_costs_too_far_apart_to_round_prove_nothing(write):
    domain = """(define (domain d) (:predicates (p) (done)) (:derived (done) (p))
      (:action dear :effect (and (p) (increase (total-cost) 3)))
      (:action cheap :effect (and (p) (increase (total-cost) 2)))
      (:action never :effect (and (p) (increase (total-cost) 1000000000000))))"""
    problem = "(define (problem q) (:domain d) (:init) (:goal (done)) (:metric minimize (total-cost)))"
    files = write("d.pddl", domain), write("p.pddl", problem)
    assert (plan(*files).status, plan(*files).optimal) == ("solved", False)
    assert "costs are too far apart for a proof" in plan(*files, optimal=True).reason
