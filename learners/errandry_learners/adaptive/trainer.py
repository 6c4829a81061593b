"""Training the `adaptive` selector: from its own attempts at the whole mission, or from recorded runs."""

import random
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from errandry.errors import look_up
from errandry.logic.facts import Fact
from errandry.training import TRAINING_SEEDS, Attempt, Trainer, TrainingSpec
from errandry_learners.adaptive.experience import Experience
from errandry_learners.adaptive.exploration import Daring, Exploration
from errandry_learners.adaptive.explorer import Explorer, ExploringRun
from errandry_learners.adaptive.fitting import fitted
from errandry_learners.adaptive.habits import habits_after, most_promising
from errandry_learners.adaptive.model import (
    UNTRAINED,
    AdaptiveModel,
    SkillModel,
    Usage,
    applicable_part,
    read_model,
    write_model,
)
from errandry_learners.adaptive.records import replays
from errandry_learners.adaptive.trials import Trial
from errandry_learners.attempts import tasks_by_goal, warn_of_gaps


class _Effort(NamedTuple):
    """How much a training does on one kind of backend.

    Attributes:
        calls: It needs so many behind each choice, or `chancy_calls` if any skill only sometimes works, or
            `optional_calls` if the goal can be reached without the chosen skill.
        quiet_attempts: In a row, with next to nothing in doubt.
    """

    daring: Daring
    calls: int
    chancy_calls: int
    optional_calls: int
    quiet_attempts: int
    max_attempts: int
    max_calls: int


_BOLD = Daring(calls=12, failures=8, probes=True)
_ON_MODEL = _Effort(_BOLD, 20, chancy_calls=50, optional_calls=100, quiet_attempts=16, max_attempts=150, max_calls=1800)
_IN_SIMULATION = _Effort(_BOLD, 20, 20, 20, quiet_attempts=6, max_attempts=60, max_calls=1200)
_ON_A_ROBOT = _IN_SIMULATION._replace(daring=Daring(calls=3))
_EFFORTS = {"model": _ON_MODEL, "bare": _IN_SIMULATION, "pybullet": _IN_SIMULATION}
_MAX_DOUBT = 0.005
"""As a share of the attempts' time."""
_HABITS_GROWTH = 1.15
"""New odds mean new states to explore, so attempts get them only when their number has grown by this factor."""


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
        self._attempts, self._effort = 0, _EFFORTS.get(spec.backend, _ON_A_ROBOT)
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
        spec, effort, rng = self.spec, self._effort, random.Random(f"training {self.spec.seed}")
        model, daring, renewed_at = self._start, effort.daring, 0
        excesses = deque[float](maxlen=effort.quiet_attempts)
        while True:
            exploration = Exploration(model, self._trials, daring, rng.random())
            run = ExploringRun(spec, rng.randrange(TRAINING_SEEDS), exploration)
            result = run.run()
            run.conclude()
            hidden = run.context.model.facts.among(run.context.model.facts.hidden)
            self._absorb(exploration, hidden)
            yield Attempt(result.success, -result.sim_seconds, len(result.steps), result.sim_seconds)
            excesses.append(sum(each.doubt for each in run.explorers) - _MAX_DOUBT * result.sim_seconds)
            is_quiet = self._attempts >= effort.quiet_attempts and sum(excesses) <= 0
            if self._attempts == spec.attempts or (spec.attempts is None and self._is_enough(run.explorers, is_quiet)):
                return
            model = replace(self._model(), hidden=model.hidden)
            if self._attempts >= renewed_at * _HABITS_GROWTH or daring.sought:
                model, renewed_at = replace(model, hidden=self._habits), self._attempts
            daring = self._next_daring(exploration.looks, hidden)

    def _next_daring(self, looks: Iterable[Fact], hidden: Iterable[Fact]) -> Daring:
        """Seek a kind of fact that the last attempt did not look for. Every other attempt keeps close to a real run."""
        looked_for, is_odd = {fact.predicate for fact in looks}, self._attempts % 2 == 1
        sought = most_promising(self._habits, [each for each in hidden if each.predicate not in looked_for])
        daring = self._effort.daring
        return daring._replace(failures=daring.failures if is_odd else 0, roams=is_odd, sought=sought)

    def _absorb(self, experience: Experience, hidden: Iterable[Fact]) -> None:
        self._attempts += 1
        self._habits = habits_after(self._habits, experience.looks, hidden)
        for name, trials in experience.trials.items():
            self._trials[name] += trials

    def _is_enough(self, explorers: Sequence[Explorer], is_quiet: bool) -> bool:
        """Tell whether to stop. Where a thing turns up in several places, its odds take all the attempts."""
        effort = self._effort
        if self._attempts >= effort.max_attempts or sum(map(len, self._trials.values())) >= effort.max_calls:
            return True
        if not is_quiet or any(sum(each.found > 0 for each in habit.facts) > 1 for habit in self._habits.values()):
            return False
        endings = {name: {each.outcome.succeeded for each in trials} for name, trials in self._trials.items()}
        useless = [name for name, each in endings.items() if True not in each]
        least = effort.chancy_calls if {True, False} in endings.values() else effort.calls
        return all(
            calls >= effort.optional_calls or (calls >= least and each.cannot_do_without([name, *useless]))
            for each in explorers
            for name, calls in each.practice.items()
        )

    def _model(self) -> AdaptiveModel:
        spec, skills = self.spec, dict(self._start.skills)
        for name, trials in self._trials.items():
            declared = SkillModel.of(trials[0].action.skill)
            earlier = skills.get(name, declared)
            usage = dict(earlier.usage)
            for quantity, ratio in (pair for each in trials for pair in each.usage.items()):
                usage[quantity] = usage.get(quantity, Usage()).plus(ratio)
            skills[name] = replace(declared, cases=fitted(earlier.cases, trials), usage=usage)
        source = {"records": spec.records.name} if spec.records else {"backend": spec.backend, "seed": spec.seed}
        training = {**source, "suite": spec.mission.suite, "attempts": self._attempts}
        return AdaptiveModel(spec.mission.name, training, dict(sorted(skills.items())), self._habits)

    def save(self, path: Path) -> None:
        """Write the model."""
        write_model(path, self._model())
