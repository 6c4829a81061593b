"""One call of a skill, from its first tick to its one end."""

import logging
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from errandry.declarations import Failed
from errandry.errors import Abort, describe
from errandry.logic.formulas import Effect, support
from errandry.logic.model import Action, Fault
from errandry.runtime.results import Outcome, Step

if TYPE_CHECKING:
    from errandry.runtime.context import Context

BLOCKING_SECONDS = 0.2
_LOG = logging.getLogger("errandry")


def _draw_fault(action: Action, context: "Context") -> tuple[Fault | None, Effect]:
    faults = [each for each in action.faults if not (each[0].stand_in and context.channel.senses)]
    roll = context.fault_dice.random() if faults else 1.0
    for fault, test, effect in faults:
        roll -= fault.chance if test.holds(context.knowledge.current(support(test))) else 0
        if roll < 0:
            return fault, effect
    return None, action.effect


def _describe_fault(fault: Fault) -> tuple[str, ...]:
    """Give the reason and the codes. A scene's certainty, such as a locked door, is no chance to be tried again."""
    if fault.stand_in and fault.chance == 1:
        return fault.reason, fault.reason
    named = "" if fault.reason == "fault" else f"{fault.reason}: "
    return f"{named}injected fault", fault.reason, "fault"


class Call:
    """A skill that has been let start. `step` says how it is going, and `began` when its body last started."""

    def __init__(self, context: "Context", action: Action, options: Mapping[str, Any], step: Step) -> None:
        self.action = action
        self.step = step
        self.began = step.start
        self._context = context
        self._fault, effect = _draw_fault(action, context)
        self._changes = context.knowledge.foresee(effect)
        self._body = context.channel.perform(action, options, faulty=self._fault is not None)
        self._last_tick = -1

    def advance(self) -> None:
        """Run the body up to its next `yield`, unless it has run on this tick."""
        context, during = self._context, self.action.during
        if self._last_tick == context.tick:
            return
        self._last_tick = context.tick
        if during.support and not context.knowledge.holds(during):
            self._cut_short("failed", f"{during.lacking(context.knowledge.state)} stopped holding", "during")
            return
        try:
            self._run_body()
        except StopIteration:
            self._conclude()
        except Failed as failed:
            self._end("failed", str(failed), *failed.codes)
        except (Exception, SystemExit) as error:
            self._cut_short("failed", describe(error), type(error).__name__, "error")

    def halt(self, reason: str) -> None:
        """End it from outside, running its clean-up. It does nothing to a call that has ended."""
        if self.step.outcome == "running":
            self._cut_short("halted", reason, "halted")

    def _run_body(self) -> None:
        began = time.perf_counter()
        try:
            next(self._body)
        finally:
            if (
                seconds := time.perf_counter() - began
            ) > BLOCKING_SECONDS and self.step.skill not in self._context.blockers:
                self._context.blockers.add(self.step.skill)
                advice = "nothing else runs meanwhile, so yield more often, or use errandry.off_tick"
                _LOG.warning(
                    "%s: the skill '%s' blocked a tick for %.1f s; %s",
                    self.action.skill.where,
                    self.step.skill,
                    seconds,
                    advice,
                )

    def _conclude(self) -> None:
        knowledge = self._context.knowledge
        if self._fault:
            knowledge.believe(self._changes)
            self._end("failed", *_describe_fault(self._fault))
        elif missing := knowledge.conclude(self._changes, self.action.observes):
            self._end("failed", f"its effects were not observed: {', '.join(missing)}", "effects")
        else:
            self._end("succeeded", "")

    def _cut_short(self, outcome: Outcome, reason: str, *codes: str) -> None:
        """End a call whose body had no say in it, running its clean-up."""
        try:
            self._body.close()
        except (Exception, SystemExit) as error:
            ignored = isinstance(error, RuntimeError) and "GeneratorExit" in str(error)
            cause = "yielded, and a clean-up must not" if ignored else f"raised {describe(error)}"
            self._end(outcome, f"{reason}; its clean-up {cause}", *codes)
            raise Abort(f"the clean-up of {self.step} {cause}") from error
        self._end(outcome, reason, *codes)

    def _end(self, outcome: Outcome, reason: str, *codes: str) -> None:
        context = self._context
        context.running.remove(self)
        context.knowledge.expire()
        context.unsettled = True
        try:
            if outcome != "succeeded":
                self._stop_limbs()  # first, since a listener may be slow or may raise
        finally:
            context.finish(self.step, outcome, reason, codes)

    def _stop_limbs(self) -> None:
        """Stop what it may have left moving. A call that names no limb is no cause to stop a skill that does."""
        channel, others, limbs = self._context.channel, self._context.running, self.action.skill.needs
        if limbs or not any(other.action.skill.needs for other in others):
            channel.stop_limbs(limbs)
        if not others:
            channel.stop()
