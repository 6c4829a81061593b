"""What the executive takes to be true during one run."""

from collections.abc import Sequence
from typing import NamedTuple

from errandry.backends.base import Backend
from errandry.logic.actions import Action, Request
from errandry.logic.conditions import Condition
from errandry.logic.effects import Effect, with_look
from errandry.logic.model import Model
from errandry.logic.rebuilding import Translation, statements_of
from errandry.logic.statements import Statements


class Changes(NamedTuple):
    """A call's effect, with its tests decided. `true` differs where it tests a fact that is believed wrongly."""

    believed: Effect
    true: Effect


class Knowledge:
    """Beliefs and observed facts, as one state. A fact is sensed at most once a tick, and only when it is needed.

    `hidden` holds the facts that are true at the start and must be looked for.
    """

    def __init__(self, model: Model, backend: Backend, hidden: int = 0) -> None:
        self.state = model.start
        self._model, self._facts, self._numbers = model, model.facts, model.facts.numbers
        self._backend = backend
        self._sensed = model.facts.observed if backend.senses else 0
        self._stale = self._sensed
        self._mistaken = hidden & ~self._sensed
        """The beliefs whose true value is the opposite of the state's."""

    def start_from(self, state: int) -> None:
        """Replace the first state."""
        self.state = state
        self._mistaken &= self._facts.unknown(state)

    def absorb(self) -> None:
        """Take in the facts and fluents that have been given bits since the run began."""
        facts = self._facts
        sensed = facts.observed if self._backend.senses else 0
        self.state |= facts.first_values & ~self._numbers
        self._numbers, self._stale, self._sensed = facts.numbers, self._stale | sensed & ~self._sensed, sensed

    def statements(self) -> Statements:
        """Spell out the world, with its beliefs as the mission's own world has them."""
        return statements_of(self._model, self.for_referee())

    def follow(self, translation: Translation, told: Sequence[Statements]) -> None:
        """Go on with a new model, whose first facts are the world's. What is told of a hidden fact is not yet known."""
        model, facts = translation.model, translation.model.facts
        believed, mistaken = translation(self.state), translation(self._mistaken)
        world = model.state_of(model.first_facts)
        stated = [atom for each in told for atom in (*each.true, *each.false)]
        mistaken &= ~model.state_of([atom for atom in stated if all(map(model.vocabulary.find, atom.terms))])
        state = world ^ mistaken | believed & facts.knowledge_of(facts.hidden) | facts.first_values
        self._model, self._facts, self._numbers = model, facts, facts.numbers
        self.state = state & ~facts.unknown(state)
        self._stale = self._sensed = facts.observed if self._backend.senses else 0
        self._mistaken = (world ^ self.state) & ~(self._sensed | facts.numbers | facts.knowledge_of(facts.hidden))

    def expire(self) -> None:
        """Note that the world may have changed."""
        self._stale = self._sensed

    def current(self, facts: int = -1) -> int:
        """Give the state, with these facts, or all of them, up to date."""
        if due := facts & self._stale:
            if self._facts.hidden:
                due &= ~self._facts.unknown(self.state)
            self.state = self._backend.observe(self.state, due)
            self._stale &= ~due
        return self.state

    def for_referee(self) -> int:
        """Give the state with its beliefs as the mission's own world has them."""
        return self.state ^ self._mistaken

    def holds(self, condition: Condition) -> bool:
        """Evaluate a condition now."""
        return condition.holds(self.current(condition.support))

    def resolve(self, request: Request) -> Action | None:
        """Find the action that a call means now, if any can start."""
        fitting = request.fitting(self.current(request.support))
        return self._backend.first(fitting) if len(fitting) > 1 else next(iter(fitting), None)

    def foresee(self, effect: Effect) -> Changes:
        """Find what an effect changes for a call that starts now."""
        if not (effect.when or effect.updates):
            return Changes(effect, effect)
        believed = effect.decided(self.current())
        return Changes(believed, effect.decided(self.for_referee()) if self._mistaken else believed)

    def believe(self, changes: Changes, observes: int = 0) -> None:
        """Apply changes to the fluents and the facts that are not sensed, and learn those that were looked for."""
        facts, sensed, world = self._facts, self._sensed & ~self._facts.numbers, self.for_referee()
        predicted = with_look(changes.believed, observes, found=world & ~sensed).apply(self.state)
        state = predicted & ~sensed | self.state & sensed
        self.state = state & ~facts.unknown(state)
        forgotten = facts.hidden & changes.true.delete >> 1  # which leaves the world as it is
        world = changes.true.apply(world) | world & forgotten
        self._mistaken = (world ^ self.state) & ~(sensed | facts.numbers | facts.knowledge_of(facts.hidden))
        self.expire()

    def conclude(self, changes: Changes, observes: int) -> list[str]:
        """Take in a finished call. If sensed effects are missing, name them and leave the beliefs as they were."""
        before, mistaken = self.state, self._mistaken
        self.believe(changes, observes)
        add, delete = changes.believed.add & ~self._facts.numbers, changes.believed.delete
        state = self.current(add | delete | observes)
        absent, present = add & self._sensed & ~state, delete & self._sensed & state
        if absent or present:
            kept = self._sensed & ~self._facts.unknown(before)
            self.state, self._mistaken = state & kept | before & ~kept, mistaken
            return self._facts.names(absent) + [f"not {name}" for name in self._facts.names(present)]
        return []
