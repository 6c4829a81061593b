"""PDDL in and out, judged by unified-planning's validator."""

import csv
import json

import pytest
from unified_planning.engines import SequentialPlanValidator
from unified_planning.io import PDDLReader

import errandry
from errandry_planners.pddl.solving import plan
from errandry_planners.pddl.writer import write_pddl

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

DOMAIN = """; Café roads
(define (domain Roads)
  (:requirements :adl :action-costs)
  (:types town - place place)
  (:constants home - town)
  (:predicates (at ?p - place) (road ?a ?b - place) (seen ?p - place))
  (:functions (total-cost) (length ?a ?b - place) - number)
  (:action drive :parameters (?a ?b - place)
    :precondition (and (at ?a) (not (= ?a ?b)) (or (road ?a ?b) (road ?b ?a)))
    :effect (and (not (at ?a)) (at ?b) (forall (?c - town) (when (= ?c ?b) (seen ?c)))
                 (increase (total-cost) (length ?a ?b)))))
"""
PROBLEM = """(define (problem trip) (:domain roads)
  (:objects FAR - town ford - place)
  (:init (at home) (road home far) (road home ford) (road ford far)
    (= (length home far) 9) (= (length far home) 3) (= (length home ford) 2) (= (length ford far) 2.5))
  (:goal (forall (?t - town) (seen ?t)))
  (:metric minimize (total-cost)))
"""


def is_valid(domain, problem, steps):
    reader = PDDLReader()
    text = domain.read_text().replace("(in ?obj ?obj)", "(in ?obj ?holder)")
    task = reader.parse_problem_string(text, problem.read_text())
    return bool(SequentialPlanValidator().validate(task, reader.parse_plan_string(task, "\n".join(steps))))


@pytest.mark.slow
def test_adl_costs_and_case(write, cli):
    files = write("d.pddl", "\ufeff" + DOMAIN.replace("\n", "\r\n")), write("p.pddl", PROBLEM)
    found = json.loads(cli("plan", *files, "--json").stdout)
    assert found["plan"] == ["(drive home ford)", "(drive ford far)", "(drive far home)"]
    assert (found["cost"], found["optimal"]) == (7.5, True)


@pytest.mark.slow
def test_no_plan_exits_1_and_names_the_goal(write, cli):
    done = cli("plan", write("d.pddl", DOMAIN), write("p.pddl", PROBLEM.replace("(= (length far home) 3)", "")))
    assert (done.returncode, done.stderr) == (1, "failed: no plan exists: nothing leads to (seen home)\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (":adl", ":durative-actions", "d.pddl:3: unsupported PDDL feature: :durative-actions"),
        ("(increase (total-cost)", "(decrease (total-cost)", "d.pddl:8: unsupported PDDL feature: a metric that"),
        ("(at ?b) (forall", "(oneof (at ?b) (at ?a)) (forall", "non-deterministic effects"),
        ("(at ?b) (forall", "(att ?b) (forall", "d.pddl:10: unknown predicate 'att'; did you mean 'at'"),
        ("(at ?b) (forall", "(at ?c) (forall", "d.pddl:10: the variable ?c is not declared"),
        ("(at ?b) (forall", "(at ?a ?b) (forall", "takes 1 argument"),
        ("?c - town", "?c - twon", "did you mean 'town'"),
        ("?b)))))", "?b))))", "closing parenthesis"),
        ("domain Roads", "domain rails", "p.pddl:1: this problem is for the domain 'roads', not 'rails'"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(write, old, new, message):
    with pytest.raises(errandry.InputError) as caught:
        plan(write("d.pddl", DOMAIN.replace(old, new)), write("p.pddl", PROBLEM))
    assert message in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blocks", "gripper", "logistics00", "miconic", "rovers"])
def test_ipc_plans_are_valid_and_optimal_ones_cheapest(data, name):
    domain = data / "ipc" / name / "domain.pddl"
    with (data / "ipc/optimal-costs.tsv").open() as file:
        costs = {row[1]: row[2] for row in csv.reader(file, delimiter="\t") if row[0] == name}
    for problem, cost in costs.items():
        assert is_valid(domain, domain.with_name(problem), plan(domain, domain.with_name(problem)).plan)
        if cost != "NA" and int(cost) <= 20:
            assert plan(domain, domain.with_name(problem), optimal=True).cost == int(cost)


@pytest.mark.slow
@pytest.mark.parametrize("cubes", [4, 8, 12, 32, 100])
def test_sorting_files_get_the_shortest_plan(data, cubes):
    folder = data / "sorting-pddl"
    assert len(plan(folder / "domain.pddl", folder / f"p{cubes:03}.pddl").plan) == 4 * cubes + 8


@pytest.mark.slow
def test_four_piles_behind_three_doors(data, write):
    """Each room has a pile and two door sides, all joined by paths, and the table is in the last."""
    rooms = [[f"in{n}", f"pile{n}", f"out{n}"] for n in range(4)]
    rooms[-1][-1] = "table"
    facts = [f"(path {a} {b})" for room in rooms for a in room for b in room if a != b]
    for n in range(3):
        a, b = f"out{n}", f"in{n + 1}"
        facts += [f"(closed d{n}) (doorway d{n} {a} {b}) (doorway d{n} {b} {a}) (beside d{n} {a}) (beside d{n} {b})"]
    facts += [f"(on-floor c{n} pile{n % 4}) (cube-colour c{n} red)" for n in range(32)]
    goals = [f"(closed d{n})" for n in range(3)] + [f"(in-box c{n} bin)" for n in range(32)]
    cubes, places = " ".join(f"c{n}" for n in range(32)), " ".join(each for room in rooms for each in room)
    problem = write(
        "p.pddl",
        f"""(define (problem piles) (:domain sorting)
        (:objects {cubes} - cube {places} - place
          d0 d1 d2 - door bin - box red - colour)
        (:init (at in0) (standing) (hand-empty) (box-at bin table) (box-colour bin red) {" ".join(facts)})
        (:goal (and {" ".join(goals)})))""",
    )
    found = plan(data / "sorting-pddl/domain.pddl", problem)
    assert len(found.plan) == 4 * 32 + 4 * 4 + 3 * 3
    assert is_valid(data / "sorting-pddl/domain.pddl", problem, found.plan)


def test_sorting_is_exported(tmp_path):
    files = write_pddl(errandry.load("sorting"), tmp_path)
    found = plan(*files)
    assert len(found.plan) == 23
    assert is_valid(*files, found.plan)


@pytest.mark.slow
@pytest.mark.parametrize(
    "goal",
    [
        "count(lies_in(p, porch) for p in Parcel) == 2 and not at(porch)",
        "all(lies_in(p, study) for p in Parcel if p != p2) and (at(hall) or at(cellar))",
        "has_key() and known(key_in(porch))",
    ],
)
def test_an_export_has_the_missions_own_cheapest_plan(building, tmp_path, goal):
    mission = building(goal, *(f"lies_in(p{n}, hall)" for n in (1, 2, 3)), "key_in(porch)", planning={"optimal": True})
    files = write_pddl(mission, tmp_path)
    found = plan(*files, optimal=True)
    assert is_valid(*files, found.plan)
    assert found.cost / 10 == errandry.run(mission, backend="model").sim_seconds


def test_any_names_are_exported_as_names(mission, tmp_path):
    loaded = mission("""
        world:
          objects: {Thing: [and, "a) (b", A, a, mark, 鍵, "1"]}
        goal: all(marked(t) for t in Thing)
    """)
    files = write_pddl(loaded, tmp_path)
    found = plan(*files)
    assert len(set(found.plan)) == 7
    assert is_valid(*files, found.plan)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("barman-opt11-strips/pfile03-009", "grid/prob03", "miconic-fulladl/f12-0", "openstacks-sat08-adl/p12"),
        *("recharging-robots-opt23-adl/p01", "nomystery-sat11-strips/p01", "visitall-sat11-strips/problem12"),
    ],
)
def test_plans_for_harder_problems_are_valid(data, name):
    problem = data / f"ipc-wide/{name}.pddl"
    found = plan(problem.with_name("domain.pddl"), problem)
    assert is_valid(problem.with_name("domain.pddl"), problem, found.plan)


@pytest.mark.slow
def test_free_steps_are_not_piled_up(data):
    found = plan(*(data / f"ipc-wide/elevators-sat08-strips/{name}.pddl" for name in ("domain", "p01")))
    assert len(found.plan) <= 20
    assert found.cost <= 66
