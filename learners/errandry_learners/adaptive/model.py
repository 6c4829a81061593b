"""What experience says of each skill and of hidden facts, and the JSON file that keeps it."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum, sqrt
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, FailFast, Field, TypeAdapter

from errandry.declarations import AnySkill
from errandry.errors import InputError, Where
from errandry_learners.model_files import ADAPTIVE_FORMAT, read_json_model

VERSION = 1
MAX_BYTES = 20_000_000
TOLERANCE = 0.1
"""An amount within this share of its declaration agrees with it."""

Pattern = Annotated[tuple[str, ...], Field(min_length=1)]
"""A predicate or a quantity, and its terms. `patterns` says what a term may be."""
_Amount = Annotated[float, Field(ge=0, le=1e12)]
_Count = Annotated[int, Field(ge=0, le=10**12)]


class _Stored:
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)


class Change(NamedTuple):
    """What a call did: its declared effects or nothing, and then these facts and quantities besides."""

    succeeded: bool = True
    as_declared: bool = True
    adds: tuple[Pattern, ...] = ()
    deletes: tuple[Pattern, ...] = ()
    increases: tuple[tuple[Pattern, float], ...] = ()


@dataclass(frozen=True)
class Outcome(_Stored):
    """Calls that ended alike. The last five fields are those of a `Change`.

    Attributes:
        seconds: Their mean duration, and `cost` the mean of what was declared.
        spread: The standard deviation of their durations, as a share of the mean.
    """

    calls: Annotated[float, Field(gt=0, le=1e12)]
    seconds: _Amount
    cost: _Amount
    spread: _Amount = 0.0
    reason: str = ""
    succeeded: bool = True
    as_declared: bool = True
    adds: Annotated[tuple[Pattern, ...], FailFast()] = ()
    deletes: Annotated[tuple[Pattern, ...], FailFast()] = ()
    increases: Annotated[tuple[tuple[Pattern, float], ...], FailFast()] = ()

    @property
    def change(self) -> Change:
        """What they did."""
        return Change(self.succeeded, self.as_declared, self.adds, self.deletes, self.increases)

    @property
    def pace(self) -> float:
        """Their seconds for each declared one or, if none were declared, their seconds."""
        return self.seconds / (self.cost or 1.0)


@dataclass(frozen=True)
class Clause(_Stored):
    """The test that a pattern's value is at least a bound or, if it does not `hold`, is below it."""

    of: Pattern
    at_least: float = 1.0
    holds: bool = True

    def admits(self, value: Any) -> Any:
        """Test a number, or each of an array. NaN fails either way."""
        return value >= self.at_least if self.holds else value < self.at_least


@dataclass(frozen=True)
class Case(_Stored):
    """How a skill's calls have ended where some clauses held, and those of no earlier case did."""

    when: Annotated[tuple[Clause, ...], FailFast()] = ()
    outcomes: Annotated[tuple[Outcome, ...], FailFast()] = ()

    def plus(self, more: Iterable[Outcome]) -> "Case":
        """Give it with further calls."""
        alike = defaultdict(list)
        for each in (*self.outcomes, *more):
            alike[each.change].append(each)
        return Case(self.when, tuple(map(pooled, alike.values())))


@dataclass(frozen=True)
class Usage(_Stored):
    """What some calls used of a quantity for each unit that they declared: its mean and its standard deviation."""

    calls: _Count = 0
    ratio: Annotated[float, Field(ge=-1e12, le=1e12)] = 1.0
    deviation: _Amount = 0.0

    def plus(self, ratio: float) -> "Usage":
        """Give it with a further call."""
        calls, gap = self.calls + 1, ratio - self.ratio
        variance = self.calls / calls * (self.deviation**2 + gap**2 / calls)
        return Usage(calls, self.ratio + gap / calls, sqrt(variance))


@dataclass(frozen=True)
class SkillModel(_Stored):
    """A skill's cases, of which the last has no clauses. `cost` and `effects` are as they were declared."""

    cost: float | str
    effects: str
    cases: Annotated[tuple[Case, ...], FailFast()] = (Case(),)
    usage: Annotated[dict[str, Usage], FailFast()] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.cases or self.cases[-1].when:
            raise ValueError("its last case must have no `when`")

    @classmethod
    def of(cls, skill: AnySkill) -> "SkillModel":
        """Give the model of a skill that has never been called."""
        return cls(skill.cost if isinstance(skill.cost, str) else float(skill.cost), " ".join(skill.effects.split()))


@dataclass(frozen=True)
class Sightings(_Stored):
    """The runs in which a look `found` a fact true, or `missed` it, or it was `excluded` by a find elsewhere."""

    of: tuple[str, ...]
    found: _Count = 0
    missed: _Count = 0
    excluded: _Count = 0


@dataclass(frozen=True)
class Habit(_Stored):
    """What looks have shown of one predicate.

    Attributes:
        several: The places among its terms at which two facts, otherwise alike, have been true together.
        unfound: How often a thing was looked for, and found nowhere.
    """

    facts: Annotated[tuple[Sightings, ...], FailFast()] = ()
    several: Annotated[tuple[_Count, ...], FailFast()] = ()
    unfound: _Count = 0


@dataclass(frozen=True)
class AdaptiveModel(_Stored):
    """All that has been learnt, by the names of skills and of predicates."""

    mission: str
    training: dict[str, Any]
    skills: Annotated[dict[str, SkillModel], FailFast()]
    hidden: Annotated[dict[str, Habit], FailFast()]


UNTRAINED = AdaptiveModel("", {}, {}, {})


def calls_of(outcomes: Iterable[Outcome]) -> float:
    """Count the calls."""
    return fsum(each.calls for each in outcomes)


def pooled(outcomes: Sequence[Outcome]) -> Outcome:
    """Join some calls into one outcome, which has the first one's change."""
    if len(outcomes) == 1:
        return outcomes[0]
    calls = calls_of(outcomes)

    def mean(values: Iterable[float]) -> float:
        return fsum(each.calls * value for each, value in zip(outcomes, values, strict=True)) / calls

    pace, square = mean(each.pace for each in outcomes), mean(each.pace**2 * (1 + each.spread**2) for each in outcomes)
    seconds, cost = mean(each.seconds for each in outcomes), mean(each.cost for each in outcomes)
    spread = sqrt(max(0.0, square / pace**2 - 1)) if pace else 0.0
    return replace(outcomes[0], calls=calls, seconds=seconds, cost=cost, spread=spread)


def applicable_part(model: AdaptiveModel, skills: Mapping[str, AnySkill], path: Path) -> AdaptiveModel:
    """Give a model without what it has learnt of other effects than are now declared, or refuse another job's."""
    if model.skills and model.skills.keys().isdisjoint(skills):
        raise InputError(
            f"it was trained for '{model.mission}', and knows none of this mission's skills", Where(str(path))
        )
    kept = dict(model.skills)
    for name in sorted(kept.keys() & skills.keys()):
        if kept[name].effects != SkillModel.of(skills[name]).effects:
            del kept[name]
            logging.getLogger("errandry").warning(
                "%s: the effects of %s have changed, so it starts untrained", path, name
            )
    return replace(model, skills=kept)


_ADAPTER = TypeAdapter(AdaptiveModel)


def write_model(path: Path, model: AdaptiveModel) -> None:
    """Write a model, with defaults left out and each innermost list on one line."""
    exact = _ADAPTER.dump_json(model, exclude_defaults=True)
    data = json.loads(exact, parse_float=lambda text: round(float(text), 6))
    text = json.dumps({"format": ADAPTIVE_FORMAT, "version": VERSION, **data}, indent=1, ensure_ascii=False)
    innermost = re.compile(r"\[\n(?:[^\n]*[^\n\[{]\n)*? *\](?=,?$)", re.MULTILINE)
    path.write_text(innermost.sub(lambda found: _one_line(found[0]), text) + "\n", encoding="utf-8")


def _one_line(text: str) -> str:
    return re.sub(r"\n *", "", text.replace(",\n", ", \n"))


def read_model(path: Path) -> AdaptiveModel:
    """Read a model's file."""

    def validate(data: dict[str, Any]) -> AdaptiveModel:
        rest = {key: value for key, value in data.items() if key not in ("format", "version")}
        return _ADAPTER.validate_json(json.dumps(rest), strict=True)

    return read_json_model(path, MAX_BYTES, "adaptive model", ADAPTIVE_FORMAT, VERSION, validate)
