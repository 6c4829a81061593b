"""Training Q-tables: one for each goal that a mission's `achieve` nodes have."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from errandry.errors import InputError, look_up
from errandry.training import TRAINING_SEEDS, Attempt, Lesson, Trainer
from errandry_learners.attempts import Transition, Try, tasks_by_goal
from errandry_learners.objective import Objective, View, objective_of
from errandry_learners.tabular.replay import ReplayLearner
from errandry_learners.tabular.table import FORMAT, VERSION, Table, TableFile, Values
from errandry_learners.tabular.tutorial import TutorialLearner


class Learner(Protocol):
    """A recipe at work on one table."""

    attempts: int
    most_skills: int | None
    finished: bool

    def begin(self, objective: Objective) -> None:
        """Start an attempt."""

    def choose(self, view: View) -> int | None:
        """Choose an action, or None to give the attempt up."""

    def learn(self, transition: Transition) -> None:
        """Take in what followed."""

    def values(self) -> Values:
        """Give the table."""


RECIPES: dict[str, Callable[[random.Random, Lesson], Learner]] = {
    # Off the model experience is dear, and only the search for shortcuts in time is worth exploring to the end.
    "default": lambda rng, lesson: ReplayLearner(rng, lesson.backend != "model" and not lesson.timed, lesson.attempts),
    "tutorial": lambda rng, lesson: TutorialLearner(rng),
}


class QTrainer(Trainer):
    """`learners` holds one for each task that is trained, by the task's number."""

    def __init__(self, lesson: Lesson) -> None:
        if lesson.start_from is not None:
            raise InputError("a Q-table keeps no experience, so its training cannot go on from --model")
        self.lesson = lesson
        self._rng = random.Random(f"training {lesson.seed}")
        recipe = look_up("recipe", lesson.recipe, RECIPES)
        self._objectives = {number: objective_of(task) for number, task in tasks_by_goal(lesson.mission).items()}
        self.learners = {number: recipe(self._rng, lesson) for number in self._objectives}

    def attempts(self) -> Iterator[Attempt]:
        """Train the tables one after another."""
        lesson = self.lesson
        for number, learner in self.learners.items():
            for _ in range(lesson.attempts or learner.attempts):
                world = self._rng.randrange(TRAINING_SEEDS)
                attempt = Try(lesson.mission, number, lesson.backend, world, lesson.timed, learner.most_skills)
                try:
                    learner.begin(attempt.objective)
                    while not (attempt.terminated or attempt.truncated):
                        if (action := learner.choose(attempt.view)) is None:
                            break
                        learner.learn(attempt.act(action))
                finally:
                    attempt.rehearsal.close()
                yield attempt.summary
                if learner.finished and lesson.attempts is None:
                    break

    def save(self, path: Path) -> None:
        """Write the tables, with each state's best action first."""
        tables = {}
        for number, objective in self._objectives.items():
            states = {
                key: {name: round(row[name], 6) for name in sorted(row, key=row.__getitem__, reverse=True)}
                for key, row in self.learners[number].values().items()
            }
            table = Table(features=objective.section.features, actions=objective.actions, states=states)
            tables[str(objective.task.goal)] = table
        lesson = self.lesson
        training = {
            **{name: getattr(lesson, name) for name in ("recipe", "backend", "seed", "attempts", "timed")},
            "shaping": next(iter(self._objectives.values())).section.shaping,
            "faults": lesson.mission.file["faults"].data or {},
        }
        TableFile(format=FORMAT, version=VERSION, mission=lesson.mission.name, training=training, tables=tables).write(
            path
        )
