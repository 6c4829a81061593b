"""Running a mission: ticking it, pausing it, and the one way that it ends."""

import atexit
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from py_trees.common import Status

from errandry.errors import Abort, InputError, Where, describe
from errandry.mission.loader import Mission, load
from errandry.orders.book import OrderBook
from errandry.orders.order import Order
from errandry.reading.entry import Entry
from errandry.runtime.context import LimitReached
from errandry.runtime.lifecycle import END_STATES
from errandry.runtime.pausing import Pausing
from errandry.runtime.results import Result, Step
from errandry.runtime.run import Run
from errandry.runtime.signals import deferring_interrupts, deferring_suspension, suspend

_PAUSED_POLL_SECONDS = 0.02


class Execution(Run):
    """A run that ticks its mission's tree to the end. Making it builds the tree; the first tick starts the backend.

    Args:
        selector: Takes the place of the mission's `selector`. A node that names its own keeps it.
        backend: By default `pybullet` for a mission with a scene, and `bare` otherwise.
        model: A trained model for the selector.
        on_step: Each is called with every call that ends.
        on_tick: Each is called with this execution after every step of the world, and while it is paused.
        record: A folder to write a record into, for `view` and `resume`.
        orders: A file or a pipe of orders, as JSON Lines. `-` is standard input.

    Attributes:
        breakpoints: The ids of the nodes at whose entry it pauses.
        result: None until it has ended.
    """

    def __init__(
        self,
        mission: Mission,
        *,
        selector: str | None = None,
        backend: str | None = None,
        seed: int = 0,
        model: str | Path | None = None,
        gui: bool = False,
        on_step: Sequence[Callable[[Step], None]] = (),
        on_tick: Sequence[Callable[["Execution"], None]] = (),
        record: str | Path | None = None,
        orders: str | Path | None = None,
    ) -> None:
        super().__init__(mission, selector, backend, seed, model, gui)
        self._build_tree()
        self.on_step = self.context.on_step = list(on_step)
        self.on_tick = list(on_tick)
        self.result: Result | None = None
        self.stop_reason: str | None = None
        self._pausing = Pausing(self.context, self.node_ids)
        self.breakpoints = self._pausing.breakpoints
        self._began = self._paused_time = 0.0
        if orders is not None:
            from errandry.orders.feeds import feed

            feed(self.order_book, orders)
        if record is not None:
            from errandry.records import recorder

            recorder.record(self, record)

    @property
    def paused_at(self) -> str | None:
        """The breakpoint that it is paused at."""
        return self._pausing.at

    @property
    def order_book(self) -> OrderBook:
        """Its orders. It raises `InputError` if the mission takes none."""
        if self.context.orders is None:
            raise InputError(f"the mission '{self.mission.name}' takes no orders; put `take_orders` in its tree")
        return self.context.orders

    def submit(
        self,
        goal: str,
        objects: Mapping[str, Sequence[str]] | None = None,
        facts: Sequence[str] | None = None,
        priority: float = 0,
        deadline: float | None = None,
        *,
        at: float | None = None,
        id: int | str | None = None,
    ) -> Order:
        """Give it an order, from any thread, or raise `InputError` with why that is refused."""
        given = {"objects": objects, "facts": facts, "priority": priority, "deadline": deadline, "at": at, "id": id}
        return self.order_book.submit(Entry.of({"goal": goal, **given}, Where("the order")))

    def cancel(self, order: Order | int | str) -> None:
        """Withdraw an order, from any thread."""
        self.order_book.cancel(order.id if isinstance(order, Order) else order)

    def pause(self) -> None:
        """Ask for the robot to come to rest on the next tick, with the mission's clock stopped."""
        self._pausing.wanted = True

    def resume(self) -> None:
        """Ask for a paused mission to go on."""
        self._pausing.go_on()

    def step(self) -> None:
        """Ask for a paused mission to go on until the next skill is about to start."""
        self._pausing.go_on(one_step=True)

    def stop(self, reason: str = "stopped on request") -> None:
        """Ask for the mission to halt on the next tick. Like `pause`, it may be called from any thread."""
        self.stop_reason = reason

    def run(self) -> Result:
        """Tick until it ends. A signal to end halts the skills, stops the robot, sets `result` and then raises."""
        with (
            deferring_interrupts(partial(self.stop, "interrupted"), lambda: self.state in ("stopping", *END_STATES)),
            deferring_suspension() as ctrl_z,
        ):
            while self.tick():
                if ctrl_z.is_set():
                    self._suspend()
                    ctrl_z.clear()
                elif self.state == "paused":
                    time.sleep(_PAUSED_POLL_SECONDS)
        assert self.result is not None
        return self.result

    def tick(self) -> bool:
        """Tick the tree and step the world. Returns whether there is more to do."""
        if self.result is not None:
            return False
        if is_first := self._lifecycle.state == "ready":
            self._attach()
        try:
            if is_first:
                self._start()
            ending = self._advance()
        except KeyboardInterrupt:
            self._end("stopped", "stop", "interrupted")
            raise
        except (InputError, OSError) as error:
            self._end("failed", "crash", str(error))
            if isinstance(error, OSError):
                error.add_note("the mission was stopped")
            raise
        except LimitReached as limit:
            ending = "failed", "limit", f"{limit}{self._latest_setback()}"
        except BaseException as error:  # even a plugin's sys.exit() must not leave the robot moving
            ending = "failed", "crash", _reason(error)
        if ending is not None:
            self._end(*ending)
        return ending is None

    def _attach(self) -> None:
        self._began = time.perf_counter()
        with ExitStack() as undo:
            for observer in self.context.observers:
                undo.callback(observer.on_false_start)
            self._start_backend()
            undo.pop_all()

    def _start(self) -> None:
        self._lifecycle.trigger("start")
        backend = self.context.backend
        if backend.is_real:
            atexit.register(self._abandon)
        for observer in self.context.observers:
            observer.on_start()
        for node in self.node_ids:
            node.setup()
        if backend.is_real and not self.context.replaying:  # its clock has run while the nodes were set up
            backend.set_time(0.0)

    def _abandon(self) -> None:
        self._end("stopped", "stop", "the program ended before the mission did")

    def _suspend(self) -> None:
        """Freeze the process with the mission paused."""
        was_pausing, self._pausing.wanted = self._pausing.wanted, True
        if self.tick():
            suspend()
        self._pausing.wanted = was_pausing

    def _advance(self) -> tuple[str, str, str] | None:
        """Do one tick. Returns the end state, what ended it and the reason if the mission is over."""
        context, pausing = self.context, self._pausing
        if self.stop_reason is not None:
            return "stopped", "stop", self.stop_reason
        ticks_before = context.ticks
        if not (self._lifecycle.state == "paused" or pausing.is_due()):
            if self.breakpoints or pausing.visits_nodes:
                pausing.before_tick()
            status = context.tick(self.root, pausing.is_due)
            if status is not Status.RUNNING:
                if status is Status.SUCCESS:
                    return "succeeded", "tree", ""
                return "failed", "tree", str(context.failure or f"{self.root.name} failed")
        if context.ticks == ticks_before:  # the world was not stepped
            self._tick_paused()
        if not context.channel.replaying:
            for observer in context.observers:
                observer.on_tick()
            for listener in self.on_tick:
                listener(self)
        return None

    def _tick_paused(self) -> None:
        """Bring the robot to rest, or let it go on. The backend's clock is set back, so timeouts do not run."""
        backend = self.context.backend
        if self.state == "running":
            self._paused_time = backend.time
            backend.pause()
            backend.settle()
            self._lifecycle.trigger("pause")
        elif not self._pausing.wanted:
            self._lifecycle.trigger("resume")
            self.context.knowledge.expire()
            backend.resume()
        backend.set_time(self._paused_time)

    def _latest_setback(self) -> str:
        step = next((step for step in reversed(self.context.steps) if step.is_setback), None)
        return f"; the latest setback: {step.describe()}" if step else ""

    def _end(self, status: str, ending: str, reason: str) -> None:
        """Halt every skill, stop the robot, judge the goal and close the backend, whatever goes wrong on the way."""
        self._lifecycle.trigger("wind_down")
        atexit.unregister(self._abandon)
        context = self.context
        troubles: list[str] = []

        def attempt[T](action: Callable[[], T]) -> T | None:
            try:
                return action()
            except BaseException as error:
                troubles.append(_reason(error))
                return None

        seconds = attempt(lambda: context.time) or 0.0
        for call in list(context.running):
            attempt(partial(call.halt, reason))
        if self.root.status == Status.RUNNING:
            attempt(partial(self.root.stop, Status.INVALID))
        if status == "succeeded":
            attempt(context.backend.settle)  # limbs may still be finishing the last skill's move
        attempt(context.backend.stop)
        attempt(context.backend.settle)
        unverified = None
        if status == "succeeded":
            ending = "crash" if troubles else "referee"
            unverified = attempt(self._judge)
            ending = ending if troubles else "tree"
        for node in self.node_ids:
            attempt(node.shutdown)
        with suppress(Exception):  # a sensor that fails now has harmed nothing
            context.knowledge.expire()
            context.knowledge.current(context.model.facts.numbers)
        measures = dict(attempt(context.backend.measures) or {})
        draft = self._draft(status, ending, reason, seconds, unverified or [], dict(measures))
        for plugin in self.mission.plugins:
            measures |= attempt(partial(self.mission.registry.measures, plugin, context.backend.robot, draft)) or {}
        attempt(context.backend.close)
        status = "failed" if troubles and status == "succeeded" else status
        self._lifecycle.trigger(f"end_{status}")
        reason = "; ".join(filter(None, dict.fromkeys((reason, *troubles))))
        wall_seconds = time.perf_counter() - self._began
        self.result = replace(draft, status=status, reason=reason, wall_seconds=wall_seconds, measures=measures)
        with ExitStack() as endings:  # all are called, so a record that cannot be written is still closed
            for observer in reversed(context.observers):
                endings.callback(observer.on_end, self.result)


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, Abort | InputError) else describe(error)


def run(mission: Mission | str | Path, **options: Any) -> Result:
    """Run a mission to its end. The options are those of `Execution`."""
    return Execution(mission if isinstance(mission, Mission) else load(mission), **options).run()
