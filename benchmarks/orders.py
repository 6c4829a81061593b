"""Orders in the hospital example: late orders, a long shift, and crashes."""

import argparse
import json
import random
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import errandry

FOLDER = Path(__file__).parent.parent / "examples" / "hospital"
MISSION, PLUGIN = FOLDER / "hospital.yaml", FOLDER / "hospital.py"
SOURCES = ["stores", "kitchen", "laundry", "pharmacy", "lab", "blood_bank", "sterile_store"]
WARDS = ["emergency", "radiology", "theatre", "icu", "recovery", "ward_a", "ward_b", "ward_c", "ward_d"]
WARDS += ["maternity", "children", "oncology"]
SHIFT_SECONDS, ORDERS = 8 * 3600, 60


def orders_of(seed, shifts=1):
    """Draw orders at random times. One in ten is urgent, with 15 minutes to go; the rest have 20 to 50."""
    rng, orders = random.Random(seed), []
    times = sorted(rng.randrange(shifts * SHIFT_SECONDS) for _ in range(shifts * ORDERS))
    for number, at in enumerate(times, 1):
        ends, parcel = [rng.choice(SOURCES), rng.choice(WARDS)], f"p{number}"
        source, destination = ends if rng.random() < 0.75 else ends[::-1]
        is_urgent = rng.random() < 0.1
        order = {"at": at, "objects": {"Parcel": [parcel]}, "facts": [f"lies_in({parcel}, {source})"]}
        order |= {"goal": f"lies_in({parcel}, {destination})"}
        orders.append(order | {"deadline": at + 60 * (15 if is_urgent else rng.randint(20, 50))})
        orders[-1] |= {"priority": 1} if is_urgent else {}
    return orders


def shift(seed, selector, shifts=1):
    """Run a shift on the model, and give the execution and its CPU time."""
    settings = {"orders": orders_of(seed, shifts), "limits.seconds": 2 * shifts * SHIFT_SECONDS}
    began = time.process_time()
    mission = errandry.load(MISSION, [PLUGIN], settings)
    execution = errandry.Execution(mission, selector=selector, backend="model")
    execution.run()
    assert execution.result.success, execution.result.reason
    return execution, time.process_time() - began


def late(seeds):
    print("| Selector | Late orders | Minutes to deliver, mean | Kilometres a shift | CPU a shift, median / worst |")
    print("|---|---|---|---|---|")
    for selector in ("hand", "planner"):
        results, seconds = zip(*((run.result, cpu) for run, cpu in (shift(s, selector) for s in seeds)), strict=True)
        orders = [order for result in results for order in result.orders]
        count, wait = sum(o.late for o in orders), statistics.mean(o.finished - o.submitted for o in orders) / 60
        distance = statistics.mean(result.measures["metres"] for result in results) / 1000
        cpu = f"{statistics.median(seconds):.1f} / {max(seconds):.1f} s"
        share = f"{count} of {len(orders)} ({count / len(orders):.0%})"
        print(f"| {selector} | {share} | {wait:.1f} | {distance:.1f} | {cpu} |", flush=True)


def long(seeds):
    print("| Orders | CPU | Peak memory | A plan, median / worst | Objects at the end |\n|---|---|---|---|---|")
    for shifts in (1, 5, 10):  # the peak is the process's, so the shortest goes first
        execution, seconds = shift(seeds[0], "planner", shifts)
        times = execution.context.decision_seconds[None]
        steps = zip(times, execution.result.steps, strict=False)
        plans = sorted(times)[-sum("planned" in step.why for _, step in steps) :]
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        objects = len(execution.context.model.vocabulary.objects)
        spread = f"{1000 * statistics.median(plans):.0f} / {1000 * max(plans):.0f} ms"
        print(f"| {shifts * ORDERS} | {seconds:.1f} s | {memory:.0f} MB | {spread} | {objects} |", flush=True)


def crashes(seeds, kills=20):
    """Kill a shift of ten times the orders whenever its journal has grown by a random amount, and resume it."""
    rng, orders, command = (
        random.Random(seeds[0]),
        orders_of(seeds[0], 10),
        [Path(sys.executable).with_name("errandry")],
    )
    with tempfile.TemporaryDirectory() as folder:
        file, record = Path(folder, "orders.jsonl"), Path(folder, "record")
        file.write_text("".join(json.dumps(order) + "\n" for order in orders))
        start = ["run", MISSION, "--plugin", PLUGIN, "--backend", "model", "--orders", file, "--record", record]
        start += ["--set", "orders=[]", "--set", f"limits.seconds={20 * SHIFT_SECONDS}", "--json"]
        whole = subprocess.run([*command, *start], capture_output=True, check=True)
        size = (record / "journal.jsonl").stat().st_size
        record.rename(Path(folder, "whole"))
        for number, limit in enumerate(sorted(rng.randrange(size // 10, size * 7 // 10) for _ in range(kills))):
            arguments = ["resume", record] if number else start
            with subprocess.Popen([*command, *arguments], stdout=subprocess.DEVNULL) as process:
                while not (journal := record / "journal.jsonl").exists() or journal.stat().st_size < limit:
                    assert process.poll() is None
                    time.sleep(0.005)
                process.send_signal(signal.SIGKILL)
            print(f"killed {number + 1} times", file=sys.stderr, flush=True)
        resumed = subprocess.run([*command, "resume", record, "--json"], capture_output=True, check=True)
    whole, resumed = json.loads(whole.stdout), json.loads(resumed.stdout)
    done = sum(order["outcome"] == "done" for order in resumed["orders"])
    handed = [step["args"]["parcel"] for step in resumed["steps"] if step["skill"] == "hand_over"]
    print(f"After {kills} kills: {done} of {len(orders)} done, {len(handed)} hand-overs of {len(set(handed))} parcels.")
    print(
        "Its steps and orders are those of a run with no crash:",
        all(whole[k] == resumed[k] for k in ("steps", "orders")),
    )


if __name__ == "__main__":
    PARTS = {"long": long, "late": late, "crashes": crashes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=71001)
    parser.add_argument("--shifts", type=int, default=20)
    asked = parser.parse_args()
    for part in asked.parts or PARTS:
        PARTS[part](range(asked.seed, asked.seed + asked.shifts))
