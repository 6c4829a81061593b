"""What a table knows of a state: its features, and the name that they give it."""

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_FLOOR, Context
from typing import NamedTuple

from pydantic import Field

from errandry.errors import blaming
from errandry.logic.formulas import TRUE, Formula, Number, conjuncts, count, support, union
from errandry.logic.model import Model
from errandry.logic.parser import Scope, parse, parse_condition
from errandry.logic.syntax import Function, is_number, spell, walk
from errandry.mission.sections import ConditionText
from errandry.reading.entry import Entry, Section
from errandry.selectors.base import Task

_ONE_DIGIT = Context(1, ROUND_FLOOR)


class WhichObject(Section):
    """A feature whose value is the first object that meets a condition."""

    variable: dict[str, str] = Field(alias="for", min_length=1, max_length=1)
    test: ConditionText = Field(alias="if")


class Binned(Section):
    """A feature whose value is a number, which a table rounds down to a multiple of `step`."""

    value: str
    step: float = Field(gt=0, allow_inf_nan=False)


class Feature(NamedTuple):
    """A number read from a state. With `labels`, it is an index into them. `bin` gives the lower edge of its bin."""

    name: str
    value: Callable[[int], float]
    labels: Sequence[str] = ()
    bin: Callable[[float], float] | None = None

    def written(self, state: int) -> str:
        """Give its part of a state's name: `NAME=VALUE`, or `NAME~EDGE` if it is binned."""
        value = self.value(state)
        if self.bin and math.isfinite(value):
            return f"{self.name}~{self.bin(value) + 0.0:.12g}"
        return f"{self.name}={self.labels[int(value)] if self.labels else format(value, 'g')}"


def leading_digit(value: float) -> float:
    """Round down to one digit, which suits any unit: 87 gives 80, and 0.87 gives 0.8."""
    return float(_ONE_DIGIT.create_decimal(f"{value:.9f}"))


def read_feature(name: str, entry: Entry, model: Model, scope: Scope, label: Callable[[str], str]) -> Feature:
    """Compile one of `features`. `label` names an object."""
    what = f"the feature '{name}'"
    if not isinstance(entry.data, dict):
        text, number = entry.parse(str, what), read_number(entry, model, scope)
        syntax = parse(text, model.vocabulary, scope)
        is_quantity = is_number(syntax) and any(isinstance(part, Function) for part in walk(syntax))
        return Feature(name, number.value, bin=leading_digit if is_quantity else None)
    if entry.parts.keys() & Binned.model_fields:
        step, number = entry.parse(Binned, what).step, read_number(entry["value"], model, scope)
        return Feature(name, number.value, bin=lambda value: round(value / step, 9) // 1 * step)
    ((variable, type_name),) = entry.parse(WhichObject, what).variable.items()
    with blaming(entry["for"].where):
        objects = model.vocabulary.members(kind := model.vocabulary.kind(type_name))
    with blaming(entry["if"].where):
        syntax = parse_condition(str(entry["if"].data), model.vocabulary, {**scope, variable: kind})
        tests = [TRUE, *(model.instance(syntax, {variable: each}).formula for each in objects)]

    def which(state: int) -> float:
        return next((number for number, test in enumerate(tests) if number and test.holds(state)), 0)

    return Feature(name, which, ["none", *(spell(each) if label(each) == each else label(each) for each in objects)])


def numeric_features(task: Task) -> list[Feature]:
    """Give what a state's name has besides the facts, if there are no `features`.

    That is each quantity that the goal or an action reads, and whether each numeric part of the goal holds.
    """
    facts = task.model.facts
    fluents = facts.fluents_in(union(map(support, _read(task)))) if facts.numbers else []
    levels = sorted(Feature(str(facts.listed[each.index]), each.value, bin=leading_digit) for each in fluents)
    parts = [part for part in conjuncts(task.goal.formula) if support(part) & facts.numbers]
    return levels + [Feature(f"goal{number}", count([part]).value) for number, part in enumerate(parts, 1)]


def _read(task: Task) -> Iterator[Formula | Number]:
    yield task.goal.formula
    for action in task.model.actions.ground:
        yield from (*action.tests, *action.costs)
        for effect in action.effects:
            yield from (test for test, _, _ in effect.when)
            yield from (part for update in effect.updates for part in (update.amount, update.test))


def read_number(entry: Entry, model: Model, scope: Scope) -> Number:
    """Compile a number of the `learning:` section."""
    with blaming(entry.where):
        return model.number(str(entry.data), scope)
