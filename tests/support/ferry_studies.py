"""Comparisons on the ferry plugin, in the folder that the `study` fixture sets up."""

from contextlib import nullcontext
from pathlib import Path

import errandry

MOOR = "{achieve: moored()}"


def compare(study, **options):
    return errandry.compare(study, "out", **{"workers": 1, **options})


def spoil(name):
    Path(name).write_text(Path(name).read_text().replace("moor", "nothing"))


def after_each(kind, action):
    """Give a `progress` that acts after each episode, or after each training."""
    return lambda what, total: nullcontext(lambda remark: what == kind and action())


def events(kind):
    lines = Path("events").read_text().splitlines() if Path("events").exists() else []
    return [int(line.split()[1]) for line in lines if line.startswith(kind)]
