"""What a resumed run must not lose or do twice, and records of any size."""

import json
import sys
import tracemalloc
from pathlib import Path

import pytest
from py_trees.blackboard import Blackboard

import errandry
from errandry.records.journal import read_journal
from errandry.viewer import page
from tests.support.runs import crash

SKILLS = """
    @skill
    def step(robot, seconds: float = 1):
        yield from robot.wait(seconds)
"""


@pytest.fixture
def killed(tmp_path):
    """Give the record of a run that was killed at a time, or the record of that one resumed and killed again."""

    def killed(mission, seconds, **options):
        is_new = isinstance(mission, errandry.Mission)
        record = tmp_path / "record" if is_new else mission
        execution = errandry.Execution(mission, record=record, **options) if is_new else errandry.resume(record)
        return crash(execution, record, lambda context: context.time >= seconds)

    return killed


def plugin():
    return sys.modules["errandry_plugin_own"]


STATE = """
    import collections, dataclasses, datetime, decimal, enum, fractions, http, pathlib, threading, types, uuid, zoneinfo
    import numpy as np

    @dataclasses.dataclass
    class Dose:
        due: datetime.date

    class Light(enum.Flag):
        RED = 1
        GREEN = 2

    class Slotted:
        __slots__ = ("x",)

    def make():
        return {}

    def save_state():
        return {{"value": make()}}

    def restore_state(state):
        global restored
        restored = state["value"]
"""


@pytest.mark.parametrize(
    "value",
    [
        "[datetime.date(2027, 1, 2), datetime.time(3, 4), datetime.timedelta(-1, 2, 3)]",
        "uuid.UUID(int=5), range(1, 9, 2)",
        "datetime.datetime(2027, 1, 2, 3, tzinfo=zoneinfo.ZoneInfo('Europe/Paris')), datetime.datetime(2027, 1, 2)",
        "decimal.Decimal('1.50'), fractions.Fraction(1, 3), pathlib.Path('map.pgm'), bytearray(b'ab'), 10**30, -1e999",
        "collections.Counter(a=2), collections.OrderedDict(b=1), collections.defaultdict(list, c=[1])",
        "Dose(datetime.date(2027, 1, 2)), Light.RED | Light.GREEN, types.SimpleNamespace(x={1: b'y'}), np.float32(2)",
        "(ring := [1], ring.append({'back': ring}))",
    ],
)
def test_what_save_state_gives_comes_back_as_it_was(own, killed, value):
    record = killed(own(SKILLS + STATE.format(value), "tree: {sequence: [step, step]}"), 1.5)
    assert errandry.resume(record).run().success
    assert repr(plugin().restored) == repr(plugin().make())


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("[threading.Lock()]", "lock"),
        ("Dose(print)", "builtin_function_or_method"),
        ("http.HTTPStatus.OK", "HTTPStatus"),
        ("Slotted()", "Slotted"),
        ("collections.defaultdict(lambda: 1)", "defaultdict"),
        ("collections.namedtuple('Pair', 'a b', module='other')(1, 2)", "Pair"),
        ("np.ma.masked_array([1], [True])", "MaskedArray"),
        ("np.array([None])", "ndarray"),
    ],
)
def test_what_would_not_come_back_is_refused_as_it_is_saved(own, tmp_path, value, kind):
    result = errandry.run(own(SKILLS + STATE.format(value), "tree: step"), record=tmp_path / "record")
    assert not result.success
    assert result.reason.startswith(f"save_state of own gave a {kind}, ")


def test_a_simulated_robots_attributes_come_back_or_are_named(own, killed, caplog):
    code = """
    import datetime, threading

    @skill
    def fit(robot):
        robot.due, robot.locks = datetime.date(2027, 1, 2), [threading.Lock()]
    """
    execution = errandry.resume(killed(own(SKILLS + code, "tree: {sequence: [fit, step]}"), 0.5))
    execution.run()
    assert str(execution.context.backend.robot.due) == "2027-01-02"
    assert caplog.messages == ["the robot held values that cannot be saved, and are None now: lock"]


NODES = """
    import py_trees
    from py_trees.blackboard import Blackboard
    from py_trees.common import Status
    from errandry.mission.compiler import NodeKind

    def note(text):
        with open("acts", "a") as file:
            print(text, file=file)

    class Dispense(py_trees.behaviour.Behaviour):
        def __init__(self, ticks):
            super().__init__("dispense")
            self.ticks, self.doses = ticks, 0
        def initialise(self):
            self.left = self.ticks
            note("open")
        def update(self):
            self.left -= 1
            if self.left >= 0:
                return Status.RUNNING
            self.doses += 1
            Blackboard.set("doses", self.doses)
            return Status.SUCCESS
        def terminate(self, status):
            if status == Status.SUCCESS:
                note(f"dose{self.doses}")

    class Dock(py_trees.behaviour.Behaviour):
        def update(self):
            note("dock")
            self.feedback_message = "dock not found"
            return Status.FAILURE

    def guarded(context):
        return py_trees.decorators.EternalGuard("g", Dispense(0), lambda: not Blackboard.exists("doses"))

    def wrapped(compiler, entry, _):
        child, policy = compiler.node(entry), py_trees.common.ParallelPolicy.SuccessOnAll()
        return lambda context: py_trees.composites.Parallel("both", policy, [child(context), Dispense(9)])

    @skill
    def jam(robot):
        raise Failed("jam")

    @skill
    def report(robot):
        note(f"board{Blackboard.get('doses')}")

    def register_nodes():
        makers = {
            "dispense": lambda compiler, entry, ticks: lambda context: Dispense(ticks),
            "dock": lambda *_: lambda context: Dock("dock"),
            "guarded": lambda *_: guarded,
            "inverted": lambda *_: lambda context: py_trees.decorators.Inverter("not", Dispense(0)),
            "wrapped": wrapped,
        }
        return {name: NodeKind(int | str, make) for name, make in makers.items()}
"""


@pytest.fixture
def nodes(own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("storage", "clients"):
        monkeypatch.setattr(Blackboard, name, {})
    return lambda tree: own(SKILLS + NODES, f"tree: {tree}")


@pytest.mark.parametrize(
    ("tree", "seconds", "acts"),
    [
        ("[{dispense: 0}, step, step, report]", 1.5, "open dose1 board1"),
        ("[step, {dispense: 0}, step, report]", 1.5, "open dose1 board1"),
        ("[{repeat: {times: 3, do: {dispense: 0}}}, step, report]", 0.5, "open dose1 open dose2 open dose3 board3"),
        ("[{repeat: {times: 2, do: {sequence: [{dispense: 5}, step]}}}, report]", 0.5, "open dose1 open dose2 board2"),
        ("[{parallel: [step, {dispense: 80}]}, report]", 1.2, "open open dose1 board1"),
        ("[{guarded: 0}, step, step, report]", 1.5, "open dose1 board1"),
        ("[{recover: {times: 2, do: {dock: 0}, on: {dock not found: {sequence: [step, step]}}}}]", 1.5, "dock dock"),
    ],
)
def test_a_plugins_node_that_has_ended_acts_once(nodes, killed, tree, seconds, acts):
    record = killed(nodes(f"{{sequence: {tree}}}"), seconds)
    Blackboard.storage.clear()
    errandry.resume(record).run()
    assert Path("acts").read_text().split() == acts.split()


def test_a_node_that_is_polled_is_not_checkpointed_on_every_tick(nodes, killed):
    record = killed(nodes("{priority: [{dock: 0}, {sequence: [step, step]}]}"), 1.5)
    assert len(read_journal(record).boundaries) == 2
    assert errandry.resume(record).run().success


@pytest.mark.parametrize(
    ("node", "reason", "handled"),
    [("{dock: 0}", "dock failed: dock not found", 0), ("{inverted: 0}", "not failed", 0), ("{wrapped: jam}", "jam", 1)],
)
def test_a_plugins_node_fails_for_its_own_reason_or_its_childs(nodes, node, reason, handled):
    recover = f"{{recover: {{times: 2, do: {node}, on: {{jam: step}}}}}}"
    result = errandry.run(nodes(f"{{sequence: [{{fallback: [jam, {{check: true}}]}}, {recover}]}}"))
    assert result.reason.startswith(reason)
    assert sum(step.skill == "step" for step in result.steps) == handled


def test_a_lost_first_try_is_charged_to_no_timeout_or_limit(own, killed):
    tree = "{parallel: [{timeout: {seconds: 4.5, do: {step: {seconds: 4}}}}, {repeat: {times: 5, do: step}}]}"
    record = killed(own(SKILLS, f"limits: {{seconds: 5.5}}\ntree: {tree}"), 2.5)
    record = killed(killed(record, 2.5), 5.5)
    result = errandry.resume(record).run()
    assert (result.success, result.sim_seconds) == (True, pytest.approx(9, abs=0.1))


def test_a_timeout_still_ends_the_second_try(own, killed):
    tree = "{parallel: [{timeout: {seconds: 3, do: {step: {seconds: 4}}}}, step]}"
    result = errandry.resume(killed(own(SKILLS, f"tree: {tree}"), 2)).run()
    assert ("timeout after 3 s" in result.reason, result.sim_seconds) == (True, pytest.approx(4))


@pytest.mark.parametrize("edited", ["tuning.py", "kit/deep.py", "policy.npy"])
def test_an_edited_helper_module_or_weights_file_is_refused(own, killed, write, tmp_path, monkeypatch, edited):
    monkeypatch.syspath_prepend(tmp_path)
    files = {
        "tuning.py": "def load():\n    from kit import deep",
        "kit/__init__.py": "",
        "kit/deep.py": "",
        "policy.npy": "",
    }
    paths = {name: write(name, text) for name, text in files.items()}
    code = SKILLS + "\n    def check_robot():\n        import tuning\n"
    record = killed(own(code, "robot: {policy: policy.npy}\ntree: {sequence: [step, step]}"), 1.5)
    del sys.modules["tuning"]
    paths[edited].write_text(files[edited] + "\nGAIN = 2")
    with pytest.raises(errandry.InputError, match=f"{edited}: the run cannot be resumed, since this file has changed"):
        errandry.resume(record)


@pytest.mark.slow
def test_a_large_checkpoint_is_read_and_only_the_last_two_are_kept(own, killed):
    value = "np.arange(13_500_000, dtype=float), 'x' * 21_000_000"
    record = killed(own(SKILLS + STATE.format(value), "tree: {repeat: {times: 4, do: step}}"), 3.5)
    assert sorted(path.name[:6] for path in record.glob("checkpoints/*")) == ["000002", "000003"]
    assert errandry.resume(record).run().success
    assert (plugin().restored[0][-1], len(plugin().restored[1])) == (13_499_999, 21_000_000)
    assert not (record / "checkpoints").exists()


def test_a_torn_last_boundary_falls_back_on_the_checkpoint_before(own, killed):
    record = killed(own(SKILLS + STATE.format("np.ones(3)"), "tree: {repeat: {times: 4, do: step}}"), 3.5)
    journal = record / "journal.jsonl"
    journal.write_bytes(journal.read_bytes().rpartition(b'"checkpoint"')[0])
    assert errandry.resume(record).run().sim_seconds == pytest.approx(4)


@pytest.mark.slow
def test_a_long_journal_is_viewed_and_resumed_in_little_memory(killed):
    record = killed(errandry.load("sorting", settings={"world.cubes": 1}), 3)
    journal = record / "journal.jsonl"
    recipe, header, *frames = journal.read_bytes().splitlines(keepends=True)
    filler = json.dumps({"kind": "frame", "t": 0.0, "belief": {"note": "x" * 100_000}}).encode() + b"\n"
    journal.write_bytes(b"".join([recipe, header, filler * 1100, *frames]))
    tracemalloc.start()
    path, execution = page.write_page(record), errandry.resume(record)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (journal.stat().st_size > 110e6, path.stat().st_size < 21e6, peak < 20e6) == (True, True, True)
    assert b'"scene_seconds":0.6' in path.read_bytes()
    assert execution.run().success


def test_view_replaces_only_its_own_page(own, killed):
    record = killed(mission := own(SKILLS, "tree: step"), 0.5)
    text = mission.path.read_text()
    with pytest.raises(errandry.InputError, match="is not a page"):
        page.write_page(record, mission.path)
    assert (mission.path.read_text(), page.write_page(record)) == (text, page.write_page(record))
