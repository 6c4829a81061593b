"""A task as a PDDL domain and problem.

Counts are written out as formulas over their facts. A fact that must be looked for gets a second predicate that says
it is known, and a look finds what is wanted. Where a predicate is wanted both true and false, the plan says which of
its facts it counts on finding, with free `suppose-` actions.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from errandry.declarations import Object
from errandry.errors import InputError, Where
from errandry.logic.actions import Action, Operator
from errandry.logic.effects import Effect, literal_changes, with_look
from errandry.logic.formulas import Arithmetic, Comparison, Count, Number, indices, union
from errandry.logic.schemas import GroundAction
from errandry.logic.syntax import (
    Atom,
    Either,
    Expression,
    Junction,
    Known,
    Not,
    Operation,
    Quantified,
    Same,
    Variable,
    changed_atoms,
    is_number,
    show,
)
from errandry.mission.loader import Mission
from errandry.reading.files import check_replaceable, starting_with, write_texts
from errandry.selectors.base import Task
from errandry_planners.domains import polarity_of
from errandry_planners.pddl.counts import TRUE, joined, negated, spell_out
from errandry_planners.pddl.text import MAX_BYTES, MAX_DEPTH, line_too_deep

_REQUIREMENTS = (
    ":strips :typing :negative-preconditions :disjunctive-preconditions :equality\n"
    "    :quantified-preconditions :conditional-effects :action-costs"
)
_KEYWORDS = """and or not imply exists forall when either object number define domain problem oneof assign increase
decrease scale-up scale-down minimize maximize total-cost always sometime preference undefined"""
_EXPORTED = (
    rb"; Costs are in units of",
    rb"\(define \(problem \S+-problem\d*\)\s+\(:domain .*\(:metric minimize \(total-cost\)\)\)\s*\Z",
)
"""How an earlier export's domain and problem are told from hand-written ones."""

_VALUE, _KNOWN = 0b01, 0b10
"""The bits of a fact, in a world that has no other."""
_Scope = Mapping[str, str]
"""The PDDL text of each variable."""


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
    """Write domain.pddl and problem.pddl, for the mission's goal or else that of its last `achieve`."""
    program = mission.program(seed)
    exported = export(program.overall if program.goal or not program.tasks else program.tasks[-1])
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
    return _Writer(task).export(operators, task.model.start if state is None else state, banned)


class _Writer:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.model = task.model
        self.vocabulary = task.model.vocabulary
        self.names: dict[tuple[str, str], str] = {("type", "Object"): "object"}
        self.taken = set(_KEYWORDS.split())
        self.constants: dict[str, None] = {}
        self.hidden = self.model.facts.hidden_predicates
        hoped, feared = ({fact.predicate for fact in self.model.facts.among(each)} for each in polarity_of(task))
        self.found, self.supposable = hoped - feared, hoped & feared
        for kind, table in (("skill", self.vocabulary.skills), ("predicate", self.vocabulary.predicates)):
            for name in table:
                self.name(kind, name)

    def name(self, kind: str, name: str) -> str:
        """Give a thing a PDDL name of its own: PDDL has one namespace, in lower-case ASCII."""
        if (kind, name) not in self.names:
            plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
            stem = re.sub(r"[^a-z0-9_-]+", "_", plain)
            stem = stem if stem[:1].isalpha() else kind + stem
            unique, number = stem, 1
            while unique in self.taken:
                unique, number = f"{stem}-{kind}{number if number > 1 else ''}", number + 1
            self.taken.add(unique)
            self.names[kind, name] = unique
        return self.names[kind, name]

    def export(self, operators: Sequence[Operator], state: int, banned: Collection[Action]) -> Export:
        costs = [each.skill.cost for each in self.model.operators.values()]
        scale = next((n for n in (1, 10, 100) if all(math.isclose(c * n, round(c * n)) for c in costs)), 1000)
        actions = [self.action(each, scale, banned) for each in operators]
        actions += map(self.supposition, sorted(self.supposable))
        constants = list(self.constants)
        types = [
            f"{self.name('type', name)} - {self.name('type', _parent(kind))}"
            for name, kind in self.vocabulary.types.items()
            if kind is not Object
        ]
        predicates = [
            f"({' '.join([name, *self.declare(_kinds(predicate.parameters), {})[0]])})"
            for each, predicate in self.vocabulary.predicates.items()
            for name in (
                self.name("predicate", each),
                *([self.known(each)] if each in self.hidden else []),
                *([self.supposed(each)] if each in self.supposable else []),
            )
        ]
        title = self.name("domain", self.task.mission)
        domain = [
            f"; Costs are in units of {1 / scale:g} s.\n(define (domain {title})",
            f"(:requirements {_REQUIREMENTS})",
            *_section("types", types),
            *_section("constants", self.typed(constants)),
            *_section("predicates", predicates),
            "(:functions (total-cost) - number)",
            *actions,
        ]
        goal = self.condition(self.task.goal.syntax, {})
        problem = [
            f"(define (problem {self.name('problem', self.task.mission)})",
            f"(:domain {title})",
            *_section(
                "objects", self.typed(each for each in self.vocabulary.objects.values() if each not in constants)
            ),
            *_section("init", [*self.first_facts(state), "(= (total-cost) 0)"]),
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

    def typed(self, objects: Iterable[str]) -> list[str]:
        kinds = {name: type(self.vocabulary.get(name)).__name__ for name in objects}
        return [f"{self.name('object', name)} - {self.name('type', kind)}" for name, kind in kinds.items()]

    def known(self, predicate: str) -> str:
        return self.name("knowledge", f"known-{predicate}")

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

    def first_facts(self, state: int) -> Iterator[str]:
        facts = self.model.facts
        true = facts.among(state)
        for atom in (*self.model.fixed, *(Atom(*fact[:2]) for fact in true if not fact.knowledge)):
            yield self.atom(atom, {})
        unknown = {Atom(*fact[:2]) for fact in facts.among(facts.unknown(state))}
        for name in sorted(self.hidden):
            for objects in product(*map(self.vocabulary.members, self.vocabulary.predicates[name].parameters.values())):
                if Atom(name, objects) not in unknown:
                    yield self.atom(Atom(name, objects), {}, self.known)

    def action(self, operator: Operator, scale: int, banned: Collection[Action]) -> str:
        skill = operator.skill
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
            f"(increase (total-cost) {round(skill.cost * scale)})",
        ]
        return (
            f"(:action {self.name('skill', skill.name)}\n    :parameters ({' '.join(parameters)})\n"
            f"    :precondition {requires}\n    :effect (and\n      " + "\n      ".join(effects) + "))"
        )

    def declare(self, variables: Sequence[tuple[str, str]], outer: _Scope) -> tuple[list[str], _Scope]:
        """Write `?v - type` for each variable, under a name that hides no outer one."""
        scope, texts, used = dict(outer), [], set(outer.values())
        for variable, kind in variables:
            text = "?" + (variable.lower() if re.fullmatch(r"[a-zA-Z]\w*", variable, re.ASCII) else "x")
            while text in used:
                text += "_"
            used.add(text)
            scope[variable] = scope[f"{text} hidden"] = text
            texts.append(f"{text} - {self.name('type', kind)}")
        return texts, scope

    def term(self, term: str, scope: _Scope) -> str:
        if type(term) is Variable:
            return scope[term]
        self.constants[term] = None
        return self.name("object", term)

    def atom(self, atom: Atom, scope: _Scope, companion: Callable[[str], str] | None = None) -> str:
        name = companion(atom.predicate) if companion else self.name("predicate", atom.predicate)
        return f"({' '.join([name, *(self.term(term, scope) for term in atom.terms)])})"

    def condition(self, condition: Expression, scope: _Scope) -> str:
        match condition:
            case Atom():
                return self.atom(condition, scope)
            case Known(atom):
                return self.atom(atom, scope, self.known) if atom.predicate in self.hidden else TRUE
            case Same(left, right):
                return f"(= {self.term(left, scope)} {self.term(right, scope)})"
            case Not(body):
                return negated(self.condition(body, scope))
            case Junction(kind, parts):
                return joined(kind, [self.condition(part, scope) for part in parts])
            case Either(test, then, otherwise):
                cases = (Junction("and", (test, then)), Junction("and", (Not(test), otherwise)))
                return self.condition(Junction("or", cases), scope)
            case Quantified(kind, variables, _, _):
                declared, inner = self.declare(variables, scope)
                word = "forall" if kind == "all" else "exists"
                return f"({word} ({' '.join(declared)}) {self.condition(condition.instance, inner)})"
            case Operation(symbol, left, right):
                leaves: dict[str, int] = {}
                comparison = Comparison(symbol, self.number(left, scope, leaves), self.number(right, scope, leaves))
                try:
                    return spell_out(comparison, list(leaves))
                except (OverflowError, RecursionError):
                    cause = f"PDDL has no counts, and '{show(condition, {})}' has too many cases to write out"
                    raise InputError(cause, self.task.where) from None
        raise TypeError(f"{condition} is not a condition")

    def number(self, expression: Expression, scope: _Scope, leaves: dict[str, int]) -> Number:
        """Ground a number over `leaves`, which gives a bit to the text of each condition that it counts."""
        match expression:
            case float():
                return Count(expression)
            case Operation(symbol, left, right) if is_number(expression):
                return Arithmetic(symbol, self.number(left, scope, leaves), self.number(right, scope, leaves))
            case Quantified("count", variables):
                ranges = [self.vocabulary.members(self.vocabulary.kind(kind)) for _, kind in variables]
                texts = [
                    self.condition(expression.instance, {**scope, **dict(zip(dict(variables), names, strict=True))})
                    for names in product(*([self.term(each, {}) for each in objects] for objects in ranges))
                ]
            case _:
                texts = [self.condition(expression, scope)]
        bits = [leaves.setdefault(text, 1 << len(leaves)) for text in texts]
        if len(set(bits)) == len(bits):
            return Count(true=union(bits))
        return Count(rest=tuple(Comparison(">", Count(true=bit), Count()) for bit in bits))

    def effects(
        self, effect: Expression, scope: _Scope, variables: list[str], test: str, looking: bool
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
                text = self.condition(choice, scope)
                for branch, holds in ((then, text), (otherwise, negated(text))):
                    yield from self.effects(branch, scope, variables, joined("and", [test, holds]), looking)
            case _:
                for when, literal in self.look(effect, scope) if looking else self.change(effect, scope):
                    both = joined("and", [test, when])
                    text = literal if both == TRUE else f"(when {both} {literal})"
                    yield f"(forall ({' '.join(variables)}) {text})" if variables else text

    def change(self, effect: Expression, scope: _Scope) -> Iterator[tuple[str, str]]:
        """Write the literals that setting, clearing or forgetting a fact comes to, each after its own test."""
        (atom,) = changed_atoms(effect)
        add, delete = literal_changes(effect, _VALUE, _KNOWN if atom.predicate in self.hidden else 0)
        for literal in self.literals(atom, scope, add, delete):
            yield TRUE, literal

    def look(self, effect: Expression, scope: _Scope) -> Iterator[tuple[str, str]]:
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

    def literals(self, atom: Atom, scope: _Scope, true: int, false: int) -> Iterator[str]:
        """Write those of an atom's two bits that are made true, or false."""
        for bit, companion in ((_VALUE, None), (_KNOWN, self.known)):
            if bit & (true | false):
                text = self.atom(atom, scope, companion)
                yield text if bit & true else negated(text)


def _kinds(parameters: Mapping[str, type[Object]]) -> list[tuple[str, str]]:
    return [(name, kind.__name__) for name, kind in parameters.items()]


def _parent(kind: type[Object]) -> str:
    return next(base.__name__ for base in kind.__bases__ if issubclass(base, Object))


def _section(word: str, lines: Sequence[str]) -> list[str]:
    return [f"(:{word}\n    " + "\n    ".join(lines) + ")"] if lines else []
