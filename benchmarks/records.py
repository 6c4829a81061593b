"""Recording's cost, resuming after kill -9 at random moments, and a record of a whole day."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import FIRST_SEED, arguments, header, row, spread

import errandry
from errandry.records.journal import read_journal

ERRANDRY = str(Path(sys.executable).with_name("errandry"))
MISSIONS = ("sorting", "fetch_mug")
SELECTORS = ("script", "hand", "planner", "q", "embedding", "random")
KILLS = 50
DAY = 86_400
SHIFT = """
name: shift
uses: [{plugin}]
world: {world}
limits: {{skills: 1000000, seconds: 100000}}
tree: {{repeat: {{times: 1000000, do: {{sequence: {round}}}}}}}
"""
SHIFTS = {
    "bare": SHIFT.format(
        plugin="greenhouse",
        world="{objects: {Plant: [fern, basil]}}",
        round="[achieve: near(fern), refill, achieve: near(basil), refill]",
    ),
    "pybullet": SHIFT.format(
        plugin="sorting",
        world="{scene: door_lane, cubes: 1}",
        round="[lie_down, achieve: holding(cube1), achieve: on_back(cube1), achieve: not lying()]",
    ),
}
GREENHOUSE = Path(__file__).parent.parent / "examples/greenhouse/greenhouse.py"
RUN_FOR = """
import os, sys, errandry
folder, seconds = sys.argv[1], float(sys.argv[2])
if len(sys.argv) > 3:
    execution = errandry.Execution(errandry.load(sys.argv[3], sys.argv[4:]), seed=10_001, record=folder)
else:
    execution = errandry.resume(folder)
while execution.tick():
    if not execution.context.replaying and execution.context.time > seconds:
        os._exit(0)
sys.exit(execution.result.reason)
"""


def killed(case):
    """Kill a run some way through its journal, resume it, and compare it with a run that was left alone."""
    seed, (mission, selector) = case
    options = ["--selector", selector, "--seed", str(seed), "--suite", "faults", "--set", "limits.skills=30", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        whole, broken = Path(folder, "whole"), Path(folder, "broken")
        loaded = errandry.load(mission, settings={"limits.skills": 30}, suite="faults")
        expected = errandry.run(loaded, selector=selector, seed=seed, record=whole).to_json()
        moment, journal = random.Random(seed).uniform(0, 0.9), broken / "journal.jsonl"
        size = moment * (whole / "journal.jsonl").stat().st_size
        process = subprocess.Popen([ERRANDRY, "run", mission, *options, "--record", broken], stdout=subprocess.DEVNULL)
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > size):
            time.sleep(0.005)
        process.kill()
        was_running = process.wait() == -9
        before = finished(read_journal(broken, started=False).boundaries)
        kept = journal.stat().st_size
        result = json.loads(subprocess.run([ERRANDRY, "resume", broken, "--json"], capture_output=True).stdout)
        added = map(json.loads, journal.read_bytes()[kept:].splitlines()[1:])
        started = {call["n"] for frame in added for call in frame.get("calls", ())}
    same = all(result[key] == json.loads(json.dumps(expected[key])) for key in ("success", "steps", "measures"))
    return was_running, same, len(started & before)


def finished(frames):
    return {call["n"] for frame in frames for call in frame.get("calls", ()) if call["outcome"] != "running"}


def overhead(name):
    """Give the CPU seconds of five runs without and with a record, each the best of three."""
    mission, totals = errandry.load(name), [0, 0]
    for seed, recorded in itertools.product(range(FIRST_SEED, FIRST_SEED + 5), (False, True)):
        times = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as folder:
                began = time.process_time()
                errandry.run(mission, seed=seed, record=folder if recorded else None)
                times.append(time.process_time() - began)
        totals[recorded] += min(times)
    return name, *(f"{total / 5:.2f} s" for total in totals), f"{totals[1] / totals[0] - 1:.1%}"


def measured(*command):
    """Run a command that must succeed, and give its seconds and its peak memory."""
    began, process = time.monotonic(), subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.monotonic() - began:,.0f} s, {usage.ru_maxrss * 1024 / 1e6:,.0f} MB"


def day(backend):
    """Record a day's shift and kill it, make its page, and resume it for another minute."""
    with tempfile.TemporaryDirectory() as folder:
        mission, record = Path(folder, "shift.yaml"), Path(folder, "record")
        mission.write_text(SHIFTS[backend])
        recording = measured(sys.executable, "-c", RUN_FOR, record, DAY, mission, GREENHOUSE)
        calls = len(read_journal(record).boundaries)
        viewing = measured(ERRANDRY, "view", record)
        resuming = measured(sys.executable, "-c", RUN_FOR, record, DAY + 60)
        patterns = ("journal.jsonl", "checkpoints/*", "view.html")
        sizes = [sum(path.stat().st_size for path in record.glob(pattern)) for pattern in patterns]
    return backend, f"{calls:,}", *(f"{size / 1e6:,.0f} MB" for size in sizes), recording, viewing, resuming


def main():
    options = arguments(__doc__, ["overhead", "kill", "day"])
    if "overhead" in options.parts:
        header("Mission", "A run", "Recorded", "Added")
        for cells in spread(overhead, MISSIONS, 1, "overhead"):
            row(*cells)
    if "kill" in options.parts:
        cases = list(zip(options.seeds[:KILLS], itertools.cycle(itertools.product(MISSIONS, SELECTORS))))
        running, same, redone = zip(*spread(killed, cases, options.workers, "kill"), strict=True)
        header("Killed while running", "Ended with the same steps and times", "Finished skills run again")
        row(sum(running), f"{sum(same)}/{len(cases)}", sum(redone))
    if "day" in options.parts:
        header("Backend", "Calls", "Journal", "Checkpoints", "Page", "Recording", "`view`", "`resume`")
        for backend in SHIFTS:
            row(*day(backend))


if __name__ == "__main__":
    main()
