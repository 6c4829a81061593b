"""The standard library's small immutable values, as text and back."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo


class Spelling(NamedTuple):
    """How one type is written and read."""

    name: str
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str


def _write_moment(moment: datetime) -> str:
    return f"{moment.isoformat()} {getattr(moment.tzinfo, 'key', None) or ''}"


def _read_moment(text: str) -> datetime:
    written, zone = text.split(" ")
    moment = datetime.fromisoformat(written)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


SPELLINGS: dict[type, Spelling] = {
    date: Spelling("date", date.fromisoformat),
    time: Spelling("time", time.fromisoformat),
    datetime: Spelling("datetime", _read_moment, _write_moment),
    timedelta: Spelling(
        "timedelta", lambda text: int(text) * timedelta.resolution, lambda span: str(span // timedelta.resolution)
    ),
    Decimal: Spelling("decimal", Decimal),
    Fraction: Spelling("fraction", Fraction),
    type(Path()): Spelling("path", Path),
    UUID: Spelling("uuid", UUID),
    range: Spelling("range", lambda text: range(*map(int, text.split())), "{0.start} {0.stop} {0.step}".format),
}
READERS = {spelling.name: spelling.read for spelling in SPELLINGS.values()}
