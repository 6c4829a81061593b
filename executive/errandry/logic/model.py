"""The ground model: every skill on every choice of objects, as bit masks. The executive and all selectors share it."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from errandry.declarations import AnySkill, Object
from errandry.errors import InputError, blaming
from errandry.logic.certainty import certainly, predicates_read
from errandry.logic.effects import Effect, with_look
from errandry.logic.facts import Fact, Facts
from errandry.logic.formulas import FALSE, Formula, Number, subsets, support, union
from errandry.logic.grounding import Grounder
from errandry.logic.parser import Scope, parse, parse_condition, parse_effect
from errandry.logic.syntax import ALWAYS, Atom, Binding, Expression, Junction, changed_atoms, show
from errandry.logic.vocabulary import Vocabulary
from errandry.text import listed

MAX_ACTIONS = 200_000
_PARTS_PER_FAULT = 4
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

    def __str__(self) -> str:
        return show(self._written, {})

    def with_fixed_facts(self, value_of: Callable[[Fact, bool], bool]) -> Condition:
        """Give it with `value_of(fact, its first value)` in place of each belief that no skill changes."""
        if not any(name in self._grounder.fixed for name in predicates_read(self._written)):
            return self
        return Condition(self._grounder.overruled(value_of), self.syntax, {})


class Fault(NamedTuple):
    """A seeded chance that calls of a skill fail, with the effects of failing. A `stand_in` is only for `model`."""

    chance: float
    effects: Expression = ALWAYS
    reason: str = "fault"
    test: Expression = ALWAYS
    stand_in: bool = False


class GroundFault(NamedTuple):
    """A fault of one action. It can happen only where `test` holds."""

    fault: Fault
    test: Formula
    effect: Effect


@dataclass(frozen=True)
class Operator:
    """A skill with its conditions parsed. `requires` includes `during`, which must hold from the start."""

    skill: AnySkill
    requires: Expression
    during: Expression
    effects: Expression
    observes: Expression
    prefer: Expression
    faults: Sequence[Fault]

    def bind(self, objects: tuple[Object, ...]) -> dict[str, Object]:
        """Give objects by the names of the skill's parameters."""
        return dict(zip(self.skill.parameters, objects, strict=True))


@dataclass(frozen=True, eq=False)
class Action:
    """A skill on particular objects."""

    operator: Operator
    objects: tuple[Object, ...]
    requires: Condition
    during: Condition
    prefer: Formula
    effect: Effect
    faults: Sequence[GroundFault]
    observes: int

    def __str__(self) -> str:
        return show(Atom(self.skill.name, self.objects), {}) if self.objects else self.skill.name

    def apply(self, state: int, found: int = 0) -> int:
        """Give the state after it succeeds. Of the unknown facts that it looks for, those in `found` turn out true."""
        return with_look(self.effect, self.observes, found).apply(state)

    def successors(self, state: int) -> Iterator[int]:
        """List the states after it succeeds: one for each way that its look may turn out, finding nothing last."""
        unknown = self.observes & ~(state >> 1)
        return (self.apply(state, found) for found in subsets(unknown))

    @cached_property
    def skill(self) -> AnySkill:
        """The declaration."""
        return self.operator.skill

    @cached_property
    def arguments(self) -> dict[str, Object]:
        """The objects by parameter name."""
        return self.operator.bind(self.objects)

    @cached_property
    def request(self) -> "Request":
        """A call of exactly this action."""
        return Request(self.skill, (self,), self.arguments)


@dataclass(frozen=True, eq=False)
class Request:
    """A call as a mission writes it. It may leave objects out, so several actions may fit."""

    skill: AnySkill
    candidates: Sequence[Action]
    objects: Mapping[str, Object] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def name(self) -> str:
        """The call, written out."""
        parts = [*self.objects.values(), *(f"{name}={value}" for name, value in self.options.items())]
        return f"{self.skill.name}({', '.join(parts)})" if parts else self.skill.name

    @cached_property
    def support(self) -> int:
        """The facts that decide which action fits."""
        return union(each.requires.support | support(each.prefer) for each in self.candidates)

    def fitting(self, state: int) -> list[Action]:
        """List the actions that can start, or only the preferred ones if any of those can."""
        able = [action for action in self.candidates if action.requires.holds(state)]
        return able if len(able) < 2 else [action for action in able if action.prefer.holds(state)] or able


class Model:
    """A world's facts and actions. It holds nothing that a selector may not know.

    Attributes:
        facts: The table of bits.
        operators: The parsed skills, by name.
        actions: The actions whose preconditions are not ruled out by facts that never change.
        start: The first state, as selectors see it.
        fixed: The first facts of beliefs that no skill changes. They have no bits.
    """

    def __init__(
        self, vocabulary: Vocabulary, first_facts: Sequence[Atom], faults: Mapping[str, Sequence[Fault]]
    ) -> None:
        self.vocabulary = vocabulary
        self.operators = {name: self._parse(each, faults.get(name, ())) for name, each in vocabulary.skills.items()}
        changed = {
            atom.predicate
            for each in self.operators.values()
            for effect in (each.effects, each.observes, *(fault.effects for fault in each.faults))
            for atom in changed_atoms(effect)
        }
        fixed = {name for name, each in vocabulary.predicates.items() if not each.observed and name not in changed}
        self.fixed = [atom for atom in first_facts if atom.predicate in fixed]
        self.facts = Facts([name for name, each in vocabulary.predicates.items() if each.observed])
        members = {name: vocabulary.members(kind) for name, kind in vocabulary.types.items()}
        types = {name: tuple(each.parameters.values()) for name, each in vocabulary.predicates.items()}
        self._grounder = Grounder(self.facts, members, fixed, self.fixed, types, vocabulary.quota)
        self._candidates: dict[tuple[str, tuple[tuple[str, Object], ...]], list[Action]] = {}
        self._actions = self._ground_all()
        ground = (action for by_objects in self._actions.values() for action in by_objects.values())
        self.actions = [action for action in ground if action.requires.formula is not FALSE]
        self.start = self.state_of(first_facts) & ~self.facts.hidden

    def applicable(self, state: int) -> list[Action]:
        """List the actions that can start."""
        return [action for action in self.actions if action.requires.holds(state)]

    def state_of(self, true: Sequence[Atom]) -> int:
        """Give the bits of some facts."""
        return union(self._grounder.bit(atom, {}) for atom in true if atom.predicate not in self._grounder.fixed)

    def goal(self, text: str, scope: Scope | None = None) -> Goal:
        """Compile a goal."""
        return Goal(self._grounder, parse_condition(text, self.vocabulary, scope or {}))

    def condition(self, text: str, scope: Scope | None = None) -> Condition:
        """Compile a condition."""
        return Condition(self._grounder, parse_condition(text, self.vocabulary, scope or {}), {})

    def number(self, text: str, scope: Scope | None = None) -> Number:
        """Compile a number. A condition counts as 0 or 1."""
        return self._grounder.number(parse(text, self.vocabulary, scope or {}), {})

    def request(self, skill: str, objects: Mapping[str, Object], options: Mapping[str, Any]) -> Request:
        """Find the actions that a call may mean."""
        declared = self.operators[skill].skill
        given = {name: objects[name] for name in declared.parameters if name in objects}
        if (key := (skill, tuple(given.items()))) not in self._candidates:
            choices = itertools.product(*self._choices(declared, given))
            self._candidates[key] = [self._actions[skill][each] for each in choices]
        return Request(declared, self._candidates[key], given, options)

    def _choices(self, skill: AnySkill, given: Mapping[str, Object]) -> list[list[Object]]:
        members = self.vocabulary.members
        return [[given[name]] if name in given else members(kind) for name, kind in skill.parameters.items()]

    def _parse(self, skill: AnySkill, faults: Sequence[Fault]) -> Operator:
        parsed = {}
        for part in ("requires", "during", "effects", "observes", "prefer"):
            read = parse_effect if part in ("effects", "observes") else parse_condition
            with blaming(skill.where, f"in `{part}` of skill '{skill.name}': "):
                text = getattr(skill, part)
                parsed[part] = read(text, self.vocabulary, skill.parameters) if text else ALWAYS
        if skill.during:
            parsed["requires"] = Junction("and", (parsed["requires"], parsed["during"]))
        return Operator(skill, faults=faults, **parsed)

    def _ground_all(self) -> dict[str, dict[tuple[Object, ...], Action]]:
        choices = {name: self._choices(each.skill, {}) for name, each in self.operators.items()}
        sizes = {name: math.prod(map(len, each)) for name, each in choices.items()}
        if sum(sizes.values()) > MAX_ACTIONS:
            name = max(sizes, key=sizes.__getitem__)
            cause = f"a mission may have {MAX_ACTIONS:,} ground actions, and skill '{name}' alone has {sizes[name]:,}"
            raise InputError(cause, self.operators[name].skill.where)
        # A fact must be marked as hidden before anything else mentions it.
        observes: dict[str, dict[tuple[Object, ...], int]] = {}
        for name, operator in self.operators.items():
            with blaming(operator.skill.where, f"in skill '{name}': "):
                observes[name] = {each: self._observed_by(operator, each) for each in itertools.product(*choices[name])}
        actions = {}
        for name, operator in self.operators.items():
            with blaming(operator.skill.where, f"in skill '{name}': "):
                actions[name] = {each: self._ground(operator, each, seen) for each, seen in observes[name].items()}
        return actions

    def _observed_by(self, operator: Operator, objects: tuple[Object, ...]) -> int:
        if operator.observes is ALWAYS:
            return 0
        seen = self._grounder.effect(operator.observes, operator.bind(objects), hidden=True)
        if seen.delete or seen.when:
            raise InputError("`observes` only names facts, so it takes no `not`, and no `if` on facts that change")
        return seen.add & self.facts.hidden

    def _ground(self, operator: Operator, objects: tuple[Object, ...], observes: int) -> Action:
        grounder = self._grounder
        self.vocabulary.quota.spend(_PARTS_PER_FAULT * len(operator.faults))
        binding = operator.bind(objects)
        requires = Condition(grounder, operator.requires, binding)
        if requires.formula is FALSE:
            return Action(operator, objects, requires, requires, FALSE, Effect(), (), observes)
        during = Condition(grounder, operator.during, binding)
        prefer = grounder.formula(operator.prefer, binding)
        effect = grounder.effect(operator.effects, binding)
        faults = [
            GroundFault(each, grounder.formula(each.test, binding), grounder.effect(each.effects, binding))
            for each in operator.faults
        ]
        return Action(operator, objects, requires, during, prefer, effect, faults, observes)
