"""One call of a skill, from its first tick to its one end."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from errandry.backends.base import Body
from errandry.declarations import Failed
from errandry.errors import Abort, describe
from errandry.logic.actions import Action, Fault, GroundFault
from errandry.logic.formulas import support
from errandry.logic.rebuilding import Translation
from errandry.runtime.knowledge import Changes, Knowledge
from errandry.runtime.results import Outcome, Step

BLOCKING_SECONDS = 0.2


def draw_fault(action: Action, knowledge: Knowledge, has_physics: bool, rng: random.Random) -> GroundFault | None:
    """Decide whether a call gets an injected fault, and which. A scene's stand-ins are not for its own physics."""
    possible = [each for each in action.faults if not (has_physics and each.fault.stand_in)]
    roll = rng.random() if possible else 1.0
    for each in possible:
        if each.test.holds(knowledge.current(support(each.test))):
            roll -= each.fault.chance
        if roll < 0:
            return each
    return None


def _describe_fault(fault: Fault) -> tuple[str, tuple[str, ...]]:
    """Give the reason and the codes. A scene's certainty, such as a locked door, is no chance to be tried again."""
    if fault.stand_in and fault.chance == 1:
        return fault.reason, (fault.reason,)
    named = "" if fault.reason == "fault" else f"{fault.reason}: "
    return f"{named}injected fault", (fault.reason, "fault")


@dataclass(eq=False)
class Call:
    """A running skill.

    Attributes:
        on_return: Is given the call and what its body returned, and may raise `Failed`.
        on_end: Is given the call, its outcome, the reason and its codes, exactly once.
        blocking_skills: The skills that the run has warned of for blocking a tick.
        began: When its body last started, on the mission's clock.
    """

    action: Action
    step: Step
    body: Body
    fault: GroundFault | None
    knowledge: Knowledge
    on_return: Callable[["Call", Any], None]
    on_end: Callable[["Call", Outcome, str, tuple[str, ...]], None]
    blocking_skills: set[str]

    def __post_init__(self) -> None:
        self.began = self.step.start
        self._changes = self.knowledge.foresee(self.fault.effect if self.fault else self.action.effect)
        self._last_tick = -1

    @property
    def may_add(self) -> int:
        """The facts that it is going to add, unless it fails."""
        return self._changes.believed.add

    def follow(self, translation: Translation) -> None:
        """Go on in a new model."""
        self.action = translation.model.regrounded(self.action)
        self._changes = Changes(*map(translation.effect, self._changes))

    def cover_new_objects(self) -> None:
        """Decide its effect anew, since it has discovered objects that the effect may be about."""
        self._changes = self.knowledge.foresee(self.action.effect)

    def advance(self, tick: int) -> None:
        """Run the body up to its next `yield`, unless it has run on this tick."""
        if self._last_tick == tick:
            return
        self._last_tick = tick
        during = self.action.during
        if during.support and not self.knowledge.holds(during):
            self._cut_short("failed", f"{during.lacking(self.knowledge.state)} stopped holding", ("during",))
            return
        try:
            self._run_body()
        except StopIteration as end:
            self._conclude(end.value)
        except Failed as failed:
            self.on_end(self, "failed", str(failed), failed.codes)
        except (Exception, SystemExit) as error:
            self._cut_short("failed", describe(error), (type(error).__name__, "error"))

    def halt(self, reason: str) -> None:
        """End it from outside, running its clean-up. It does nothing to a call that has ended."""
        if self.step.outcome == "running":
            self._cut_short("halted", reason, ("halted",))

    def time_out(self) -> None:
        """Fail it for taking longer than its skill's `timeout`."""
        self._cut_short("failed", "timeout", ("timeout",))

    def _run_body(self) -> None:
        began = time.perf_counter()
        try:
            next(self.body)
        finally:
            if (seconds := time.perf_counter() - began) > BLOCKING_SECONDS:
                self._warn_of_blocking(seconds)

    def _warn_of_blocking(self, seconds: float) -> None:
        skill = self.action.skill
        if skill.name not in self.blocking_skills:
            self.blocking_skills.add(skill.name)
            advice = "nothing else runs meanwhile, so yield more often, or use errandry.off_tick"
            text = f"{skill.where}: the skill '{skill.name}' blocked a tick for {seconds:.1f} s; {advice}"
            logging.getLogger("errandry").warning(text)

    def _conclude(self, value: Any) -> None:
        if self.fault:
            self.knowledge.believe(self._changes)
            self.on_end(self, "failed", *_describe_fault(self.fault.fault))
            return
        try:
            self.on_return(self, value)
        except Failed as failed:
            self.on_end(self, "failed", str(failed), failed.codes)
            return
        if missing := self.knowledge.conclude(self._changes, self.action.observes):
            self.on_end(self, "failed", f"its effects were not observed: {', '.join(missing)}", ("effects",))
        else:
            self.on_end(self, "succeeded", "", ())

    def _cut_short(self, outcome: Outcome, reason: str, codes: tuple[str, ...]) -> None:
        """End a call whose body had no say in it, running its clean-up."""
        try:
            self.body.close()
        except (Exception, SystemExit) as error:
            has_yielded = isinstance(error, RuntimeError) and "GeneratorExit" in str(error)
            cause = "yielded, and a clean-up must not" if has_yielded else f"raised {describe(error)}"
            self.on_end(self, outcome, f"{reason}; its clean-up {cause}", codes)
            raise Abort(f"the clean-up of {self.step} {cause}") from error
        self.on_end(self, outcome, reason, codes)
