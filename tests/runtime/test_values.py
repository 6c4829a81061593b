"""Saved values, and objects that skills discover."""

import json

import pytest

import errandry
from errandry.testing import Returns
from tests.support.paths import PACKER
from tests.support.runs import calls, crash

MEASURE = "{measure: {part: gear}, save: r}"


@pytest.fixture
def cell(write):
    def cell(*nodes, more=""):
        world = "world: {objects: {Part: [gear], Bin: [left, right]}}"
        text = f"name: m\nuses: [packer]\n{world}\n{more}\ntree:\n  sequence:\n" + "".join(f"  - {n}\n" for n in nodes)
        return errandry.load(write("m.yaml", text), [PACKER])

    return cell


def finish(mission, **options):
    execution = errandry.Execution(mission, **options)
    result = execution.run()
    assert result.success, result.reason
    return result, execution.context.backend.robot


def test_a_saved_value_reaches_arguments_conditions_goals_and_includes(cell, write):
    write("part.yaml", "tree: {grip: {part: gear, width: w}}")
    mission = cell(
        MEASURE,
        "grip: {part: gear, width: r.width, label: r.colour, reading: r}",
        "check: r.is_good and r.width > 0.03 and r.colour == 'red' and r.bin != left and r.pose[2] == 2",
        "achieve: used(r.bin)",
        "use: {bin: r.bin}",
        "include: {file: part.yaml, with: {w: r.width}}",
        more="goal: used(r.bin)",
    )
    result, robot = finish(mission)
    assert robot.log == [("gear", 0.04, "red", 3.0), ("gear", 0.04, "", None)]
    assert calls(result)[2:4] == ["use(right)"] * 2
    value = json.loads(json.dumps(result.to_json()))["steps"][0]["value"]
    assert value == {"width": 0.04, "colour": "red", "is_good": True, "bin": "right", "pose": [0, 1, 2]}


def test_a_guard_and_a_count_follow_the_latest_value(cell):
    loop = "{guard: {while: n.packed < 3, do: {forever: {sequence: [pack, {tally: , save: n}]}}}}"
    mission = cell("scan", "{tally: , save: n}", f"invert: {loop}", "repeat: {times: n.packed, do: {use: {bin: left}}}")
    assert [step.skill for step in finish(mission)[0].steps if step.skill != "tally"][1:] == ["pack"] * 3 + ["use"] * 3


def test_values_belong_to_the_run(cell):
    mission = cell(f"fallback: [{{sequence: [check: scanned(), {MEASURE}]}}, use]", "check: r.width > 0")
    assert "'r' has no value, since no call has saved it yet" in errandry.run(mission).reason


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (["grip: {width: r.width}", MEASURE], "no node above this one saves 'r'"),
        (["check: r.width > 0", MEASURE], "no node above this one saves 'r'"),
        ([MEASURE, "grip: {width: r.widht}"], "did you mean 'width'"),
        ([MEASURE, "grip: {width: q.width}"], "those save r"),
        ([MEASURE, "grip: {width: r.colour}"], "'r.colour' is a str, not what `width` takes"),
        ([MEASURE, "grip: {part: r.bin}"], "'r.bin' is a Bin, not a Part"),
        ([MEASURE, "check: r.width"], "'r.width' is a float, not a condition"),
        ([MEASURE, "check: r > 3"], "'r' is a Reading, not a number"),
        ([MEASURE, "check: r.__class__ == 1"], "is private"),
        (["{pack: , save: r}"], "annotated to return nothing"),
        (["{tally: , save: gear}"], "already stands for an object"),
        (["{tally: , save: my value}"], "`save` takes a name"),
    ],
)
def test_names_and_types_are_checked_before_the_robot_moves(cell, nodes, message):
    with pytest.raises(errandry.InputError) as error:
        cell(*nodes)
    assert (message in error.value.cause, bool(error.value.where.line)) == (True, True), error.value


@pytest.mark.parametrize(
    ("node", "reason"),
    [("grip: {width: n.names}", "should be a valid number"), ("check: n.pakced > 0", "has no 'pakced'")],
)
def test_what_annotations_cannot_tell_fails_its_node(cell, node, reason):
    mission = cell("{tally: , save: n}", node)
    assert reason in errandry.run(mission).reason
    handled = cell("{tally: , save: n}", f"recover: {{do: {{{node}}}, on: {{value: use}}, times: 2}}")
    assert "use(left)" in calls(errandry.run(handled))


def test_a_dry_run_lets_options_pass_and_a_test_can_force_a_value(cell, force_outcomes):
    assert errandry.run(cell(MEASURE, "grip: {width: r.width}"), backend="model").success
    mission = cell(MEASURE, "use: {bin: r.bin}")
    assert "no skill's body runs on this backend" in errandry.run(mission, backend="model").reason
    assert calls(force_outcomes(mission, {"measure": Returns({"bin": "left"})}))[-1] == "use(left)"


ALL = "all(packed(p) for p in Part if seen(p))"


@pytest.mark.parametrize(
    ("node", "more"),
    [
        (f"achieve: {ALL}", ""),
        (f"achieve: {ALL}", "hand: [{for: {p: Part}, do: {pack: {part: p}}}]"),
        (f"achieve: {ALL}", "selector: random"),
        ("for_each: {p: Part, do: {fallback: [check: packed(p), pack: {part: p}]}}", ""),
        ("for_each: {p: Part, do: {achieve: packed(p)}}", ""),
    ],
)
def test_every_discovered_object_is_covered(cell, node, more):
    mission = cell("scan", node, "scan", node, "check: count(Part) == 6", more=f"goal: {ALL}\n{more}")
    for _ in range(2):
        assert sorted(finish(mission)[1].boxed) == ["a", "b", "c", "d", "e", "gear"]


@pytest.mark.parametrize("guidance", ["", "script: [scan, for_each: {p: Part, do: [pack: {part: p}]}]"])
def test_one_achieve_scans_and_then_packs_what_it_found(cell, guidance):
    result, _ = finish(cell(f"achieve: scanned() and {ALL}", more=guidance))
    assert sorted(calls(result)) == ["pack(a)", "pack(b)", "pack(c)", "pack(gear)", "scan"]


def test_the_goal_is_judged_on_the_discovered_objects(cell):
    assert "packed(a)" in errandry.run(cell("scan", "pack", more=f"goal: {ALL}")).reason


def test_a_call_goes_on_while_another_discovers(cell):
    result, _ = finish(cell("parallel: [watch, scan]", "check: count(seen(p) for p in Part) == 4 and used(left)"))
    assert [step.outcome for step in result.steps] == ["succeeded"] * 2


def test_forgotten_objects_leave_the_world(cell):
    mission = cell("scan", "pack: {part: gear}", "pack", "forget: {p: Part, if: packed(p)}", "check: count(Part) == 3")
    assert sorted(each for each in finish(mission)[0].facts if "seen" in each) == ["seen(b)", "seen(c)", "seen(gear)"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [("return [3]", "must return names"), ("return ['shelf']", "which is a Place"), ("yield 'a'", "return the names")],
)
def test_discovering_wrongly_is_a_mistake(own, body, reason):
    code = f"class Part(Object): ...\nclass Place(Object): ...\n@skill(discovers=Part)\ndef scan(robot): {body}"
    (step,) = errandry.run(own(code, "world: {objects: {Place: [shelf]}}\ntree: scan")).steps
    assert (step.codes[0], reason in step.reason) == ("mistake", True)


def test_rules_over_objects_that_are_still_to_come_are_checked(write):
    text = "name: m\nuses: [packer]\ngoal: scanned()\nhand: [{for: {p: Part}, do: {pack: {prat: p}}}]"
    with pytest.raises(errandry.InputError, match="did you mean 'part'"):
        errandry.load(write("m.yaml", text), [PACKER])


def test_check_does_not_take_a_type_that_is_still_empty_for_a_fault(write):
    text = "name: m\nuses: [packer]\nworld: {objects: {Bin: [b]}}\ngoal: any(packed(p) for p in Part)"
    assert errandry.check(errandry.load(write("m.yaml", text), [PACKER])) == []


@pytest.mark.parametrize("steps", range(1, 10))
def test_values_objects_and_readings_come_back_after_a_crash(cell, tmp_path, steps):
    each = "for_each: {p: Part, do: {sequence: [pack: {part: p}, grip: {part: p, reading: r}]}}"
    mission = cell(MEASURE, "scan", f"guard: {{while: heat() < 99, do: {{{each}}}}}", "scan", "check: count(Part) == 6")
    whole, robot = finish(mission)
    record = tmp_path / "record"
    copy = crash(errandry.Execution(mission, record=record), record, lambda context: len(context.steps) > steps)
    resumed = errandry.resume(copy)
    result = resumed.run()
    assert [step.to_json() for step in result.steps] == [step.to_json() for step in whole.steps]
    assert (resumed.context.backend.robot.log, result.values) == (robot.log, whole.values)


def test_the_test_kit_follows_a_discovery(cell, check_effects):
    assert check_effects(cell("scan"), "scan").gained == {"scanned()", "seen(gear)", "seen(a)", "seen(b)", "seen(c)"}
    assert check_effects(cell("scan"), {"pack": {"part": "b"}}, after=["scan"]).gained == {"packed(b)"}
