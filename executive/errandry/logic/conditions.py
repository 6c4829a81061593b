"""Ground conditions that remember how they were written, so that they can say what is lacking."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from errandry.logic.certainty import certainly, predicates_read
from errandry.logic.facts import Fact
from errandry.logic.formulas import support
from errandry.logic.grounding import Grounder
from errandry.logic.syntax import (
    ALWAYS,
    Binding,
    Expression,
    Function,
    Junction,
    Known,
    Not,
    Quantified,
    parts_of,
    show,
)
from errandry.text import listed

_CULPRITS_NAMED = 3
_EXPLANATIONS_KEPT = 512


class Condition:
    """A ground condition that can say which part of it is false."""

    def __init__(self, grounder: Grounder, syntax: Expression, binding: Binding) -> None:
        self.formula = grounder.formula(syntax, binding)
        self.holds = self.formula.holds
        self.syntax = syntax
        self._grounder = grounder
        self._binding = binding

    def __str__(self) -> str:
        return show(self.syntax, self._binding)

    @cached_property
    def support(self) -> int:
        """The facts that it depends on."""
        return support(self.formula)

    def certain(self) -> "Condition":
        """Give the condition that this one holds whatever the unknown facts turn out to be."""
        syntax = certainly(self.syntax, self._grounder.facts.hidden_predicates)
        return Condition(self._grounder.unlimited(), syntax, self._binding)

    def lacking(self, state: int) -> str:
        """Name what would have to hold in `state` and does not."""
        return self._explain(state & self.support)

    @cached_property
    def _explain(self) -> Callable[[int], str]:
        """Explaining is slow, and a learner is refused for the same reasons thousands of times."""
        return lru_cache(_EXPLANATIONS_KEPT)(self._list_culprits)

    def _list_culprits(self, state: int) -> str:
        return listed(_culprits(self._grounder.unlimited(), self.syntax, self._binding, state), _CULPRITS_NAMED)


class Goal(Condition):
    """A condition that holds only if it does whatever the unknown facts turn out to be. It prints as it was written."""

    def __init__(self, grounder: Grounder, written: Expression) -> None:
        super().__init__(grounder, certainly(written, grounder.facts.hidden_predicates), {})
        self._written = written
        self.with_fixed_facts(lambda _, value: value)  # so that judging a run gives no more facts their bits

    def __str__(self) -> str:
        return show(self._written, {})

    def with_fixed_facts(self, value_of: Callable[[Fact, bool], bool]) -> Condition:
        """Give it with `value_of(fact, its first value)` in place of each belief that no skill changes."""
        if not any(name in self._grounder.fixed for name in predicates_read(self._written)):
            return self
        return Condition(self._grounder.overruled(value_of), self.syntax, {})


class StandIn(Goal):
    """A condition that awaits a saved value, as it is before the run. It prints as it was written, and holds."""

    def __init__(self, grounder: Grounder, text: str) -> None:
        super().__init__(grounder, ALWAYS)
        self._text = " ".join(text.split())

    def __str__(self) -> str:
        return self._text


def _culprits(
    grounder: Grounder, condition: Expression, binding: Binding, state: int, wanted: bool = True
) -> Iterator[str]:
    """List the smallest parts of a condition that keep it from having the wanted value in a state."""
    if grounder.formula(condition, binding, wanted).holds(state):
        return
    match condition:
        case Not(body):
            yield from _culprits(grounder, body, binding, state, not wanted)
        case Junction(kind, parts) if parts and (kind == "and") == wanted:
            for part in parts:
                yield from _culprits(grounder, part, binding, state, wanted)
        case Quantified(kind, test=test, body=body) if (kind == "all") == wanted:
            for inner in grounder.bindings(condition, binding):
                if not grounder.formula(test, inner, False).holds(state):
                    yield from _culprits(grounder, body, inner, state, wanted)
        case Known(Function() as function) if wanted:
            yield f"a value for {show(function, binding)}"
        case _:
            values = {show(each, binding): grounder.number(each, binding).value(state) for each in _read(condition)}
            told = [f"{name} has no value" if math.isnan(v) else f"{name} is {v:.10g}" for name, v in values.items()]
            yield show(condition if wanted else Not(condition), binding) + (f" ({', '.join(told)})" if told else "")


def _read(expression: Expression) -> Iterator[Function]:
    """List the quantities in an expression, outside its quantifiers."""
    if isinstance(expression, Function):
        yield expression
    elif not isinstance(expression, Quantified):
        for part in parts_of(expression):
            yield from _read(part)
