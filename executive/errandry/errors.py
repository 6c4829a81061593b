"""The error that bad input raises, and the pieces its messages are made of."""

import difflib
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import NamedTuple

from errandry.text import listed

_NAMES_LISTED = 20
_OWN_PACKAGES = {"errandry", *(f"errandry_{part}" for part in ("learners", "missions", "planners", "sim", "skills"))}
_CALLERS = {"pluggy", "py_trees"}
"""The libraries through which errandry calls its own code and the user's."""


class Where(NamedTuple):
    """A place in a file that the user wrote."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class InputError(Exception):
    """A mistake in what the user gave. The command line prints it and exits with status 2."""

    def __init__(self, cause: str, where: Where | None = None) -> None:
        super().__init__(cause, where)
        self.cause = cause
        self.where = where

    def __str__(self) -> str:
        return self.cause if self.where is None else f"{self.where}: {self.cause}"


class MissingExtra(InputError):
    """The error for an optional part of errandry that is not installed."""

    def __init__(self, need: str, extra: str) -> None:
        super().__init__(f"{need}: install the extra `{extra}`, with pip install '.[{extra}]' in a clone of errandry")
        self.args = need, extra


class Abort(Exception):
    """A fault that stops the robot and fails the mission whatever its tree says, such as a predicate that raises."""


@contextmanager
def blaming(where: Where | None, prefix: str = "") -> Iterator[None]:
    """Give an `InputError` from the block this place, unless it has one, and put a prefix before its cause."""
    try:
        yield
    except InputError as error:
        raise InputError(prefix + error.cause, error.where or where) from None


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the nearest valid name or else a list of them."""
    names = {known.casefold(): known for known in sorted(valid)}
    if nearest := difflib.get_close_matches(str(name).casefold(), names, n=1):
        return f"unknown {kind} '{name}'; did you mean '{names[nearest[0]]}'?"
    advice = f"choose from {listed(names.values(), _NAMES_LISTED)}" if names else "there are none here"
    return f"unknown {kind} '{name}'; {advice}"


def look_up[T](kind: str, name: str, table: Mapping[str, T], where: Where | None = None) -> T:
    """Return `table[name]`, or raise an `InputError` that suggests the nearest name."""
    if name not in table:
        raise InputError(unknown(kind, name, table), where)
    return table[name]


def describe(error: BaseException) -> str:
    """Put an exception from plugin code on one line: its type, its text and the innermost line of the user's."""
    text, frames = f"{type(error).__name__}: {error}", list(traceback.walk_tb(error.__traceback__))
    if not frames or isinstance(error, SyntaxError):
        return text
    frame, line = min(reversed(frames), key=lambda each: _distance_from_user(each[0]))
    return f"{text} ({Where(frame.f_code.co_filename, line)})"


def _distance_from_user(frame: FrameType) -> int:
    """Give 0 for the user's own file, 1 for an installed package, which may be a plugin, and 2 for us or Python."""
    file, package = frame.f_code.co_filename, str(frame.f_globals.get("__name__")).partition(".")[0]
    if file.startswith("<") or package in _OWN_PACKAGES | _CALLERS or package in sys.stdlib_module_names:
        return 2
    return int("site-packages" in file or "dist-packages" in file)
