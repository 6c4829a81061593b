"""Plugins as they are installed: a module and a dist-info folder on the path."""

import json
import sys

import pytest

import errandry

WAVE = "from errandry import skill\n\n@skill\ndef wave(robot): ...\n"


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "site")
    modules = []

    def install(package, plugin, source):
        write(f"site/{package}.py", source)
        write(f"site/{package}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        write(f"site/{package}-1.0.dist-info/entry_points.txt", f"[errandry]\n{plugin} = {package}\n")
        monkeypatch.syspath_prepend(tmp_path / "site")
        modules.append(package)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def _mission(write, uses, tree="wave"):
    return write("m.yaml", f"name: m\nuses: [{uses}]\ntree: {tree}")


def test_an_installed_plugin_runs(install, write):
    install("acme", "waving", WAVE)
    assert errandry.run(_mission(write, "waving")).success


def test_two_packages_with_one_plugin_name_are_both_named(install, write):
    install("acme", "waving", WAVE)
    install("zenith", "waving", WAVE)
    with pytest.raises(errandry.InputError, match=r"m\.yaml:2: .*package acme.*package zenith"):
        errandry.load(_mission(write, "waving"))
    assert errandry.run("sorting", backend="model").success


def test_two_skills_with_one_name_clash_only_in_a_mission_that_uses_both(install, write):
    install("acme", "one", WAVE)
    install("zenith", "two", WAVE)
    assert errandry.run(_mission(write, "two")).success
    with pytest.raises(errandry.InputError, match=r"skill name 'wave' .*package acme.*package zenith"):
        errandry.load(_mission(write, "one, two"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("import errandry\n@errandry.hook\ndef register_selector(): ...", "did you mean 'register_selectors'"),
        ("def register_scenes():\n    return 1 / 0", "ZeroDivisionError"),
        ("from errandry import skill\n@skill\ndef go(robot, place): ...", "neither an object's type nor a default"),
        ("from errandry import skill\n@skill(cost=-1)\ndef go(robot): ...", "0 or more"),
        ("from errandry import predicate\n@predicate\ndef charge(robot) -> float: ...", "returns a number"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_others_load(install, write, source, cause):
    install("acme", "a_broken_one", source)
    install("zenith", "waving", WAVE)
    (problem,) = errandry.Registry().problems
    assert "package acme" in problem
    assert cause in problem
    assert errandry.run(_mission(write, "waving")).success
    with pytest.raises(errandry.InputError, match="is broken"):
        errandry.load(_mission(write, "a_broken_one"))


def test_a_mistake_in_a_skills_condition_points_at_the_skill(write):
    plugin = write("mine.py", "from errandry import skill\n\n@skill(requires='redy()')\ndef wave(robot): ...")
    with pytest.raises(errandry.InputError, match=r"mine\.py:3: in `requires` of skill 'wave': unknown predicate"):
        errandry.load(_mission(write, "mine"), [plugin])


@pytest.mark.slow
def test_a_plugin_adds_a_selector_a_node_and_a_command(install, write, cli, tmp_path):
    source = """
        from py_trees.decorators import Inverter
        from errandry import Choice, Selector, belief, hook, skill
        from errandry.mission.compiler import NodeKind
        from errandry.mission.sections import NodeText

        @belief
        def done(): ...

        @skill(effects="done()")
        def finish(robot):
            print("noise")

        class Last(Selector):
            def choose(self, situation):
                return Choice(situation.applicable[-1], "the last")

        def invert(compiler, entry, value):
            child = compiler.node(entry)
            return lambda context: Inverter("invert", child(context))

        @hook
        def register_selectors():
            return {"last": lambda task, episode: Last()}

        @hook
        def register_nodes():
            return {"invert": NodeKind(NodeText, invert)}

        @hook
        def register_commands(app):
            app.command("hello")(lambda: print("hello"))
    """
    install("acme", "extras", source)
    path = _mission(write, "extras", "{sequence: [{invert: {check: done()}}, {achieve: done()}]}")
    done = cli("run", path, "--selector", "last", "--json", PYTHONPATH=str(tmp_path / "site"))
    assert json.loads(done.stdout)["steps"][0]["why"] == "the last"
    assert cli("hello", PYTHONPATH=str(tmp_path / "site")).stdout == "hello\n"


@pytest.mark.parametrize(("status", "success"), [("Status.SUCCESS", True), ("None", False)])
def test_a_py_trees_behaviour_gets_its_whole_lifecycle_and_must_give_a_status(write, capsys, status, success):
    source = f"""
        from py_trees.behaviour import Behaviour
        from py_trees.common import Status
        from errandry.mission.compiler import NodeKind

        class Own(Behaviour):
            def setup(self): print("setup")
            def shutdown(self): print("shutdown")
            def update(self): return {status}

        def register_nodes():
            return {{"own": NodeKind(str, lambda compiler, entry, name: lambda context: Own(name))}}
    """
    mission = _mission(write, "lifecycle", "{retry: {times: 2, do: {own: mine}}}")
    result = errandry.run(errandry.load(mission, [write("lifecycle.py", source)]))
    assert result.success == success
    assert success or "the node 'mine' gave no py_trees Status" in result.reason
    assert [line for line in capsys.readouterr().out.split() if line in ("setup", "shutdown")] == ["setup", "shutdown"]


def test_robot_options_are_a_dict_of_plain_values(own):
    code = """
    def check_robot(options): ...

    def make_robot(hardware, options):
        robot = Robot(hardware)
        robot.options = options
        return robot
    """
    mission = own(code, "robot: {speed: 2, debug: false, arm: {joints: [a]}}\ngoal: true")
    for _ in range(2):
        execution = errandry.Execution(mission)
        execution.run()
        options = execution.context.backend.robot.options
        assert options == {"speed": 2, "debug": False, "arm": {"joints": ["a"]}}
        assert options.where("speed").line == 3
        options["arm"]["joints"].clear()
