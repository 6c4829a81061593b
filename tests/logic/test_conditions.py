import itertools

import pytest
from hypothesis import given, strategies as st

import errandry
from tests.support.missions import HEADER, WORLD

THINGS = ["a", "bb", "saw"]


@pytest.fixture(scope="module")
def model(tmp_path_factory, registry):
    path = tmp_path_factory.mktemp("model") / "model.yaml"
    path.write_text(f"{HEADER}{WORLD}tree: work")
    return errandry.load(path, registry).program().model


def _compound(inner):
    return st.builds(str.format, st.sampled_from(_FORMS), inner, inner)


_FORMS = [
    "not ({})",
    "({}) and ({})",
    "({}) or ({})",
    "all({} for x in Thing if ({}))",
    "any({} for y in Thing if ({}))",
    "count({} for x in Thing) * 2 >= 1 + count({} for y in Tool)",
    "({}) + ({}) == 1",
    "({}) if lit() else ({})",
]
_ATOMS = st.sampled_from(["marked(x)", "marked(y)", "marked(a)", "ready()", "lit()", "x == y", "x != saw", "True"])


@given(st.recursive(_ATOMS, _compound, max_leaves=8))
def test_a_compiled_condition_agrees_with_python(model, text):
    objects = model.vocabulary.objects
    condition = model.condition(text, {"x": objects["a"], "y": objects["bb"]})
    reread = model.condition(str(condition))
    facts = [f"marked({thing})" for thing in THINGS] + ["ready()", "lit()"]
    for values in itertools.product([False, True], repeat=len(facts)):
        true = set(itertools.compress(facts, values))
        names = {
            **dict(zip(THINGS, THINGS, strict=True)),
            **{"x": "a", "y": "bb", "Thing": THINGS, "Tool": ["saw"], "count": sum},
            "marked": lambda thing, true=true: f"marked({thing})" in true,
            "ready": lambda true=true: "ready()" in true,
            "lit": lambda true=true: "lit()" in true,
        }
        state = sum(model.condition(fact).support for fact in true)
        assert condition.holds(state) == reread.holds(state) == eval(text, names)
        assert bool(condition.lacking(state)) != condition.holds(state)


@given(st.text("abxy ()[],.=<!'\"\\\n#1-+*/", max_size=30) | st.text(max_size=10))
def test_any_text_compiles_or_is_refused_with_a_message(model, text):
    try:
        outcome = model.condition(text).holds(0)
    except errandry.InputError as error:
        outcome = bool(error.cause) or None
    assert outcome in (True, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("markd(a)", "did you mean 'marked'"),
        ("marked(sw)", "did you mean 'saw'"),
        ("marked(shelf)", "'shelf' is a Place, not a Thing"),
        ("marked(a, bb)", "takes 1 object"),
        ("ready", "write ready()"),
        ("all(marked(t) for t in Thng)", "did you mean 'Thing'"),
        ("count(marked(t) for t in Thing)", "is a number"),
        ("ready() > 0.5", "true or false"),
        ("ready(), lit()", "join conditions with 'and'"),
        ("__import__('os').system('true')", "not part of the condition language"),
        ("9 ** 9 ** 9 > 1", "not part of the condition language"),
        ("1 / 0 > 1", "divides by zero"),
        ("not " * 5000 + "ready()", "nest at most"),
        ("all(ready() " + " ".join(f"for t{n} in Thing" for n in range(30)) + ")", "at most 1,000,000 parts"),
        ("(lit() if " * 25 + "lit()" + " else ready())" * 25, "at most 1,000,000 parts"),
        ("0 < (" * 25 + "1" + ") + 0 < 2" * 25, "at most 1,000,000 parts"),
        ("ready()) or (lit()", "unmatched ')'"),
        ("0x" + "f" * 5000 + " > 1", "not part of the condition language"),
        ("all(marked(t) for t in Thing for t in Tool)", "bound twice"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(mission, text, cause):
    with pytest.raises(errandry.InputError) as caught:
        mission("tree: work").program().model.condition(text)
    assert cause in str(caught.value)


def test_a_comparison_or_its_negation_holds_when_a_divisor_comes_to_zero(mission):
    model = mission("tree: work").program().model
    share = "1 / count(marked(t) for t in Thing) > 0.5"
    assert [model.condition(text).holds(0) for text in (share, f"not {share}")] == [False, True]


def test_an_added_fact_wins_and_conditional_effects_look_at_the_state_before(mission):
    effects = "all(not marked(t) for t in Thing) and marked(a) and (not ready() if ready() else ready())"
    model = mission(f"tree: work\nfaults:\n  work:\n    chance: 1\n    effects: {effects}").program().model
    effect = next(action for action in model.actions if str(action) == "work").faults[0].effect
    once = effect.apply(model.condition("marked(saw)").support)
    assert sorted(model.facts.names(once)) == ["marked(a)", "ready()"]
    assert model.facts.names(effect.apply(once)) == ["marked(a)"]
