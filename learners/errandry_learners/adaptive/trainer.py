"""Training the `adaptive` selector: from its own attempts at the whole mission, or from recorded runs."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from errandry.errors import InputError, look_up
from errandry.logic.facts import Fact
from errandry.runtime.execution import Execution
from errandry.selectors.base import Selector, Task
from errandry.training import TRAINING_SEEDS, Attempt, Trainer, TrainingSpec
from errandry_learners.adaptive.experience import Experience
from errandry_learners.adaptive.fitting import HINT, PROOF, fitted
from errandry_learners.adaptive.habits import habits_after
from errandry_learners.adaptive.model import (
    UNTRAINED,
    AdaptiveModel,
    Case,
    SkillModel,
    applicable_part,
    read_model,
    write_model,
)
from errandry_learners.adaptive.records import replays
from errandry_learners.adaptive.selector import Adaptive
from errandry_learners.adaptive.trials import Trial
from errandry_learners.attempts import tasks_by_goal, warn_of_gaps

_MODEL_CALLS, _ROBOT_CALLS = 60, 24
"""By default it trains until each skill that it still uses has been called so often. Calls on `model` are cheap."""
_LOOKING_FACTOR = 2.5
"""If it looks for things, it makes this many attempts for each of those calls."""
MAX_CALLS = 2_500
_CURIOSITY, _REAL_CURIOSITY = 20, 3
_REFIT_GROWTH = 1.15


class _Attempt(Execution):
    """A run whose `adaptive` nodes share a given experience."""

    def __init__(self, spec: TrainingSpec, seed: int, experience: Experience) -> None:
        self._experience, self._learners = experience, list[Adaptive]()
        super().__init__(spec.mission, backend=spec.backend, seed=seed)
        if not self._learners:
            cause = "no `achieve` node is left to the adaptive selector, so there is nothing to learn"
            raise InputError(cause, spec.mission.file.where)

    def make_selector(self, task: Task, own: str | None = None) -> Selector:
        """Make a learning selector, unless the node names another."""
        if own not in (None, "adaptive"):
            return super().make_selector(task, own)
        self._learners.append(Adaptive(task, self._episode, self._experience))
        return self._learners[-1]

    def conclude(self) -> None:
        """Learn from each node's last call. The final state is that after the last of all."""
        for learner in self._learners:
            is_current = learner.task.model is self.context.model and [learner.latest] == self.context.steps[-1:]
            learner.conclude(self.context.knowledge.state if is_current else None)


class AdaptiveTrainer(Trainer):
    """The trainer of the `adaptive` selector."""

    def __init__(self, spec: TrainingSpec) -> None:
        look_up("recipe", spec.recipe, {"default": None})
        self.spec = spec
        self._start = UNTRAINED
        if spec.start_from:
            self._start = applicable_part(read_model(spec.start_from), spec.mission.declared.skills, spec.start_from)
        self._habits = self._start.hidden
        self._trials: dict[str, list[Trial]] = defaultdict(list)
        self._attempts = 0
        if spec.records is None:
            tasks_by_goal(spec.mission)
            warn_of_gaps(spec)

    def attempts(self) -> Iterator[Attempt]:
        """Learn from each record, or else make attempts. An attempt's reward is minus its seconds."""
        if self.spec.records is None:
            yield from self._own_attempts()
            return
        for replay in replays(self.spec.mission, self.spec.records):
            self._absorb(replay.experience, replay.hidden)
            yield replay.summary

    def _own_attempts(self) -> Iterator[Attempt]:
        spec, rng, model, fitted_at = self.spec, random.Random(f"training {self.spec.seed}"), self._start, 0
        curiosity = _CURIOSITY if spec.backend in ("model", "bare", "pybullet") else _REAL_CURIOSITY
        while True:
            experience = Experience(model, curiosity)
            attempt = _Attempt(spec, rng.randrange(TRAINING_SEEDS), experience)
            result = attempt.run()
            attempt.conclude()
            facts = attempt.context.model.facts
            self._absorb(experience, facts.among(facts.hidden))
            yield Attempt(result.success, -result.sim_seconds, len(result.steps), result.sim_seconds)
            if self._attempts == spec.attempts or (spec.attempts is None and self._is_enough(experience.trials)):
                return
            if self._attempts >= fitted_at * _REFIT_GROWTH or not result.success:
                model, fitted_at = self._model(HINT), self._attempts

    def _absorb(self, experience: Experience, hidden: Iterable[Fact]) -> None:
        self._attempts += 1
        self._habits = habits_after(self._habits, experience.looks, hidden)
        for name, trials in experience.trials.items():
            self._trials[name] += trials

    def _is_enough(self, used: Iterable[str]) -> bool:
        enough = _MODEL_CALLS if self.spec.backend == "model" else _ROBOT_CALLS
        if self._attempts >= _LOOKING_FACTOR * enough or sum(map(len, self._trials.values())) >= MAX_CALLS:
            return True
        is_settled = all(sum(each.found > 0 for each in habit.facts) < 2 for habit in self._habits.values())
        return is_settled and bool(used) and all(len(self._trials[name]) >= enough for name in used)

    def _model(self, evidence: float) -> AdaptiveModel:
        spec, skills = self.spec, dict(self._start.skills)
        for name, trials in self._trials.items():
            cases = fitted(skills[name].cases if name in skills else [Case()], trials, evidence)
            skills[name] = SkillModel.of(trials[0].action.skill, cases)
        source = {"records": spec.records.name} if spec.records else {"backend": spec.backend, "seed": spec.seed}
        training = {**source, "suite": spec.mission.suite, "attempts": self._attempts}
        return AdaptiveModel(spec.mission.name, training, dict(sorted(skills.items())), self._habits)

    def save(self, path: Path) -> None:
        """Write the model."""
        write_model(path, self._model(PROOF))
