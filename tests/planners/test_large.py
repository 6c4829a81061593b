"""Missions and problems that only the compiled search can solve, and what it must not cost the small ones."""

import json
import random
import signal
import subprocess
import threading
import time
from itertools import pairwise

import pytest

import errandry
from errandry.selectors.base import Halted
from errandry_planners.pddl.grounding import ground
from errandry_planners.pddl.reader import read
from errandry_planners.pddl.solving import plan
from errandry_planners.pddl.writer import write_pddl
from errandry_planners.search.budget import Budget
from errandry_planners.search.solve import solve
from tests.support.paths import ERRANDRY
from tests.support.programs import python

DEPOT = """
    class Place(Object): ...
    class Parcel(Object): ...
    @belief
    def way(a: Place, b: Place): ...
    @belief
    def at(p: Place): ...
    @belief
    def lies(x: Parcel, p: Place): ...
    @belief
    def holding(x: Parcel): ...
    @belief
    def free(): ...
    @skill(requires="at(a) and (way(a, b) or way(b, a))", effects="not at(a) and at(b)")
    def move(robot, a: Place, b: Place): ...
    @skill(requires="at(p) and lies(x, p) and free()", effects="holding(x) and not lies(x, p) and not free()")
    def pick(robot, x: Parcel, p: Place): ...
    @skill(requires="at(p) and holding(x)", effects="lies(x, p) and free() and not holding(x)")
    def drop(robot, x: Parcel, p: Place): ...
"""
TOWER = """
from errandry import Object, belief, skill
class Block(Object): ...
@belief
def on(a: Block, b: Block): ...
@belief
def down(a: Block): ...
@belief
def clear(a: Block): ...
@skill(requires="clear(a) and clear(b) and down(a) and a != b", effects="on(a, b) and not down(a) and not clear(b)")
def stack(robot, a: Block, b: Block): ...
@skill(requires="clear(a) and on(a, b)", effects="down(a) and clear(b) and not on(a, b)")
def unstack(robot, a: Block, b: Block): ...
"""
PARITY = """(define (domain parity) (:predicates (on ?a))
  (:action set :parameters (?a ?b) :precondition (and (not (= ?a ?b)) (not (on ?a)) (not (on ?b)))
    :effect (and (on ?a) (on ?b)))
  (:action clear :parameters (?a ?b) :precondition (and (not (= ?a ?b)) (on ?a) (on ?b))
    :effect (and (not (on ?a)) (not (on ?b)))))"""


@pytest.fixture
def depot(own):
    """Load a delivery round on a square grid, and give the time of always fetching the nearest parcel."""

    def depot(side, parcels, seed, more=""):
        rng, places = random.Random(seed), range(side * side)
        jobs = [rng.sample(places, 2) for _ in range(parcels)]
        ways = [(a, a + 1) for a in places if (a + 1) % side] + [(a, a + side) for a in places[:-side]]
        facts = ["at(p0)", "free()", *(f"way(p{a}, p{b})" for a, b in ways)]
        facts += [f"lies(x{n}, p{source})" for n, (source, _) in enumerate(jobs)]
        objects = {"Place": [f"p{n}" for n in places], "Parcel": [f"x{n}" for n in range(parcels)]}
        goal = " and ".join(f"lies(x{n}, p{target})" for n, (_, target) in enumerate(jobs))
        mission = own(DEPOT, f"world: {json.dumps({'objects': objects, 'facts': facts})}\ngoal: {goal}\n{more}")

        def distance(a, b):
            return abs(a // side - b // side) + abs(a % side - b % side)

        here = seconds = 0
        while jobs:
            jobs.remove(job := min(jobs, key=lambda each, here=here: distance(here, each[0])))
            seconds, here = seconds + distance(here, job[0]) + distance(*job) + 2, job[1]
        return mission, seconds

    return depot


@pytest.fixture
def endless(write):
    """A problem with no plan, and far too many states to prove it."""
    objects = " ".join(f"o{n}" for n in range(41))
    problem = f"(define (problem p) (:domain parity) (:objects {objects}) (:init) (:goal (forall (?a) (on ?a))))"
    return write("d.pddl", PARITY), write("p.pddl", problem)


@pytest.mark.slow
@pytest.mark.parametrize(("side", "parcels"), [(3, 6), (4, 5), (7, 20), (12, 60)])
def test_a_delivery_round_is_no_longer_than_fetching_the_nearest_parcel(depot, side, parcels):
    for seed in range(3):
        mission, nearest_first = depot(side, parcels, seed)
        result = errandry.run(mission, backend="model")
        assert result.success, result.reason
        assert result.sim_seconds <= nearest_first, seed


@pytest.mark.slow
def test_a_long_round_survives_faults(depot):
    faults = "faults: {move: 0.05, drop: {chance: 0.2, effects: 'lies(x, p) and free() and not holding(x)'}, pick: 0.2}"
    mission, nearest_first = depot(7, 20, 0, faults)
    result = errandry.run(mission, backend="model", seed=1)
    succeeded = [step for step in result.steps if step.outcome == "succeeded"]
    assert result.success, result.reason
    assert len(succeeded) <= nearest_first
    assert len(succeeded) < len(result.steps)


@pytest.mark.slow
def test_plan_reads_the_export_of_a_large_mission(depot, tmp_path):
    mission, nearest_first = depot(14, 100, 0)
    assert 0 < plan(*write_pddl(mission, tmp_path)).cost <= nearest_first


@pytest.mark.parametrize(("goal", "steps"), [(">= 1", 1), ("== 1", 1), ("> 138", 139), ("!= 0", 1), ("< 1", 0)])
def test_plan_reads_a_count_of_many_things(mission, tmp_path, goal, steps):
    things = [f"t{n}" for n in range(140)]
    loaded = mission(f"world: {{objects: {{Thing: {things}}}}}\ngoal: count(marked(t) for t in Thing) {goal}")
    assert len(plan(*write_pddl(loaded, tmp_path)).plan) == steps


def test_a_small_tower_needs_no_numba(write):
    blocks = list("abcdefgh")
    facts = ["clear(a)", "down(h)", *(f"on({a}, {b})" for a, b in pairwise(blocks))]
    goal = " and ".join(f"on({a}, {b})" for a, b in zip("hcafdbe", "cafdbeg", strict=True))
    text = f"name: t\nuses: [tower]\nworld: {{objects: {{Block: {blocks}}}, facts: {facts}}}\ngoal: {goal}"
    files = str(write("t.yaml", text)), [str(write("tower.py", TOWER))]
    code = f"import sys, errandry; r = errandry.run(errandry.load(*{files}), backend='model')"
    assert python(f"{code}; print(len(r.steps), 'numba' in sys.modules)").stdout.split() == ["14", "False"]


@pytest.mark.slow
def test_the_compiled_search_stops_for_its_budget_its_memory_and_a_halt(endless, monkeypatch):
    assert plan(*endless, seconds=0.3).reason == "the search stopped because its 0.3 s ran out; a plan may still exist"
    halt = threading.Event()
    threading.Timer(0.3, halt.set).start()
    with pytest.raises(Halted):
        solve(ground(read(*endless))[0], Budget(60, halt.is_set))
    monkeypatch.setattr("errandry_planners.search.workspace.MAX_BYTES", 1_000_000)
    assert "it reached the limit of" in plan(*endless, seconds=60).reason


@pytest.mark.slow
def test_ctrl_c_ends_the_compiled_search(endless):
    plan(*endless, seconds=0.1)
    with subprocess.Popen([ERRANDRY, "plan", *endless, "--budget", "100"], stderr=subprocess.PIPE) as process:
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 130


@pytest.mark.slow
def test_a_small_round_needs_no_numba_and_gets_the_plan_that_compiled_kernels_give(depot, endless):
    mission, nearest_first = depot(4, 6, 0)
    load = f"errandry.load({str(mission.path)!r}, {list(map(str, mission.registry.files))})"
    code = f"import sys, errandry; print(*errandry.run({load}, backend='model').steps, 'numba' in sys.modules, sep=';')"
    *steps, has_numba = python(code).stdout.strip().split(";")
    assert (len(steps) <= nearest_first, has_numba) == (True, "False")
    plan(*endless, seconds=0.1)
    assert steps == list(map(str, errandry.run(mission, backend="model").steps))


@pytest.mark.slow
def test_goals_that_exclude_each_other_have_no_plan(depot):
    mission, _ = depot(7, 20, 0)
    settings = {"goal": "lies(x0, p1) and lies(x1, p1) and lies(x0, p2)"}
    result = errandry.run(errandry.load(mission.path, mission.registry, settings), backend="model")
    assert "no plan exists" in result.reason
