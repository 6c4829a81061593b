"""Reading and writing users' files."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from errandry.errors import InputError, Where

_BYTES_MATCHED = 10_000_000


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """Open a file, and blame it if the system refuses that or what the block reads."""
    try:
        with path.open("rb") as file:
            yield file
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', error)}", Where(str(path))) from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    with reading(path) as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"it is larger than the limit of {limit // 1_000_000} MB", Where(str(path)))
    return content


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Blame this file if the system refuses what the block writes."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror or error}", Where(str(path))) from None


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    with writing(path):
        if path.exists() and not path.is_file():
            raise OSError("it is a folder" if path.is_dir() else "it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
        draft.touch()
    try:
        yield draft
    except InputError as error:
        if error.where == Where(str(draft)):  # the user knows it by its final name
            error.where = Where(str(path))
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_writable(*paths: Path) -> None:
    """Find a place that is closed to us, or a disk that is full already, before long work starts."""
    for path in paths:
        with _scratch_beside(path) as draft, writing(path):
            draft.write_bytes(b"\0")


def digest_of_file(path: Path, digits: int = 16) -> str:
    """Name a file by its content, with the first hexadecimal digits of its SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:digits]


def check_replaceable(path: Path, is_own_kind: Callable[[Path], bool], what: str) -> None:
    """Refuse an output that cannot be written, or that would replace anything but `what`, such as "a Q-table"."""
    check_writable(path)
    with writing(path):
        if has_content(path) and not is_own_kind(path):
            raise InputError(f"it exists and is not {what}, so it is left as it is; write elsewhere", Where(str(path)))


def has_content(path: Path) -> bool:
    """Tell whether there is a file with something to lose. An empty one, as `mktemp` makes, has nothing."""
    return path.is_file() and path.stat().st_size > 0


def starting_with(pattern: bytes) -> Callable[[Path], bool]:
    """Make a test of whether a file starts with a regular expression, in which a dot is any byte."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_BYTES_MATCHED), re.DOTALL) is not None

    return test


def readable_by(read: Callable[[Path], object]) -> Callable[[Path], bool]:
    """Make a test of whether a reader takes a file without an `InputError`."""

    def test(path: Path) -> bool:
        try:
            read(path)
        except InputError:
            return False
        return True

    return test


def check_plot(path: Path) -> None:
    """Refuse a plot that would replace anything but a PNG, SVG or PDF file that Matplotlib has signed."""
    check_replaceable(path, starting_with(rb"(\x89PNG|<\?xml|%PDF).*Matplotlib"), "a plot")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a file that takes the place of `path` only if the block ends well. The block's errors pass as they are."""
    with _scratch_beside(path) as draft:
        yield draft
        with writing(path):
            draft.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft of `path`, for a block that does nothing but write it."""
    with drafting(path) as draft, writing(path):
        yield draft


def write_texts(texts: Mapping[Path, str]) -> None:
    """Write files that belong together. None is replaced until all are written."""
    with ExitStack() as drafts:
        for path, text in texts.items():
            drafts.enter_context(replacing(path)).write_text(text, encoding="utf-8")


def write_text(path: Path, text: str) -> None:
    """Write a whole file, or leave what was there."""
    write_texts({path: text})
