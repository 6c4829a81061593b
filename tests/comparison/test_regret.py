import json
import random

import pytest

from errandry.comparison import yardstick
from errandry.mdp.graph import Graph
from errandry.mdp.symmetry import Symmetry
from tests.support.paths import PACKING
from tests.support.regrets import scored

LAY = {"hand": [{"do": "lay"}]}
STORE = {"world": {"scene": "store", "odds": {"a": 0.2, "b": 0.7, "c": 0.1}}, "goal": "taped()"}


def near(*expected):
    return pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("faults", "best"),
    [
        ({}, 1),
        ({"throw": 0.2}, 1 / 0.8),
        ({"throw": 0.8, "slide": 0.5}, 2 / 0.5),
        ({"throw": {"chance": 0.1, "effects": "fallen(part)"}, "slide": 0.5}, (1 + 0.1 * 10) / 0.9),
        ({"throw": {"chance": 0.01, "effects": "broken(part)"}}, 2),
        ({"throw": 1, "slide": 0.7}, 6),
    ],
)
def test_the_best_time_is_the_one_worked_by_hand(bench, faults, best):
    assert scored(bench(3, faults, **LAY), "hand") == near(6 / best - 1, 3 * best)


def test_the_best_policy_treats_objects_by_their_facts(bench):
    faults = {"throw": {"chance": 0.5, "effects": "broken(part)", "if": "fragile(part)"}}
    assert scored(bench(5, faults, ["fragile(p1)", "fragile(p3)"], **LAY), "hand")[1] == pytest.approx(7, abs=1e-3)


def test_luck_adds_no_regret_to_the_best_choice(bench):
    assert scored(bench(4, {"throw": 0.4}, hand=[{"do": "throw"}]), "hand", seeds=[1, 2])[0] == pytest.approx(
        0, abs=1e-4
    )


def test_a_failure_costs_ten_times_the_limit(bench):
    risky = bench(1, {"throw": {"chance": 0.25, "effects": "broken(part)"}}, limits={"seconds": 30})
    assert scored(risky, "planner") == near((1 + 0.25 * 300) / 2 - 1, 2)


def test_the_best_policy_knows_the_odds_of_what_is_hidden_and_not_the_draw(bench):
    in_order = [{"do": "tape"}, {"do": "look"}]
    regret, best = scored(bench(0, hand=in_order, **STORE), "hand", seeds=range(10_001, 10_101))
    assert best == pytest.approx(4 * (0.7 + 2 * 0.2 + 3 * 0.1) + 1, rel=0.02)
    assert regret == pytest.approx((4 * (0.2 + 2 * 0.7 + 3 * 0.1) + 1) / 6.6 - 1, abs=0.02)


def test_many_objects_that_are_alike_are_solved(bench):
    assert scored(bench(40, {"throw": 0.2}, **LAY), "hand", seeds=[1]) == near(3.8, 50)


def test_there_is_no_regret_where_the_best_policy_is_not_known(bench, monkeypatch):
    falls = {"throw": {"chance": 0.5, "effects": "fallen(part)", "reason": "fell"}}
    achieve = {"achieve": "packed(p0)"}
    for tree in (
        {"guard": {"while": "not fallen(p0)", "do": achieve}},
        {"recover": {"do": achieve, "on": {"fell": "gather"}}},
        {"sequence": ["lay", achieve]},
    ):
        assert scored(bench(1, falls, tree=tree), "planner", seeds=[1]) is None
    assert scored(bench(1, facts=["broken(p0)"]), "planner", seeds=[1]) is None
    monkeypatch.setattr(yardstick, "MAX_BRANCHES", 10)
    assert scored(bench(5), "planner", seeds=[1]) is None


@pytest.mark.parametrize("seed", range(8))
def test_symmetry_changes_no_value(bench, seed):
    rng = random.Random(seed)
    faults = {
        "throw": {"chance": rng.random(), "effects": "fallen(part)", "if": "fragile(part)"},
        "slide": rng.random(),
    }
    facts = [f"{rng.choice(['fragile', 'fallen', 'packed'])}(p{number})" for number in rng.sample(range(5), 3)]
    by_name = " and ".join(f"packed(p{number})" for number in range(5))
    alike, apart = bench(5, faults, facts), bench(5, faults, facts, goal=by_name)
    assert scored(alike, "planner", seeds=[seed]) == near(*scored(apart, "planner", seeds=[seed]))


def test_states_that_differ_only_in_which_object_is_which_are_one(bench):
    task = bench(3, facts=["fragile(p2)"]).program().overall
    canonical, facts = Symmetry(task.model, task.goal).canonical, task.model.facts
    first, second, third = (canonical(1 << facts.find("packed", (name,))) for name in ("p0", "p1", "p2"))
    assert first == second != third


def test_free_steps_in_a_circle_do_not_pass_for_a_way_to_the_goal():
    moves = {"a": [[(1.0, 0.0, "b", 0)]], "b": [[(1.0, 0.0, "a", 0)], [(0.5, 3.0, "goal", 0), (0.5, 3.0, "a", 0)]]}
    graph = Graph("a", "goal".__eq__, moves.__getitem__, 100)
    solution = graph.solve(1000)
    assert (solution.values[0], graph.expected_seconds(solution.values, 1000)) == near(6, 6)


@pytest.mark.slow
def test_a_comparison_on_model_has_regrets(cli, write):
    text = "name: m\nuses: [packing]\nworld: {objects: {Part: [a, b]}}\ngoal: all(packed(p) for p in Part)\n"
    path = write("m.yaml", text + "faults: {throw: 0.9, slide: 0.2}\nhand: [do: lay]")
    options = ["--selectors", "hand,adaptive", "--backend", "model", "--training-seeds", 1, "--workers", 1, "--json"]
    hand, adaptive = json.loads(cli("compare", path, "--plugin", PACKING, *options).stdout)["results"]
    assert (hand["regret"], hand["best_seconds"], adaptive["regret"]) == near(1.4, 5, 0)
