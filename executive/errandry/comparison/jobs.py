"""The two things that a worker does: play episodes, and train a model."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from errandry.comparison.bundle import Bundle, unpack
from errandry.comparison.parcel import digest, materialise
from errandry.errors import InputError, describe
from errandry.execution import Execution
from errandry.results import Result
from errandry.training import train


class ModelFile(NamedTuple):
    """A trained model's content, and the end of its name."""

    content: bytes
    suffix: str


@dataclass(frozen=True)
class Played:
    """How one episode went. It has no times by the wall but `decision_ms`, so the rest is repeatable.

    Attributes:
        stage: Where it failed: the skill that last went wrong, else `selector`, `limit`, `referee`, `setup` or `crash`.
        cause: The short name of the reason.
        decision_ms: The selector's median and slowest choice.
    """

    seed: int
    success: bool = False
    skills: int = 0
    refusals: int = 0
    seconds: float = 0.0
    stage: str = ""
    cause: str = ""
    reason: str = ""
    decision_ms: Sequence[float] = ()

    @property
    def may_be_the_machines_fault(self) -> bool:
        """Whether it never started or lost its worker, as when a disk or the memory is full."""
        return self.stage == "setup" or self.cause == "worker_died"


@dataclass(frozen=True)
class Episodes:
    """Some seeds of one row. `key` names all but the seed that an episode depends on."""

    key: str
    bundle: Bundle
    selector: str
    model: ModelFile | None
    seeds: Sequence[int]

    def __call__(self) -> list[Played]:
        """Play them. What plugins print goes to standard error."""
        with redirect_stdout(sys.stderr):
            return [self._play(seed) for seed in self.seeds]

    def split(self) -> list["Episodes"]:
        """Give a job for each seed."""
        return [replace(self, seeds=[seed]) for seed in self.seeds]

    def crashed(self, reason: str) -> list[Played]:
        """Count the episodes as crashed."""
        return [Played(seed, stage="crash", cause="worker_died", reason=reason) for seed in self.seeds]

    def _play(self, seed: int) -> Played:
        root, model = "", self.model and materialise(digest(self.model.content) + self.model.suffix, self.model.content)
        try:
            mission, root = unpack(self.bundle)
            execution = Execution(mission, selector=self.selector, backend=self.bundle.backend, seed=seed, model=model)
            played = _played(execution.run(), execution.context.decision_seconds[None])
        except InputError as error:
            played = Played(seed, stage="setup", cause="bad_input", reason=str(error))
        except Exception as error:
            played = Played(seed, stage="crash", cause=type(error).__name__, reason=describe(error))
        reason = played.reason.replace(str(model), "the model") if model else played.reason
        return replace(played, reason=reason.replace(root, "") if root else reason)


def _played(result: Result, decisions: Sequence[float]) -> Played:
    stage, cause = _blame(result)
    return Played(
        seed=result.seed,
        success=result.success,
        skills=len(result.steps),
        refusals=sum(step.outcome == "refused" for step in result.steps),
        seconds=round(result.sim_seconds, 6),
        stage=stage,
        cause=cause,
        reason=result.reason,
        decision_ms=[1000 * median(decisions), 1000 * max(decisions)] if decisions else [],
    )


def _blame(result: Result) -> tuple[str, str]:
    if result.success:
        return "", ""
    if result.ending in ("referee", "crash"):
        return result.ending, "goal_false" if result.ending == "referee" else "raised"
    last = next((step for step in result.steps[-1:] if step.outcome in ("failed", "refused")), None)
    if last is not None:
        return last.skill, last.codes[0]
    return ("limit", "out_of_skills_or_time") if result.ending == "limit" else ("selector", "stuck")


class Trained(NamedTuple):
    """A model with the report of its training, or why there is none."""

    content: bytes
    report: dict[str, Any]
    error: str = ""


@dataclass(frozen=True)
class Training:
    """One training seed of one selector, on the bundle's backend."""

    bundle: Bundle
    selector: str
    seed: int

    def __call__(self) -> Trained:
        """Train."""
        try:
            with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
                out = Path(folder, "model")
                done = train(unpack(self.bundle)[0], self.selector, out, backend=self.bundle.backend, seed=self.seed)
                if done.interrupted:
                    return self.crashed("it was interrupted")
                return Trained(out.read_bytes(), done.to_json())
        except Exception as error:
            return self.crashed(str(error) if isinstance(error, InputError) else describe(error))

    def split(self) -> list["Training"]:
        """It cannot be split."""
        return [self]

    def crashed(self, reason: str) -> Trained:
        """Report that there is no model."""
        return Trained(b"", {}, f"training failed: {reason}")
