"""Writing a run's record."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.base import Backend
from errandry.logic.actions import Request
from errandry.records.bit_order import with_names
from errandry.records.checkpoints import Checkpoints
from errandry.records.journal import FORMAT, NAME, VERSION, Journal, JournalWriter, encode
from errandry.records.narrator import Narrator
from errandry.records.precedents import Precedents
from errandry.records.recipe import write_recipe
from errandry.records.refunds import refund_lost_time
from errandry.records.tape import Diverged, Tape
from errandry.records.trust import trust
from errandry.runtime.observer import Observer
from errandry.runtime.results import Result, Step
from errandry.runtime.run import Run
from errandry.tree.control import ancestors

CUT_SHORT = ("stop", "crash")
"""The endings from which a run can be resumed."""
_FLUSHED = frozenset(("calls", "checkpoint", "state", "tape"))
"""The keys of the frames that must not wait in a buffer."""
_TICKS_A_BATCH = 1000


class Recorder(Observer):
    """The observer that writes a run's journal, with a checkpoint at each boundary: the end of a call or plugin's leaf.

    With an `earlier` journal, it first plays that back to its last boundary.
    """

    def __init__(
        self,
        run: Run,
        writer: JournalWriter,
        earlier: Journal | None = None,
        progress: Callable[[str], None] = lambda remark: None,
    ) -> None:
        self.visits_nodes = bool(run.foreign_nodes)
        self._run, self._context, self._writer = run, run.context, writer
        self._earlier, self._progress = earlier, progress
        self._ahead = iter(earlier.boundaries if earlier else ())
        self._awaited = next(self._ahead, None)
        older = earlier.settled if earlier and earlier.header["version"] < VERSION else ()
        self._precedents = Precedents(older, run.context.model)
        self._passed = 0
        self._endings: dict[Behaviour, tuple[int, Status]] = {}
        self._narrator = Narrator(run)
        self._narrator.listeners.append(self._write)
        run.context.observers.append(self)
        if book := run.context.orders:
            for entry in earlier.orders if earlier else ():
                book.restore(entry)
            book.on_message.append(self._write_order)

    def _write_order(self, message: dict[str, Any]) -> None:
        """Keep an order before it is accepted. A resume does not go back on it."""
        self._writer.append({"kind": "order", "order": message})
        self._writer.flush(durably=True)

    def connect(self, backend: Backend) -> Backend:
        """Bring the backend to the last boundary, and put a tape in front of it."""
        earlier, folder, model = self._earlier, self._writer.path.parent, self._context.model
        self._checkpoints = Checkpoints(folder, self._run, backend)
        classes = self._checkpoints.classes
        if earlier and earlier.boundaries:
            last = earlier.boundaries[-1]
            self._checkpoints.restore(earlier.boundaries, last, self._progress)
            entries = (entry for frame in earlier.settled for entry in frame.get("tape", ()))
            self._tape = Tape(backend, model.facts, classes, with_names(entries, model), last["moment"])
        else:
            self._tape = Tape(backend, model.facts, classes)
            if earlier:
                self._writer.mark_resume()
        if backend.simulation:
            backend.simulation.take_commands()  # from here on they are logged
        return self._tape

    def _write(self, entry: dict[str, Any]) -> None:
        is_known = entry["kind"] == "header" and self._earlier is not None and "tree" in self._earlier.header
        if not (self._tape.replaying or is_known):
            self._writer.append(entry)
            if entry["kind"] == "header" or not _FLUSHED.isdisjoint(entry):
                self._writer.flush(durably="checkpoint" in entry and self._context.backend.is_real)

    def precedent(self, node: Behaviour) -> Request | None:
        """Give the next call of a journal from an older release, if it is this node's."""
        if not self._tape.replaying:
            return None
        return self._precedents.request(len(self._context.steps), self._run.node_ids.get(node, ""))

    def on_tick(self) -> None:
        """Write out what a long call would pile up in memory."""
        if self._context.ticks % _TICKS_A_BATCH == 0:
            if self._tape.entries:
                self._narrator.tell(tape=self._tape.take_entries())
            if self._checkpoints.physics:
                self._checkpoints.physics.drain()

    def on_step(self, step: Step) -> None:
        """Write a boundary, or pass one of the earlier journal."""
        if self._run.state == "stopping":
            return
        if self._awaited is None:
            self._write_boundary()
            return
        calls = self._awaited.get("calls")
        if not calls or _gist(calls[-1]) != _gist({"n": step.number, **step.to_json()}):
            raise Diverged
        self._pass_boundary()
        is_version_1 = self._earlier is not None and self._earlier.header["version"] == 1
        if is_version_1 and step.outcome in ("failed", "halted") and not self._context.running:
            self._tape.stop()  # its checkpoints were saved before the robot was stopped

    def on_visit(self, node: Behaviour) -> None:
        """Take the end of a plugin's leaf as a boundary."""
        if node.status is Status.RUNNING or node.children or node not in self._run.foreign_nodes:
            return
        name, tick = self._run.node_ids[node], self._context.ticks
        is_repeat = self._endings.get(node) in ((tick - 1, node.status), (tick, node.status))
        is_polled = is_repeat and _is_under_reactive_node(node)
        self._endings[node] = tick, node.status
        if self._awaited is None:
            if not is_polled:  # or it runs on every tick in any case, and a resume may run it once more
                self._write_boundary(node=name)
        elif (self._awaited.get("node"), self._awaited["moment"]) == (name, self._tape.moment):
            self._pass_boundary()

    def _write_boundary(self, **more: str) -> None:
        saved = self._checkpoints.save()
        self._narrator.tell(tape=self._tape.take_entries(), moment=self._tape.moment, **saved, **more)

    def _pass_boundary(self) -> None:
        """Go on to the next boundary of the earlier journal or, after its last, live."""
        self._narrator.tell()
        self._awaited, self._passed = next(self._ahead, None), self._passed + 1
        self._progress(f"{self._context.time:,.0f} s of the run played back")
        is_last = self._awaited is None
        if is_last:
            self._checkpoints.restore_nodes()
            self._tape.go_live()
            self._context.knowledge.expire()
            self._writer.mark_resume()
            self._narrator.tell(resumed=True)
        if self._tape.recall(f"resumed after {self._passed}", lambda: is_last):
            refund_lost_time(self._run)

    def on_false_start(self) -> None:
        """Let go of the journal. A new one is deleted, or it would stand in the way of the next try."""
        if self._earlier is None:
            self._writer.path.unlink()
        self._writer.close()

    def on_end(self, result: Result) -> None:
        """Close the journal, and delete the checkpoints of a run that is over for good."""
        is_over = result.ending not in CUT_SHORT
        try:
            self._writer.flush(durably=is_over and self._context.backend.is_real)
        finally:
            self._writer.close()
        if is_over and self._tape.replaying:
            raise Diverged
        if is_over:
            self._checkpoints.discard()


def _is_under_reactive_node(node: Behaviour) -> bool:
    """Tell whether a node above this one ticks its finished children again, as `priority` does."""
    return any(getattr(each, "memory", True) is False for each in ancestors(node))


def _gist(call: Mapping[str, Any]) -> bytes:
    return encode([call[key] for key in ("n", "skill", "args", "outcome", "end")])


def record(run: Run, folder: str | Path) -> None:
    """Have a run that has not started write a record into a folder, which must not hold one."""
    recipe = write_recipe(run)
    trust(run.mission.registry.files)
    writer = JournalWriter(Path(folder, NAME), new=True)
    book = run.context.orders
    with ExitStack() as holding, ExitStack() as undo:
        orders = holding.enter_context(book.holding()) if book else []
        undo.callback(writer.path.unlink)  # an empty journal on a full disk would stand in the way of the next try
        undo.callback(writer.close)
        opening = {"kind": "recipe", "format": FORMAT, "version": VERSION, "recipe": recipe}
        writer.append(opening | ({"orders": orders} if orders else {}))
        writer.flush()
        Recorder(run, writer)
        undo.pop_all()
