"""PDDL as text, and its limits. Writing it, or handing it to an engine, needs no parser."""

import re
from io import BytesIO, TextIOWrapper
from itertools import accumulate
from pathlib import Path
from unicodedata import normalize

from errandry.reading.files import read_bytes

MAX_BYTES = 5_000_000
MAX_DEPTH = 250
"""Of parentheses."""


def read_text(path: Path) -> str:
    """Read a PDDL file, lowered, since PDDL ignores case. Its comments may be in any encoding."""
    text = TextIOWrapper(BytesIO(read_bytes(path, MAX_BYTES)), "utf-8-sig", errors="replace").read()
    return normalize("NFC", text.lower())


def without_comments(text: str) -> str:
    """Take the comments out, and leave their lines."""
    return re.sub(r";.*", "", text)


def line_too_deep(code: str) -> int | None:
    """Find the line on which parentheses first nest past the limit, if they do."""
    marks = re.sub(r"[^()\n]+", "", code)
    depths = list(accumulate(map({"(": 1, ")": -1, "\n": 0}.__getitem__, marks)))
    return 1 + marks.count("\n", 0, depths.index(MAX_DEPTH + 1)) if MAX_DEPTH + 1 in depths else None
