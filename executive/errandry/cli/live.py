"""The tree in a terminal, redrawn as a mission runs, under a line for each finished skill."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from rich.console import Console
from rich.live import Live
from rich.text import Text
from rich.tree import Tree

from errandry.cli.keys import keyboard
from errandry.runtime.execution import Execution
from errandry.runtime.results import Step
from errandry.text import printable
from errandry.tree.achieve import Achieve

_REDRAW_SECONDS = 0.1
_NEIGHBOURS = 4
"""How many children are shown on each side of the running one."""

_MARKS = {
    Status.RUNNING: ("▶", "bold cyan"),
    Status.SUCCESS: ("✓", "green"),
    Status.FAILURE: ("✗", "red"),
    Status.INVALID: ("·", "dim"),
}
_STYLES = {"succeeded": "", "refused": "yellow", "failed": "red", "halted": "yellow"}


def _label(text: str, status: Status = Status.INVALID) -> Text:
    mark, style = _MARKS[status]
    return Text(f"{mark} {printable(text)}", style, no_wrap=True, overflow="ellipsis")


def _add(parent: Tree, node: Behaviour) -> None:
    """Add a node, unfolded if it is running."""
    branch = parent.add(_label(node.name, node.status))
    if node.status != Status.RUNNING:
        return
    running = [index for index, child in enumerate(node.children) if child.status == Status.RUNNING]
    running = running or [len(node.children) - 1]
    first, last = max(0, running[0] - _NEIGHBOURS), running[-1] + _NEIGHBOURS + 1
    if first:
        branch.add(_label(f"{first} earlier"))
    for child in node.children[first:last]:
        _add(branch, child)
    plan = node.plan if isinstance(node, Achieve) else ()
    for action in plan[:_NEIGHBOURS]:
        branch.add(_label(str(action)))
    if later := len(node.children[last:]) + len(plan[_NEIGHBOURS:]):
        branch.add(_label(f"{later} more"))


@contextmanager
def live_tree(execution: Execution, stream: TextIO, describe: Callable[[Step], str]) -> Iterator[Callable[[str], None]]:
    """Show the execution while the block runs, and give the function that prints a line above it."""
    console = Console(file=stream, highlight=False)
    next_redraw = 0.0

    def redraw(_: Execution) -> None:
        nonlocal next_redraw
        if time.monotonic() >= next_redraw:
            title = Text(printable(f"{execution.mission.name}  {execution.context.time:.1f} s"), "bold")
            paused = "  paused" if execution.state == "paused" else ""
            view = Tree(title.append(paused, "yellow").append(hint, "not bold dim"))
            _add(view, execution.root)
            live.update(view, refresh=True)
            next_redraw = time.monotonic() + _REDRAW_SECONDS

    with Live(console=console, auto_refresh=False, transient=True) as live, keyboard(execution) as hint:
        execution.on_tick.insert(0, redraw)
        execution.on_step.append(lambda step: console.print(Text(printable(describe(step)), _STYLES[step.outcome])))
        yield lambda line: console.print(Text(printable(line)))
