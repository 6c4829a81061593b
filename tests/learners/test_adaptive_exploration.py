"""Missions whose best policy a training finds only if it goes out of its way."""

import pytest

import errandry
from errandry_learners.adaptive import policy
from errandry_learners.adaptive.disagreements import disagreements
from errandry_learners.adaptive.model import read_model
from tests.support.paths import ATTIC, BAKERY, MOWER, ROADS
from tests.support.regrets import scored

pytestmark = pytest.mark.slow

SEEDS = range(10_001, 10_006)
TIPS = "all(raw(x) and not on_tray(x) for x in Loaf if on_tray(x))"
NEEDS_FLOUR = {"stack": {"chance": 0.5, "if": "not floured()", "effects": "not baked(loaf) and raw(loaf)"}}
ROADS_KM = {"ha": 4, "az": 4, "hb": 6, "bz": 6, "hc": 5, "cz": 5, "ab": 3, "zy": 3, "cy": 7}


@pytest.fixture
def load(write):
    def load(plugin, backend="model", **settings):
        return errandry.load(write("m.yaml", f"name: m\nuses: [{plugin.stem}]"), [plugin], settings, backend=backend)

    return load


@pytest.fixture
def bakery(load):
    def bakery(loaves, faults):
        names = [f"l{number}" for number in range(loaves)]
        facts = [*(f"raw({name})" for name in names), *(f"big({name})" for name in names[1::4])]
        world = {"objects": {"Loaf": names}, "facts": facts}
        return load(BAKERY, world=world, goal="all(shelved(x) for x in Loaf)", faults=faults)

    return bakery


@pytest.fixture
def train(tmp_path):
    return lambda mission, **how: errandry.train(mission, "adaptive", tmp_path / "model.json", **how).output.path


@pytest.mark.parametrize(
    "faults",
    [
        NEEDS_FLOUR,
        {"blast": {"chance": 0.3, "if": "big(loaf)", "effects": "not shaped(loaf)"}},
        {"stack": {"chance": 0.35, "effects": TIPS}},
    ],
    ids=["needs a preparation", "ruins some objects", "undoes what was done to others"],
)
def test_it_finds_how_to_use_a_skill_that(bakery, train, faults):
    model, large = train(bakery(2, faults)), bakery(5, faults)
    assert scored(large, "adaptive", model, SEEDS)[0] <= 0.03
    assert scored(large, "planner", seeds=SEEDS)[0] > 0.2


def test_it_finds_the_load_at_which_a_skill_fails(bakery, train):
    mission = bakery(3, {"carry": {"chance": 0.7, "if": "count(on_tray(x) for x in Loaf) >= 3", "effects": TIPS}})
    model = train(mission)
    assert scored(mission, "adaptive", model, SEEDS)[0] <= 0.03
    assert any("if count(on_tray(*))" in line for line in disagreements(read_model(model))["carry"])


def test_the_planner_too_prepares_for_a_skills_better_case(bakery, train, monkeypatch):
    model = train(bakery(2, NEEDS_FLOUR))
    monkeypatch.setattr(policy, "MAX_BRANCHES", 0)
    assert scored(bakery(5, NEEDS_FLOUR), "adaptive", model, SEEDS)[0] <= 0.03


@pytest.mark.parametrize(
    "fault",
    [
        {"chance": 0.3, "if": "not chains()", "effects": "stuck()"},
        {"chance": 0.2, "if": "muddy(b)", "effects": "not at(a)"},
        {"chance": 0.7, "if": "a == h and muddy(b) or a == c and b == z"},
    ],
    ids=["without chains", "a ditch", "two roads"],
)
def test_it_finds_a_way_round(load, train, fault):
    roads = [f"km({a}, {b}) == {km}" for ends, km in ROADS_KM.items() for a, b in (ends, ends[::-1])]
    world = {"objects": {"Town": list("habczy")}, "facts": ["at(h)", "muddy(a)", *roads]}
    mission = load(ROADS, world=world, goal="served(z) and served(y) and at(h)", faults={"go": fault})
    assert scored(mission, "adaptive", train(mission), SEEDS)[0] <= 0.03
    assert scored(mission, "planner", seeds=SEEDS)[0] > 0.1


def test_it_learns_a_habit_where_a_blind_search_would_not_pay(load, train):
    mission = load(ATTIC, world={"objects": {"Chest": list("abcde")}, "facts": ["key_in(d)"]}, goal="out()")
    blind, trained = (
        errandry.run(mission, selector="adaptive", backend="model", model=each) for each in (None, train(mission))
    )
    assert list(map(str, blind.steps)) == ["pick_lock"]
    assert list(map(str, trained.steps)) == ["rummage(d)", "unlock(d)"]


def test_a_skill_that_never_works_takes_few_calls_to_learn(tmp_path):
    mission = errandry.load("fetch_mug", suite="wrong_model", backend="model")
    calls = {
        name: errandry.train(mission, name, tmp_path / name).to_json()["skill_calls"] for name in ("q", "adaptive")
    }
    assert calls["adaptive"] <= calls["q"] / 10


@pytest.fixture
def mowing(load):
    world = {"objects": {"Lawn": list("abcdefgh")}}
    return lambda appetite: load(
        MOWER, "bare", world=world, goal="all(mown(x) for x in Lawn)", robot={"appetite": appetite}
    )


def test_it_charges_in_time_where_a_skill_uses_more_than_it_says(mowing, train):
    assert not errandry.run(mowing(35), selector="planner").success
    assert errandry.run(mowing(35), selector="adaptive").success
    lines = disagreements(read_model(train(mowing(35), backend="bare", attempts=1)))["mow"]
    assert lines[-1] == "    uses 1.75 times the declared battery, give or take 0.00"
