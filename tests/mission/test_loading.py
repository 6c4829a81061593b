import unicodedata

import fuzz
import pytest

import errandry

MISTAKES = [
    ("tree:\n  sequence:\n    - work\n    - wrok", 4, "did you mean 'work'"),
    ("tree:\n  seqence: [work]", 2, "did you mean 'sequence'"),
    ("tree:\n  work:\n    tiks: 3", 3, "did you mean 'ticks'"),
    ("tree:\n  mark: {thing: sw}", 2, "did you mean 'saw'"),
    ("tree:\n  mark: {thing: shelf}", 2, "'shelf' is a Place, not a Thing"),
    ("tree:\n  mark: a", 2, "write mark: {thing: ...}"),
    ("tree:\n  work: {ticks: many}", 2, "`ticks` should be a whole number"),
    ("tree:\n  work: {ticks: '3'}", 2, "`ticks` should be a whole number"),
    ("tree:\n  retry:\n    times: true\n    do: work", 3, "`times` should be a whole number"),
    ("tree:\n  retry:\n    tims: 3\n    do: work", 3, "did you mean 'times'"),
    ("tree:\n  retry:\n    times: 0\n    do: work", 3, "greater than or equal to 1"),
    ("tree:\n  retry: {times: 2}", 2, "needs the key 'do'"),
    ("tree:\n  retry:\n  times: 2", 3, "unexpected key 'times' beside 'retry'"),
    ("tree:\n  timeout: {seconds: 1:30, do: work}", 2, "`seconds` should be a number"),
    ("tree:\n  timeout: {seconds: 1e-9, do: work}", 2, "greater than or equal to 0.001"),
    ("tree: work\nsuites: [a]", 2, "`suites` should be a mapping"),
    ("tree: work\nscript:\n  - for_each: {t: Thing, do: []}", 3, "write for_each"),
    ("tree: {include: .}", 1, "not a plain file"),
    ("x: &x " + "a" * 100_000 + "\ntree: [" + "*x, " * 200 + "]", 2, "aliases are expanded"),
    ("tree:\n  - work", 1, "put a list under `sequence:`"),
    ("tree:\n  sequence: []", 2, "at least 1 item"),
    ("tree: work\ntree: use", 2, "duplicate key 'tree'"),
    ("tree: work\ngaol: ready()", 2, "did you mean 'goal'"),
    ("tree: work\nlimits:\n  skils: 3", 3, "did you mean 'skills'"),
    ("tree: work\nlimits: {skills: 0}", 2, "more than 0"),
    ("tree: work\nfaults: {wrok: 0.1}", 2, "did you mean 'work'"),
    ("tree: work\nfaults: {work: 10}", 2, "less than or equal to 1"),
    ("tree: work\nselector: hnd", 2, "did you mean 'hand'"),
    ("tree: work\nhand:\n  - do: work\n    iff: ready()", 4, "did you mean 'if'"),
    ("tree: work\nscript:\n  - wrok", 3, "did you mean 'work'"),
    ("tree: lie_down", 1, "is in plugin 'sorting'"),
    ("tree: {check: stored(a, shelf)}", 1, "quote the condition"),
    ("tree: work\nworld:\n  facts: [stored(a, shelf)]", 3, "quote the condition"),
    ("tree: work\nworld:\n  facts: [not ready()]", 3, "not a single fact"),
    ("tree: work\nworld:\n  objects: {Thng: [a]}", 3, "did you mean 'Thing'"),
    ("tree: work\nworld:\n  objects: {Thing: [a, a]}", 3, "already a Thing named 'a'"),
    ("tree: work\nworld:\n  objects: {Thing: [101]}", 3, "put it in quotes"),
    ("tree: work\nworld:\n  scene: door_lane\n  cubs: 3", 4, "did you mean 'cubes'"),
    ("tree: work\nworld:\n  scene: door_lane\n  door: ajar", 4, "'latch', 'free' or 'locked'"),
    ("tree:\n\tsequence: [work]", 2, "not tabs"),
    ("tree: !!python/object/apply:os.system [x]", 1, "tags"),
    ("tree: &loop {sequence: [*loop]}", 1, "no finished anchor"),
    ("tree: {include: absent.yaml}", 1, "cannot include"),
    ("tree: {include: test.yaml}", 1, "include cycle: test.yaml -> test.yaml"),
    ("description: nothing to do", 1, "needs a `tree` or a `goal`"),
    ("tree: " + "[" * 200, 1, "nests more than"),
]


@pytest.mark.parametrize(("text", "line", "cause"), MISTAKES, ids=[cause for _, _, cause in MISTAKES])
def test_a_mistake_gets_its_line_and_cause(mission, text, line, cause):
    with pytest.raises(errandry.InputError) as caught:
        mission(text)
    assert f"test.yaml:{line}: " in str(caught.value)
    assert cause in str(caught.value)


def test_an_include_cycle_is_reported_where_it_closes(mission, write):
    write("a.yaml", "tree: {include: b.yaml}")
    write("b.yaml", "\ntree: {include: a.yaml}")
    with pytest.raises(errandry.InputError, match=r"b\.yaml:2: include cycle: test.yaml -> a.yaml -> b.yaml -> a.yaml"):
        mission("tree: {include: a.yaml}")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_may_be_saved_apart_from_their_letters(write, form):
    plugin = write(
        "cafe.py",
        """
        from errandry import Failed, Object, skill
        class Pâté(Object): ...
        @skill
        def goûte(robot, pâté: Pâté): ...
        @skill
        def brûle(robot): raise Failed("brûlé")
        """,
    )
    text = """
        name: m
        uses: [cafe]
        world: {objects: {Pâté: [crème]}}
        suites: {été: {set: {tree.recover.times: 2}}}
        tree: {recover: {do: brûle, on: {brûlé: {for_each: {é: Pâté, do: {goûte: {pâté: é}}}}}}}
    """
    path = write("m.yaml", unicodedata.normalize(form, text))
    setting = unicodedata.normalize("NFD", "world.objects.Pâté=[frisée]")
    steps = errandry.run(errandry.load(path, [plugin], [setting], "été")).steps
    assert [(step.skill, step.args) for step in steps] == [("brûle", {}), ("goûte", {"pâté": "frisée"}), ("brûle", {})]


def test_what_an_include_leaves_unused_is_reported(mission, write):
    write("part.yaml", "tree: {work: {ticks: n}}\nlimits: {seconds: 5}")
    (warning,) = errandry.check(mission("tree: {include: {file: part.yaml, with: {n: 2}}}"))
    assert (warning.kind, warning.where.line) == ("not_included", 2)
    with pytest.raises(errandry.InputError, match="does not use the argument 'label'"):
        mission("tree: {include: {file: part.yaml, with: {n: 2, label: x}}}")


def test_a_setting_for_shaping_reaches_a_node_with_its_own_learning(mission):
    loaded = mission("tree: {achieve: ready(), learning: {shaping: naive}}", **{"learning.shaping": "none"})
    assert loaded.program().tasks[0].learning.data == {"shaping": "none"}


@pytest.mark.parametrize("part", fuzz.PARTS)
def test_fuzzed_input_works_or_is_refused(part):
    counts, faults, _ = fuzz.fuzz(part, range(150))
    assert faults == {}
    assert min(counts["accepted"], counts["refused"]) > 30


def test_settings_change_keys_and_list_items_and_are_blamed_for_their_mistakes():
    assert errandry.load("sorting", settings=["world.cubes=7", "script.0=stand_up"]).scene.cubes == 7
    with pytest.raises(errandry.InputError, match=r"--set world.cubs: unknown key 'cubs'; did you mean 'cubes'"):
        errandry.load("sorting", settings=["world.cubs=7"])
