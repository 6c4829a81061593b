"""Everything that a backend told the executive, so that a run can be brought back to where it was.

Given the same answers, a tree and its selectors do the same again. So playing the answers back restores the beliefs,
the tree's position and every selector's state, with no skill's body running and nothing asked of plugins.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from errandry.backends.base import Backend, Body
from errandry.declarations import Failed
from errandry.errors import InputError, describe
from errandry.logic.actions import Action
from errandry.logic.facts import Facts
from errandry.logic.formulas import mask_of
from errandry.logic.rebuilding import Translation
from errandry.records.saved_values import decode_value, encode_value
from errandry.records.snapshot import Classes
from errandry.runtime.values import plain

_CLOCK_SLACK = 1e-10


class Diverged(InputError):
    """The error for a run that does not do again what its record says."""

    def __init__(self) -> None:
        cause = "its journal is damaged, or its selector or a plugin's node does not choose as it did"
        super().__init__(f"the run cannot be resumed: {cause}")


class Tape(Backend):
    """A log of a backend's answers, standing in front of it. It plays `earlier` entries back, then adds new ones.

    An entry is `[moment, kind, ...]`. The moment counts steps of the world and of skills' bodies, and only surprises
    get an entry: a fact or a quantity that changed, a body that ended, a tick of another length, an object other than
    the first, an answer other than the last.
    """

    def __init__(
        self,
        backend: Backend,
        facts: Facts,
        classes: Classes,
        earlier: Iterable[Sequence[Any]] | None = None,
        last_moment: int = 0,
    ) -> None:
        self._facts, self._classes = facts, classes
        self._indices: dict[str, int] = {}
        self._named = 0
        self._readings: list[tuple[str, Sequence[Any]]] = []
        self._last_moment = last_moment
        self.senses = backend.senses
        self.replaying = earlier is not None
        self.entries: list[list[Any]] = []
        self._backend = backend
        self.moment = 0
        self._time = self._period = 0.0
        self._seen = self._values = 0
        self._answers: dict[str, Any] = {}
        self._earlier = iter(earlier or ())
        self._next = next(self._earlier, None)
        self._now: dict[str, Sequence[Any]] = {}
        if self.replaying:
            self._recall()
        else:
            self._note_time()

    def take_entries(self) -> list[list[Any]]:
        """Give the entries since the last time."""
        entries, self.entries = self.entries, []
        return entries

    def go_live(self) -> None:
        """Stop playing back. The backend's clock goes on from the recorded time."""
        self.replaying = False
        if abs(self._backend.time - self._time) > 1e-6:
            self._backend.set_time(self._time)

    @property
    def time(self) -> float:
        """The backend's clock as of the latest step."""
        return self._time

    def step(self, until: float) -> None:
        """Step the backend, or only the clock."""
        if self.replaying and self.moment > self._last_moment:
            raise Diverged
        self._time += self._period
        self._move_on()
        if not self.replaying:
            self._backend.step(until)
            self._note_time()

    def observe(self, state: int, facts: int) -> int:
        """Sense the facts, or recall them."""
        table = self._facts
        if self.replaying:
            if self._named != len(table.listed):
                self._place_readings()
            return state & ~(facts & self._seen) | self._values & facts
        state = self._backend.observe(state, facts)
        if news := facts & (~self._seen | self._values ^ state):
            if news & ~table.numbers:
                self._note("sensed", table.names(news & state), table.names(news & ~state))
            for fluent in table.fluents_in(news):
                self._note("measured", str(table.listed[fluent.index]), repr(fluent.value(state)))
                news |= fluent.mask
            self._take_in(news, state)
        return state

    def follow(self, translation: Translation) -> None:
        """Go on with a new model."""
        self._backend.follow(translation)
        self._seen, self._values = translation(self._seen), translation(self._values)
        self._facts, self._indices, self._named = translation.model.facts, {}, -1

    def remember[T](self, value: T) -> T:
        """Note a value, or recall it."""
        if not self.replaying:
            self._note("saved", encode_value(value, self._classes))
            return value
        try:
            recalled: T = decode_value(self._now["saved"][0], self._classes)
        except Exception:
            raise Diverged from None
        return recalled

    def first(self, actions: Sequence[Action]) -> Action:
        """Choose by the skill's order, or recall the choice."""
        kind = f"first {actions[0]} of {len(actions)}"
        if self.replaying:
            if (index := int(self._now.get(kind, [0])[0])) >= len(actions):
                raise Diverged
            return actions[index]
        chosen = self._backend.first(actions)
        if chosen is not actions[0]:
            self._note(kind, actions.index(chosen))
        return chosen

    def recall[T](self, key: str, ask: Callable[[], T]) -> T:
        """Ask, or recall the answer as it stood at the end of this moment. With none on the tape, it asks."""
        if self.replaying:
            answer: T = self._answers[key] if key in self._answers else ask()
        elif (answer := ask()) != self._answers.get(key):
            self._answers[key] = answer
            self._note("answer", key, answer)
        return answer

    def perform(self, action: Action, options: Mapping[str, Any], faulty: bool) -> Body:
        """Run the body, or recall how it ended. One that was running at the last boundary starts again."""
        body = None
        try:
            while True:
                self._move_on()
                if self.replaying and "end" in self._now:
                    if failure := self._now["end"][0]:
                        raise _recalled(failure[0], failure[1:])
                    return next(iter(self._now["end"][1:]), None)
                if not self.replaying:
                    body = body or self._backend.perform(action, options, faulty)
                    if end := self._advance(body):
                        return end.value
                yield
        finally:
            self._move_on()
            if body is not None:
                body.close()

    def stop(self) -> None:
        if not self.replaying:
            self._backend.stop()

    def stop_limbs(self, limbs: frozenset[str]) -> None:
        if not self.replaying:
            self._backend.stop_limbs(limbs)

    def _advance(self, body: Body) -> StopIteration | None:
        try:
            next(body)
        except StopIteration as end:
            self._note("end", [], *([] if end.value is None else [plain(end.value)]))
            return end
        except Failed as failed:
            self._note("end", [str(failed), *failed.codes])
            raise
        except (Exception, SystemExit) as error:
            self._note("end", [describe(error), type(error).__name__, "error"])
            raise
        return None

    def _move_on(self) -> None:
        self.moment += 1
        if self.replaying:
            self._recall()

    def _recall(self) -> None:
        self._now, self._readings = {}, []
        while self._next and self._next[0] <= self.moment:
            _, kind, *values = self._next
            self._next = next(self._earlier, None)
            self._now[kind] = values
            if kind in ("sensed", "measured"):
                self._readings.append((kind, values))
            elif kind == "time":
                self._time, self._period = values
            elif kind == "answer":
                self._answers[values[0]] = values[1]
        if self._readings:
            self._place_readings()

    def _place_readings(self) -> None:
        """Take in what was sensed at this moment. A fact may get its bit only later in it."""
        table, indices = self._facts, self._indices
        for index in range(max(self._named, 0), len(table.listed)):
            indices.setdefault(str(table.listed[index]), index)
        self._named = len(table.listed)
        for kind, values in self._readings:
            if kind == "sensed":
                true, false = (mask_of(indices[name] for name in names if name in indices) for names in values)
                self._take_in(true | false, true)
            elif fluent := table.fluents.get(indices.get(values[0], -1)):
                self._take_in(fluent.mask, fluent.encoded(float(values[1])))

    def _take_in(self, facts: int, state: int) -> None:
        self._seen |= facts
        self._values = self._values & ~facts | state & facts

    def _note_time(self) -> None:
        if abs((now := self._backend.time) - self._time) > _CLOCK_SLACK:
            self._time, self._period = now, now - (self._time - self._period)
            self._note("time", self._time, self._period)

    def _note(self, kind: str, *values: Any) -> None:
        self.entries.append([self.moment, kind, *values])


def _recalled(text: str, codes: Sequence[str]) -> Failed:
    failed = Failed(text)
    failed.codes = tuple(codes)
    return failed
