"""Skills as the executive runs them: parsed, on particular objects, and as a mission calls them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from errandry.declarations import AnySkill, Object
from errandry.logic.conditions import Condition
from errandry.logic.effects import Effect, with_look
from errandry.logic.formulas import Formula, mask_of, subsets, support, union
from errandry.logic.matching import Matcher
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import ALWAYS, Atom, Expression, show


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
    """A skill with its conditions parsed.

    `requires` includes `during`, which must hold from the start, and that the effects and the cost have values to read.
    """

    skill: AnySkill
    requires: Expression
    during: Expression
    effects: Expression
    observes: Expression
    prefer: Expression
    cost: Expression
    faults: Sequence[Fault]

    def bind(self, objects: tuple[Object, ...]) -> dict[str, Object]:
        """Give objects by the names of the skill's parameters."""
        return dict(zip(self.skill.parameters, objects, strict=True))


@dataclass(frozen=True, eq=False)
class Action:
    """A skill on particular objects."""

    operator: Operator
    objects: tuple[Object, ...]
    ground: GroundAction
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

    def cost(self, state: int) -> float:
        """Give the seconds that it is expected to take, from a state in which it can start."""
        return self.ground.cost_in(state)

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
        return Request(self.skill, Actions.of([self]), self.arguments)


class Actions(Sequence[Action]):
    """A list of actions, each made from its `ground` form when it is first used, since its masks may be wide."""

    def __init__(self, ground: Sequence[GroundAction], make: Callable[[GroundAction], Action]) -> None:
        self.ground = ground
        self._make = make
        self._made: list[Action | None] = [None] * len(ground)

    @classmethod
    def of(cls, actions: Sequence[Action]) -> "Actions":
        """List actions that are already made."""
        by_call = {action.ground[:2]: action for action in actions}
        return cls([action.ground for action in actions], lambda ground: by_call[ground[:2]])

    def __len__(self) -> int:
        return len(self.ground)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if (action := self._made[index]) is None:
            action = self._made[index] = self._make(self.ground[index])
        return action

    def __iter__(self) -> Iterator[Action]:
        return map(self.__getitem__, range(len(self)))

    def applicable(self, state: int) -> list[Action]:
        """List those that can start, in their order."""
        return [action for action in self.candidates(state, state) if action.requires.holds(state)]

    def candidates(self, possible: int, certain: int) -> list[Action]:
        """List those that need true only `possible` facts, and false no `certain` one. There may be a few more."""
        made = self._made
        return [made[index] or self[index] for index in self._matcher(possible, certain)]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([(each.true, each.false) for each in self.ground])


@dataclass(frozen=True, eq=False)
class Request:
    """A call as a mission writes it. It may leave objects out, so several actions may fit.

    `shown` has plain data for the options that are saved values.
    """

    skill: AnySkill
    candidates: Actions
    objects: Mapping[str, Object] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    shown: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def name(self) -> str:
        """The call, written out."""
        options = (f"{name}={value}" for name, value in {**self.options, **self.shown}.items())
        return call_name(self.skill.name, [*self.objects.values(), *options])

    @cached_property
    def support(self) -> int:
        """The facts that decide which action fits."""
        ground = self.candidates.ground
        tests = {id(test): test for each in ground for test in each.tests}.values()
        preferences = [each.prefer for each in self.candidates] if self.skill.prefer else []
        literals = mask_of({index for each in ground for index in (*each.true, *each.false)})
        return literals | union(map(support, (*tests, *preferences)))

    def fitting(self, state: int) -> list[Action]:
        """List the actions that can start, or only the preferred ones if any of those can."""
        able = self.candidates.applicable(state)
        return able if len(able) < 2 else [action for action in able if action.prefer.holds(state)] or able


def call_name(skill: str, arguments: Sequence[str]) -> str:
    """Write a call out."""
    return f"{skill}({', '.join(arguments)})" if arguments else skill
