"""Running a selector's methods beside the ticks, since a real world does not wait for a search."""

import queue
import threading
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from errandry.offloading import WallPace
from errandry.runtime.context import Context
from errandry.selectors.base import Halted

PROMPT_SECONDS = 0.02
"""How long a tick waits for a query that has just begun, so that a quick one costs no tick."""
_HALT_POLL_SECONDS = 0.05


class Query:
    """One piece of a selector's work, as that work sees it. This kind runs on the tick."""

    def is_halted(self) -> bool:
        """Tell whether its result is no longer wanted."""
        return False

    def on_tick[T](self, question: Callable[[], T]) -> T:
        """Call a function in the tick's thread, which alone may touch the robot."""
        return question()


class _ThreadedQuery(Query):
    def __init__(self, work: Callable[[Query], Any], after: "_ThreadedQuery | None") -> None:
        self.halted = threading.Event()
        self.answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.has_message = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work, after), name="selector", daemon=True)
        self._thread.start()

    def is_halted(self) -> bool:
        return self.halted.is_set()

    def on_tick[T](self, question: Callable[[], T]) -> T:
        self._tell("question", question)
        while not self.is_halted():
            try:
                answer: T = self.answers.get(timeout=_HALT_POLL_SECONDS)
            except queue.Empty:
                continue
            return answer
        raise Halted

    def take_message(self) -> tuple[str, Any]:
        """Wait for what it tells the tick: its `result`, its `error`, or a `question` to be answered there."""
        self.has_message.wait()
        self.has_message.clear()
        return self._message

    def _tell(self, kind: str, content: Any) -> None:
        self._message = kind, content
        self.has_message.set()

    def _run(self, work: Callable[[Query], Any], after: "_ThreadedQuery | None") -> None:
        if after is not None:
            after._thread.join()  # one that was halted may still be inside the selector
        try:
            self._tell("result", work(self))
        except BaseException as error:
            self._tell("error", error)


class SelectorRunner:
    """The runner of one node's queries, one at a time: in a thread on a real backend, and on the tick elsewhere.

    A record notes at which tick each message of a query was taken, so that it is played back the same.
    """

    def __init__(self, context: Context, is_quick: bool) -> None:
        self._context = context
        self._is_quick = is_quick
        self._key = context.new_key("selector")
        self._taken = 0
        self._latest: _ThreadedQuery | None = None

    @property
    def is_off_tick(self) -> bool:
        """Whether a query may take several ticks."""
        return not self._is_quick and self._context.backend.is_real

    def ask[T](self, work: Callable[[Query], T]) -> Generator[None, None, T]:
        """Give the result of `work`, yielding once a tick until there is one. Closing the generator halts the work."""
        if not self.is_off_tick:
            return work(Query())
        context = self._context
        query = self._latest = _ThreadedQuery(work, after=self._latest)
        pace, patience = context.backend.robot and WallPace(context.backend.robot), PROMPT_SECONDS
        try:
            while True:
                while context.channel.recall(self._key, partial(self._sent, query, patience)) <= self._taken:
                    patience = 0.0
                    yield
                    if pace and not context.replaying:
                        pace.keep()
                self._taken += 1
                kind, content = query.take_message()
                if kind == "error":
                    raise content
                if kind == "result":
                    result: T = content
                    return result
                query.answers.put(content())
        finally:
            query.halted.set()

    def _sent(self, query: _ThreadedQuery, patience: float) -> int:
        """Count the messages so far. A record that does not say when they came waited for each."""
        return self._taken + query.has_message.wait(None if self._context.replaying else patience)
