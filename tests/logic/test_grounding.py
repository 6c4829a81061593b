"""Grounding by reachability, and finding what can start, against trying every choice of objects."""

import itertools
import random

import pytest
from hypothesis import given, strategies as st

import errandry
from errandry.logic.matching import Matcher

HEAD = """
class Place(Object): ...
class Dock(Place): ...
@belief
def road(a: Place, b: Place): ...
@belief
def flat(a: Place): ...
@belief
def at(a: Place): ...
@belief
def seen(a: Place, b: Place): ...
@belief
def charged(d: Dock): ...
@predicate
def wet(robot, a: Place): return False
"""
CONDITIONS = [
    *(
        "at(a)",
        "not at(b)",
        "road(a, b)",
        "not road(b, a)",
        "road(a, a)",
        "road(p0, b)",
        "a != b",
        "a == p1",
        "flat(b)",
    ),
    *(
        "seen(b, a)",
        "seen(a, a)",
        "wet(a)",
        "(road(a, b) or road(b, a))",
        "(flat(a) or at(b))",
        "not (flat(a) and at(a))",
    ),
    *("any(road(a, c) and road(c, b) for c in Place)", "any(at(a) and flat(a) for a in Place)"),
    *("all(at(c) for c in Place if road(c, b))", "count(seen(a, c) for c in Place if flat(c)) < 2"),
    *("any(charged(d) for d in Dock if road(a, d))", "not all(road(a, c) or c == b for c in Dock)"),
]
EFFECTS = [
    *("at(b)", "not at(a)", "seen(a, b)", "seen(p2, a)", "all(seen(c, b) for c in Place if road(a, c))"),
    *("(at(a) if seen(a, b) else seen(b, b))", "all(seen(a, b) for a in Dock if at(a))"),
    "all(charged(d) for d in Dock if d == a)",
]
PLACES = ["p0", "p1", "p2", "p3"]


def _random_mission(own, rng):
    code = HEAD
    for number in range(3):
        requires, effects = (" and ".join(rng.sample(each, rng.randint(1, 3))) for each in (CONDITIONS, EFFECTS))
        code += f"@skill(requires={requires!r}, effects={effects!r})\n"
        code += f"def s{number}(robot, a: Place, b: {rng.choice(['Place', 'Dock'])}): ...\n"
    facts = [f"road({a}, {b})" for a, b in itertools.product(PLACES, PLACES) if rng.random() < 0.4]
    facts += [f"flat({a})" for a in rng.sample(PLACES, 2)] + [f"at({rng.choice(PLACES)})"]
    return own(code, f"world: {{objects: {{Place: [p0, p1], Dock: [p2, p3]}}, facts: {facts}}}\ngoal: at(p3)")


@pytest.mark.parametrize("few", [0, 200])
def test_no_action_that_can_start_is_left_out(own, monkeypatch, few):
    monkeypatch.setattr("errandry.logic.reachability._FEW", few or 1)
    monkeypatch.setattr("errandry.logic.matching._FEW", few)
    left_out = 0
    for seed in range(40):
        rng = random.Random(seed)
        model = _random_mission(own, rng).program().model
        width, plain = len(model.facts.listed), model.grounder.overruled(lambda _, value: value)
        calls = {
            (name, objects): (plain.formula(each.requires, each.bind(objects)), each.bind(objects), each.effects)
            for name, each in model.operators.items()
            for objects in itertools.product(*map(model.vocabulary.members, each.skill.parameters.values()))
        }
        left_out += len(calls) - len(model.actions)
        state = model.start
        for _ in range(25):
            state = state & ~model.facts.observed | rng.getrandbits(width) & model.facts.observed
            able = model.applicable(state)
            assert [each.ground[:2] for each in able] == [call for call in calls if calls[call][0].holds(state)], seed
            assert [each for each in model.actions if each.ground.precondition().holds(state)] == able, seed
            if able:
                _, binding, effects = calls[(action := rng.choice(able)).ground[:2]]
                state, before = plain.effect(effects, binding).apply(state), state
                assert action.apply(before) == action.ground.effect().apply(before) == state, seed
    assert left_out > 500


@given(
    st.lists(st.tuples(*[st.lists(st.integers(0, 7), max_size=3)] * 2), min_size=60, max_size=90), st.integers(0, 255)
)
def test_the_matcher_misses_nothing(conjunctions, state):
    holding = [
        number
        for number, (true, false) in enumerate(conjunctions)
        if all(state >> fact & 1 for fact in true) and not any(state >> fact & 1 for fact in false)
    ]
    assert [number for number in Matcher(conjunctions)(state, state) if number in holding] == holding


def test_the_matcher_tries_little_besides():
    matcher = Matcher(
        [([0, 1 + place, 200 + 100 * place + parcel], []) for place in range(100) for parcel in range(100)]
    )
    assert matcher(state := 1 | 1 << 8 | 1 << 905 | 1 << 5000, state) == [705]


def _ladder(own, rungs, tree):
    code = """
        class Rung(Object): ...
        @belief
        def on(a: Rung): ...
        @belief
        def above(a: Rung, b: Rung): ...
        @belief
        def holds(a: Rung): ...
        @skill(requires="on(a) and above(b, a)", effects="on(b) and not on(a) and holds(a)")
        def climb(robot, a: Rung, b: Rung): ...
        @skill(requires="on(a) and holds(b) and holds(c)", effects="not holds(b)")
        def swap(robot, a: Rung, b: Rung, c: Rung): ...
    """
    world = {
        "objects": {"Rung": [f"r{n}" for n in range(rungs)]},
        "facts": ["on(r0)", "above(r1, r0)", "above(r2, r1)"],
    }
    return own(code, f"world: {world}\ntree: {tree}")


def test_limits_count_what_can_start(own):
    assert len(_ladder(own, 500, "climb").program().model.actions) == 2 + 3 * 2 * 2


def test_a_call_that_can_never_start_is_refused_with_its_reason(own):
    result = errandry.run(_ladder(own, 5, "{swap: {a: r0, b: r4, c: r4}}"), backend="model")
    assert result.steps[0].reason == "requires holds(r4), holds(r4)"


def test_a_refusal_takes_its_example_from_what_the_fixed_facts_allow(own):
    mission = _ladder(own, 5, "climb")
    lost = errandry.load(mission.path, mission.registry, {"world.facts": ["above(r3, r2)"]})
    assert errandry.run(lost, backend="model").steps[0].reason == "no objects fit; climb(r2, r3) requires on(r2)"
