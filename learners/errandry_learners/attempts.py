"""One attempt at a task, a skill at a time. The Gymnasium environment and the tabular trainers both drive it."""

import logging
from contextlib import closing
from typing import Any, NamedTuple

from errandry.errors import InputError
from errandry.logic.actions import Request
from errandry.mission.loader import Mission
from errandry.runtime.rehearsal import Rehearsal
from errandry.runtime.results import Step
from errandry.selectors.base import Task
from errandry.training import Attempt, TrainingSpec, evaluation
from errandry_learners.objective import LearnerState, objective_of

NEXT_ORDER = 0.5
"""The share of the next order's value that finishing one earns, so that it does not pay to strand the robot."""
_NO_ORDERS = "; give the mission some `orders` like those to come"
_NO_VALUES = "; on `model` no skill returns a value, so give another --backend"


class Transition(NamedTuple):
    """One call, as a learner experiences it. `length` is 1, or its seconds if the attempt is timed.

    If it finished an order, `following` is the state in which the next one starts.
    """

    before: LearnerState
    action: str
    after: LearnerState
    succeeded: bool
    length: float
    reward: float
    following: LearnerState | None = None


class TaskEpisode:
    """One attempt at a task or an order. It ends at the goal or a dead end, and is cut short at the mission's limits.

    `objective` changes with the node's task, and `state` is always in its bits. `has_features` is the objective's.
    """

    latest: Step

    def __init__(
        self,
        mission: Mission,
        task: int,
        backend: str,
        seed: int,
        timed: bool = False,
        max_skills: int | None = None,
        has_features: bool = True,
    ) -> None:
        self.rehearsal, self._has_features = Rehearsal(mission, task, backend, seed), has_features
        self.view = self._look()
        self._following: LearnerState | None = None
        self._began = 0.0
        self.skills = 0
        self.total_reward = 0.0
        self._timed = timed
        self._max_skills = max_skills or evaluation.max_skills(self.rehearsal)

    @property
    def terminated(self) -> bool:
        """Whether the goal holds, or the attempt is at a dead end."""
        return self.view.done or self.view.dead

    @property
    def truncated(self) -> bool:
        """Whether a limit has cut it short, or no skill can start."""
        spent = self.skills >= self._max_skills or self.rehearsal.context.out_of_time or not self.view.able
        return (spent or self.rehearsal.is_over) and not self.terminated

    @property
    def summary(self) -> Attempt:
        """How it has gone."""
        ended = self.latest.end if self.skills else self.rehearsal.context.time  # without the wait for the next order
        return Attempt(self.view.done, self.total_reward, self.skills, ended - self._began)

    def act(self, action: int) -> Transition:
        """Call one of the objective's actions."""
        return self.call(self.objective.request(action, self.state), self.objective.actions[action])

    def call(self, request: Request, name: str = "") -> Transition:
        """Call a skill. One that cannot start is refused, and costs what a failure does."""
        before, step = self.view, self.rehearsal.call(request)
        self.latest, succeeded = step, step.outcome == "succeeded"
        is_served = self.rehearsal.follow()
        self.view = self._look() if self.rehearsal.task.model is self.rehearsal.context.model else before
        if is_served:
            self._following = None if self.rehearsal.is_over else self.view
            self.view = before._replace(done=True, dead=False)
        length = step.end - step.start if self._timed else 1.0
        reward = self.objective.reward(before, self.view, succeeded, length)
        self.skills += 1
        self.total_reward += reward
        return Transition(before, name or request.name, self.view, succeeded, length, reward, self._following)

    def go_on(self) -> bool:
        """Become the attempt at the next order, if it has just finished one and there is another."""
        following, self._following = self._following, None
        if following is None or following.dead or not following.able:
            return False
        self.view, self.skills, self.total_reward, self._began = following, 0, 0.0, self.rehearsal.context.time
        return True

    def _look(self) -> LearnerState:
        rehearsal = self.rehearsal
        self.objective = objective_of(rehearsal.task, rehearsal.first_task, self._has_features)
        rehearsal.context.knowledge.absorb()
        self.state = rehearsal.facts
        return self.objective.view(self.state)


def provenance(spec: TrainingSpec) -> dict[str, Any]:
    """Say how a model was trained, for its file."""
    how = {name: getattr(spec, name) for name in ("recipe", "backend", "seed", "attempts", "timed")}
    return {**how, "faults": spec.mission.file["faults"].data or {}}


def tasks_by_goal(mission: Mission) -> dict[int, Task]:
    """Give the first task with each goal, by its number. Trained models are kept by goal."""
    tasks = mission.program().tasks
    if not tasks:
        raise InputError("the mission has no goal and no `achieve`, so there is nothing to learn", mission.file.where)
    first = {str(task.goal): number for number, task in reversed(list(enumerate(tasks)))}
    return {number: tasks[number] for number in sorted(first.values())}


def sample_starts(spec: TrainingSpec) -> list[tuple[Task, int]]:
    """Give the tasks and states in which some attempts begin, or say why there is nothing to learn from them."""
    mission, starts = spec.mission, []
    for number, first in tasks_by_goal(mission).items():
        for seed in range(20 if spec.backend == "model" else 3):
            if number < len(mission.program(seed).tasks):
                with closing(Rehearsal(mission, number, spec.backend, seed)) as rehearsal:
                    starts += [] if rehearsal.task.is_stand_in else [(rehearsal.task, rehearsal.facts)]
        if not any(task.number == number for task, _ in starts):
            advice = _NO_ORDERS if first.takes_orders else _NO_VALUES if spec.backend == "model" else ""
            raise InputError(f"there is nothing to learn: this node is never asked for a skill{advice}", first.where)
    return starts


def warn_of_gaps(spec: TrainingSpec) -> None:
    """Say what a training on `model` will not meet, since only a robot can give it."""
    if spec.backend != "model":
        return
    warn, model = logging.getLogger("errandry").warning, spec.mission.program().model
    if finders := [name for name, skill in model.vocabulary.skills.items() if skill.discovers]:
        warn("on `model`, %s discovers nothing; to learn what follows it, give another --backend", finders[0])
    for fluent in model.facts.fluents_in(model.facts.observed):
        if not model.start & fluent.mask:
            name = model.facts.listed[fluent.index]
            warn("on `model`, %s is not sensed and has no value; put `%s == NUMBER` in world.facts", name, name)
            break
