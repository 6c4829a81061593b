"""Training the policy by PPO, on a batch of attempts that take their steps together."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch

from errandry.errors import InputError
from errandry.selectors.base import Task
from errandry.training import Attempt, Trainer, TrainingSpec
from errandry_learners.attempts import NEXT_ORDER, TaskEpisode, provenance, sample_starts, tasks_by_goal, warn_of_gaps
from errandry_learners.embedding.curriculum import Curriculum, Variation, sample_tasks
from errandry_learners.embedding.description import CallHistory, Option, describer_of
from errandry_learners.embedding.lexicon import Lexicon
from errandry_learners.embedding.network import EmbeddingPolicy, OptionBatch, read_policy, write_policy
from errandry_learners.embedding.selector import check_fit
from errandry_learners.gradients import clipped_gain, descend, estimate_advantages


@dataclass(frozen=True)
class EmbeddingSettings:
    """PPO's settings. The learning rate and the entropy bonus fall to zero as the budget is spent."""

    skill_calls: int = 150_000
    """The budget, unless a number of attempts is given."""
    environments: int = 32
    steps: int = 24
    """By each environment, between two updates."""
    epochs: int = 3
    minibatches: int = 3
    learning_rate: float = 2e-3
    entropy: float = 0.03
    clip: float = 0.2
    trace: float = 0.85
    """λ of generalised advantage estimation."""
    reward_scale: float = 0.1
    curiosity: float = 1.0
    """The bonus for meeting a kind of choice for the n-th time is this over √n. It ends half-way through."""
    patience: int = 25
    """Skills with no new best progress, after which an attempt is cut short."""


OFF_THE_MODEL = EmbeddingSettings(skill_calls=20_000, environments=4, steps=32)
FINE_TUNING = replace(OFF_THE_MODEL, skill_calls=1_500, learning_rate=1e-4, entropy=0.003, curiosity=0.0)


class _Sample(NamedTuple):
    options: list[Option]
    tallies: list[float]
    pick: int
    log: float
    value: float
    reward: float
    discount: float
    last: bool


class _Environment:
    """One attempt in progress."""

    def __init__(self, variation: Variation, attempt: TaskEpisode, lexicon: Lexicon) -> None:
        self.variation, self.attempt, self._lexicon = variation, attempt, lexicon
        self._task: Task | None = None
        self.best, self.stalled = attempt.view.progress, 0
        self.ended = False
        self.look()

    def look(self) -> None:
        if (task := self.attempt.objective.task) is not self._task:
            self._task, self.describer, self.memory = task, describer_of(task, self._lexicon), CallHistory()
        self.state = self.attempt.state
        self.options = self.describer.options(self.state, self.memory)
        self.tallies = self.describer.tallies(self.state)


class EmbeddingTrainer(Trainer):
    """A PPO trainer that learns from the mission's reward alone. On the model, attempts are drawn from a curriculum."""

    def __init__(self, spec: TrainingSpec) -> None:
        if spec.recipe != "default":
            raise InputError(f"the embedding selector has only the default recipe, not '{spec.recipe}'")
        torch.set_num_threads(1)  # the batches are small, and sums keep one order
        self.spec = spec
        self._tasks = list(tasks_by_goal(spec.mission))
        self._rng = random.Random(f"training {spec.seed}")
        self._dice = torch.Generator().manual_seed(spec.seed)
        tasks, on_model = sample_tasks(spec.mission, self._tasks), spec.backend == "model"
        warn_of_gaps(spec)
        program = spec.mission.program()
        own = set(program.model.vocabulary.objects.values()) if program.is_dynamic else None
        is_plain = not (program.is_dynamic or program.model.facts.numbers)
        starts = [(task, task.model.start) for task in tasks] if is_plain else sample_starts(spec)
        if spec.start_from is None:
            with torch.random.fork_rng():
                torch.manual_seed(spec.seed)
                self.policy = EmbeddingPolicy(Lexicon.of(starts, own))
            self.settings = EmbeddingSettings() if on_model else OFF_THE_MODEL
        else:
            self.policy = read_policy(spec.start_from)
            check_fit(self.policy, tasks[0], spec.start_from)
            self.settings = replace(EmbeddingSettings(), learning_rate=5e-4) if on_model else FINE_TUNING
        can_vary = on_model and not program.takes_orders
        self._curriculum = Curriculum(spec.mission, self.policy.lexicon, self._rng) if can_vary else None
        self._optimiser = torch.optim.Adam(self.policy.parameters(), eps=1e-5, fused=True)
        self._met: Counter[int] = Counter()
        self._calls = self._finished = 0

    def attempts(self) -> Iterator[Attempt]:
        """Collect steps, update, and repeat until the budget is spent."""
        environments: list[_Environment] = []
        try:
            environments += (self._start() for _ in range(self.settings.environments))
            while self._spent < 1:
                steps: list[list[_Sample]] = []
                while len(steps) < self.settings.steps and self._spent < 1:
                    steps.append(self._step(environments))
                    yield from self._restart_ended(environments)
                self._update(steps, self._evaluate(environments)[1])
        finally:
            for each in environments:
                each.attempt.rehearsal.close()

    def save(self, path: Path) -> None:
        """Write the weights, with how they were trained."""
        spec, settings = self.spec, asdict(replace(self.settings, skill_calls=self._calls))
        origin = {"mission": spec.mission.name, "fine_tuned": spec.start_from is not None}
        write_policy(self.policy, path, {**origin, **provenance(spec), **settings})

    @property
    def _spent(self) -> float:
        attempts = self.spec.attempts
        return self._calls / self.settings.skill_calls if attempts is None else self._finished / attempts

    def _start(self) -> _Environment:
        spec = self.spec
        for _ in range(100):
            variation = self._curriculum.next() if self._curriculum else Variation(spec.mission)
            task, seed = self._rng.choice(self._tasks), self._rng.choice(variation.seeds)
            variation.attempts += 1
            if task == 0 or task < len(variation.mission.program(seed).tasks):
                attempt = TaskEpisode(variation.mission, task, spec.backend, seed, spec.timed, has_features=False)
                if not (attempt.terminated or attempt.truncated):
                    return _Environment(variation, attempt, self.policy.lexicon)
                attempt.rehearsal.close()
        raise InputError("there is nothing to learn: at the start the goal holds, or no skill can start")

    def _evaluate(self, environments: list[_Environment]) -> tuple[torch.Tensor, list[float]]:
        with torch.no_grad():
            log_probs, summary = self.policy(OptionBatch.of([each.options for each in environments], self.policy.width))
            return log_probs, self.policy.value(summary, torch.tensor([each.tallies for each in environments])).tolist()

    def _step(self, environments: list[_Environment]) -> list[_Sample]:
        """Take one sampled skill in every environment."""
        log_probs, values = self._evaluate(environments)
        picks = torch.multinomial(log_probs.exp(), 1, generator=self._dice)
        chosen = zip(environments, picks[:, 0].tolist(), log_probs.gather(1, picks)[:, 0].tolist(), values, strict=True)
        samples = []
        for each, pick, log_prob, value in chosen:
            attempt, options, tallies = each.attempt, each.options, each.tallies
            action = self._rng.choice(options[pick].actions)
            transition = attempt.call(action.request)
            each.memory.note(each.state, action, transition.succeeded)
            each.look()
            section = attempt.objective.section
            reward, discount = transition.reward, section.discount**transition.length
            onward, share = (transition.following, NEXT_ORDER) if transition.following else (attempt.view, 1.0)
            if is_lost := onward.dead or not (each.options or onward.done):
                reward += share * discount * min(0.0, section.rewards.skill) / (1 - section.discount)  # costs go on
            elif transition.succeeded and attempt.view.progress >= each.best:
                kind = each.describer.kind(each.state)
                self._met[kind] += 1
                reward += self.settings.curiosity * max(0.0, 1 - 2 * self._spent) / math.sqrt(self._met[kind])
            reward *= self.settings.reward_scale
            each.stalled = 0 if attempt.view.progress > each.best else each.stalled + 1
            each.best = max(each.best, attempt.view.progress)
            cut_short = attempt.truncated or (each.stalled >= self.settings.patience and not attempt.terminated)
            if (cut_short or transition.following) and not is_lost:  # what would have followed still counts
                shaped = attempt.objective.potential(onward) * self.settings.reward_scale if transition.following else 0
                reward += share * discount * (self._evaluate([each])[1][0] + shaped)
            each.ended = attempt.terminated or cut_short
            samples.append(_Sample(options, tallies, pick, log_prob, value, reward, discount, each.ended))
        self._calls += len(samples)
        return samples

    def _restart_ended(self, environments: list[_Environment]) -> Iterator[Attempt]:
        for place, each in enumerate(environments):
            if each.ended:
                attempt, summary = each.attempt, each.attempt.summary
                each.variation.successes += summary.success
                if attempt.go_on():
                    environments[place] = _Environment(each.variation, attempt, self.policy.lexicon)
                else:
                    environments[place] = self._start()
                    attempt.rehearsal.close()
                if self._finished != self.spec.attempts:
                    self._finished += 1
                    yield summary

    def _update(self, steps: list[list[_Sample]], next_values: list[float]) -> None:
        settings = self.settings
        samples, gains = list[_Sample](), list[float]()
        for place, next_value in enumerate(next_values):
            own = [step[place] for step in steps]
            terms = [(each.reward, each.value, 0.0 if each.last else each.discount) for each in own]
            samples += reversed(own)
            gains += reversed(estimate_advantages(terms, next_value, settings.trace))
        advantages = torch.tensor(gains)
        returns = advantages + torch.tensor([sample.value for sample in samples])
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-3)
        old_log_probs, picks = torch.tensor([s.log for s in samples]), torch.tensor([[s.pick] for s in samples])
        tallies = torch.tensor([sample.tallies for sample in samples])
        parts = torch.randperm(len(samples), generator=self._dice).chunk(settings.minibatches)
        batches = [OptionBatch.of([samples[n].options for n in part.tolist()], self.policy.width) for part in parts]
        remaining = max(1 - self._spent, 0.05)
        self._optimiser.param_groups[0]["lr"] = settings.learning_rate * remaining
        for part, batch in list(zip(parts, batches, strict=True)) * settings.epochs:
            log_probs, summary = self.policy(batch)
            log_ratios = log_probs.gather(1, picks[part])[:, 0] - old_log_probs[part]
            gain = clipped_gain(log_ratios, advantages[part], settings.clip)
            entropy = -(log_probs.exp() * log_probs).sum(1).mean()
            value_loss = (self.policy.value(summary, tallies[part]) - returns[part]).square().mean()
            descend(self._optimiser, value_loss - gain - settings.entropy * remaining * entropy)
