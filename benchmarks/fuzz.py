"""Fuzz the condition parser and the mission loader. `limits.py` tries inputs of great size.

Inputs come from a grammar, and every second one is then mutated. Each must work or raise `InputError`, within
`PATIENCE`. Some hold Python code that would create a file. A mission that loads is also drawn, checked, and run on
`model`.
"""

import random
import re
import signal
import tempfile
import time
import warnings
from collections import Counter
from contextlib import chdir
from pathlib import Path

import yaml
from common import arguments, header, row

import errandry

PLUGIN = Path(__file__).parent.parent / "tests/support/plugins/bench.py"
PATIENCE = 20
"""Seconds of processor time for one input."""

OBJECTS = {"Thing": ["a", "café", "big box"], "Tool": ["鍵"], "Place": ["shelf", "drawer"]}
THINGS = ["a", "café", "cafe\u0301", "鍵", "'big box'"]
NUMBERS = ["0", "1", "2.5", "-1", "1e299", "1e-320", "count(Thing)"]
CODE = [
    "open('canary', 'w')",
    "__import__('pathlib').Path('canary').touch()",
    "f\"{open('canary', 'w')}\"",
    "!!python/object/apply:builtins.open [canary, w]",
    "code.py",
]
SCRAPS = [
    *CODE,
    *"()[]{}:,'\"#\\\t\n\r\0*&!|>%@`?~=.-",
    *("\ufeff", "\u00a0", "\u2028", "\u202e", "\U0001f916", "²", "٣", "\n  ", "\n- ", "\n---\n", "<<: ", "&x ", "*x"),
    *("lambda: 0", " ** ", " := ", " in ", " is ", "yield", "await ", " async ", "None", "...", "1j", "b'a'", "null"),
    *("9" * 400, "0x" + "f" * 4000, "1e999", ".nan", "x" * 300, "(" * 300, "not " * 100, "include", "for_each", "do"),
]
ODD_VALUES = [None, True, "", [], {}, [[]], [None], {"do": None}, -1, 0, 0.5, 10**30, 1e308, "3", "a", "work", *SCRAPS]


def condition(rng, depth=4, things=THINGS):
    """Write a valid condition."""
    thing = rng.choice(things)
    if depth <= 0:
        facts = [f"marked({thing})", f"stored({thing}, shelf)", f"known(stored({thing}, drawer))", "ready()", "lit()"]
        return rng.choice([*facts, "True", "false", f"{thing} != {rng.choice(things)}"])

    def part(*variables):
        return f"({condition(rng, depth - rng.randint(1, 3), [*things, *variables * 3])})"

    def loop(variable):
        test = f" if {part(variable)}" if rng.random() < 0.3 else ""
        return f"({part(variable)} for {variable} in {rng.choice(['Thing', 'Tool'])}{test})"

    def number():
        value = rng.choice([lambda: rng.choice(NUMBERS), lambda: f"count{loop('n')}", lambda: f"2 * {part()}"])()
        return value if rng.random() < 0.7 else f"({value} {rng.choice('+-*/')} {number()})"

    forms = [
        lambda: f"not {part()}",
        lambda: f"{part()} {rng.choice(['and', 'or'])} {part()}",
        lambda: f"{part()} if {part()} else {part()}",
        lambda: rng.choice(["all", "any"]) + loop(rng.choice("xy")),
        lambda: rng.choice([" < ", " >= ", " == ", " != "]).join(number() for _ in range(rng.randint(2, 3))),
    ]
    return rng.choice(forms)()


def call(rng):
    """Make a valid call."""
    thing = rng.choice(OBJECTS["Thing"])
    return rng.choice(["work", "prepare", "use", "look", "take", {"mark": {"thing": thing}}, {"work": {"ticks": 2}}])


def guidance(rng):
    """Make some of the keys that steer `achieve`."""
    keys = {
        "selector": rng.choice(["planner", "random"]),
        "script": [call(rng), {"for_each": {"t": "Thing", "do": [{"mark": {"thing": "t"}}]}}],
        "hand": [{"for": {"t": "Thing"}, "if": condition(rng, 1, ["t"]), "do": call(rng)}],
        "planning": {"optimal": rng.random() < 0.5},
        "learning": {"features": {"f": condition(rng, 1)}, "shaping": "naive", "rewards": {"step": -1}},
    }
    return dict(rng.sample(sorted(keys.items()), rng.randint(0, 2)))


def node(rng, depth=3):
    """Make a node."""
    if depth <= 0:
        return call(rng)

    def child():
        return node(rng, depth - rng.randint(1, 2))

    forms = [
        lambda: {"check": condition(rng, 2)},
        lambda: {"achieve": condition(rng, 2), **guidance(rng)},
        lambda: {rng.choice(["sequence", "fallback", "priority", "parallel", "race"]): [child(), child()]},
        lambda: {"guard": {"while": condition(rng, 1), "do": child()}},
        lambda: {rng.choice(["retry", "repeat"]): {"times": rng.choice([1, 3, 10**18]), "do": child()}},
        lambda: {"timeout": {"seconds": rng.choice([1e-9, 0.001, 0.5, 2, 1e300]), "do": child()}},
        lambda: {"for_each": {"v": rng.choice([*OBJECTS]), "do": child()}},
        lambda: {"recover": {"do": child(), "on": {rng.choice(["any", "fault", "refused"]): child()}}},
        lambda: {"include": {"file": "my part.yaml", "with": {"it": "a", "n": 2}}},
    ]
    return rng.choice(forms)()


def mission(rng):
    """Make a mission that is likely to be valid."""
    fault = {"chance": 0.5, "effects": "not ready()", "if": condition(rng, 1), "reason": "slip"}
    return {
        "name": "fuzz",
        "uses": ["bench"],
        "world": {"objects": {kind: [*names] for kind, names in OBJECTS.items()}, "facts": ["stored(a, shelf)"]},
        "goal": condition(rng, 1),
        "tree": node(rng),
        "faults": {"work": rng.choice([0.3, fault, [fault]])},
        "suites": {"other": {"set": {"faults.use": 1, "world.facts.0": "ready()"}, "on_model": {"tree": call(rng)}}},
        **guidance(rng),
    }


def mutated_text(rng, text):
    """Insert, drop, repeat or replace a few tokens."""
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(tokens) + 1)
        span = slice(start, start + rng.choice([0, 1, 1, 5]))
        tokens[span] = rng.choice([[], [rng.choice(SCRAPS)], tokens[span] * 3, [rng.choice(tokens or SCRAPS)]])
    return "".join(tokens)


def mutate_data(rng, data):
    """Replace one value by an odd one, or by another of the file's own."""
    holders = [data]
    for holder in holders:
        values = holder.values() if isinstance(holder, dict) else holder
        holders += [each for each in values if each and isinstance(each, dict | list)]
    holder = rng.choice(holders)
    key = rng.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
    holder[key] = rng.choice(holders if rng.random() < 0.2 else ODD_VALUES)


def try_condition(rng, mutate, registry):
    """What is accepted must also mean the same once it has been printed."""
    text = condition(rng)
    text = mutated_text(rng, text) if mutate else text
    model = errandry.load("world.yaml", registry).program().model
    compiled = model.condition(text)
    printed = model.condition(str(compiled))
    for state in (rng.getrandbits(len(model.facts.listed)) for _ in range(4)):
        assert compiled.holds(state) == printed.holds(state), text
        assert compiled.holds(state) or compiled.lacking(state), text


def try_mission(rng, mutate, registry):
    """The mutation is of a value, of the text, of the bytes, or a setting."""
    data, way = mission(rng), rng.choice(["value", "value", "text", "bytes", "setting"]) if mutate else None
    if way == "value":
        mutate_data(rng, data)
    text = yaml.dump(data, Dumper=yaml.CSafeDumper, allow_unicode=True, default_flow_style=rng.choice([None, False]))
    text = mutated_text(rng, text) if way == "text" else text
    content = bytearray(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    if way == "bytes":
        content[rng.randrange(len(content))] = rng.randrange(256)
    Path("mission.yaml").write_bytes(content)
    settings = [mutated_text(rng, "world.objects.Thing.1=b")] if way == "setting" else []
    settings += ["limits={skills: 20, seconds: 8}"]
    loaded = errandry.load("mission.yaml", registry, settings, rng.choice(["nominal", "other"]), "model")
    errandry.draw(loaded, rng.choice(["text", "dot"]))
    if rng.random() < 0.1:
        errandry.check(loaded, backend="model")
    result = errandry.run(loaded, backend="model")
    assert result.ending != "crash", result.reason


PARTS = {"conditions": try_condition, "missions": try_mission}


class Hang(BaseException):
    """Not an `Exception`, so that nothing catches it on the way out."""


def _give_up(*_):
    raise Hang


def fuzz(part, seeds):
    """Give the counts of the outcomes, what went wrong by seed, and the seconds that the slowest input took."""
    registry, counts, faults, slowest = errandry.Registry([PLUGIN]), Counter(), {}, 0.0
    signal.signal(signal.SIGVTALRM, _give_up)
    with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        world = {"name": "w", "uses": ["bench"], "world": {"objects": OBJECTS}, "tree": "work"}
        Path("world.yaml").write_text(yaml.safe_dump(world))
        Path("my part.yaml").write_text("tree: {repeat: {times: n, do: {mark: {thing: it}}}}")
        Path("code.py").write_text(CODE[0])
        for seed in seeds:
            began = time.process_time()
            signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
            try:
                PARTS[part](random.Random(seed), seed % 2, registry)
                counts["accepted"] += 1
            except errandry.InputError:
                counts["refused"] += 1
            except (Exception, Hang) as error:
                faults[seed] = errandry.errors.describe(error)[:300]
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            slowest = max(slowest, time.process_time() - began)
            if Path("canary").exists():
                faults[seed] = "code was run"
                Path("canary").unlink()
    return counts, faults, slowest


if __name__ == "__main__":
    options = arguments(__doc__, PARTS, episodes=10_000)
    header("Input", "Tried", "Accepted", "Refused", "Traceback, hang or code run", "Slowest")
    found = {}
    for name in options.parts:
        counts, found[name], slowest = fuzz(name, options.seeds)
        row(name, len(options.seeds), counts["accepted"], counts["refused"], len(found[name]), f"{slowest:.2f} s")
    for name, faults in found.items():
        for seed, fault in faults.items():
            print(f"{name}, seed {seed}: {fault}")
    raise SystemExit(any(found.values()))
