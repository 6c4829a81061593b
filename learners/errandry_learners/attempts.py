"""One attempt at a task, a skill at a time. The Gymnasium environment and the tabular trainers both drive it."""

from typing import Any, NamedTuple

from errandry.errors import InputError
from errandry.logic.actions import Request
from errandry.mission.loader import Mission
from errandry.runtime.rehearsal import Rehearsal
from errandry.runtime.results import Step
from errandry.selectors.base import Task
from errandry.training import Attempt, TrainingSpec, evaluation
from errandry_learners.objective import LearnerState, objective_of


class Transition(NamedTuple):
    """One call, as a learner experiences it. `length` is 1, or its seconds if the attempt is timed."""

    before: LearnerState
    action: str
    after: LearnerState
    succeeded: bool
    length: float
    reward: float


class TaskEpisode:
    """One attempt at a task. It ends at the goal or a dead end, and is cut short at the mission's limits."""

    latest: Step

    def __init__(
        self, mission: Mission, task: int, backend: str, seed: int, timed: bool = False, max_skills: int | None = None
    ) -> None:
        self.rehearsal = Rehearsal(mission, task, backend, seed)
        self.objective = objective_of(self.rehearsal.task)
        self.view = self.objective.view(self.rehearsal.facts)
        self.skills = 0
        self.total_reward = 0.0
        self._timed = timed
        self._max_skills = max_skills or evaluation.max_skills(mission, seed)

    @property
    def terminated(self) -> bool:
        """Whether the goal holds, or the attempt is at a dead end."""
        return self.view.done or self.view.dead

    @property
    def truncated(self) -> bool:
        """Whether a limit has cut it short, or no skill can start."""
        spent = self.skills >= self._max_skills or self.rehearsal.context.out_of_time or not self.view.able
        return spent and not self.terminated

    @property
    def summary(self) -> Attempt:
        """How it has gone."""
        return Attempt(self.view.done, self.total_reward, self.skills, self.rehearsal.context.time)

    def act(self, action: int) -> Transition:
        """Call one of the objective's actions."""
        return self.call(self.objective.request(action))

    def call(self, request: Request) -> Transition:
        """Call a skill. One that cannot start is refused, and costs what a failure does."""
        before, step = self.view, self.rehearsal.call(request)
        self.latest, succeeded = step, step.outcome == "succeeded"
        self.view = self.objective.view(self.rehearsal.facts)
        length = step.end - step.start if self._timed else 1.0
        reward = self.objective.reward(before, self.view, succeeded, length)
        self.skills += 1
        self.total_reward += reward
        return Transition(before, request.name, self.view, succeeded, length, reward)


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
