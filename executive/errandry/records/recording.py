"""Recording a run, and resuming one."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.base import Backend
from errandry.errors import InputError, Where
from errandry.records.checkpoints import Checkpoints
from errandry.records.entries import Recipe
from errandry.records.journal import FORMAT, NAME, VERSION, Journal, JournalWriter, encode, journal_path, read_journal
from errandry.records.narrator import Narrator
from errandry.records.recipe import follow_recipe, write_recipe
from errandry.records.tape import Diverged, Tape
from errandry.records.trust import trust
from errandry.runtime.execution import Execution
from errandry.runtime.results import Step
from errandry.tree.control import ancestors, refund_lost_time

_CUT_SHORT = ("stop", "crash")
_FLUSHED = frozenset(("calls", "checkpoint", "state", "tape"))
"""The keys of the frames that must not wait in a buffer."""
_TICKS_A_BATCH = 1000


class AlreadyEnded(InputError):
    """The recorded run succeeded or failed, so there is nothing to resume. `result` is its JSON document."""

    def __init__(self, result: dict[str, Any], where: Where) -> None:
        super().__init__(f"its run has already {result['status']}", where)
        self.result = result


class Recorder:
    """Writes an execution's journal. Each end of a call or of a plugin's leaf is a boundary, with a checkpoint.

    With an `earlier` journal, it first plays that back to its last boundary.
    """

    def __init__(
        self,
        execution: Execution,
        writer: JournalWriter,
        earlier: Journal | None = None,
        progress: Callable[[str], None] = lambda remark: None,
    ) -> None:
        self._execution, self._context, self._writer = execution, execution.context, writer
        self._earlier, self._progress = earlier, progress
        self._ahead = iter(earlier.boundaries if earlier else ())
        self._awaited = next(self._ahead, None)
        self._passed = 0
        self._endings: dict[Behaviour, tuple[int, Status]] = {}
        self._narrator = Narrator(execution)
        self._narrator.listeners.append(self._write)
        self._context.on_step.append(self._finish_call)
        if self._context.foreign:
            self._context.on_visit.append(self._visit)
        execution.on_tick.append(self._unload)
        execution.on_end.append(self._close)
        execution.connect = self._connect

    def _connect(self, backend: Backend) -> Backend:
        earlier, folder = self._earlier, self._writer.path.parent
        self._checkpoints = Checkpoints(folder, self._execution.mission, self._context, backend)
        if earlier and earlier.boundaries:
            last = earlier.boundaries[-1]
            self._checkpoints.restore(earlier.boundaries, last, self._progress)
            entries = (entry for frame in earlier.settled for entry in frame.get("tape", ()))
            self._tape = Tape(backend, entries, last["moment"])
        else:
            self._tape = Tape(backend)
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

    def _unload(self, execution: Execution) -> None:
        """Write out what a long call would pile up in memory."""
        if self._context.tick % _TICKS_A_BATCH == 0:
            if self._tape.entries:
                self._narrator.tell(tape=self._tape.take_entries())
            if self._checkpoints.physics:
                self._checkpoints.physics.drain()

    def _finish_call(self, step: Step) -> None:
        if self._execution.state == "stopping":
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

    def _visit(self, node: Behaviour) -> None:
        if node.status is Status.RUNNING or node.children or node not in self._context.foreign:
            return
        name, tick = self._execution.node_ids[node], self._context.tick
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
            refund_lost_time(self._context)

    def _close(self, execution: Execution) -> None:
        assert execution.result is not None
        is_over = execution.result.ending not in _CUT_SHORT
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


def record(execution: Execution, folder: str | Path) -> None:
    """Have an execution that has not started write a record into a folder, which must not hold one."""
    recipe = write_recipe(execution)
    trust(execution.mission.registry.files)
    writer = JournalWriter(Path(folder, NAME), new=True)
    with ExitStack() as undo:  # an empty journal on a full disk would stand in the way of the next try
        undo.callback(writer.path.unlink)
        undo.callback(writer.close)
        writer.append({"kind": "recipe", "format": FORMAT, "version": VERSION, "recipe": recipe})
        writer.flush()
        undo.pop_all()
    Recorder(execution, writer)
    execution.on_false_start += [writer.close, writer.path.unlink]


def resume(
    folder: str | Path,
    plugins: Iterable[str | Path] = (),
    gui: bool = False,
    progress: Callable[[str], None] = lambda remark: None,
) -> Execution:
    """Give an execution that goes on from a record's last skill boundary, and adds to that record.

    Args:
        plugins: Those of the record's plugin files that may be loaded, though this user has recorded no run with them.
        progress: Is told, very often, how far reading and playing back have got.

    Raises:
        AlreadyEnded: If the recorded run succeeded or failed.
        InputError: If it is damaged or still running, or its mission, plugins or model have changed.
    """
    writer = JournalWriter(journal_path(folder), new=False)
    try:
        journal = read_journal(folder, started=False, progress=progress)
        result = journal.frames[-1].get("result") if journal.frames else None
        if result and result["ending"] not in _CUT_SHORT:
            raise AlreadyEnded(result, Where(str(writer.path)))
        execution = follow_recipe(Recipe(**journal.header["recipe"]), plugins, gui)
        Recorder(execution, writer, journal, progress)
    except BaseException:
        writer.close()
        raise
    execution.on_false_start.append(writer.close)
    return execution
