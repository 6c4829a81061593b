"""The `script`, `hand` and `random` selectors."""

import gc
from collections import Counter
from dataclasses import dataclass

from errandry.errors import InputError, Where
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, ScriptStep, Selector, Situation, Stuck, Task

_MANY_ACTIONS = 1000


@dataclass
class _Bookmark:
    place: int = 0


def _identity(step: ScriptStep) -> tuple[Where, str]:
    return step.where, str(step.request)


class Script(Selector):
    """The selector that follows a fixed order. A step that fails is tried again, and one that is refused stops it.

    It keeps its place when its node is entered again, and nodes that inherit the same script share that place.
    """

    is_quick = True

    def __init__(self, task: Task, episode: Episode) -> None:
        if not task.has("script"):
            raise InputError("the script selector needs a `script:` list of calls", task.where)
        self.steps = task.script
        self.bookmark: _Bookmark = episode.shared.setdefault(tuple(map(_identity, task.script)), _Bookmark())
        self.refused = False

    def begin(self) -> None:
        """Give a step that was refused another chance."""
        self.refused = False

    def take_over(self, earlier: "Script") -> None:
        """Where new objects have made the script longer, leave out the steps that are done."""
        if Counter(map(_identity, earlier.steps)) <= Counter(map(_identity, self.steps)):
            done = Counter(map(_identity, earlier.steps[: earlier.bookmark.place]))
            first, rest = list[ScriptStep](), list[ScriptStep]()
            for step in self.steps:
                done[_identity(step)] -= 1
                (first if done[_identity(step)] >= 0 else rest).append(step)
            self.steps, self.bookmark.place = first + rest, len(first)

    def choose(self, situation: Situation) -> Choice:
        """Offer the step at the bookmark."""
        place = self.bookmark.place
        if place >= len(self.steps):
            raise Stuck("the script has ended")
        if self.refused:
            raise Stuck(f"step {place + 1} of the script cannot start")
        request, where = self.steps[place]
        return Choice(request, f"step {place + 1} of the script", where)

    def learn(self, step: Step) -> None:
        """Move on after a success."""
        self.bookmark.place += step.outcome == "succeeded"
        self.refused = step.outcome == "refused"


class Hand(Selector):
    """The selector that takes the first rule that holds and whose skill can start."""

    is_quick = True

    def __init__(self, task: Task, episode: Episode) -> None:
        if not task.has("hand"):
            raise InputError("the hand selector needs a `hand:` list of rules", task.where)
        self.task = task
        task.once(Hand, self._build_indexes)

    def _build_indexes(self) -> None:
        """Ask once about every rule, so that no decision waits for an index, or for the collection that is then due."""
        self.task.hand_rule(start := self.task.model.start)
        for request in [rule.request for rule in self.task.hand if len(rule.request.candidates) > 1]:
            request.fitting(start)
        if len(self.task.model.actions) > _MANY_ACTIONS and not self.task.written:
            gc.collect()

    def choose(self, situation: Situation) -> Choice:
        """Go down the rules."""
        if (rule := self.task.hand_rule(situation.state)) is None:
            raise Stuck("no hand rule applies")
        return Choice(rule.request, f"the rule at line {rule.where.line}", rule.where)


class Idle(Selector):
    """The selector of a tree that is only looked at."""

    def choose(self, situation: Situation) -> Choice:
        """Offer nothing."""
        raise Stuck("this tree has no selectors")


class Random(Selector):
    """The selector that takes any action that can start: the floor that others are measured from."""

    is_quick = True

    def __init__(self, task: Task, episode: Episode) -> None:
        self.rng = episode.rng

    def choose(self, situation: Situation) -> Choice:
        """Draw one."""
        if not (actions := situation.applicable):
            raise Stuck("no skill can start")
        return Choice(self.rng.choice(actions), f"one of {len(actions)} at random")
