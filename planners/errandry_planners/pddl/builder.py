"""What each rule of the PDDL grammar means, and which rules are refused."""

import math
import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NoReturn

from lark import Token, Transformer

from errandry.errors import InputError, Where, unknown
from errandry.logic.syntax import (
    ALWAYS,
    Assignment,
    Atom,
    Either,
    Expression,
    Function,
    Junction,
    Not,
    Operation,
    Quantified,
    Same,
    Variable,
    changed_atoms,
)
from errandry_planners.pddl.description import ActionDefinition, Description, Rule
from errandry_planners.pddl.metric import TOTAL_TIME, balanced

_WORDS = r"[^\W\d_][^()\ufffd]*"
FIRST_FACT = re.compile(
    rf"\(\s*(?:(?P<fact>{_WORDS})|=\s*\(\s*(?P<function>{_WORDS})\)\s*(?P<value>-?\d{{1,15}}(?:\.\d+)?)\s*)\)\s*"
)
"""A fact with no parentheses inside it, or a function's value."""
_SCALINGS = {"scale-up": "*", "scale-down": "/"}


class Builder(Transformer[Token, None]):
    """The transformer that fills in a description as the parser goes. Each method is a rule of the grammar."""

    found: Description
    file: str
    unbound: list[tuple[Variable, Token]]
    objects_of: Callable[[str], frozenset[str]]

    def begin(self, found: Description, file: str) -> None:
        self.found, self.file, self.unbound = found, file, []
        self.objects_of = cache(lambda kind: frozenset(found.members[kind]))

    def fail(self, cause: str, token: Token) -> NoReturn:
        raise InputError(cause, Where(self.file, token.line))

    def declare[Key](self, table: dict[Key, Any], key: Key, value: object, what: str, token: Token) -> None:
        if table.setdefault(key, value) != value:
            self.fail(f"{what} '{token}' is given twice", token)

    def domain_def(self, parts: list[Token]) -> None:
        self.found.name = parts[2].value

    def problem_domain(self, parts: list[Token]) -> None:
        if parts[2] != self.found.name:
            self.fail(f"this problem is for the domain '{parts[2]}', not '{self.found.name}'", parts[2])

    def typed_list_name(self, parts: list[Any]) -> list[tuple[Token, list[Token]]]:
        typed: list[tuple[Token, list[Token]]] = []
        waiting, items = list[Token](), iter(parts)
        for item in items:
            if item.type == "TYPE_SEP":
                kinds = next(items)
                typed += [(name, kinds if isinstance(kinds, list) else [kinds]) for name in waiting]
                waiting = []
            else:
                waiting.append(item)
        return typed + [(name, []) for name in waiting]

    def typed_list_variable(self, parts: list[Any]) -> list[tuple[Variable, str]]:
        return [(Variable(name.value), self.kind(kinds)) for name, kinds in self.typed_list_name(parts)]

    def type_def(self, parts: list[Token]) -> list[Token]:
        return parts if len(parts) == 1 else parts[2:-1]

    def kind(self, kinds: list[Token]) -> str:
        for kind in kinds:
            if kind.value not in self.found.members.supertypes:
                self.fail(unknown("type", kind, self.found.members.supertypes), kind)
        return "|".join(kinds) or "object"

    def types(self, parts: list[Any]) -> None:
        for name, parents in parts[2]:
            for parent in parents:
                self.found.members.supertypes.setdefault(parent.value, set())
            self.found.members.supertypes.setdefault(name.value, set()).update(parent.value for parent in parents)

    def objects(self, parts: list[Any]) -> None:
        for name, kinds in parts[2]:
            self.found.members.objects.setdefault(name.value, set()).add(self.kind(kinds))

    constants = objects

    def atomic_formula_skeleton(self, parts: list[Any]) -> None:
        self.declare(self.found.predicates, parts[1].value, [kind for _, kind in parts[2]], "the predicate", parts[1])

    def atomic_function_skeleton(self, parts: list[Any]) -> None:
        self.declare(self.found.functions, parts[1].value, [kind for _, kind in parts[2]], "the function", parts[1])

    def constant(self, parts: list[Token]) -> str:
        name: str = parts[0].value
        if name not in self.found.members.objects:
            self.fail(unknown("object", name, self.found.members.objects), parts[0])
        return name

    def atom(self, name: Token, terms: list[Any], kind: str, declared: Mapping[str, list[str]]) -> Atom:
        if (kinds := declared.get(name.value)) is None:
            self.fail(unknown(kind, name, declared), name)
        if len(kinds) != len(terms):
            self.fail(f"'{name}' takes {len(kinds)} argument(s), not {len(terms)}", name)
        return Atom(name.value, tuple([self.term(term) for term in terms]))

    def term(self, term: str) -> str:
        """The grammar hands a variable over as a bare token, and an object as `constant` returned it."""
        if not isinstance(term, Token):
            return term
        variable = Variable(term.value)
        self.unbound.append((variable, term))
        return variable

    def atomic_formula_term(self, parts: list[Any]) -> Expression:
        if parts[1].type == "EQUAL_OP":
            return Same(self.term(parts[2]), self.term(parts[3]))
        return self.atom(parts[1], parts[2:-1], "predicate", self.found.predicates)

    def atomic_formula_name(self, parts: list[Token]) -> Atom:
        name, objects = parts[1], parts[2:-1]
        atom = self.atom(name, [self.constant([each]) for each in objects], "predicate", self.found.predicates)
        if atom.predicate in self.found.rules:
            self.fail(f"'{name}' is derived, so it cannot be a first fact", name)
        for each, kind in zip(objects, self.found.predicates[atom.predicate], strict=True):
            if each.value not in self.objects_of(kind):
                self.fail(f"'{name}' needs the type {kind.replace('|', ' or ')} here, which '{each}' is not", each)
        return atom

    def gd(self, parts: list[Any]) -> Any:
        """Build a condition or an effect."""
        if len(parts) <= 2:
            return parts[0] if len(parts) == 1 else ALWAYS
        opening, word, *inner, _ = parts
        match word.value:
            case "and" | "or":
                return Junction(word.value, tuple(inner))
            case "not":
                return Not(inner[0])
            case "imply":
                return Junction("or", (Not(inner[0]), inner[1]))
            case "when":
                return Either(inner[0], inner[1], ALWAYS)
            case "forall" | "exists":
                variables = tuple(inner[1])
                free = self.bind(variables, opening)
                return Quantified("all" if word == "forall" else "any", variables, ALWAYS, inner[3], free)
            case "oneof":
                self.fail("unsupported PDDL feature: non-deterministic effects (oneof)", word)
        return Operation("==" if word == "=" else word.value, *inner)

    emptyor_pregd = emptyor_effect = effect = gd

    def effect_atom(self, parts: list[Any]) -> Atom:
        return self.atom(parts[1], parts[2:-1], "predicate", self.found.predicates)

    def bind(self, variables: Sequence[tuple[Variable, str]], opening: Token) -> tuple[Variable, ...]:
        """Tick off the uses of these variables since `opening`, and give the other variables used there."""
        names = dict(variables)
        since = bisect(self.unbound, opening.start_pos or 0, key=lambda use: use[1].start_pos or 0)
        self.unbound[since:] = others = [use for use in self.unbound[since:] if use[0] not in names]
        return tuple(dict(others))

    def check_bound(self) -> None:
        for variable, token in self.unbound:
            self.fail(f"the variable {variable} is not declared here", token)

    def num_literal(self, parts: list[Token]) -> float:
        if parts[0].count(".") > 1 or len(parts[0]) > 100 or math.isinf(float(parts[0])):
            self.fail(f"'{parts[0]}' is not a usable number", parts[0])
        return float(parts[0])

    def f_head(self, parts: list[Any]) -> Function:
        name, terms = (parts[0], []) if len(parts) == 1 else (parts[1], parts[2:-1])
        if name == TOTAL_TIME.name and not terms and self.found.goal_where:  # only the metric follows the goal
            return TOTAL_TIME
        return Function(name.value, self.atom(name, terms, "function", self.found.functions).terms)

    def basic_function_term(self, parts: list[Token]) -> Function:
        return self.f_head([*parts[:2], *(self.constant([each]) for each in parts[2:-1]), *parts[2:][-1:]])

    def f_exp(self, parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        _, symbol, *numbers, _ = parts
        return balanced(symbol.value, numbers if len(numbers) > 1 else [0.0, *numbers])

    metric_f_exp = f_exp

    def num_effect(self, parts: list[Any]) -> Expression:
        _, word, target, amount, _ = parts
        if word.value in _SCALINGS:
            return Assignment("assign", target, Operation(_SCALINGS[word.value], target, amount))
        return Assignment(word.value, target, amount)

    def action_parameters(self, parts: list[Any]) -> Any:
        return parts[1]

    def action_body_def(self, parts: list[Any]) -> tuple[Expression, Expression]:
        return parts[1] or ALWAYS, parts[3] or ALWAYS

    def action_def(self, parts: list[Any]) -> None:
        opening, _, name, _, parameters, (requires, effects), _ = parts
        parameters = parameters or []
        self.close_scope(parameters, opening, f"the action '{name}'", name)
        action = ActionDefinition(name.value, parameters, requires, effects, Where(self.file, name.line))
        self.declare(self.found.actions, name.value, action, "the action", name)

    def derived_predicates(self, parts: list[Any]) -> None:
        opening, _, _, name, parameters, _, body, _ = parts
        self.atom(name, [variable for variable, _ in parameters], "predicate", self.found.predicates)
        self.close_scope(parameters, opening, f"the rule for '{name}'", name)
        self.found.rules.setdefault(name.value, []).append(Rule(parameters, body, Where(self.file, name.line)))

    def close_scope(self, parameters: Sequence[tuple[Variable, str]], opening: Token, what: str, name: Token) -> None:
        if len(dict(parameters)) < len(parameters):
            self.fail(f"{what} has two parameters of the same name", name)
        self.bind(parameters, opening)
        self.check_bound()

    def domain(self, _: list[Any]) -> None:
        for action in self.found.actions.values():
            for atom in changed_atoms(action.effects):
                if (name := atom.predicate) in self.found.rules:
                    raise InputError(
                        f"'{name}' is derived, so the action '{action.name}' cannot change it", action.where
                    )

    def first_facts(self, parts: list[Token]) -> None:
        """Take a run of plain facts and values at once, since a large problem is mostly those."""
        (run,) = parts
        for item in FIRST_FACT.finditer(run):
            name, *objects = (item["fact"] or item["function"]).split()
            value = float(item["value"]) if item["value"] else None
            if self.take_if_clean(name, tuple(objects), value):
                continue
            line = (run.line or 0) + run.count("\n", 0, item.start())
            words = [Token("NAME", word, line=line) for word in ("(", name, *objects, ")")]
            if value is None:
                self.literal_name([self.atomic_formula_name(words)])
            else:
                self.init_el([words[0], words[0], self.basic_function_term(words), value])

    def take_if_clean(self, name: str, objects: tuple[str, ...], value: float | None) -> bool:
        """Take a first fact or a value, unless it needs the grammar's own rules to say what is wrong."""
        kinds = (self.found.predicates if value is None else self.found.functions).get(name)
        if kinds is None or len(kinds) != len(objects) or name in self.found.rules:
            return False
        if not all(map(frozenset.__contains__, map(self.objects_of, kinds), objects)):
            return False
        if value is None:
            self.found.facts.append(Atom(name, objects))
        return value is None or self.found.values[name].setdefault(objects, value) == value

    def literal_name(self, parts: list[Any]) -> None:
        if len(parts) == 1:
            self.found.facts.append(parts[0])

    def init_el(self, parts: list[Any]) -> None:
        if len(parts) > 1:
            name, objects = parts[2].name, parts[2].terms
            self.declare(self.found.values[name], objects, parts[3], "a value of", parts[1].update(value=name))

    def goal(self, parts: list[Any]) -> None:
        self.check_bound()
        self.found.goal, self.found.goal_where = parts[2], Where(self.file, parts[1].line)

    def metric_spec(self, parts: list[Any]) -> None:
        self.check_bound()
        self.found.metric = parts[3] if parts[2] == "minimize" else Operation("-", 0.0, parts[3])
        self.found.metric_where = Where(self.file, parts[1].line)
