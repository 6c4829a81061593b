"""A planning problem: ground actions, derived facts, a goal and a first state."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from errandry.logic.formulas import All, Formula, join
from errandry.logic.joins import Row
from errandry.logic.matching import Matcher
from errandry.logic.schemas import GroundAction
from errandry_planners.search.masks import MaskDomain, MaskProblem, Op, operators
from errandry_planners.search.trends import updates_of

if TYPE_CHECKING:
    from errandry_planners.search.encoding import Encoding

MAX_ACTIONS_TIMES_FACTS = 400_000_000
"""As masks, each action has several bits for each fact, so this is about 500 MB."""


class Domain:
    """What the searches from every state have in common. Each takes the form that it needs, which is built once.

    Attributes:
        predicates: Of each fact. `width` is their number.
        derived: The formula of each derived fact. One that another negates comes before that other.
        label: Gives what a plan's step is called.
    """

    def __init__(
        self,
        actions: Sequence[GroundAction],
        goal: Formula,
        predicates: Sequence[str],
        derived: Mapping[int, Formula] | None = None,
        label: Callable[[GroundAction], Any] = lambda action: action,
    ) -> None:
        self.actions, self.goal, self.derived, self.label = actions, goal, derived or {}, label
        self.predicates, self.width = predicates, len(predicates)
        self._ops: dict[int, Op] = {}

    @property
    def fits_masks(self) -> bool:
        """Whether the searches on bit masks can take it."""
        return not self.derived and len(self.actions) * self.width <= MAX_ACTIONS_TIMES_FACTS

    @cached_property
    def has_numbers(self) -> bool:
        """Whether an action updates a fluent, or has a cost that depends on the state."""
        return any(each.costs or (each.effects and updates_of(each)) for each in self.actions)

    @cached_property
    def masks(self) -> MaskDomain:
        """Its form for the searches in plain Python, which suits a small problem."""
        ops = (op for number in range(len(self.actions)) for op in operators(self._make_op(number)))
        return MaskDomain(ops, self.goal, self.width)

    @cached_property
    def encoding(self) -> "Encoding":
        """Its form for the kernels."""
        from errandry_planners.search.encoding import Encoding

        return Encoding(self.actions, self.goal, self.width, self.derived)

    def op(self, number: int) -> Op:
        """Give an action as a step of a plan."""
        return self._ops.get(number) or self._ops.setdefault(number, self._make_op(number))

    def successors(self, state: int) -> list[Op]:
        """List the steps that can start, with their costs there."""
        return [op.priced(state) for op in map(self.op, self._matcher(state, state)) if op.can_start(state)]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([(each.true, each.false) for each in self.actions])

    def _make_op(self, number: int) -> Op:
        action = self.actions[number]
        requires, effect = action.precondition(), action.effect()
        parts = requires if isinstance(requires, All) else All(rest=(requires,))
        test = join(All, parts.rest) if parts.rest else None
        when = effect if effect.when or effect.updates else None
        cost, pricing = (0.0, action) if action.costs else (action.cost, None)
        literals = parts.true, parts.false, effect.add, effect.delete
        return Op(self.label(action), number, cost, *literals, test, when, pricing)


@dataclass(frozen=True)
class Problem:
    """A domain, a first state, and the actions that may not be used, by their names and objects."""

    domain: Domain
    start: int
    banned: Collection[tuple[str, Row]] = ()

    def allows(self, number: int) -> bool:
        """Tell whether an action may be used."""
        return self.domain.actions[number][:2] not in self.banned

    @cached_property
    def masks(self) -> MaskProblem:
        """Its form for the searches in plain Python."""
        domain = self.domain.masks
        return MaskProblem(
            domain, self.start, [op for op in domain.ops if self.allows(op.number)] if self.banned else domain.ops
        )
