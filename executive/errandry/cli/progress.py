"""Progress on standard error: a bar in a terminal, and a line every few seconds elsewhere."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINE_SECONDS = 5.0


def remarks() -> Callable[[str], None]:
    """Give a function that prints its remark if some seconds have passed since the last that it printed."""
    next_line = time.monotonic() + _LINE_SECONDS

    def remark(text: str) -> None:
        nonlocal next_line
        if time.monotonic() >= next_line:
            print(text, file=sys.stderr, flush=True)
            next_line = time.monotonic() + _LINE_SECONDS

    return remark


@contextmanager
def progress(what: str, total: int | None) -> Iterator[Callable[[str], None]]:
    """Give a function to call with a remark each time one more is done."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        remark = TextColumn("{task.description}", markup=False)
        columns = (BarColumn(), MofNCompleteColumn(), what, TimeElapsedColumn(), remark)
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=total)
            yield lambda text: bar.update(task, advance=1, description=text)
        return
    done, say = itertools.count(1), remarks()
    yield lambda text: say(f"{next(done):,}{f' of {total:,}' if total else ''} {what}; {text}")
