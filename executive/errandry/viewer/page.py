"""The viewer's page: one HTML file that holds its own style, script and, unless it is live, journal."""

import base64
import hashlib
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from errandry.reading.files import check_replaceable, replacing, starting_with
from errandry.records.journal import encode, journal_path, read_journal
from errandry.records.narrator import SCENE_SECONDS
from errandry.templating import render
from errandry.viewer.thinning import MAX_SCENE_BYTES, thinned

_SCRIPTS = ("dom", "history", "tree", "scene", "timeline", "panels", "player", "live", "main")
_FOR_RESUMING = ("tape", "moment", "checkpoint", "snapshot", "physics", "node", "recipe")
_OPENING = rb'<!doctype html>.*?<title>errandry</title>.*?<script id="journal"'
_SLOT = "JOURNAL-GOES-HERE"


def write_page(
    folder: str | Path,
    out: str | Path | None = None,
    detail: float | None = None,
    progress: Callable[[str], None] = lambda remark: None,
) -> Path:
    """Write the page of the run recorded in `folder`, by default as view.html in it, and give its path.

    A long run's scene is shown less often, except round the time `detail`. `progress` is told how far it has got.
    """
    path = journal_path(folder).with_name("view.html") if out is None else Path(out)
    check_replaceable(path, starting_with(_OPENING), "a page that `view` wrote")
    journal = read_journal(folder, progress=progress)
    stride = math.ceil(journal.scene_bytes / MAX_SCENE_BYTES) or 1
    header = {**journal.header, "scene_seconds": round(stride * SCENE_SECONDS, 1)} if stride > 1 else journal.header

    def frames() -> Iterator[dict[str, Any]]:
        for frame in journal.frames:
            progress(f"{frame['t']:,.0f} s of the run put on the page")
            yield _for_viewing(frame)

    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(page(itertools.chain([header], thinned(frames(), stride, detail))))
    return path


def page(entries: Iterable[Mapping[str, Any]] | None) -> Iterator[bytes]:
    """Make the page of a header and its frames, piece by piece. Given None, it asks its server for them."""
    style = _asset("viewer.css")
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if entries is None else "")
    )
    html = render(__package__, "viewer.html", policy=policy, style=style, script=script, journal=_SLOT)
    before, after = html.split(_SLOT)
    yield before.encode()
    if entries is None:
        yield b"null"
    else:
        for number, entry in enumerate(entries):
            yield (b"," if number else b"[") + for_page(entry)
        yield b"]"
    yield after.encode()


def for_page(entry: Mapping[str, Any]) -> bytes:
    """Give what the page needs of a header or a frame, as JSON with no "<" that could end its script element."""
    return encode(_for_viewing(entry)).replace(b"<", b"\\u003c")


def _for_viewing(entry: Mapping[str, Any]) -> dict[str, Any]:
    shown = {key: value for key, value in entry.items() if key not in _FOR_RESUMING}
    if "result" in shown:  # the page has its steps already
        shown["result"] = {**shown["result"], "steps": []}
    return shown


def _asset(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
