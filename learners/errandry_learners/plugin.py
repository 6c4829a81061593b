"""The plugin with the selectors and navigators that learn. Each is imported only when it is used."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import Finding, TaskCheck
from errandry.navigation import BaseLimits, Navigator, NavigatorFactory
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task
from errandry.stance import StanceFactory, StancePolicy
from errandry.training import Trainer, TrainerKind, TrainingSpec
from errandry_learners.model_files import EMBEDDING_SUFFIX, Q_SUFFIX, need_torch

if TYPE_CHECKING:
    import typer


def _q(task: Task, episode: Episode) -> Selector:
    from errandry_learners.tabular.selector import QSelector

    return QSelector(task, episode)


def _train_q(spec: TrainingSpec) -> Trainer:
    from errandry_learners.tabular.trainer import QTrainer

    return QTrainer(spec)


def _read_q(path: Path) -> object:
    from errandry_learners.tabular.table import read_tables

    return read_tables(path)


def _embedding(task: Task, episode: Episode) -> Selector:
    need_torch()
    from errandry_learners.embedding.selector import EmbeddingSelector

    return EmbeddingSelector(task, episode)


def _train_embedding(spec: TrainingSpec) -> Trainer:
    from errandry_learners.embedding.trainer import EmbeddingTrainer

    return EmbeddingTrainer(spec)


def _read_embedding(path: Path) -> object:
    from errandry_learners.embedding.network import read_policy

    return read_policy(path)


def _hybrid(limits: BaseLimits) -> Navigator:
    need_torch("the hybrid navigator")
    from errandry_learners.navigation.navigators import hybrid, shipped_policy

    return hybrid(shipped_policy("hybrid"), limits)


def _end_to_end(limits: BaseLimits) -> Navigator:
    need_torch("the end_to_end navigator")
    from errandry_learners.navigation.navigators import EndToEndNavigator, shipped_policy

    return EndToEndNavigator(shipped_policy("end_to_end"), limits)


def _stance() -> StancePolicy:
    need_torch("the learned stance")
    from errandry_learners.stance.policy import read_stance

    return read_stance().choose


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
        "q": TrainerKind(_train_q, Q_SUFFIX, read=_read_q),
        "embedding": TrainerKind(_train_embedding, EMBEDDING_SUFFIX, need_torch, _read_embedding),
    }


@hook
def register_navigators() -> Mapping[str, NavigatorFactory]:
    """Offer the navigators."""
    return {"hybrid": _hybrid, "end_to_end": _end_to_end}


@hook
def register_stances() -> Mapping[str, StanceFactory]:
    """Offer the learned choice of a stance."""
    return {"learned": _stance}


@hook
def register_checks() -> Mapping[str, TaskCheck]:
    """Offer the analysis of the `learning:` section."""
    return {"rewards": _check}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `policy`, `train-skills`, `train-stance` and `nav train`."""
    from errandry.cli.groups import nav_group
    from errandry_learners.composition.commands import train_skills
    from errandry_learners.navigation.commands import nav_train
    from errandry_learners.stance.commands import train_stance
    from errandry_learners.tabular.commands import policy

    app.command()(policy)
    app.command()(train_skills)
    app.command()(train_stance)
    nav_group(app).command("train")(nav_train)
