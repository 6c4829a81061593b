"""The journal: an append-only JSON Lines file of a run's recipe, its header, and its frames."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from errandry.errors import InputError, Where
from errandry.files import read_bytes

FORMAT, VERSION = "errandry-journal", 1
NAME = "journal.jsonl"
MOST_BYTES = 500_000_000


@dataclass(frozen=True)
class Journal:
    """A record as it stands after every resume.

    Attributes:
        header: With the `recipe` that starts the run again. If the run never started, there is nothing else in it.
        frames: Less those that a resume went back on.
    """

    header: dict[str, Any]
    frames: list[dict[str, Any]]

    @property
    def settled(self) -> list[dict[str, Any]]:
        """The frames up to the last skill boundary."""
        return self.frames[: _settled(self.frames)]


def _settled(frames: list[dict[str, Any]]) -> int:
    return next((count for count in range(len(frames), 0, -1) if "checkpoint" in frames[count - 1]), 0)


def read_journal(folder: str | Path, started: bool = True) -> Journal:
    """Read the journal in a folder. A line that a crash tore is passed over."""
    path = Path(folder, NAME) if Path(folder).name != NAME else Path(folder)
    header: dict[str, Any] = {}
    frames: list[dict[str, Any]] = []
    for number, entry in _entries(path):
        if not header and (entry.get("format") != FORMAT or entry.get("version") != VERSION):
            cause = f"its format version is {entry.get('version')!r}, and this errandry reads {VERSION}"
            raise InputError(cause if entry.get("format") == FORMAT else "not a journal", Where(str(path), number))
        if entry["kind"] == "resume":
            del frames[_settled(frames) :]
        elif entry["kind"] == "frame":
            frames.append(entry)
        else:
            header |= entry
    if not header or (started and "tree" not in header):
        raise InputError("the run had not started, so there is nothing in it", Where(str(path)))
    return Journal(header, frames)


def _entries(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    damaged = None
    for number, line in enumerate(read_bytes(path, MOST_BYTES).splitlines(), 1):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            entry = None
        if not (isinstance(entry, dict) and "kind" in entry):
            damaged = damaged or (number if line.strip() else None)
        elif damaged and entry["kind"] != "resume":  # a torn line is the last, or the last before a resume
            raise InputError("this line is damaged: it is not a journal's JSON", Where(str(path), damaged))
        else:
            damaged = None
            yield number, entry


class JournalWriter:
    """Appends whole lines. It holds a lock, so that two runs never share a record."""

    def __init__(self, folder: Path, new: bool) -> None:
        self.path = folder / NAME
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("xb" if new else "ab")
        except FileExistsError:
            cause = "it already holds a record, which is never overwritten; choose another folder, or use `resume`"
            raise InputError(cause if folder.is_dir() else "it is not a folder", Where(str(folder))) from None
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}", Where(str(self.path))) from None
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._file.close()
                raise InputError("its run is still going on", Where(str(folder))) from None

    def append(self, entry: Mapping[str, Any]) -> None:
        """Add a line. It may wait in a buffer until `flush`."""
        self._file.write(to_json(entry, fallback=str, inf_nan_mode="null") + b"\n")

    def mark_resume(self) -> None:
        """Say that the frames since the last boundary are gone back on, after ending a torn line."""
        with self.path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            self._file.write(b"" if file.read() == b"\n" else b"\n")
        self.append({"kind": "resume"})

    def flush(self, durably: bool = False) -> None:
        """Make the lines so far outlive this process or, `durably`, a power cut."""
        self._file.flush()
        if durably:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Flush, and release the lock."""
        self._file.close()
