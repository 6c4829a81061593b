"""What each action is to some orders: it handles what they are about, gets the robot there, or refills it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from errandry.logic.certainty import predicates_read
from errandry.logic.formulas import TRUE, Formula, conjuncts, indices, polarities, support
from errandry.logic.joins import Row
from errandry.logic.model import Model
from errandry.logic.numbers import Fluent
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import changed_atoms
from errandry_planners.dispatch.routes import Routes, relaxed_precondition, written
from errandry_planners.search.masks import Op
from errandry_planners.search.problem import Domain
from errandry_planners.search.trends import demand

_PLENTY = 1e6
_MAX_ALTERNATIVES, _MAX_TRIED = 4, 12


class Refill(NamedTuple):
    """An operator that improves a fluent which others use up. `sign` is 1 if more of it is better, and else -1."""

    op: Op
    fluent: Fluent
    sign: int

    def gain(self, state: int) -> float:
        """Give how much better it makes the fluent."""
        return self.sign * (self.fluent.value(self.op.apply(state)) - self.fluent.value(state))

    def spent(self, state: int) -> int:
        """Give a state with the fluent used up."""
        return self.fluent.written(state, 0.0 if self.sign > 0 else _PLENTY)

    def reserves(self, state: int) -> list[Formula]:
        """List its tests that enough is left for the refill itself. One that only wants more used up is no bar."""
        tests = [part for part in conjuncts(self.op.test) if support(part) & self.fluent.mask] if self.op.test else []
        return [test for test in tests if not test.holds(self.spent(state))]


class Handling:
    """One goal's own steps, such as loading a parcel and handing it over, with the travel between them left out."""

    def __init__(self, goal: Formula, ops: Sequence[Op], travel: Routes, ignored: int, sample: int) -> None:
        self.goal, self.travel = goal, travel
        self._own = Routes(ops, ignored, sample)
        self._reads = self._own.reads | support(goal)
        self._next: dict[int, tuple[float, list[Op]]] = {}

    def remaining(self, state: int) -> Sequence[Op]:
        """List the cheapest own steps that are left."""
        best = next(self._own.to(self.goal.holds, state & self._reads), None)
        return best.steps if best else ()

    def next_steps(self, state: int) -> tuple[float, list[Op]]:
        """Give what the own steps still cost, and those that may come next. There are none while it is held up."""
        state &= self._reads
        if state not in self._next:
            best = next(self._own.to(self.goal.holds, state), None)
            steps = list(best.steps[:1]) if best else []
            others = self._own.first_steps(state) if best and best.steps else []
            for cost, after, op in others if len(others) <= _MAX_TRIED else ():
                rest = next(self._own.to(self.goal.holds, state & ~self._own.reads | after), None)
                if (
                    best
                    and rest
                    and op not in steps
                    and cost + rest.cost <= best.cost
                    and len(rest.steps) < len(best.steps)
                ):
                    steps.append(op)
            self._next[state] = (best.cost if best else 0.0), steps[:_MAX_ALTERNATIVES]
        return self._next[state]


class Roles:
    """The roles of a model's actions, less some that are banned. What it works out is kept for as long as the model.

    A goal's *handling* skills change its predicates, or a predicate with objects that another of them changes. Its
    *travel* skills are the others that their preconditions depend on.
    """

    def __init__(
        self, model: Model, actions: Sequence[GroundAction], banned: Collection[tuple[str, Row]], sample: int
    ) -> None:
        self._model, self._sample, self.numbers = model, sample, model.facts.numbers
        domain = Domain([each for each in actions if each[:2] not in banned], TRUE, ())
        self._ops: defaultdict[str, list[Op]] = defaultdict(list)
        for number, action in enumerate(domain.actions):
            self._ops[action.name].append(domain.op(number))
        operators = model.operators.items()
        self._reads = {name: set(predicates_read(each.requires)) for name, each in operators}
        self._changes = {
            name: {atom.predicate for part in (each.effects, each.observes) for atom in changed_atoms(part)}
            for name, each in operators
        }
        self._routes: dict[frozenset[str], Routes] = {}
        self._refills: dict[frozenset[str], list[tuple[Refill, Routes]]] = {}
        self._handlings: dict[Formula, Handling] = {}

    def handling(self, goal: Formula, state: int) -> Handling:
        """Give a goal's own steps. Where those about its objects do not lead to it, all the handling skills' are."""
        if goal not in self._handlings:
            if len(self._handlings) > 200:
                self._handlings.clear()
            skills = self._handling_skills(goal)
            travel = self._routes_by(self._needed_by(skills) - skills)
            ignored = self.numbers | travel.writes & ~support(goal)
            own = Handling(goal, self._about(goal, skills), travel, ignored, self._sample)
            if not own.next_steps(state)[1] and not travel.writes:
                own = Handling(goal, self._ops_of(skills), travel, ignored, self._sample)
            self._handlings[goal] = own
        return self._handlings[goal]

    def refills(self, goals: Iterable[Formula]) -> list[tuple[Refill, Routes]]:
        """List the ways to refill what the work for some goals uses up, each with the routes that lead to it."""
        handling = frozenset().union(*map(self._handling_skills, goals))
        if handling not in self._refills:
            working = [op.action for op in self._ops_of(self._needed_by(handling) | handling)]
            plain, presumed = demand(working, []), demand(working, [], presuming=True)
            found = self._refills[handling] = []
            for op in self._ops_of(self._ops.keys() - handling) if plain.either & self.numbers else ():
                for fluent in dict.fromkeys(update.fluent for update in op.when.updates) if op.when else ():
                    up, down = presumed if fluent.mask & plain.up & plain.down else plain
                    refill = Refill(op, fluent, bool(fluent.mask & up) - bool(fluent.mask & down))
                    if refill.gain(refill.spent(self._sample)) > 0:
                        found.append((refill, self._routes_to(op.action.name, handling)))
        return self._refills[handling]

    def narrowed(self, goals: Sequence[Formula], under_way: Iterable[Formula], state: int) -> list[GroundAction]:
        """List the actions, with only the handling that is about some goals or finishes those under way."""
        handling = frozenset().union(*map(self._handling_skills, goals))
        own = dict.fromkeys(op for goal in goals for op in self._about(goal, handling))
        own |= dict.fromkeys(op for goal in under_way for op in self.handling(goal, state).remaining(state))
        return [op.action for op in (*self._ops_of(self._ops.keys() - handling), *own)]

    def _routes_to(self, skill: str, handling: frozenset[str]) -> Routes:
        direct = {name for name, changes in self._changes.items() if changes & self._reads[skill]}
        return self._routes_by(self._needed_by({skill}, avoiding=handling - direct))

    def _handling_skills(self, goal: Formula) -> frozenset[str]:
        predicates = {fact.predicate for fact in self._model.facts.among(support(goal))}
        declared = self._model.vocabulary.predicates
        while True:
            skills = frozenset(name for name, changes in self._changes.items() if changes & predicates)
            more = {each for name in skills for each in self._changes[name] if declared[each].parameters}
            if more <= predicates:
                return skills
            predicates |= more

    def _needed_by(self, skills: Collection[str], avoiding: Collection[str] = ()) -> frozenset[str]:
        """Find the skills that change what these read, or what those do."""
        found, pending = set(), list(skills)
        for reader in pending:
            for name, changes in self._changes.items():
                if changes & self._reads[reader] and name not in found and name not in avoiding:
                    found.add(name)
                    pending.append(name)
        return frozenset(found)

    def _ops_of(self, skills: Collection[str]) -> list[Op]:
        return [op for name, ops in self._ops.items() if name in skills for op in ops]

    def _routes_by(self, skills: frozenset[str]) -> Routes:
        if skills not in self._routes:
            self._routes[skills] = Routes(self._ops_of(skills), self.numbers, self._sample)
        return self._routes[skills]

    @cached_property
    def _givers(self) -> dict[tuple[int, bool], list[Op]]:
        """The operators that may make each fact true, and false."""
        givers = defaultdict(list)
        for op in self._ops_of(self._ops):
            added = op.when.may_add if op.when else op.add
            for fact in indices(written(op)):
                givers[fact, bool(added >> fact & 1)].append(op)
        return givers

    def _about(self, goal: Formula, skills: frozenset[str]) -> list[Op]:
        """Find the handling that leads to a goal, going back only through facts about its objects, if it has any."""
        listed = self._model.facts.listed
        objects = {name for fact in self._model.facts.among(support(goal)) for name in fact.objects}
        found: dict[Op, None] = {}
        pending, seen = [goal], set[tuple[int, bool]]()
        for condition in pending:
            true, false = polarities(condition, directed=True)
            for literal in (*((fact, True) for fact in indices(true)), *((fact, False) for fact in indices(false))):
                is_own = condition is goal or not objects or not objects.isdisjoint(listed[literal[0]].objects)
                if is_own and literal not in seen:
                    seen.add(literal)
                    fresh = [op for op in self._givers.get(literal, ()) if op.action.name in skills and op not in found]
                    found |= dict.fromkeys(fresh)
                    pending += [relaxed_precondition(op, self.numbers) for op in fresh]
        return sorted(found, key=lambda op: op.number)
