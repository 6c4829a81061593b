"""Reading and writing users' files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from errandry.errors import InputError, Where


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', error)}", Where(str(path))) from None
    if len(content) > limit:
        raise InputError(f"it is larger than the limit of {limit // 1_000_000} MB", Where(str(path)))
    return content


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a file to write, which takes the place of `path` only if the block ends well.

    It is created on entry, so an unwritable place is found before long work starts.
    """
    if path.is_dir():
        raise InputError("cannot write it: it is a folder", Where(str(path)))
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror or error}", Where(str(path))) from None


def write_text(path: Path, text: str) -> None:
    """Write a whole file, or leave what was there."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
