"""A task's `learning:` section: what a learner sees, what it may do, and what it is paid."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple, NoReturn

from pydantic import Field

from errandry.errors import InputError, blaming
from errandry.logic.actions import Actions, Request, call_name
from errandry.logic.formulas import FALSE, conjuncts, count
from errandry.logic.parser import Scope
from errandry.logic.references import Reference
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import mentioned_terms
from errandry.mission.sections import ConditionText
from errandry.reading.entry import Section
from errandry.selectors.base import Stuck, Task
from errandry_learners.features import numeric_features, read_feature, read_number

_CACHE_SIZE = 50_000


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
    actions: Literal["ground", "skills"] = "ground"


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

    Attributes:
        first: The objective of the node's task before the run. Those of its later tasks add to the same `actions`.
        is_coarse: Whether it bins numbers, or its node's goal or objects have changed.
    """

    def __init__(self, task: Task, first: "Objective | None" = None) -> None:
        self.task = task
        self.first: Objective = first or self
        self.section = Learning() if task.learning.data is None else task.learning.parse(Learning, "`learning`")
        model, entry, scope = task.model, task.learning, task.scope if first else _first_scope(task)
        self._label = cache(self._find_label)
        features = entry["features"].parts.items()
        self.features = [read_feature(name, each, model, scope, self._label) for name, each in features]
        self._in_key = sorted(self.features, key=lambda each: each.name) or numeric_features(task)
        self.is_coarse = first is not None or any(each.bin for each in self._in_key)
        dead_end, progress = entry["dead_end"], entry["progress"]
        with blaming(dead_end.where):
            self._dead_end = FALSE if dead_end.data is None else model.condition(str(dead_end.data), scope).formula
        has_progress = progress.data is not None
        self._progress = read_number(progress, model, scope) if has_progress else count(conjuncts(task.goal.formula))
        self._is_by_skill = self.section.actions == "skills"
        self._grounds: defaultdict[str, list[GroundAction]] = defaultdict(list)
        queued = (each.names - task.orders[0].names for each in task.orders if each.priority == task.orders[0].priority)
        self._queued = {name for names in queued for name in names if self._label(name) != name}
        """Objects whose orders have yet to have their turn. A table leaves them alone."""
        for ground in filter(self._is_offered, model.actions.ground):
            self._grounds[self._name(ground)].append(ground)
        self.actions: list[str] = first.actions if first else []
        self._numbers: dict[str, int] = first._numbers if first else {}
        for name in model.operators if self._is_by_skill else self._grounds:
            if self._numbers.setdefault(name, len(self.actions)) == len(self.actions):
                self.actions.append(name)
        self.request = cache(self._request)
        self.view = lru_cache(_CACHE_SIZE)(self._learner_state)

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
        model = self.task.model
        offered = filter(self._is_offered, (action.ground for action in model.applicable(state)))
        able = dict.fromkeys(self._numbers[self._name(action)] for action in offered)
        parts = [each.written(state) for each in self._in_key]
        if not self.features:
            parts[:0] = sorted(model.facts.names(state))
        if self.is_coarse:  # a precondition may hold or not in states that look alike
            parts.append(f"able~{len(able)}")
        done = self.task.goal.holds(state)
        dead = not done and self._dead_end.holds(state)
        return LearnerState(" ".join(parts) or "nothing", tuple(able), self._progress.value(state), done, dead)

    def _request(self, number: int) -> Request:
        """Give the call that one of `actions` stands for. Among objects with one label, the skill's order decides."""
        model, name = self.task.model, self.actions[number]
        if self._is_by_skill:
            return model.request(name, {}, {})
        actions = Actions(self._grounds[name], model.action)
        return actions[0].request if len(actions) == 1 else Request(actions[0].skill, actions)

    def _is_offered(self, action: GroundAction) -> bool:
        return self._is_by_skill or self._queued.isdisjoint(action.objects)

    def _name(self, action: GroundAction) -> str:
        return action.name if self._is_by_skill else call_name(action.name, list(map(self._label, action.objects)))

    def _find_label(self, name: str) -> str:
        """Call an object that came during the run `the Parcel` if the goal or its order names it, or `a Parcel`."""
        if self.first is self or self.first.task.model.vocabulary.find(name):
            return name
        named = self.task.orders[0].names if self.task.orders else mentioned_terms(self.task.goal.syntax)
        return f"{'the' if name in named else 'a'} {type(name).__name__}"


def _first_scope(task: Task) -> Scope:
    """Refuse saved values to a task that is not made anew when they change."""

    def refuse(slot: str) -> NoReturn:
        raise InputError(f"`learning` can read '{slot.split()[0]}' only in a node whose goal reads it too")

    saved = {name: replace(each, source=refuse) for name, each in task.scope.items() if isinstance(each, Reference)}
    return task.scope if task.is_stand_in else {**task.scope, **saved}


def objective_of(task: Task, first: Task | None = None) -> Objective:
    """Compile a task's objective, once. `first` is the task that its node had before the run."""
    return task.once(Objective, lambda: Objective(task, objective_of(first) if first and first is not task else None))
