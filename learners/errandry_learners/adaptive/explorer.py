"""An attempt in training: a run whose `adaptive` nodes act on hopes, and note what is still in doubt."""

import math
from collections.abc import Collection

from errandry.errors import InputError
from errandry.logic.actions import Action
from errandry.runtime.execution import Execution
from errandry.selectors.base import Choice, Episode, Selector, Situation, Task
from errandry.training import TrainingSpec
from errandry_learners.adaptive.experience import Forecasts, forecast_for, steadied
from errandry_learners.adaptive.exploration import Exploration
from errandry_learners.adaptive.habits import Odds
from errandry_learners.adaptive.policy import Appraisal, policy_of
from errandry_learners.adaptive.selector import Adaptive
from errandry_planners.domains import domain_of
from errandry_planners.search.budget import BRIEF_WORK, Budget
from errandry_planners.search.problem import Problem
from errandry_planners.search.solve import DEFAULT_SECONDS, solve


class Explorer(Adaptive):
    """The selector as it is in training.

    Attributes:
        doubt: The seconds that its choices without hopes would have lost, if the hopes were true.
        practice: By skill, the fewest earlier calls that lay behind one of its choices.
    """

    def __init__(self, task: Task, episode: Episode, exploration: Exploration) -> None:
        super().__init__(task, episode, exploration)
        self._exploration = exploration
        self._hopes: Forecasts = {}
        self.doubt, self.practice = 0.0, dict[str, float]()

    def choose(self, situation: Situation) -> Choice:
        """Offer the call that is best if the hopes are true."""
        choice = super().choose(situation)
        action = choice.call
        assert isinstance(action, Action)
        name, state, forecasts = action.skill.name, situation.state, self._exploration.forecasts(self.task.model)
        plain, hoped = (forecast_for(action, state, each, self._patterns) for each in (forecasts, self._hopes))
        self.practice[name] = min(plain.calls, self.practice.get(name, math.inf))
        if self._is_planned and hoped.when != plain.when:  # there are no values to go by
            self.doubt += plain.failing * action.cost(state)
        return choice

    def cannot_do_without(self, skills: Collection[str]) -> bool:
        """Tell whether a brief search proves that its goal needs one of some skills."""
        domain = domain_of(self.task)
        banned = {each[:2] for each in domain.actions if each.name in skills}
        problem = Problem(domain, self.task.model.start & (1 << domain.width) - 1, banned)
        return solve(problem, Budget(DEFAULT_SECONDS).within(BRIEF_WORK), effort=0).status == "no_plan"

    def _outlook(self) -> tuple[Forecasts, Odds]:
        self._hopes = steadied(self._hopes, self._exploration.hopes(self.task, self._patterns))
        return self._hopes, self._exploration.hoped_odds(self.task.model)

    def _appraise(self, situation: Situation) -> Appraisal:
        hoped = super()._appraise(situation)
        plain = policy_of(self.task, self._patterns).appraise(situation, *super()._outlook())
        self.doubt += min((hoped.losses.get(each, 0.0) for each in plain.best), default=0.0)
        return hoped

    def _one_of(self, equals: list[Action], state: int) -> Action:
        return self._episode.rng.choice(equals) if self._exploration.daring.roams else super()._one_of(equals, state)


class ExploringRun(Execution):
    """A run whose `adaptive` nodes are explorers, and share one exploration."""

    def __init__(self, spec: TrainingSpec, seed: int, exploration: Exploration) -> None:
        self._exploration, self.explorers = exploration, list[Explorer]()
        super().__init__(spec.mission, backend=spec.backend, seed=seed)
        if not self.explorers:
            cause = "no `achieve` node is left to the adaptive selector, so there is nothing to learn"
            raise InputError(cause, spec.mission.file.where)

    def make_selector(self, task: Task, own: str | None = None) -> Selector:
        """Make an explorer, unless the node names another selector."""
        if own not in (None, "adaptive"):
            return super().make_selector(task, own)
        self.explorers.append(Explorer(task, self._episode, self._exploration))
        return self.explorers[-1]

    def conclude(self) -> None:
        """Learn from each node's last call. The final state is that after the last of all."""
        for each in self.explorers:
            is_current = each.task.model is self.context.model and [each.latest] == self.context.steps[-1:]
            each.conclude(self.context.knowledge.state if is_current else None)
