"""Recording a run, and resuming one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from errandry.backends.base import Backend
from errandry.errors import InputError, Where
from errandry.execution import Execution
from errandry.plugins import Registry
from errandry.records.checkpoints import Checkpoints
from errandry.records.journal import FORMAT, NAME, VERSION, Journal, JournalWriter, read_journal
from errandry.records.narrator import Narrator
from errandry.records.recipe import Recipe
from errandry.records.tape import Tape
from errandry.results import Step


class AlreadyEnded(InputError):
    """The recorded run succeeded or failed, so there is nothing to resume. `result` is its JSON document."""

    def __init__(self, result: dict[str, Any], where: Where) -> None:
        super().__init__(f"its run has already {result['status']}", where)
        self.result = result


class Recorder:
    """Writes an execution's journal. Every finished call is a boundary, whose frame holds the tape and a checkpoint.

    With an `earlier` journal, it first plays that back to its last boundary.
    """

    def __init__(self, execution: Execution, writer: JournalWriter, earlier: Journal | None = None) -> None:
        self._execution, self._writer = execution, writer
        self._settled = earlier.settled if earlier else []
        self._has_header = earlier is not None and "tree" in earlier.header
        self._to_replay = [
            call for frame in self._settled for call in frame.get("calls", ()) if call["outcome"] != "running"
        ]
        self._to_replay.reverse()
        self._is_resumed = earlier is not None
        self._narrator = Narrator(execution)
        self._narrator.listeners.append(self._write)
        execution.context.on_step.append(self._reach_boundary)
        execution.on_end.append(lambda _: writer.close())
        execution.connect = self._connect

    def _connect(self, backend: Backend) -> Backend:
        self._checkpoints = Checkpoints(self._writer.path.parent, self._execution.mission, backend)
        self._checkpoints.restore([frame["checkpoint"] for frame in self._settled if frame.get("checkpoint")])
        if backend.simulation:
            backend.simulation.take_commands()  # from here on they are logged
        entries = [entry for frame in self._settled for entry in frame.get("tape", ())]
        self._tape = Tape(
            backend, entries if self._settled else None, self._settled[-1]["moment"] if self._settled else 0
        )
        if self._is_resumed and not self._settled:
            self._writer.mark_resume()
        return self._tape

    def _write(self, entry: dict[str, Any]) -> None:
        if not self._tape.replaying and not (entry["kind"] == "header" and self._has_header):
            self._writer.append(entry)
            if entry["kind"] == "header" or "calls" in entry or "state" in entry:
                self._writer.flush(durably="checkpoint" in entry and self._execution.context.backend.is_real)

    def _reach_boundary(self, step: Step) -> None:
        tape = self._tape
        if self._execution.state == "stopping":
            return
        if not tape.replaying:
            entries, tape.entries = tape.entries, []
            self._narrator.tell(tape=entries, moment=tape.moment, checkpoint=self._checkpoints.save())
            return
        recorded = self._to_replay.pop()
        if (recorded["n"], recorded["skill"], recorded["outcome"]) != (step.number, step.skill, step.outcome):
            raise tape.divergence()
        if not self._to_replay:
            self._narrator.tell()
            tape.go_live()
            self._execution.context.knowledge.expire()
            self._writer.mark_resume()
            self._narrator.tell(resumed=True)


def record(execution: Execution, folder: str | Path) -> None:
    """Have an execution that has not started write a record into a folder, which must not hold one."""
    recipe = Recipe.of(execution)
    writer = JournalWriter(Path(folder), new=True)
    writer.append({"kind": "recipe", "format": FORMAT, "version": VERSION, "recipe": recipe})
    writer.flush()
    Recorder(execution, writer)
    execution.on_false_start += [writer.close, writer.path.unlink]


def resume(
    folder: str | Path, gui: bool = False, load_plugins: Callable[[Sequence[str]], Registry] = Registry
) -> Execution:
    """Give an execution that goes on from a record's last skill boundary, and adds to that record.

    Raises:
        AlreadyEnded: If the recorded run succeeded or failed.
        InputError: If its mission, plugins or model have changed, or it is still running.
    """
    where = Where(str(Path(folder, NAME)))
    read_journal(folder, started=False)  # before the writer would make one
    writer = JournalWriter(Path(folder), new=False)
    try:
        journal = read_journal(folder, started=False)
        result = journal.frames[-1].get("result") if journal.frames else None
        if result and result["ending"] not in ("stop", "crash"):
            raise AlreadyEnded(result, where)
        execution = Recipe.read(journal.header, where).execution(load_plugins, gui)
        Recorder(execution, writer, journal)
    except BaseException:
        writer.close()
        raise
    execution.on_false_start.append(writer.close)
    return execution
