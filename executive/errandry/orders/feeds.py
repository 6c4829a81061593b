"""Orders from a file or a pipe, as JSON Lines."""

import codecs
import json
import logging
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from errandry.errors import InputError, Where
from errandry.orders.book import OrderBook
from errandry.reading.entry import Entry
from errandry.reading.files import read_bytes
from errandry.reading.yaml_reader import MAX_NESTING
from errandry.text import printable

MAX_FILE_BYTES = 20_000_000
MAX_LINE_BYTES = 500_000
_HEAD_START_SECONDS = 0.25
"""For a pipe, so that orders which are in it already arrive before a simulated clock has moved."""


def feed(book: OrderBook, source: str | Path) -> None:
    """Submit a file's orders now, or a pipe's as they come. `-` is standard input. A bad line is only logged."""
    path = Path(source)
    if str(source) != "-" and not (path.is_fifo() or path.is_char_device()):
        _submit(book, read_bytes(path, MAX_FILE_BYTES).splitlines(), str(source))
        return
    book.feeds += 1
    reader = threading.Thread(target=_follow, args=(book, str(source)), name="errandry-orders", daemon=True)
    reader.start()
    reader.join(_HEAD_START_SECONDS)


def read_json(text: bytes, where: Where) -> Entry:
    """Read one order's JSON."""
    if len(text) > MAX_LINE_BYTES:
        raise InputError(f"an order may have at most {MAX_LINE_BYTES // 1000} kB", where)
    try:
        data = json.loads(text.removeprefix(codecs.BOM_UTF8).decode(), object_pairs_hook=partial(_unique, where))
        json.dumps(data, ensure_ascii=False).encode()  # which refuses half a surrogate pair
        if _depth(data) <= MAX_NESTING:
            return Entry.of(data, where)
    except UnicodeError:
        raise InputError("not UTF-8 text; save it as UTF-8", where) from None
    except ValueError as error:
        cause = getattr(error, "msg", error)
        raise InputError(f"not valid JSON: {cause}; write each order as one object on one line", where) from None
    except RecursionError:
        pass
    raise InputError(f"it nests more than {MAX_NESTING} deep", where)


def _depth(data: Any) -> int:
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return 1 + max(map(_depth, inner), default=0)


def _unique(where: Where, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise InputError(f"the key '{key}' is given twice", where)
        data[key] = value
    return data


def _submit(book: OrderBook, lines: Iterable[bytes], name: str) -> None:
    for number, line in enumerate(lines, 1):
        try:
            if line.removeprefix(codecs.BOM_UTF8).strip():
                book.submit(read_json(line, Where(name, number)))
        except InputError as error:
            logging.getLogger("errandry").warning("an order is refused: %s", printable(str(error)))


def _follow(book: OrderBook, source: str) -> None:
    try:
        descriptor = os.dup(sys.stdin.fileno()) if source == "-" else os.open(source, os.O_RDONLY)
        _submit(book, _lines(descriptor), "standard input" if source == "-" else source)
    except OSError as error:
        logging.getLogger("errandry").warning("cannot read orders from %s: %s", printable(source), error.strerror)
    finally:
        book.feeds -= 1


def _lines(descriptor: int) -> Iterator[bytes]:
    """Give each line as it comes. Of one that is too long, only enough is kept to refuse it."""
    with open(descriptor, "rb") as pipe:
        while line := pipe.readline(MAX_LINE_BYTES + 1):
            yield line
            while len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
                line = pipe.readline(MAX_LINE_BYTES + 1)
