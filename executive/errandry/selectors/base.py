"""What a selector is given, and what it answers."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from errandry.errors import Where
from errandry.logic.actions import Action, Request
from errandry.logic.conditions import Condition, Goal
from errandry.logic.formulas import All, indices
from errandry.logic.matching import Matcher
from errandry.logic.model import Model
from errandry.logic.parser import Scope
from errandry.reading.entry import Entry
from errandry.runtime.results import Step


class ScriptStep(NamedTuple):
    """One call of a `script`."""

    request: Request
    where: Where


class HandRule(NamedTuple):
    """One `hand` rule, for one choice of its variables."""

    test: Condition
    request: Request
    where: Where

    def literals(self) -> tuple[list[int], list[int]]:
        """List facts that must be true, and false, for it to apply."""
        test, ground = self.test.formula, self.request.candidates.ground
        true, false = (list(indices(test.true)), list(indices(test.false))) if isinstance(test, All) else ([], [])
        return ([*true, *ground[0].true], [*false, *ground[0].false]) if len(ground) == 1 else (true, false)


class OpenOrder(NamedTuple):
    """An order that waits to be served. `names` are the objects that it brings or mentions."""

    id: int | str
    goal: Goal
    priority: float
    deadline: float
    names: frozenset[str]
    where: Where


@dataclass(frozen=True, eq=False)
class Task:
    """An `achieve` node, as its mission describes it. Every run of the mission shares it.

    A run makes a new one when the world's objects, the values that it reads, or the open orders change.

    Attributes:
        selector: The name that the node or the mission gives, if either does.
        scope: The `for_each` variables and `include` arguments that its conditions may use.
        folder: The mission file's folder, and `mission` the file's stem. Trained models are kept beside it.
        written: Which of `script` and `hand` the mission has, if they may gain calls as the world gains objects.
        number: Its node's place among the mission's tasks.
        is_stand_in: Whether it awaits a saved value or an order, and so is never given to `choose`.
        takes_orders: Whether it is a `take_orders` node's.
        orders: The open ones, by priority and then by arrival. `goal` is the first one's.
        expects_orders: Whether more may come.
        cache: For what a selector works out from the task alone, under a key of its own.
    """

    model: Model
    goal: Goal
    where: Where
    selector: str | None
    script: Sequence[ScriptStep]
    hand: Sequence[HandRule]
    planning: Entry
    learning: Entry
    scope: Scope
    folder: Path
    mission: str
    written: frozenset[str] = frozenset()
    number: int = 0
    is_stand_in: bool = False
    takes_orders: bool = False
    orders: Sequence[OpenOrder] = ()
    expects_orders: bool = False
    cache: dict[Any, Any] = field(default_factory=dict)

    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """Give what `cache` has under a key, making it the first time."""
        if key not in self.cache:
            self.cache[key] = make()
        made: T = self.cache[key]
        return made

    def hand_rule(self, state: int) -> HandRule | None:
        """Find the first hand rule that holds and whose skill can start."""
        for index in self._hand_matcher(state, state):
            rule = self.hand[index]
            if rule.test.holds(state) and rule.request.fitting(state):
                return rule
        return None

    @cached_property
    def _hand_matcher(self) -> Matcher:
        return Matcher([rule.literals() for rule in self.hand])

    @property
    def untrained_selector(self) -> str:
        """The selector that its sections suggest."""
        return next(filter(self.has, ("hand", "script")), "planner")

    def has(self, section: str) -> bool:
        """Tell whether its `hand` or its `script` has calls, or may come to."""
        return bool(getattr(self, section)) or section in self.written


@dataclass(frozen=True)
class Episode:
    """What one run gives its selectors.

    Attributes:
        rng: The only source of randomness that keeps a run repeatable.
        model_file: The trained model that the user asked for.
        shared: For what the selectors of several nodes keep in common.
        models_read: A selector adds the files that it depends on, so that `resume` can tell if they have changed.
    """

    rng: random.Random
    model_file: Path | None = None
    shared: dict[Any, Any] = field(default_factory=dict)
    models_read: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Situation:
    """What is known when the next skill must be chosen.

    Attributes:
        state: One bit for each fact that is true; `model.facts` names them.
        resolve: Gives the action that a request means now, or None if it cannot start.
        is_halted: Tells a long search that its answer is no longer wanted.
        precedent: While an older release's record is played back, the call that came next. The planner follows it.
        time: The mission's clock.
    """

    state: int
    model: Model
    resolve: Callable[[Request], Action | None]
    is_halted: Callable[[], bool] = lambda: False
    precedent: Request | None = None
    time: float = 0.0

    @property
    def applicable(self) -> list[Action]:
        """The actions that can start."""
        return self.model.applicable(self.state)


@dataclass(frozen=True)
class Choice:
    """The next call, with the reason for it, the line that it comes from, and the actions meant to follow."""

    call: Action | Request
    why: str = ""
    where: Where | None = None
    plan: Sequence[Action] = ()

    @property
    def request(self) -> Request:
        """The call, as a request."""
        return self.call if isinstance(self.call, Request) else self.call.request


class Stuck(Exception):
    """The answer of a selector that has nothing to offer. The text says why, and the `achieve` node fails with it."""


class Impossible(Stuck):
    """The answer of a selector that cannot serve one of its task's orders. A plain `Stuck` is about the first."""

    def __init__(self, order: OpenOrder, reason: str) -> None:
        super().__init__(reason)
        self.order = order


class Halted(Exception):
    """The end of a search whose answer is no longer wanted."""


class Selector(ABC):
    """The chooser of skills for one `achieve` node during one run. It is asked only while the goal is false.

    On a real backend its methods run in another thread, one at a time, while the ticks go on.
    """

    is_quick = False
    """Whether it always answers within a tick, and so needs no thread."""

    reads_rules = True
    """Whether it reads a task's `hand` or `script`. If not, they are not compiled anew for each order."""

    @abstractmethod
    def choose(self, situation: Situation) -> Choice:
        """Pick the next call, or raise `Stuck`."""

    def begin(self) -> None:  # noqa: B027
        """Hear, before its first choice, that the node has been entered, for the first time or again."""

    def take_over(self, earlier: Self) -> None:  # noqa: B027
        """Keep what it wants of the selector that it replaces, now that the node has a new task."""

    def learn(self, step: Step) -> None:  # noqa: B027
        """Hear how the last choice ended. A choice that never started is not reported."""


type SelectorFactory = Callable[[Task, Episode], Selector]
"""Called before the backend starts. It raises `InputError` if the task lacks what the selector needs."""
