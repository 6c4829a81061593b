"""Ground conditions that remember how they were written, so that they can say what is lacking."""

from collections.abc import Callable
from functools import cached_property, lru_cache

from errandry.logic.certainty import certainly, predicates_read
from errandry.logic.facts import Fact
from errandry.logic.formulas import support
from errandry.logic.grounding import Grounder
from errandry.logic.syntax import Binding, Expression, show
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
        return listed(self._grounder.unlimited().culprits(self.syntax, self._binding, state), _CULPRITS_NAMED)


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
