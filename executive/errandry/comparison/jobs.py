"""The two things that a worker does: play episodes, and train a model."""

import math
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from errandry.comparison import reads
from errandry.comparison.bundle import Bundle, unpack
from errandry.comparison.file_set import digest, materialise
from errandry.comparison.regret import RegretMeter
from errandry.errors import Abort, InputError, describe
from errandry.orders.order import OrderText
from errandry.runtime.execution import Execution
from errandry.runtime.results import Result
from errandry.training.running import train
from errandry.tree.achieve import Achieve

_CAUSES = {"limit": "out_of_skills_or_time", "referee": "goal_false", "crash": "raised"}


class ModelFile(NamedTuple):
    """A trained model's content, and the end of its name."""

    content: bytes
    suffix: str


@dataclass(frozen=True)
class EpisodeResult:
    """How one episode went. It has no times by the wall but `decision_ms`, so the rest is repeatable.

    Attributes:
        asked: Whether the compared selector was asked to choose. It is taken to have been if the worker died.
        stage: What ended it in failure: a skill, `selector`, `tree`, `limit`, `stop`, `referee`, `setup` or `crash`.
        cause: The short name of the reason.
        decision_ms: The compared selector's median and slowest choice.
        orders: How many there were in `all`, and how many were `late` and `undone`, if the mission takes any.
        measures: Those of the scene and the plugins that are finite.
        regret: Where the best policy is known, the seconds that its choices wasted, and that policy's job time.
    """

    seed: int
    success: bool = False
    asked: bool = False
    skills: int = 0
    refusals: int = 0
    seconds: float = 0.0
    stage: str = ""
    cause: str = ""
    reason: str = ""
    decision_ms: Sequence[float] = ()
    orders: Mapping[str, int] = field(default_factory=dict)
    measures: Mapping[str, float] = field(default_factory=dict)
    regret: Sequence[float] = ()

    @property
    def may_be_the_machines_fault(self) -> bool:
        """Whether it never started or lost its worker, as when a disk or the memory is full."""
        return self.stage == "setup" or self.cause == "worker_died"


class EpisodeBatch(NamedTuple):
    """Some episodes, and the digests of the files that their worker has read."""

    episodes: list[EpisodeResult]
    files: Mapping[str, str]


@dataclass(frozen=True)
class EpisodeJob:
    """The playing of some seeds of one row. `key` names all that they depend on but the seed and the files read."""

    key: str
    bundle: Bundle
    selector: str
    model: ModelFile | None
    seeds: Sequence[int]

    def __call__(self) -> EpisodeBatch:
        """Play them. What plugins print goes to standard error."""
        with redirect_stdout(sys.stderr):
            return EpisodeBatch([self._play(seed) for seed in self.seeds], reads.files_read())

    def split(self) -> list["EpisodeJob"]:
        """Give a job for each seed."""
        return [replace(self, seeds=[seed]) for seed in self.seeds]

    def crashed(self, reason: str) -> EpisodeBatch:
        """Count the episodes as crashed."""
        lost = [
            EpisodeResult(seed, asked=True, stage="crash", cause="worker_died", reason=reason) for seed in self.seeds
        ]
        return EpisodeBatch(lost, {})

    def _play(self, seed: int) -> EpisodeResult:
        root, model = "", self.model and materialise(digest(self.model.content) + self.model.suffix, self.model.content)
        execution = None
        try:
            mission, root = unpack(self.bundle)
            execution = Execution(mission, selector=self.selector, backend=self.bundle.backend, seed=seed, model=model)
            for path in execution.models_read:
                reads.note(path)
            meter = RegretMeter(execution) if self.bundle.backend == "model" else None
            played = _played(execution.run(), execution)
            played = replace(played, regret=list(meter.regret(played.success) or ())) if meter else played
        except InputError as error:
            played = EpisodeResult(seed, stage="setup", cause="bad_input", reason=str(error))
        except Exception as error:
            played = EpisodeResult(seed, stage="crash", cause=type(error).__name__, reason=describe(error))
        played = _timed(played, execution) if execution else played
        reason = played.reason.replace(str(model), "the model") if model else played.reason
        return replace(played, reason=reason.replace(root, "") if root else reason)


def _played(result: Result, execution: Execution) -> EpisodeResult:
    stage, cause = _blame(result, execution)
    return EpisodeResult(
        seed=result.seed,
        success=result.success,
        skills=len(result.steps),
        refusals=sum(step.outcome == "refused" for step in result.steps),
        seconds=round(result.sim_seconds, 6),
        stage=stage,
        cause=cause,
        reason=result.reason,
        orders=_orders(result, execution),
        measures={name: float(value) for name, value in result.measures.items() if math.isfinite(value)},
    )


def _orders(result: Result, execution: Execution) -> dict[str, int]:
    """Count an order that was yet to come as undone, so that ending early earns nothing. A cancelled one is not."""
    if (book := execution.context.orders) is None:
        return {}
    total = sum(isinstance(each, OrderText) for each in book.messages)
    settled = sum(order.outcome in ("done", "cancelled") for order in result.orders)
    return {"all": total, "late": sum(order.late for order in result.orders), "undone": total - settled}


def _timed(played: EpisodeResult, execution: Execution) -> EpisodeResult:
    """Add the compared selector's choices: those at the nodes that name it, and at the nodes that name none."""
    asked = [times for name, times in execution.context.decision_seconds.items() if name in (None, execution.selector)]
    times = [1000 * each for times in asked for each in times]
    return replace(played, asked=bool(asked), decision_ms=[median(times), max(times)] if times else [])


def _blame(result: Result, execution: Execution) -> tuple[str, str]:
    """Give the stage and the cause. A step is blamed only if the tree failed with that step's reason."""
    if result.success:
        return "", ""
    if result.ending != "tree":
        return result.ending, _CAUSES.get(result.ending, result.status)
    for step in reversed(result.steps):
        if step.is_setback and step.describe() in result.reason:
            return step.skill, step.codes[0]
    if (failure := execution.context.failure) is None:
        return "tree", "failed"
    is_compared = any(
        node.own_selector in (None, execution.selector)
        for node in execution.node_ids
        if isinstance(node, Achieve) and failure.where in (node.task.where, execution.context.place_of(node))
    )
    gave_up = is_compared and not {"stuck", "impossible"}.isdisjoint(failure.codes)
    return "selector" if gave_up else "tree", next(iter(failure.codes), "failed")


class TrainedModel(NamedTuple):
    """A model with the report of its training and the digests of the files read, or why there is none."""

    content: bytes
    report: dict[str, Any]
    files: Mapping[str, str]
    error: str = ""


@dataclass(frozen=True)
class TrainingJob:
    """One training seed of one selector, on the bundle's backend."""

    bundle: Bundle
    selector: str
    seed: int

    def __call__(self) -> TrainedModel:
        """Train, and see how the greedy policy did along the way."""
        try:
            with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
                out = Path(folder, "model")
                mission, on_model = (unpack(each)[0] for each in (self.bundle, replace(self.bundle, backend="model")))
                done = train(mission, self.selector, out, (), on_model, backend=self.bundle.backend, seed=self.seed)
                if done.interrupted:
                    raise KeyboardInterrupt
                report = {**done.to_json(), "greedy": [point._asdict() for point in done.greedy]}
                return TrainedModel(out.read_bytes(), report, reads.files_read())
        except Exception as error:
            return self.crashed(str(error) if isinstance(error, Abort | InputError) else describe(error))

    def split(self) -> list["TrainingJob"]:
        """It cannot be split."""
        return [self]

    def crashed(self, reason: str) -> TrainedModel:
        """Report that there is no model."""
        return TrainedModel(b"", {}, {}, f"training failed: {reason}")
