"""A task's `learning:` section: what a learner sees, what it may do, and what it is paid."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from pydantic import Field

from errandry.declarations import Object
from errandry.errors import blaming
from errandry.logic.actions import Action, Request, call_name
from errandry.logic.formulas import FALSE, TRUE, Formula, Number, conjuncts, count
from errandry.logic.syntax import spell
from errandry.mission.sections import ConditionText
from errandry.reading.entry import Entry, Section
from errandry.selectors.base import Stuck, Task

_CACHE_SIZE = 50_000


class Rewards(Section):
    """What is paid, besides shaping."""

    skill: float = Field(-0.1, description="For each call or, in semi-Markov learning, each second.")
    failure: float = Field(-0.3, description="Further, if it did not succeed.")
    goal: float = 20.0


class WhichObject(Section):
    """A feature whose value is the first object that meets a condition."""

    variable: dict[str, str] = Field(alias="for", min_length=1, max_length=1)
    test: ConditionText = Field(alias="if")


class Learning(Section):
    """The section as a mission writes it."""

    features: dict[str, Any] = Field(default_factory=dict)
    progress: str | float | None = None
    dead_end: ConditionText = False
    rewards: Rewards = Field(default_factory=Rewards)
    shaping: Literal["potential", "naive", "none"] = "potential"
    discount: float = Field(0.97, gt=0, lt=1)
    actions: Literal["ground", "skills"] = "ground"


class Feature(NamedTuple):
    """A number read from a state. With `labels`, it is an index into them."""

    name: str
    value: Callable[[int], float]
    labels: Sequence[str] = ()


class LearnerState(NamedTuple):
    """One state of a task, as a learner sees it."""

    key: str
    """The features' values by name or, with no features, the true facts."""
    able: tuple[int, ...]
    """The actions that can start."""
    progress: float
    done: bool
    dead: bool


class Objective:
    """A compiled `learning:` section. By default, features are the facts and progress counts true goal conjuncts."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.section = Learning() if task.learning.data is None else task.learning.parse(Learning, "`learning`")
        model, entry = task.model, task.learning
        self.features = [self._feature(name, each) for name, each in entry["features"].parts.items()]
        self._dead_end = FALSE if entry["dead_end"].data is None else self._condition(entry["dead_end"], task.scope)
        has_progress = entry["progress"].data is not None
        self._progress = self._number(entry["progress"]) if has_progress else count(conjuncts(task.goal.formula))
        self._is_by_skill = self.section.actions == "skills"
        self._skills = [model.request(name, {}, {}) for name in model.operators] if self._is_by_skill else []
        ground = (call_name(*each[:2]) for each in model.actions.ground)
        self.actions = list(model.operators if self._is_by_skill else ground)
        self._numbers = {name: number for number, name in enumerate(self.actions)}
        self.view = lru_cache(_CACHE_SIZE)(self._learner_state)

    def request(self, number: int) -> Request:
        """Give the call that one of `actions` stands for."""
        return self._skills[number] if self._is_by_skill else self.task.model.actions[number].request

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

    def stop_at_dead_end(self, state: int) -> None:
        """Raise `Stuck` where training would have ended the attempt, since nothing was learnt beyond that."""
        if self._dead_end.holds(state):
            raise Stuck("this is the `dead_end` of the `learning:` section")

    def _learner_state(self, state: int) -> LearnerState:
        if self.features:
            values = ((each, each.value(state)) for each in sorted(self.features, key=lambda each: each.name))
            key = " ".join(f"{f.name}={f.labels[int(v)] if f.labels else format(v, 'g')}" for f, v in values)
        else:
            key = " ".join(sorted(self.task.model.facts.names(state))) or "nothing"
        able = dict.fromkeys(self._numbers[self._name(action)] for action in self.task.model.applicable(state))
        done = self.task.goal.holds(state)
        dead = not done and self._dead_end.holds(state)
        return LearnerState(key, tuple(able), self._progress.value(state), done, dead)

    def _name(self, action: Action) -> str:
        return action.skill.name if self._is_by_skill else action.request.name

    def _condition(self, entry: Entry, scope: Any) -> Formula:
        with blaming(entry.where):
            return self.task.model.condition(str(entry.data), scope).formula

    def _number(self, entry: Entry) -> Number:
        with blaming(entry.where):
            return self.task.model.number(str(entry.data), self.task.scope)

    def _feature(self, name: str, entry: Entry) -> Feature:
        if not isinstance(entry.data, dict):
            entry.parse(str, f"the feature '{name}'")
            return Feature(name, self._number(entry).value)
        ((variable, kind),) = entry.parse(WhichObject, f"the feature '{name}'").variable.items()
        vocabulary = self.task.model.vocabulary
        with blaming(entry["for"].where):
            objects: list[Object] = vocabulary.members(vocabulary.kind(kind))
        tests = [TRUE, *(self._condition(entry["if"], {**self.task.scope, variable: each}) for each in objects)]

        def which(state: int) -> float:
            return next((number for number, test in enumerate(tests) if number and test.holds(state)), 0)

        return Feature(name, which, ["none", *map(spell, objects)])


def objective_of(task: Task) -> Objective:
    """Compile a task's objective, once."""
    return task.once(Objective, lambda: Objective(task))
