from collections import Counter

import pytest

import errandry
from tests.support.runs import calls, trace

ALL_MARKED = "goal: all(marked(t) for t in Thing)\n"


def test_hand_takes_the_first_rule_that_holds_and_can_start(play):
    run = play(ALL_MARKED + "hand: [{do: use, if: marked(a)}, {for: {t: Tool}, do: {mark: {thing: t}}}, {do: mark}]")
    assert [name for name, _ in trace(run)] == ["mark(saw)", "mark(a)", "mark(bb)"]
    assert [child.name for child in run.root.children] == ["mark(saw)", "mark", "mark"]


def test_achieve_fails_with_the_selectors_reason(play):
    reason = play(ALL_MARKED + "hand: [{do: {mark: {thing: a}}}]").result.reason
    assert "cannot achieve marked(bb), marked(saw): no hand rule applies" in reason


def test_achieve_gives_up_on_a_call_that_keeps_failing(play):
    result = play("goal: ready()\nhand: [{do: {work: {then: locked}}}]").result
    assert len(result.steps) == 10
    assert "locked" in result.reason


def test_a_script_retries_a_failure_and_stops_at_a_refusal(play):
    assert [outcome for _, outcome in trace(play("goal: ready()\nscript: [flaky, use, prepare]"))] == [
        "failed",
        "succeeded",
        "refused",
    ]


def test_a_script_keeps_its_place_when_its_node_is_entered_again(play):
    run = play("""
        tree:
          recover:
            do:
              achieve: marked(a)
              script: [work, use, mark]
            on: {refused: prepare}
    """)
    assert [name for name, _ in trace(run)] == ["work", "use", "prepare", "use", "mark(a)"]


def test_two_nodes_go_on_through_the_missions_script(play):
    run = play("script: [prepare, mark]\ntree: {sequence: [{achieve: ready()}, {achieve: marked(a)}]}")
    assert [name for name, _ in trace(run)] == ["prepare", "mark(a)"]


def test_the_option_overrides_the_missions_selector_but_not_a_nodes_own(play):
    text = """
        selector: random
        script: [{work: {label: scripted}}, prepare]
        hand: [{do: mark}]
        tree: {sequence: [{achieve: ready()}, {achieve: marked(a), selector: hand}]}
    """
    assert [name for name, _ in trace(play(text, selector="script"))] == ["work(scripted)", "prepare", "mark(a)"]


def test_random_is_seeded_and_favours_no_call(mission):
    loaded = mission(ALL_MARKED)
    first, again = (errandry.run(loaded, selector="random", backend="model", seed=1) for _ in range(2))
    assert (first.success, calls(first)) == (True, calls(again))
    loaded = mission("world: {objects: {Thing: [a]}}\ngoal: marked(a)\nlimits: {skills: 1}")
    model = loaded.program().model
    possible = [str(action) for action in model.actions if action.requires.holds(model.start)]
    runs = [errandry.run(loaded, selector="random", backend="model", seed=seed) for seed in range(30 * len(possible))]
    assert Counter(calls(run)[0] for run in runs) == pytest.approx(dict.fromkeys(possible, 30), abs=15)


def test_a_selector_without_its_section_is_bad_input(mission):
    with pytest.raises(errandry.InputError, match=r"test\.yaml:1: the script selector needs"):
        errandry.Execution(mission(ALL_MARKED), selector="script")
