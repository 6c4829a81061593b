"""The plugin with the selectors that learn. Each is imported only when it is used."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import Check, Finding
from errandry.errors import MissingExtra
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task
from errandry.training import Lesson, Trainer, TrainerKind
from errandry_learners.model_files import EMBEDDING_SUFFIX, Q_SUFFIX

if TYPE_CHECKING:
    import typer


def _q(task: Task, episode: Episode) -> Selector:
    from errandry_learners.tabular.selector import QSelector

    return QSelector(task, episode)


def _train_q(lesson: Lesson) -> Trainer:
    from errandry_learners.tabular.trainer import QTrainer

    return QTrainer(lesson)


def _need_torch() -> None:
    if not all(map(find_spec, ("torch", "safetensors"))):
        raise MissingExtra("the embedding selector needs torch and safetensors", "neural")


def _embedding(task: Task, episode: Episode) -> Selector:
    _need_torch()
    from errandry_learners.embedding.selector import EmbeddingSelector

    return EmbeddingSelector(task, episode)


def _train_embedding(lesson: Lesson) -> Trainer:
    _need_torch()
    from errandry_learners.embedding.trainer import EmbeddingTrainer

    return EmbeddingTrainer(lesson)


def _check(task: Task) -> Iterable[Finding]:
    from errandry_learners.reward_check import check_rewards

    return check_rewards(task)


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the selectors."""
    return {"q": _q, "embedding": _embedding}


@hook
def register_trainers() -> Mapping[str, TrainerKind]:
    """Offer their training."""
    return {
        "q": TrainerKind(_train_q, Q_SUFFIX),
        "embedding": TrainerKind(_train_embedding, EMBEDDING_SUFFIX, _need_torch),
    }


@hook
def register_checks() -> Mapping[str, Check]:
    """Offer the analysis of the `learning:` section."""
    return {"rewards": _check}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `policy`."""
    from errandry_learners.tabular.commands import policy

    app.command()(policy)
