"""The plugin with the selectors and navigators that learn. Each is imported only when it is used."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from errandry import hook
from errandry.analysis import TaskCheck
from errandry.navigation import BaseLimits, Navigator, NavigatorFactory
from errandry.plugins.deferred import deferred
from errandry.selectors.base import SelectorFactory
from errandry.stance import StanceFactory, StancePolicy
from errandry.training import TrainerKind
from errandry_learners.model_files import ADAPTIVE_SUFFIX, EMBEDDING_SUFFIX, Q_SUFFIX, need_torch

if TYPE_CHECKING:
    import typer

_Q, _EMBEDDING, _ADAPTIVE = (f"errandry_learners.{name}" for name in ("tabular", "embedding", "adaptive"))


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


@hook
def register_selectors() -> Mapping[str, SelectorFactory]:
    """Offer the selectors."""
    return {
        "q": deferred(f"{_Q}.selector:QSelector"),
        "embedding": deferred(f"{_EMBEDDING}.selector:EmbeddingSelector", need_torch),
        "adaptive": deferred(f"{_ADAPTIVE}.selector:Adaptive"),
    }


@hook
def register_trainers() -> Mapping[str, TrainerKind]:
    """Offer their training."""
    q = TrainerKind(deferred(f"{_Q}.trainer:QTrainer"), Q_SUFFIX, read=deferred(f"{_Q}.table:read_tables"))
    train, read = deferred(f"{_EMBEDDING}.trainer:EmbeddingTrainer"), deferred(f"{_EMBEDDING}.network:read_policy")
    adaptive = TrainerKind(
        deferred(f"{_ADAPTIVE}.trainer:AdaptiveTrainer"),
        ADAPTIVE_SUFFIX,
        read=deferred(f"{_ADAPTIVE}.model:read_model"),
        reads_records=True,
        needs_few_calls=True,
    )
    return {"q": q, "embedding": TrainerKind(train, EMBEDDING_SUFFIX, need_torch, read), "adaptive": adaptive}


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
    return {"rewards": deferred("errandry_learners.reward_check:check_rewards")}


@hook
def register_commands(app: "typer.Typer") -> None:
    """Add `policy`, `train-skills`, `train-stance` and `nav train`."""
    from errandry.cli.groups import nav_group
    from errandry_learners.commands import policy
    from errandry_learners.composition.commands import train_skills
    from errandry_learners.navigation.commands import nav_train
    from errandry_learners.stance.commands import train_stance

    app.command()(policy)
    app.command()(train_skills)
    app.command()(train_stance)
    nav_group(app).command("train")(nav_train)
