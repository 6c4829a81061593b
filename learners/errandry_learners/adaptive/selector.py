"""The `adaptive` selector: choose by expected time, under a model that every call corrects."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Self

from errandry.logic.actions import Action, Actions, Request
from errandry.mdp.graph import TooLarge
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Selector, Situation, Task
from errandry_learners.adaptive.experience import Ended, Experience, Forecasts, steadied
from errandry_learners.adaptive.habits import Odds
from errandry_learners.adaptive.model import UNTRAINED, applicable_part, read_model
from errandry_learners.adaptive.patterns import Patterns
from errandry_learners.adaptive.policy import DEAD_END_SECONDS, Appraisal, policy_of
from errandry_learners.model_files import ADAPTIVE_SUFFIX, model_beside, open_model

if TYPE_CHECKING:
    from errandry_learners.adaptive.pricing import PricedPlanner

_RISK_SHOWN = 0.005


def _experience_of(task: Task, episode: Episode) -> Experience:
    """Give the run's experience. It starts from the user's model, the one beside the mission, or the declarations."""
    if Experience not in episode.shared:
        trained = UNTRAINED
        if episode.model_file or model_beside(task, ADAPTIVE_SUFFIX).exists():
            path, whole = open_model(task, episode, "adaptive", ADAPTIVE_SUFFIX, read_model)
            trained = applicable_part(whole, task.model.vocabulary.skills, path)
        episode.shared[Experience] = Experience(trained)
    experience: Experience = episode.shared[Experience]
    return experience


class Adaptive(Selector):
    """The selector that solves its task exactly where that is small, and else plans with expected times as costs.

    Attributes:
        latest: Its last call that has succeeded or failed.
    """

    reads_rules = False

    def __init__(self, task: Task, episode: Episode, experience: Experience | None = None) -> None:
        self.task, self._episode = task, episode
        self._experience = experience or _experience_of(task, episode)
        self._forecasts: Forecasts = {}
        self._is_small = not task.takes_orders
        self._planner: PricedPlanner | None = None
        self._is_planned = False
        self._chosen: tuple[Action, int] | None = None
        self._before: int | None = None
        self._ended: Ended | None = None
        self._was_left = False
        self.latest: Step | None = None

    @cached_property
    def _patterns(self) -> Patterns:
        return self.task.once(Patterns, lambda: Patterns(self.task.model))

    def begin(self) -> None:
        """Note that other nodes may have run since its last call."""
        self._was_left = True
        if self._planner:
            self._planner.begin()

    def take_over(self, earlier: Self) -> None:
        """Learn from the earlier selector's last call, and keep its planner's memory."""
        if earlier.task.model is self.task.model:
            self._ended, self._patterns = earlier._ended, earlier._patterns
        else:
            earlier.conclude(None)
        earlier._ended, self._forecasts, self._is_small = None, earlier._forecasts, earlier._is_small
        if earlier._planner:
            self._priced_planner().take_over(earlier._planner)

    def learn(self, step: Step) -> None:
        """Keep a call's ending until the state after it is known."""
        if self._is_planned:
            self._priced_planner().learn(step)
        if self._chosen and step.outcome in ("succeeded", "failed"):
            reason, self.latest = next(iter(step.codes), ""), step
            self._ended = Ended(*self._chosen, step.outcome == "succeeded", step.start, step.end, reason)
        self._chosen = None

    def conclude(self, state: int | None, time: float = math.inf) -> None:
        """Learn from the last call, now that the state after it is known, or never will be."""
        ended, self._ended = self._ended, None
        if ended:
            is_alone = not (self._was_left or self.task.takes_orders)
            self._experience.note(ended, self._patterns, self.task.model, state, is_alone, time)

    def choose(self, situation: Situation) -> Choice:
        """Offer the call with the least expected time to the goal."""
        self.conclude(situation.state, situation.time)
        self._was_left = False
        allowances = self._experience.allowances()
        is_hungry = any(each > 1 for each in allowances.values())  # value iteration takes amounts as declared
        choice = self._solved(situation) if self._is_small and not is_hungry else None
        self._is_planned = choice is None
        choice = choice or self._priced_planner().choose(situation, *self._outlook(), allowances)
        assert isinstance(choice.call, Action)
        self._chosen, self._before = (choice.call, situation.state), situation.state
        return choice

    def _outlook(self) -> tuple[Forecasts, Odds]:
        """Give what it goes by."""
        self._forecasts = steadied(self._forecasts, self._experience.forecasts(self.task.model))
        return self._forecasts, self._experience.odds(self.task.model)

    def _appraise(self, situation: Situation) -> Appraisal:
        return policy_of(self.task, self._patterns).appraise(situation, *self._outlook())

    def _solved(self, situation: Situation) -> Choice | None:
        """Choose by value iteration. Where that sees no way, the planner still may, and else it says why not."""
        try:
            appraisal = self._appraise(situation)
        except TooLarge:
            self._is_small = False
            return None
        risk = appraisal.value / DEAD_END_SECONDS
        why = f"{risk:.0%} risk of a dead end" if risk > _RISK_SHOWN else f"{appraisal.value:.1f} s expected to go"
        return Choice(self._favourite(appraisal.best, situation), why) if appraisal.losses else None

    def _one_of(self, equals: list[Action], state: int) -> Action:
        """Of equal calls, go on with what the last one began, and keep the most others open."""
        applicable = self.task.model.applicable
        begun = [each for each in equals if self._before is not None and not each.requires.holds(self._before)]
        return max(begun or equals, key=lambda each: len(applicable(each.apply(state))))

    def _favourite(self, equals: list[Action], situation: Situation) -> Action:
        """Leave the objects to the skill, which may know the nearest."""
        first = self._one_of(equals, situation.state)
        own = [each for each in equals if each.skill is first.skill]
        return situation.resolve(Request(first.skill, Actions.of(own))) or first

    def _priced_planner(self) -> "PricedPlanner":
        if self._planner is None:
            from errandry_learners.adaptive.pricing import PricedPlanner

            self._planner = PricedPlanner(self.task, self._episode, self._patterns)
        return self._planner
