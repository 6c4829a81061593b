"""The plugin with the selectors that learn. Each is imported only when it is used."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import Check, Finding
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task
from errandry.training import Lesson, Trainer, TrainerFactory

if TYPE_CHECKING:
    import typer


def _q(task: Task, episode: Episode) -> Selector:
    from errandry_learners.tabular.selector import QSelector

    return QSelector(task, episode)


def _train_q(lesson: Lesson) -> Trainer:
    from errandry_learners.tabular.trainer import QTrainer

    return QTrainer(lesson)


def _check(task: Task) -> Iterable[Finding]:
    from errandry_learners.reward_check import check_rewards

    return check_rewards(task)


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the selectors."""
    return {"q": _q}


@hook
def register_trainers() -> Mapping[str, TrainerFactory]:
    """Offer their training."""
    return {"q": _train_q}


@hook
def register_checks() -> Mapping[str, Check]:
    """Offer the analysis of the `learning:` section."""
    return {"rewards": _check}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `policy`."""
    from errandry_learners.tabular.commands import policy

    app.command()(policy)
