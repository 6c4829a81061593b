"""The viewer's page: one HTML file that holds its own style, script and, unless it is live, journal."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from errandry.errors import InputError, Where
from errandry.files import write_text
from errandry.pages import render
from errandry.records.journal import NAME, read_journal

_SCRIPTS = ("dom", "history", "tree", "scene", "timeline", "panels", "player", "live", "main")
_FOR_RESUMING = ("tape", "checkpoint", "recipe")


def write_page(folder: str | Path, out: str | Path | None = None) -> Path:
    """Write the page of the run recorded in `folder`, by default as view.html in it, and give its path."""
    journal = read_journal(folder)
    record = Path(folder).parent if Path(folder).is_file() else Path(folder)
    path = record / "view.html" if out is None else Path(out)
    if path.resolve() == (record / NAME).resolve():
        raise InputError("it is the journal, which is never overwritten", Where(str(path)))
    write_text(path, page([journal.header, *journal.frames]))
    return path


def page(entries: Sequence[Mapping[str, Any]] | None) -> str:
    """Make the page of a header and its frames. Given None, it asks its server for them."""
    style = _asset("viewer.css")
    script = '"use strict";\n' + "\n".join(_asset(f"viewer.{name}.js") for name in _SCRIPTS)
    journal = "null" if entries is None else f"[{','.join(map(encode, entries))}]"
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if entries is None else "")
    )
    # With no "<" in the journal, nothing in it can end its script element.
    return render("viewer.html", policy=policy, style=style, script=script, journal=journal.replace("<", "\\u003c"))


def encode(entry: Mapping[str, Any]) -> str:
    """Give what the page needs of a header or a frame, as JSON that browsers read: NaN and infinities become null."""
    shown = {key: value for key, value in entry.items() if key not in _FOR_RESUMING}
    text = json.dumps(shown, separators=(",", ":"), default=str)
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":"))
    return text


def _asset(name: str) -> str:
    return (resources.files("errandry") / "templates" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
