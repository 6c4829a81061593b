"""The commands that run a mission: run and resume."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from errandry.cli import options
from errandry.cli.output import FAILED, Output, reporting
from errandry.cli.progress import remarks
from errandry.errors import InputError
from errandry.mission.loader import NOMINAL
from errandry.orders.order import Order
from errandry.pacing import Pace
from errandry.runtime.execution import Execution
from errandry.runtime.results import Step
from errandry.text import counted

_FACTS_NAMED = 4

Gui = Annotated[bool, typer.Option("--gui", help="Show the simulation in a window, in real time.")]
Speed = Annotated[float | None, typer.Option(metavar="X", help="Run, and play a video, at X times real time.")]
Serve = Annotated[bool, typer.Option("--serve", help="Show the run live in a browser, in real time, with controls.")]
Orders = Annotated[
    str | None, typer.Option(metavar="FILE", help="Take orders from a file or pipe of JSON Lines; - is standard input.")
]
Paused = Annotated[bool, typer.Option("--paused", help="With --serve: wait for the page's controls before starting.")]


def run(
    mission: options.MissionName,
    plugin: options.Plugins = None,
    settings: options.Settings = None,
    suite: options.SuiteName = NOMINAL,
    selector: options.SelectorName = None,
    backend: options.BackendName = None,
    seed: options.Seed = 0,
    model: options.ModelFile = None,
    orders: Orders = None,
    record: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a record, for view and resume.")] = None,
    gui: Gui = False,
    speed: Speed = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="Film the run, to .mp4 or .gif.")] = None,
    serve: Serve = False,
    paused: Paused = False,
    as_json: options.Json = False,
) -> None:
    """Run a mission."""
    with reporting(as_json) as output:
        loaded = options.open_mission(mission, plugin, settings, suite, backend)
        execution = Execution(
            loaded, selector=selector, backend=backend, seed=seed, model=model, gui=gui, orders=orders
        )
        with _attending(execution, output) as stack:
            if video is not None:
                from errandry.viewer.video import filming

                stack.enter_context(filming(execution, video, speed or 1.0))
            _show(execution, output, stack, speed, gui, serve, paused)
            if record is not None:
                from errandry.records import recorder

                recorder.record(execution, record)
            execution.run()
    raise typer.Exit(0 if execution.state == "succeeded" else FAILED)


def resume(
    record: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that run --record wrote.")],
    plugin: options.Plugins = None,
    orders: Orders = None,
    gui: Gui = False,
    speed: Speed = None,
    serve: Serve = False,
    paused: Paused = False,
    as_json: options.Json = False,
) -> None:
    """Go on with a recorded run from its last finished skill."""
    from errandry.records import resuming

    with reporting(as_json) as output:
        try:
            execution = resuming.resume(record, plugin or (), gui, remarks())
        except resuming.AlreadyEnded as ended:
            _print_result(ended.result, output)
            raise typer.Exit(0 if ended.result["success"] else FAILED) from None
        with _attending(execution, output) as stack:
            if orders is not None:
                from errandry.orders.feeds import feed

                feed(execution.order_book, orders)
            _show(execution, output, stack, speed, gui, serve, paused)
            execution.run()
    raise typer.Exit(0 if execution.state == "succeeded" else FAILED)


def step_line(step: Step) -> str:
    """Describe a finished call on one line."""
    return f"{step.end:7.1f} s  {step.outcome:9}  {step}" + (f": {step.reason}" if step.reason else "")


def order_line(order: Order) -> str:
    """Describe an order that has just arrived or ended, on one line."""
    time, news = (order.submitted, "arrived") if order.finished is None else (order.finished, order.outcome)
    return f"{time:7.1f} s  {news:9}  {order}" + (
        ": late" if order.late else f": {order.reason}" if order.reason else ""
    )


def _show(
    execution: Execution, output: Output, stack: ExitStack, speed: float | None, gui: bool, serve: bool, paused: bool
) -> None:
    """Set up the pace, the live page and the terminal's view."""
    if speed is not None or gui or serve:
        execution.on_tick.append(Pace(1.0 if speed is None else speed))
    if paused:
        if not serve:
            raise InputError("--paused needs --serve, whose page lets the mission start")
        execution.pause()
    if serve:
        from errandry.records.narrator import Narrator
        from errandry.viewer.server import serving

        url = stack.enter_context(serving(execution, Narrator(execution)))
        print(f"Watch it at {url}", file=sys.stderr if output.as_json else output.stream, flush=True)
    say: Callable[[str], None] = output.line
    if output.stream.isatty() and not output.as_json:
        from errandry.cli.live import live_tree

        say = stack.enter_context(live_tree(execution, output.stream, step_line))
    elif not output.as_json:
        execution.on_step.append(lambda step: output.line(step_line(step)))
    if execution.context.orders and not output.as_json:
        execution.context.orders.on_change.append(lambda order: say(order_line(order)))


@contextmanager
def _attending(execution: Execution, output: Output) -> Iterator[ExitStack]:
    """Print the result of a run that ends or is interrupted. After bad input, the error is the only document."""
    try:
        with ExitStack() as stack:
            yield stack
    finally:
        if execution.result is not None and not isinstance(sys.exception(), InputError):
            _print_result(execution.result.to_json(), output)


def _print_result(result: Mapping[str, Any], output: Output) -> None:
    output.document(result)
    if (unverified := result.get("unverified")) and result["backend"] != "model":  # where nothing is ever sensed
        more = f" and {len(unverified) - _FACTS_NAMED:,} more" if len(unverified) > _FACTS_NAMED else ""
        output.line(f"believed, but confirmed by no referee or sensor: {', '.join(unverified[:_FACTS_NAMED])}{more}")
    if orders := result.get("orders"):
        tally = Counter(each["outcome"] for each in orders) + Counter(late=sum(each["late"] for each in orders))
        output.line(f"{counted(len(orders), 'order')}: " + ", ".join(f"{n:,} {what}" for what, n in tally.items()))
    output.line(
        f"{result['mission']} {result['status']} after {counted(len(result['steps']), 'skill')}"
        f" and {result['sim_seconds']:.1f} s ({result['wall_seconds']:.1f} s of real time)"
        + (f": {result['reason']}" if result["reason"] else "")
    )
