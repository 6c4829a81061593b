"""A task's `learning:` section: what a learner sees, what it may do, and what it is paid."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, NoReturn

from pydantic import Field

from errandry.errors import InputError, blaming
from errandry.logic.actions import Request
from errandry.logic.formulas import FALSE, conjuncts, count
from errandry.logic.parser import Scope
from errandry.logic.references import Reference
from errandry.mission.sections import ConditionText
from errandry.reading.entry import Section
from errandry.selectors.base import Stuck, Task
from errandry_learners.features import numeric_features, read_feature, read_number
from errandry_learners.repertoire import Repertoire
from errandry_learners.roles import Roles

_CACHE_SIZE = 50_000
_Role = Annotated[dict[str, ConditionText], Field(min_length=1)]


class Rewards(Section):
    """What is paid, besides shaping."""

    skill: float = Field(-0.1, description="For each call or, in semi-Markov learning, each second.")
    failure: float = Field(-0.3, description="Further, if it did not succeed.")
    goal: float = 20.0


class Learning(Section):
    """The section as a mission writes it."""

    features: dict[str, Any] = Field(default_factory=dict)
    progress: str | float | None = None
    dead_end: ConditionText = False
    rewards: Rewards = Field(default_factory=Rewards)
    shaping: Literal["potential", "naive", "none"] = "potential"
    discount: float = Field(0.97, gt=0, lt=1)
    actions: Literal["ground", "skills"] | dict[str, _Role] = "ground"


class LearnerState(NamedTuple):
    """One state of a task, as a learner sees it."""

    key: str
    """The features' values by name or, with no features, the true facts and the quantities."""
    able: tuple[int, ...]
    """The actions that can start."""
    progress: float
    done: bool
    dead: bool


class Objective:
    """A compiled `learning:` section. By default, features are the facts and progress counts true goal conjuncts.

    Args:
        has_features: False for a learner that reads none. They are slow to ground anew for each order.

    Attributes:
        first: The objective of the node's task before the run.
        is_coarse: Whether it bins numbers, or its node's goal or objects have changed.
    """

    def __init__(self, task: Task, first: "Objective | None" = None, has_features: bool = True) -> None:
        self.task = task
        self.first: Objective = first or self
        self.section = Learning() if task.learning.data is None else task.learning.parse(Learning, "`learning`")
        model, entry, scope = task.model, task.learning, task.scope if first else _first_scope(task)
        by_skill = self.section.actions != "ground"
        self._repertoire: Repertoire = Repertoire(task, by_skill, first._repertoire if first else None)
        self._roles = Roles(task, scope) if isinstance(self.section.actions, dict) else None
        self.actions = (self._roles or self._repertoire).names
        features = entry["features"].parts.items() if has_features else ()
        self.features = [read_feature(name, each, model, scope, self._repertoire.label) for name, each in features]
        self._in_key = sorted(self.features, key=lambda each: each.name) or numeric_features(task)
        self.is_coarse = first is not None or any(each.bin for each in self._in_key)
        dead_end, progress = entry["dead_end"], entry["progress"]
        with blaming(dead_end.where):
            self._dead_end = FALSE if dead_end.data is None else model.condition(str(dead_end.data), scope).formula
        has_progress = progress.data is not None
        self._progress = read_number(progress, model, scope) if has_progress else count(conjuncts(task.goal.formula))
        self.view = lru_cache(_CACHE_SIZE)(self._learner_state)

    def request(self, number: int, state: int) -> Request:
        """Give the call that one of the actions stands for in a state."""
        return self._roles.request(number, state) if self._roles else self._repertoire.request(number)

    def reward(
        self, before: LearnerState, after: LearnerState, succeeded: bool, length: float = 1.0, discount: float = 0.0
    ) -> float:
        """Pay for one call that took `length`, with the section's discount unless another is given.

        `potential` adds γ·Φ(after) − Φ(before), with Φ(after) = 0 when the attempt has ended, which cannot change
        which policy is best. `naive` adds Φ(after) − Φ(before), which can.
        """
        rewards, shaping = self.section.rewards, self.section.shaping
        discount = discount or self.section.discount
        paid = rewards.skill * length + (0.0 if succeeded else rewards.failure)
        if after.done:  # the goal is paid for at the end of the call, so a longer call discounts it more
            paid += rewards.goal * discount ** (length - 1)
        if shaping == "naive":
            return paid + after.progress - before.progress
        if shaping == "potential":
            later = 0.0 if after.done or after.dead else discount**length * after.progress
            return paid + later - before.progress
        return paid

    def potential(self, state: LearnerState) -> float:
        """Give what shaping takes off every value in a state."""
        return 0.0 if self.section.shaping == "none" else state.progress

    def stop_at_dead_end(self, state: int) -> None:
        """Raise `Stuck` where training would have ended the attempt, since nothing was learnt beyond that."""
        if self._dead_end.holds(state):
            raise Stuck("this is the `dead_end` of the `learning:` section")

    def _learner_state(self, state: int) -> LearnerState:
        able = (self._roles or self._repertoire).able(state)
        parts = [each.written(state) for each in self._in_key]
        if not self.features:
            parts[:0] = sorted(self.task.model.facts.names(state))
        if self.is_coarse:  # a precondition may hold or not in states that look alike
            parts.append(f"able~{len(able)}")
        done = self.task.goal.holds(state)
        dead = not done and self._dead_end.holds(state)
        return LearnerState(" ".join(parts) or "nothing", able, self._progress.value(state), done, dead)


def _first_scope(task: Task) -> Scope:
    """Refuse saved values to a task that is not made anew when they change."""

    def refuse(slot: str) -> NoReturn:
        raise InputError(f"`learning` can read '{slot.split()[0]}' only in a node whose goal reads it too")

    saved = {name: replace(each, source=refuse) for name, each in task.scope.items() if isinstance(each, Reference)}
    return task.scope if task.is_stand_in else {**task.scope, **saved}


def objective_of(task: Task, first: Task | None = None, has_features: bool = True) -> Objective:
    """Compile a task's objective, once. `first` is the task that its node had before the run."""
    earlier = objective_of(first, has_features=has_features) if first and first is not task else None
    return task.once((Objective, has_features), lambda: Objective(task, earlier, has_features))
