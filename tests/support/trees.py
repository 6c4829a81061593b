"""Hypothesis strategies for trees on the bench plugin."""

import itertools
import json

from hypothesis import strategies as st

import errandry
from tests.support.missions import HEADER, WORLD

WORK = st.fixed_dictionaries(
    {"ticks": st.integers(0, 8), "then": st.sampled_from(["succeed"] * 4 + ["jammed", "raise"])}
).map(lambda arguments: {"work": arguments})
MOVES = st.builds(
    lambda skill, span, then: {skill: {"span": span, "then": then}},
    st.sampled_from(["drive", "wave"]),
    st.integers(0, 8),
    st.sampled_from(["succeed"] * 3 + ["jammed", "raise"]),
)
CONDITIONS = st.sampled_from(["early()", "not early()", "ready()", "not ready()"])
LEAVES = st.one_of(
    WORK,
    WORK,
    MOVES,
    st.sampled_from(["prepare", "unprepare", "use", "reach", "sign"]),
    CONDITIONS.map(lambda text: {"check": text}),
)


def _branches(child):
    def node(name, **parts):
        return st.fixed_dictionaries({name: st.fixed_dictionaries({"do": child, **parts})})

    lists = ("sequence", "fallback", "priority", "parallel", "race", "round_robin", "pipeline")
    return st.one_of(
        *(st.fixed_dictionaries({name: st.lists(child, min_size=1, max_size=3)}) for name in lists),
        node("guard", **{"while": CONDITIONS}),
        st.fixed_dictionaries({"invert": child}),
        child.map(lambda each: {"timeout": {"seconds": 0.2, "do": {"forever": each}}}),
        CONDITIONS.map(lambda text: {"timeout": {"seconds": 0.1, "do": {"wait_until": text}}}),
        node("rate", hz=st.sampled_from([8, 50])),
        node("retry", times=st.integers(1, 3)),
        node("repeat", times=st.integers(0, 3)),
        node("timeout", seconds=st.sampled_from([0.03, 0.1])),
        node("recover", on=st.fixed_dictionaries({"jammed": child}), times=st.just(2)),
        WORK.map(lambda call: {"achieve": "ready()", "script": [call, "prepare"]}),
    )


TREES = st.recursive(LEAVES, _branches, max_leaves=14)


def load_tree(tree, folder, registry):
    """Give every `work` its own label, and load the tree as a mission."""
    labels = itertools.count()

    def label(mapping):
        return {**mapping, "label": f"w{next(labels)}"} if "ticks" in mapping else mapping

    text = json.dumps(json.loads(json.dumps(tree), object_hook=label))
    path = folder.mktemp("tree") / "tree.yaml"
    path.write_text(f"{HEADER}{WORLD}limits: {{skills: 60}}\nfaults: {{prepare: 0.3}}\ntree: {text}")
    return errandry.load(path, registry), text
