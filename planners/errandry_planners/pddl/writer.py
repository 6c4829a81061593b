"""A task as a PDDL domain and problem.

A fact that must be looked for gets a second predicate that says it is known, and a look finds what is wanted. Where a
predicate is wanted both true and false, the plan says which of its facts it counts on finding, with free `suppose-`
actions.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from errandry.analysis.tasks import first_form
from errandry.declarations import Object
from errandry.errors import InputError, Where, blaming
from errandry.logic.actions import Action, Operator
from errandry.logic.effects import Effect, literal_changes, with_look
from errandry.logic.formulas import indices, union
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import (
    Assignment,
    Atom,
    Either,
    Expression,
    Function,
    Junction,
    Not,
    Quantified,
    Same,
    Variable,
    changed_atoms,
    show,
)
from errandry.mission.loader import Mission
from errandry.reading.files import check_replaceable, starting_with, write_texts
from errandry.selectors.base import Task
from errandry_planners.domains import polarity_of
from errandry_planners.pddl.counts import TRUE, joined, negated
from errandry_planners.pddl.spelling import Scope, Speller, decimal
from errandry_planners.pddl.text import MAX_BYTES, MAX_DEPTH, line_too_deep

_REQUIREMENTS = (
    ":strips :typing :negative-preconditions :disjunctive-preconditions :equality\n"
    "    :quantified-preconditions :conditional-effects :action-costs"
)
_EXPORTED = (
    rb"; Costs are in units of",
    rb"\(define \(problem \S+-problem\d*\)\s+\(:domain .*\(:metric minimize \(total-cost\)\)\)\s*\Z",
)
"""How an earlier export's domain and problem are told from hand-written ones."""

_VALUE, _KNOWN = 0b01, 0b10
"""The bits of a fact, in a world that has no other."""


class Export(NamedTuple):
    """The two files' text, and what their ground actions mean, each by its name and objects.

    Attributes:
        actions: The model's actions.
        suppositions: The fact that each `suppose-` action counts on finding.
        found: The facts that a look is taken to find in any case.
    """

    domain: str
    problem: str
    actions: Mapping[tuple[str, ...], GroundAction]
    suppositions: Mapping[tuple[str, ...], int]
    found: int


def write_pddl(mission: Mission, folder: str | Path, seed: int = 0) -> tuple[Path, Path]:
    """Write domain.pddl and problem.pddl, for the mission's goal, or else its last `achieve` or first order."""
    program = mission.program(seed)
    task = first_form(mission, program.overall if program.goal or not program.tasks else program.tasks[-1], seed)
    if task is None:
        raise InputError("it has no goal to write until an order or a saved value arrives", Where(str(mission.path)))
    exported = export(task)
    paths = Path(folder, "domain.pddl"), Path(folder, "problem.pddl")
    for text in (exported.domain, exported.problem):
        if len(text) > MAX_BYTES or line_too_deep(text):
            limits = f"{MAX_BYTES // 1_000_000} MB and {MAX_DEPTH} levels of parentheses"
            raise InputError(f"its PDDL would be past the {limits} that `plan` reads", Where(str(mission.path)))
    for path, pattern in zip(paths, _EXPORTED, strict=True):
        check_replaceable(path, starting_with(pattern), "PDDL that errandry wrote")
    write_texts({paths[0]: exported.domain, paths[1]: exported.problem})
    return paths


def export(task: Task, state: int | None = None, banned: Collection[Action] = (), idle: bool = True) -> Export:
    """Write a task out, from a state or the first, with some actions ruled out. `idle` skills have no effects."""
    operators = [each for each in task.model.operators.values() if idle or each.skill.effects or each.skill.observes]
    return _Writer(task, task.model.start if state is None else state).export(operators, banned)


class _Writer(Speller):
    def __init__(self, task: Task, state: int) -> None:
        super().__init__(task, state)
        hoped, feared = ({fact.predicate for fact in self.model.facts.among(each)} for each in polarity_of(task))
        self.found, self.supposable = hoped - feared, hoped & feared

    def export(self, operators: Sequence[Operator], banned: Collection[Action]) -> Export:
        costs = [each.skill.cost for each in self.model.operators.values()]
        fixed = [cost for cost in costs if not isinstance(cost, str)]
        scale = next((n for n in (1, 10, 100) if all(math.isclose(c * n, round(c * n)) for c in fixed)), 1000)
        scale = scale if fixed == costs else 0
        actions = [self.action(each, scale, banned) for each in operators]
        actions += map(self.supposition, sorted(self.supposable))
        constants = list(self.constants)
        goal = self.condition(self.task.goal.syntax, {})
        types = [
            f"{self.name('type', name)} - {self.name('type', _parent(kind))}"
            for name, kind in self.vocabulary.types.items()
            if kind is not Object
        ]
        predicates = [
            self.signature(name, predicate.parameters)
            for each, predicate in self.vocabulary.predicates.items()
            for name in (
                self.name("predicate", each),
                *([self.known(each)] if each in self.hidden else []),
                *([self.supposed(each)] if each in self.supposable else []),
            )
        ]
        quantities = self.vocabulary.quantities
        predicates += [self.signature(self.known(each), quantities[each].parameters) for each in self.partial]
        functions = [self.signature(self.name("quantity", e), quantities[e].parameters) for e in self.quantities]
        is_numeric = functions or not scale or any(re.search(r"\([<>]=? ", text) for text in (goal, *actions))
        title = self.name("domain", self.task.mission)
        domain = [
            f"; Costs are in units of {1 / (scale or 1):g} s.\n(define (domain {title})",
            f"(:requirements {_REQUIREMENTS}{' :numeric-fluents' if is_numeric else ''})",
            *_section("types", types),
            *_section("constants", self.typed(constants)),
            *_section("predicates", predicates),
            f"(:functions {' '.join(['(total-cost)', *functions])} - number)",
            *actions,
        ]
        problem = [
            f"(define (problem {self.name('problem', self.task.mission)})",
            f"(:domain {title})",
            *_section(
                "objects", self.typed(each for each in self.vocabulary.objects.values() if each not in constants)
            ),
            *_section("init", [*self.first_facts(), *self.first_values(), "(= (total-cost) 0)"]),
            f"(:goal {goal})",
            "(:metric minimize (total-cost))",
        ]
        by_name = {
            (self.name("skill", each.name), *(self.name("object", name) for name in each.objects)): each
            for each in self.model.actions.ground
        }
        hidden = {1 << index: self.model.facts.listed[index] for index in indices(self.model.facts.hidden)}
        suppositions = {
            (self.suppose(fact.predicate), *(self.name("object", name) for name in fact.objects)): bit
            for bit, fact in hidden.items()
            if fact.predicate in self.supposable
        }
        found = union(bit for bit, fact in hidden.items() if fact.predicate in self.found)
        return Export("\n  ".join(domain) + ")\n", "\n  ".join(problem) + ")\n", by_name, suppositions, found)

    def signature(self, name: str, parameters: Mapping[str, type[Object]]) -> str:
        return f"({' '.join([name, *self.declare(_kinds(parameters), {})[0]])})"

    def typed(self, objects: Iterable[str]) -> list[str]:
        kinds = {name: type(self.vocabulary.get(name)).__name__ for name in objects}
        return [f"{self.name('object', name)} - {self.name('type', kind)}" for name, kind in kinds.items()]

    def supposed(self, predicate: str) -> str:
        return self.name("supposition", f"supposed-{predicate}")

    def suppose(self, predicate: str) -> str:
        return self.name("action", f"suppose-{predicate}")

    def supposition(self, predicate: str) -> str:
        kinds = _kinds(self.vocabulary.predicates[predicate].parameters)
        parameters, scope = self.declare(kinds, {})
        atom = Atom(predicate, tuple(Variable(name) for name, _ in kinds))
        return (
            f"(:action {self.suppose(predicate)}\n    :parameters ({' '.join(parameters)})\n"
            f"    :precondition {negated(self.atom(atom, scope, self.known))}\n"
            f"    :effect {self.atom(atom, scope, self.supposed)})"
        )

    def first_facts(self) -> Iterator[str]:
        facts, state = self.model.facts, self.state
        true = facts.among(state)
        for atom in (*self.model.fixed, *(Atom(*fact[:2]) for fact in true if not fact.knowledge)):
            yield self.atom(atom, {})
        unknown = {Atom(*fact[:2]) for fact in facts.among(facts.unknown(state))}
        for name in sorted(self.hidden):
            for objects in product(*map(self.vocabulary.members, self.vocabulary.predicates[name].parameters.values())):
                if Atom(name, objects) not in unknown:
                    yield self.atom(Atom(name, objects), {}, self.known)

    def first_values(self) -> Iterator[str]:
        for name, values in self.quantities.items():
            for objects, value in values.items():
                with blaming(self.task.where, f"{show(function := Function(name, objects), {})} is {value}, and "):
                    yield f"(= {self.function(function, {})} {0 if math.isnan(value) else decimal(value)})"
                if name in self.partial and not math.isnan(value):
                    yield self.has_value(function, {})

    def action(self, operator: Operator, scale: int, banned: Collection[Action]) -> str:
        """Write a skill. With a `scale`, its cost is a whole number of that many to the second."""
        skill, cost = operator.skill, operator.cost
        cost = float(round(cost * scale)) if scale and isinstance(cost, float) else cost
        parameters, scope = self.declare(_kinds(skill.parameters), {})
        exclusions = [
            Not(Junction("and", tuple(Same(Variable(name), value) for name, value in each.arguments.items())))
            for each in banned
            if each.operator is operator
        ]
        requires = self.condition(Junction("and", (operator.requires, *exclusions)), scope)
        effects = [
            *self.effects(operator.effects, scope, [], TRUE, looking=False),
            *self.effects(operator.observes, scope, [], TRUE, looking=True),
            *(_when(test, f"(increase (total-cost) {term})") for test, term in self.cases(cost, scope)),
        ]
        return (
            f"(:action {self.name('skill', skill.name)}\n    :parameters ({' '.join(parameters)})\n"
            f"    :precondition {requires}\n    :effect (and\n      " + "\n      ".join(effects) + "))"
        )

    def effects(
        self, effect: Expression, scope: Scope, variables: list[str], test: str, looking: bool
    ) -> Iterator[str]:
        """Write one `forall` and `when` for each literal, the only nesting that every reader takes."""
        match effect:
            case Junction(parts=parts):
                for part in parts:
                    yield from self.effects(part, scope, variables, test, looking)
            case (Quantified() as loop) | Not(Quantified() as loop):
                declared, inner = self.declare(loop.variables, scope)
                narrower = joined("and", [test, self.condition(loop.test, inner)])
                body = loop.body if loop is effect else Not(loop.body)
                yield from self.effects(body, inner, variables + declared, narrower, looking)
            case Either(choice, then, otherwise):
                for branch, holds in ((then, choice), (otherwise, Not(choice))):
                    narrower = joined("and", [test, self.condition(holds, scope)])
                    yield from self.effects(branch, scope, variables, narrower, looking)
            case _:
                for when, literal in self.look(effect, scope) if looking else self.change(effect, scope):
                    text = _when(joined("and", [test, when]), literal)
                    yield f"(forall ({' '.join(variables)}) {text})" if variables else text

    def change(self, effect: Expression, scope: Scope) -> Iterator[tuple[str, str]]:
        """Write the literals that setting, clearing or forgetting a fact comes to, or an update's cases."""
        if isinstance(effect, Assignment):
            target = self.function(effect.target, scope)
            yield from ((test, f"({effect.kind} {target} {term})") for test, term in self.cases(effect.amount, scope))
            if effect.kind == "assign" and effect.target.name in self.partial:
                yield TRUE, self.has_value(effect.target, scope)
            return
        (atom,) = changed_atoms(effect)
        add, delete = literal_changes(effect, _VALUE, _KNOWN if atom.predicate in self.hidden else 0)
        for literal in self.literals(atom, scope, add, delete):
            yield TRUE, literal

    def look(self, effect: Expression, scope: Scope) -> Iterator[tuple[str, str]]:
        """Write the literals that looking for a fact comes to, each after its own test."""
        (atom,) = changed_atoms(effect)
        if atom.predicate not in self.hidden:  # the world has no objects for it
            return
        is_supposable = atom.predicate in self.supposable
        look = with_look(Effect(), _VALUE, found=_VALUE if is_supposable or atom.predicate in self.found else 0)
        unknown = negated(self.atom(atom, scope, self.known))
        finds = joined("and", [unknown, self.atom(atom, scope, self.supposed)]) if is_supposable else unknown
        for literal in self.literals(atom, scope, *look.changes(0)):
            yield unknown if literal == self.atom(atom, scope, self.known) else finds, literal

    def literals(self, atom: Atom, scope: Scope, true: int, false: int) -> Iterator[str]:
        """Write those of an atom's two bits that are made true, or false."""
        for bit, companion in ((_VALUE, None), (_KNOWN, self.known)):
            if bit & (true | false):
                text = self.atom(atom, scope, companion)
                yield text if bit & true else negated(text)


def _when(test: str, effect: str) -> str:
    return effect if test == TRUE else f"(when {test} {effect})"


def _kinds(parameters: Mapping[str, type[Object]]) -> list[tuple[str, str]]:
    return [(name, kind.__name__) for name, kind in parameters.items()]


def _parent(kind: type[Object]) -> str:
    return next(base.__name__ for base in kind.__bases__ if issubclass(base, Object))


def _section(word: str, lines: Sequence[str]) -> list[str]:
    return [f"(:{word}\n    " + "\n    ".join(lines) + ")"] if lines else []
