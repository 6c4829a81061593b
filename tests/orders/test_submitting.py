"""Where orders come from, the ones that are refused, and resuming with them."""

import json
import random
import re
import subprocess
import threading

import pytest

import errandry
from errandry.records.journal import read_journal
from tests.support.missions import delivery
from tests.support.paths import COURIER, ERRANDRY
from tests.support.runs import crash

WORLD = "name: m\nuses: [courier]\nworld: {objects: {Place: [p0, p1, p2]}, facts: [at(p0)]}\n"
BAD = [
    ({"goal": "lies_in(z, p1)"}, "unknown object 'z'"),
    ({"goal": "lies_in(a, p1"}, "cannot read"),
    ({"goal": "at(p1)", "objects": {"Parsel": ["z"]}}, "did you mean 'Parcel'"),
    ({"goal": "at(p1)", "objects": {"Parcel": "z"}}, "should be a list"),
    ({"goal": "at(p1)", "objects": {"Parcel": ["p1"]}}, "already a Place named 'p1'"),
    (delivery("a", 0, 1), "order 1 brings 'a' and is not done"),
    ({"goal": "at(p1)", "facts": ["at(p1) or at(p2)"]}, "not a single fact"),
    ({"goal": "at(p1)", "priority": "high"}, "should be a number"),
    ({"goal": "at(p1)", "at": 100, "deadline": 60}, "before the order arrives"),
    ({"goal": "at(p1)", "id": 1}, "already an order with the id"),
]


@pytest.mark.parametrize(("order", "cause"), BAD)
def test_a_bad_order_is_refused_with_its_cause_and_harms_nothing(street, order, cause):
    with pytest.raises(errandry.InputError, match=re.escape(cause)):
        street([delivery("a", 0, 1), order])
    execution = errandry.Execution(street([delivery("a", 0, 1)]), backend="model")
    with pytest.raises(errandry.InputError, match=re.escape(cause)):
        execution.submit(**order)
    assert [each.outcome for each in execution.run().orders] == ["done"]


def test_orders_need_a_node_that_takes_them_and_a_run_that_goes_on(street):
    with pytest.raises(errandry.InputError, match="nothing would serve"):
        street([delivery("a", 0, 1)], tree="charge")
    with pytest.raises(errandry.InputError, match="takes no orders"):
        errandry.Execution(street(tree="charge")).submit("at(p1)")
    (execution := errandry.Execution(street())).run()
    with pytest.raises(errandry.InputError, match="has ended"):
        execution.submit("at(p1)")


def test_threads_submit_and_cancel_while_it_runs(street):
    execution = errandry.Execution(
        street(facts=["battery() == 9000"], tree={"take_orders": {"until": "at(p9)"}}), backend="model"
    )
    handles = []

    def send(names):
        handles.extend([execution.submit(**delivery(name, 0, 1)) for name in names])

    threads = [threading.Thread(target=send, args=([f"{each}{n}" for n in range(4)],)) for each in "abc"]
    for thread in threads:
        thread.start()
    (unwanted := execution.submit("at(p5)", at=9000)).cancel()
    while len(handles) < 12 or any(each.outcome == "open" for each in handles):
        execution.tick()
    execution.submit("at(p9)")
    assert execution.run().success
    assert ({each.outcome for each in handles}, unwanted.outcome) == ({"done"}, "cancelled")
    assert len({each.id for each in handles}) == 12


def test_a_file_with_a_bad_line(street, tmp_path, caplog):
    lines = [
        json.dumps(delivery("a", 0, 1)),
        "",
        "{'goal': 1}",
        '{"goal": "at(p1)", "goal": "at(p2)"}',
        '{"goal": "at(p2)", "at": 99}',
    ]
    (tmp_path / "o.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    result = errandry.run(street(), backend="model", orders=tmp_path / "o.jsonl")
    assert [(order.outcome, order.submitted) for order in result.orders] == [("done", 0), ("done", 99)]
    assert re.search(r"(?s)o.jsonl:3: not valid JSON.*o.jsonl:4: the key 'goal' is given twice", caplog.text)


def start(write, tmp_path, tree, *options):
    command = [ERRANDRY, "run", write("m.yaml", WORLD + tree), "--plugin", COURIER, "--backend", "model", *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=tmp_path, text=True, **pipes)


@pytest.mark.slow
def test_a_pipe_keeps_the_run_going_until_it_closes(write, tmp_path):
    with start(write, tmp_path, "tree: take_orders", "--orders", "-") as process:
        for name in "ab":
            print(json.dumps(delivery(name, 1, 2)), file=process.stdin, flush=True)
            assert any(" done " in line for line in process.stdout)
        assert "2 orders: 2 done" in process.communicate(timeout=30)[0]
    assert process.returncode == 0


@pytest.mark.slow
def test_submit_sends_an_order_to_a_served_run(write, tmp_path, cli):
    with start(
        write, tmp_path, "tree: {take_orders: {until: at(p2)}}", "--serve", "--speed", "50", "--json"
    ) as process:
        url = process.stderr.readline().split()[-1]
        refusals = {
            "unknown object 'p7'": (url, "at(p7)"),
            "the token is not this run's": (url + "x", "at(p1)"),
            "must be what run --serve printed": (url.partition("?")[0], "at(p1)"),
            "no order with the id '4'": (url, "--cancel", "4"),
        }
        for cause, arguments in refusals.items():
            refused = cli("submit", *arguments)
            assert (refused.returncode, cause in refused.stderr) == (2, True)
        sent = cli("submit", url, "lies_in(a, p2)", "--object", "Parcel=a", "--fact", "lies_in(a, p1)", "--priority", 2)
        result = json.loads(process.communicate(timeout=60)[0])
    assert sent.stdout == "order 1 is accepted\n"
    assert ([order["priority"] for order in result["orders"]], "carrying(a)" in result["facts"]) == ([2], True)


@pytest.mark.slow
def test_it_resumes_after_twenty_crashes_with_no_order_lost_or_served_twice(street, tmp_path):
    rng, record = random.Random(5), tmp_path / "record"
    planned = [delivery(f"x{n}", *rng.sample(range(4), 2), at=40 * n, priority=n % 4 // 3) for n in range(12)]
    execution = errandry.Execution(
        street([*planned, {"goal": "at(p1)", "at": 3000}], places=4), backend="model", record=record
    )
    for number in range(20):
        ticks = iter(range(rng.randrange(1, 5)))
        if number % 2:
            execution.submit(**delivery(f"early{number}", 1, 2))

        def is_due(context, ticks=ticks, number=number, execution=execution):
            return next(ticks, None) is None and bool(number % 2 or execution.submit(**delivery(f"late{number}", 2, 1)))

        record = crash(execution, record, is_due)
        with (record / "journal.jsonl").open("ab") as journal:
            journal.write(b'{"kind": "fra' * (number % 3 == 0))
        execution = errandry.resume(record)
    result = execution.run()
    handed = [(step.args["parcel"], step.args["place"]) for step in result.steps if step.skill == "hand_over"]
    assert (result.success, len(result.orders), len(handed)) == (True, 33, len(set(handed)))
    assert {order.goal for order in result.orders} - {"at(p1)"} <= {f"lies_in({a}, {b})" for a, b in handed}
    told = [order for frame in read_journal(record).frames for order in frame.get("orders", ())]
    assert sum(order["outcome"] == "done" for order in told) == 33


@pytest.mark.slow
def test_on_a_real_backend_an_urgent_order_takes_over_and_the_run_resumes(own, tmp_path):
    code = """
        class Job(Object): ...
        @belief
        def done(job: Job): ...
        @quantity
        def heat(robot): return robot.time
        @skill(requires="heat() < 99", effects="done(job)")
        def do(robot, job: Job): yield from robot.wait(0.3)
    """
    first = "{objects: {Job: [a]}, goal: done(a)}"
    mission = own(code, f"orders: [{first}, {{at: 0.15, objects: {{Job: [b]}}, goal: done(b), priority: 1}}]")
    execution = errandry.Execution(mission, backend="wall", record=(record := tmp_path / "record"))
    result = errandry.resume(crash(execution, record, lambda context: len(context.steps) == 3)).run()
    assert [step.describe() for step in result.steps][1:] == ["do(b) succeeded", "do(a) succeeded"]
    assert (result.steps[0].reason, result.success) == ("a more urgent order came", True)
