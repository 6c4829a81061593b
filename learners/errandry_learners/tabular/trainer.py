"""Training Q-tables: one for each goal that a mission's `achieve` nodes have."""

import random
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Protocol

from errandry.errors import InputError, look_up
from errandry.training import TRAINING_SEEDS, Attempt, Trainer, TrainingSpec
from errandry_learners.attempts import TaskEpisode, Transition, provenance, sample_starts, tasks_by_goal, warn_of_gaps
from errandry_learners.objective import LearnerState, Objective, objective_of
from errandry_learners.tabular.replay import ReplayLearner
from errandry_learners.tabular.table import Values, write_tables
from errandry_learners.tabular.tutorial import TutorialLearner

_NEEDS_FEATURES = (
    "this node's goal or objects change during a run, so a table of facts would fit only the ones that it has met."
    " Say what matters, without their names, as in"
    ' learning: {features: {here: {for: {x: Place}, if: at(x)}, left: "count(not packed(p) for p in Part)",'
    ' target: {for: {x: Place}, if: "any(wanted(lies_in(p, x)) for p in Part)"}}}. Or train --selector embedding'
)


class Learner(Protocol):
    """A recipe at work on one table."""

    attempts: int
    max_skills: int | None
    finished: bool

    def begin(self, objective: Objective) -> None:
        """Start an attempt."""

    def choose(self, state: LearnerState) -> int | None:
        """Choose an action, or None to give the attempt up."""

    def learn(self, transition: Transition) -> None:
        """Take in what followed."""

    def values(self) -> Values:
        """Give the table."""


RECIPES: dict[str, Callable[[random.Random, TrainingSpec], Learner]] = {
    # Off the model experience is dear, and only the search for shortcuts in time is worth exploring to the end.
    "default": lambda rng, spec: ReplayLearner(rng, spec.backend != "model" and not spec.timed, spec.attempts),
    "tutorial": lambda rng, spec: TutorialLearner(rng),
}


class QTrainer(Trainer):
    """The trainer of the `q` selector. `learners` holds one for each task that is trained, by the task's number."""

    def __init__(self, spec: TrainingSpec) -> None:
        if spec.start_from is not None:
            raise InputError("a Q-table keeps no experience, so its training cannot go on from --model")
        self.spec = spec
        self._rng = random.Random(f"training {spec.seed}")
        recipe = look_up("recipe", spec.recipe, RECIPES)
        self._objectives = {number: objective_of(task) for number, task in tasks_by_goal(spec.mission).items()}
        self.learners = {number: recipe(self._rng, spec) for number in self._objectives}
        warn_of_gaps(spec)
        if any(each.task.is_stand_in for each in self._objectives.values()):
            sample_starts(spec)

    def attempts(self) -> Iterator[Attempt]:
        """Train the tables one after another."""
        for number, learner in self.learners.items():
            with closing(self._attempts_at(number, learner)) as attempts:
                for attempt in islice(attempts, self.spec.attempts or learner.attempts):
                    yield attempt
                    if learner.finished and self.spec.attempts is None:
                        break

    def _attempts_at(self, number: int, learner: Learner) -> Generator[Attempt, None, None]:
        spec = self.spec
        while True:
            world = self._rng.randrange(TRAINING_SEEDS)
            attempt = TaskEpisode(spec.mission, number, spec.backend, world, spec.timed, learner.max_skills)
            with closing(attempt.rehearsal):
                while True:
                    learner.begin(attempt.objective)
                    while not (attempt.terminated or attempt.truncated):
                        self._check(attempt.objective)
                        if (action := learner.choose(attempt.view)) is None:
                            break
                        learner.learn(attempt.act(action))
                    summary = attempt.summary
                    if not attempt.go_on():
                        break
                    yield summary
            yield summary

    def _check(self, objective: Objective) -> None:
        """Refuse a task that has changed since before the run, unless a table can follow that."""
        if objective.first is objective:
            return
        if self.spec.recipe == "tutorial":
            raise InputError("the tutorial recipe needs a fixed goal and fixed objects", objective.task.where)
        if not objective.features:
            raise InputError(_NEEDS_FEATURES, objective.task.where)

    def save(self, path: Path) -> None:
        """Write the tables."""
        values = {objective: self.learners[number].values() for number, objective in self._objectives.items()}
        training = {**provenance(self.spec), "shaping": next(iter(values)).section.shaping}
        write_tables(path, self.spec.mission.name, training, values)
