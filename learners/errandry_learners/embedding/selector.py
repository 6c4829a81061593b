"""The `embedding` selector: the option that the network scores highest."""

from pathlib import Path

import torch

from errandry.errors import InputError, Where
from errandry.logic.actions import Action, Actions, Request
from errandry.runtime.results import Step
from errandry.selectors.base import Choice, Episode, Selector, Situation, Stuck, Task
from errandry_learners.embedding.description import CallHistory, describer_of
from errandry_learners.embedding.network import EmbeddingPolicy, OptionBatch, read_policy
from errandry_learners.model_files import EMBEDDING_SUFFIX, open_model
from errandry_learners.objective import objective_of

CIRCLING_PENALTY = 2.0
"""Off an option's log-probability, for each time that it has led from this very state back to it."""
_MAX_LISTED = 4


class EmbeddingSelector(Selector):
    """A selector that follows a trained `EmbeddingPolicy`. It neither searches nor learns while it runs."""

    reads_rules = False

    def __init__(self, task: Task, episode: Episode) -> None:
        path, self.policy = open_model(task, episode, "embedding", EMBEDDING_SUFFIX, read_policy)
        check_fit(self.policy, task, path)
        self.objective = objective_of(task)
        self.describer = describer_of(task, self.policy.lexicon)
        self.memory = CallHistory()
        self._chosen: tuple[int, Action] | None = None

    def begin(self) -> None:
        """Start with an empty call history."""
        self.memory = CallHistory()

    def choose(self, situation: Situation) -> Choice:
        """Score the options. Among actions that look alike, the skill's own order decides."""
        state = situation.state
        self.objective.stop_at_dead_end(state)
        if not (options := self.describer.options(state, self.memory)):
            raise Stuck("no skill can start")
        with torch.inference_mode():
            log_probs = self.policy(OptionBatch.of([options], self.policy.width))[0][0]
        scores = [
            log_prob - CIRCLING_PENALTY * self.memory.taken[state, o.actions[0]]
            for log_prob, o in zip(log_probs.tolist(), options, strict=True)
        ]
        ranked = sorted(range(len(options)), key=lambda number: -scores[number])
        first, *others = options[ranked[0]].actions
        same_skill = [first, *(other for other in others if other.skill is first.skill)]
        action = situation.resolve(Request(first.skill, Actions.of(same_skill))) or first
        self._chosen = state, action
        probabilities = log_probs.exp().tolist()
        listed = ", ".join(f"{options[n].actions[0]} {probabilities[n]:.2f}" for n in ranked[:_MAX_LISTED])
        return Choice(action, f"scores: {listed}")

    def learn(self, step: Step) -> None:
        """Remember the call and its outcome, which the next choice is fed."""
        assert self._chosen is not None
        self.memory.note(*self._chosen, step.outcome == "succeeded")


def check_fit(policy: EmbeddingPolicy, task: Task, path: Path) -> None:
    """Refuse a policy that knows fewer than half of a task's predicates."""
    known = [name in policy.lexicon.words for name in task.model.vocabulary.predicates]
    if 2 * sum(known) < len(known):
        cause = f"it was trained on another job: it knows {sum(known)} of this mission's {len(known)} predicates"
        raise InputError(cause, Where(str(path)))
