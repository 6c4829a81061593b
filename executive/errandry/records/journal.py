"""The journal: an append-only JSON Lines file of a run's recipe, its header, its frames and its orders."""

import codecs
import json
import os
import sys
import threading
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from errandry.errors import InputError, Where
from errandry.reading.entry import Entry
from errandry.reading.files import reading, writing
from errandry.records.entries import check_entry

FORMAT, VERSION = "errandry-journal", 2
NAME = "journal.jsonl"
MAX_LINE_BYTES = 250_000_000
_TOO_LONG = f"a line is longer than the limit of {MAX_LINE_BYTES // 1_000_000} MB"
_FIRST_LOOK_BYTES = 1_000_000


@dataclass(frozen=True)
class Frames(Sequence[dict[str, Any]]):
    """Frames that are read from their file as they are asked for, so that a journal may be of any length."""

    path: Path
    offsets: "array[int]"

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Frames(self.path, self.offsets[index])
        (frame,) = Frames(self.path, array("q", [self.offsets[index]]))
        return frame

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with reading(self.path) as file:
            for offset in self.offsets:
                file.seek(offset)
                yield json.loads(file.readline())


@dataclass(frozen=True)
class Journal:
    """A record as it stands after every resume.

    Attributes:
        header: With the `recipe` that starts the run again. If the run never started, there is nothing else in it.
        frames: Less those that a resume went back on.
        boundaries: Those of the frames in which a call, or a plugin's node, ended.
        settled: The frames up to the last of those.
        scene_bytes: The size of the frames that show the scene.
        orders: The orders and cancellations that came from outside the mission, each with its place here.
    """

    header: dict[str, Any]
    frames: Frames
    boundaries: Frames
    settled: Frames
    scene_bytes: int
    orders: Sequence[Entry]


def journal_path(record: str | Path) -> Path:
    """Give the journal of a record that is named by its folder, or by the journal itself."""
    return Path(record) if Path(record).name == NAME else Path(record, NAME)


def read_journal(record: str | Path, started: bool = True, progress: Callable[[str], None] | None = None) -> Journal:
    """Read and check a record's journal. A line that a crash tore is passed over."""
    path = journal_path(record).absolute()
    header: dict[str, Any] = {}
    frames, boundaries = array("q"), array("q")
    settled = scene_bytes = 0
    orders: list[Entry] = []
    for where, span, entry in _entries(journal_path(record)):
        due = "frame" if "tree" in header else "header" if header else "recipe"
        if header and entry["kind"] == "resume":
            del frames[settled:]
        elif header and entry["kind"] == "order":
            orders.append(Entry.of(entry["order"], where))
        elif entry["kind"] != due:
            raise InputError(f"a {due} is due here, and this line is a {entry['kind']}", where)
        elif due != "frame":
            orders += Entry.of(entry.pop("orders", []), where)
            header |= entry
        else:
            frames.append(span.start)
            scene_bytes += len(span) if "figures" in entry or "belief" in entry else 0
            if "checkpoint" in entry:
                boundaries.append(span.start)
                settled = len(frames)
        if progress:
            progress(f"{span.stop // 1_000_000:,} MB of the journal checked")
    if not header or (started and "tree" not in header):
        raise InputError("the run had not started, so there is nothing in it", Where(str(journal_path(record))))
    kept = Frames(path, frames), Frames(path, boundaries), Frames(path, frames[:settled])
    return Journal(header, *kept, scene_bytes, orders)


def _entries(path: Path) -> Iterator[tuple[Where, range, dict[str, Any]]]:
    """Give each line's place, its bytes' offsets and its entry."""
    with reading(path) as file:
        opening = file.read(_FIRST_LOOK_BYTES)
        if opening.strip() and FORMAT.encode() not in opening:
            _check_format({}, Where(str(path), 1))
        end, damaged = file.seek(len(codecs.BOM_UTF8) if opening.startswith(codecs.BOM_UTF8) else 0), None
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
            span = range(end, end := end + len(line))
            if line.isspace():
                continue
            where = Where(str(path), number)
            entry = _parse(line, where)
            if number == 1:
                _check_format(entry, where)
            if "kind" not in entry:
                damaged = damaged or where
            elif damaged and entry["kind"] not in ("resume", "order"):  # a torn line is a crashed run's last
                raise InputError("this line is damaged: it is not a journal's JSON", damaged)
            else:
                damaged = damaged if entry["kind"] == "order" else None
                check_entry(entry, where)
                yield where, span, entry


def _parse(line: bytes, where: Where) -> dict[str, Any]:
    """Give a line's JSON object, or an empty one if it has none."""
    if len(line) > MAX_LINE_BYTES:
        raise InputError(_TOO_LONG, where)
    try:
        entry = json.loads(line.decode())
        encode(entry)  # which refuses half a surrogate pair, and deeper nesting than any tree's
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}


def _check_format(entry: Mapping[str, Any], where: Where) -> None:
    if entry.get("format") != FORMAT:
        raise InputError(f"not a journal, which is JSON Lines in UTF-8 and opens with the format '{FORMAT}'", where)
    if (version := entry.get("version")) not in range(1, VERSION + 1):
        raise InputError(f"its format version is {version!r}, and this errandry reads up to {VERSION}", where)


def encode(value: Any) -> bytes:
    """Give JSON that browsers read too: NaN and infinities become null."""
    return to_json(value, fallback=str, inf_nan_mode="null")


class JournalWriter:
    """A journal that is open for appending whole lines. It holds a lock, so that two runs never share a record."""

    def __init__(self, path: Path, new: bool) -> None:
        self.path, folder = path, path.parent
        self._lock, self._is_at_end = threading.Lock(), new
        try:
            if new:
                folder.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb" if new else "r+b")
        except FileExistsError:
            cause = "it already holds a record, which is never overwritten; choose another folder, or use `resume`"
            raise InputError(cause if folder.is_dir() else "it is not a folder", Where(str(folder))) from None
        except OSError as error:
            raise InputError(f"cannot {'write' if new else 'open'} it: {error.strerror}", Where(str(path))) from None
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._file.close()
                raise InputError("its run is still going on", Where(str(folder))) from None

    def append(self, entry: Mapping[str, Any]) -> None:
        """Add a line, from any thread, after ending a torn one. It may wait in a buffer until `flush`."""
        with writing(self.path), self._lock:
            if len(line := encode(entry) + b"\n") > MAX_LINE_BYTES:
                raise OSError(_TOO_LONG)
            if not self._is_at_end:
                self._file.seek(-1, os.SEEK_END)
                line, self._is_at_end = line if self._file.read() == b"\n" else b"\n" + line, True
            self._file.write(line)

    def mark_resume(self) -> None:
        """Say that the frames since the last boundary are gone back on."""
        self.append({"kind": "resume"})

    def flush(self, durably: bool = False) -> None:
        """Make the lines so far outlive this process or, `durably`, a power cut."""
        with writing(self.path):
            self._file.flush()
            if durably:
                os.fsync(self._file.fileno())

    def close(self) -> None:
        """Flush, and release the lock."""
        with writing(self.path):
            self._file.close()
