"""Printing, and the exit status of a command that goes wrong."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

import typer

from errandry.errors import InputError
from errandry.text import printable

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def complain(kind: str, text: str) -> None:
    """Write a warning or an error to standard error."""
    print(f"{kind}: {printable(text)}", file=sys.stderr)


class Output:
    """A command's standard output: lines for a person or, with `--json`, one document."""

    def __init__(self, stream: TextIO, as_json: bool) -> None:
        self.stream = stream
        self.as_json = as_json

    def line(self, text: str = "") -> None:
        """Print a line, unless the output is JSON."""
        if not self.as_json:
            self.write(printable(text) + "\n")

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """Print rows in aligned columns, unless the output is JSON."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.line("  ".join(map(str.ljust, row, widths)).rstrip())

    def document(self, data: Any) -> None:
        """Print the document, if the output is JSON."""
        if self.as_json:
            self.write(json.dumps(data, indent=2, default=str) + "\n")

    def write(self, text: str) -> None:
        """Print text as it is."""
        encoding = self.stream.encoding or "utf-8"
        self.stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        self.stream.flush()


@contextmanager
def reporting(as_json: bool) -> Iterator[Output]:
    """Wrap a command's body. Bad input becomes a message and status 2, and plugins' prints stay out of the JSON."""
    output = Output(sys.stdout, as_json)
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            yield output
    except InputError as error:
        complain("error", str(error))
        output.document({"success": False, "error": str(error)})
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain("error", str(error))
        raise typer.Exit(FAILED) from None
