"""PDDL files to the executive's own syntax, by the `pddl` library's grammar and parser."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from lark import Token, Transformer, UnexpectedInput
from pddl.parser.base import BaseParser

from errandry.errors import InputError, Where, unknown
from errandry.files import read_bytes
from errandry.logic.syntax import ALWAYS, Atom, Either, Expression, Junction, Not, Quantified, Same, Variable

MOST_BYTES = 10_000_000

_BEYOND_THE_GRAMMAR = re.compile(
    r":(durative-actions?|duration-inequalities|continuous-effects|timed-initial-literals|object-fluents|process|event"
    r"|preferences|constraints|probabilistic-effects|hierarchy|htn|task|method|axiom|vars)(?![\w-])"
    r"|\((preference|probabilistic) "
)


class Schema(NamedTuple):
    """An action. Its cost is the sum of numbers and of functions that the problem gives values."""

    name: str
    parameters: Sequence[tuple[Variable, str]]
    requires: Expression
    effects: Expression
    costs: Sequence[float | Atom]


@dataclass
class Description:
    """A domain and a problem. A type of the form `a|b` is `(either a b)`."""

    name: str = ""
    supertypes: dict[str, set[str]] = field(default_factory=lambda: {"object": set()})
    objects: dict[str, set[str]] = field(default_factory=dict)
    predicates: dict[str, int] = field(default_factory=dict)
    functions: dict[str, int] = field(default_factory=dict)
    schemas: list[Schema] = field(default_factory=list)
    facts: list[Atom] = field(default_factory=list)
    values: dict[Atom, float] = field(default_factory=dict)
    goal: Expression = ALWAYS
    uses_costs: bool = False


class _Builder(Transformer[Token, None]):
    """Fills in a description as the parser goes. Each method is a rule of the grammar."""

    found: Description
    file: str
    unbound: list[tuple[Variable, Token]]
    costs: list[tuple[float | Atom, Token]]

    def begin(self, found: Description, file: str) -> None:
        self.found, self.file, self.unbound, self.costs = found, file, [], []

    def fail(self, cause: str, token: Token) -> NoReturn:
        raise InputError(cause, Where(self.file, token.line))

    def refuse(self, feature: str, token: Token) -> NoReturn:
        self.fail(f"unsupported PDDL feature: {feature}", token)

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
        return [(Variable("?" + name), self.kind(kinds)) for name, kinds in self.typed_list_name(parts)]

    def type_def(self, parts: list[Token]) -> list[Token]:
        return parts if len(parts) == 1 else parts[2:-1]

    def kind(self, kinds: list[Token]) -> str:
        for kind in kinds:
            if kind.value not in self.found.supertypes:
                self.fail(unknown("type", kind, self.found.supertypes), kind)
        return "|".join(kinds) or "object"

    def types(self, parts: list[Any]) -> None:
        for name, parents in parts[2]:
            for parent in parents:
                self.found.supertypes.setdefault(parent.value, set())
            self.found.supertypes.setdefault(name.value, set()).update(parent.value for parent in parents)

    def objects(self, parts: list[Any]) -> None:
        for name, kinds in parts[2]:
            self.found.objects.setdefault(name.value, set()).add(self.kind(kinds))

    constants = objects

    def atomic_formula_skeleton(self, parts: list[Any]) -> None:
        self.found.predicates[parts[1].value] = len(parts[2])

    def atomic_function_skeleton(self, parts: list[Any]) -> None:
        self.found.functions[parts[1].value] = len(parts[2])

    def constant(self, parts: list[Token]) -> str:
        name: str = parts[0].value
        if name not in self.found.objects:
            self.fail(unknown("object", name, self.found.objects), parts[0])
        return name

    def atom(self, name: Token, terms: list[Any], kind: str, declared: Mapping[str, int]) -> Atom:
        if declared.get(name.value) != len(terms):
            if name.value not in declared:
                self.fail(unknown(kind, name, declared), name)
            self.fail(f"'{name}' takes {declared[name.value]} argument(s), not {len(terms)}", name)
        return Atom(name.value, tuple([self.term(term) for term in terms]))

    def term(self, term: str) -> str:
        """The grammar hands a variable over as a bare token, and an object as `constant` returned it."""
        if not isinstance(term, Token):
            return term
        variable = Variable("?" + term)
        self.unbound.append((variable, term))
        return variable

    def atomic_formula_term(self, parts: list[Any]) -> Expression:
        if parts[1].type == "EQUAL_OP":
            return Same(self.term(parts[2]), self.term(parts[3]))
        return self.atom(parts[1], parts[2:-1], "predicate", self.found.predicates)

    def atomic_formula_name(self, parts: list[Token]) -> Atom:
        return self.atom(parts[1], [self.constant([each]) for each in parts[2:-1]], "predicate", self.found.predicates)

    def gd(self, parts: list[Any]) -> Any:
        """Build a condition or an effect."""
        if len(parts) <= 2:
            return parts[0] if len(parts) == 1 else ALWAYS
        opening, word, *inner, _ = parts
        if word.value in ("forall", "when") and any(token.start_pos > opening.start_pos for _, token in self.costs):
            self.refuse("conditional action costs", word)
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
        feature = "non-deterministic effects (oneof)" if word == "oneof" else f"numeric fluents ({word})"
        return self.refuse(feature, word)

    emptyor_pregd = emptyor_effect = effect = c_effect = p_effect = cond_effect = gd

    def bind(self, variables: Sequence[tuple[Variable, str]], opening: Token) -> tuple[Variable, ...]:
        """Tick off the uses of these variables since `opening`, and give the other variables used there."""
        names, start = dict(variables), opening.start_pos or 0
        self.unbound = [use for use in self.unbound if use[0] not in names or (use[1].start_pos or 0) < start]
        return tuple({variable: None for variable, token in self.unbound if (token.start_pos or 0) > start})

    def check_bound(self) -> None:
        for variable, token in self.unbound:
            self.fail(f"the variable {variable} is not declared here", token)

    def num_literal(self, parts: list[Token]) -> float:
        if parts[0].count(".") > 1 or len(parts[0]) > 100:
            self.fail(f"'{parts[0]}' is not a usable number", parts[0])
        return float(parts[0])

    def f_head(self, parts: list[Any]) -> Atom:
        name, terms = (parts[0], []) if len(parts) == 1 else (parts[1], parts[2:-1])
        return self.atom(name, terms, "function", self.found.functions)

    def basic_function_term(self, parts: list[Token]) -> Atom:
        return self.f_head([*parts[:2], *(self.constant([each]) for each in parts[2:-1]), *parts[2:][-1:]])

    def f_exp(self, parts: list[Any]) -> Any:
        return parts[0] if len(parts) == 1 else self.refuse(f"numeric fluents (arithmetic with {parts[1]})", parts[1])

    metric_f_exp = f_exp

    def num_effect(self, parts: list[Any]) -> Expression:
        _, word, target, amount, _ = parts
        if word != "increase" or target != Atom("total-cost", ()) or amount == target:
            self.refuse(f"numeric fluents ({word} of {target.predicate}); only total-cost may be increased", word)
        self.costs.append((amount, word))
        return ALWAYS

    def action_parameters(self, parts: list[Any]) -> Any:
        return parts[1]

    def action_body_def(self, parts: list[Any]) -> tuple[Expression, Expression]:
        return parts[1] or ALWAYS, parts[3] or ALWAYS

    def action_def(self, parts: list[Any]) -> None:
        opening, _, name, _, parameters, (requires, effects), _ = parts
        if len(dict(parameters)) < len(parameters):
            self.fail(f"the action '{name}' has two parameters of the same name", name)
        self.bind(parameters, opening)
        self.check_bound()
        self.found.schemas.append(Schema(name.value, parameters, requires, effects, [cost for cost, _ in self.costs]))
        self.costs = []

    def derived_predicates(self, parts: list[Any]) -> None:
        self.refuse("derived predicates (:derived)", parts[1])

    def literal_name(self, parts: list[Any]) -> None:
        if len(parts) == 1:
            self.found.facts.append(parts[0])

    def init_el(self, parts: list[Any]) -> None:
        if len(parts) > 1:
            self.found.values[parts[2]] = parts[3]

    def goal(self, parts: list[Any]) -> None:
        self.check_bound()
        self.found.goal = parts[2]

    def metric_spec(self, parts: list[Any]) -> None:
        if parts[2] != "minimize" or parts[3] != Atom("total-cost", ()):
            self.refuse("a metric other than minimize (total-cost)", parts[1])
        self.found.uses_costs = True


class _Parser(BaseParser[None]):  # type: ignore[misc]  # pddl ships no type information
    transformer_cls = _Builder
    start_symbol = "domain"

    def read(self, path: Path, found: Description) -> None:
        """Parse a file into the description."""
        text = read_text(path)
        assert isinstance(self._transformer, _Builder)
        self._transformer.begin(found, str(path))
        try:
            self._parser.parse(text)  # calling the object instead would change sys.tracebacklimit for good
        except UnexpectedInput as error:
            raise _syntax_error(text, error, str(path), self.start_symbol) from None


class _ProblemParser(_Parser):
    start_symbol = "problem"


@cache
def parsers() -> tuple[_Parser, _Parser]:
    """Build the parsers for domains and problems, once."""
    return _Parser(), _ProblemParser()


def read_text(path: Path) -> str:
    """Read a PDDL file, lowered, since PDDL ignores case. Only its comments can hold more than ASCII."""
    return read_bytes(path, MOST_BYTES).decode("utf-8-sig", errors="replace").lower()


def read(domain: Path, problem: Path) -> Description:
    """Read a domain and a problem, or raise `InputError` with the line and the cause."""
    found = Description()
    for parser, path in zip(parsers(), (domain, problem), strict=True):
        parser.read(path, found)
    return found


def _syntax_error(text: str, error: UnexpectedInput, file: str, expected: str) -> InputError:
    code = re.sub(r";.*", "", text)
    if "\0" in text:
        return InputError("not UTF-8 text; save it as UTF-8", Where(file))
    if feature := _BEYOND_THE_GRAMMAR.search(code):
        line = code.count("\n", 0, feature.start()) + 1
        return InputError(f"unsupported PDDL feature: {feature.group().strip('( ')}", Where(file, line))
    token = getattr(error, "token", None)
    where = Where(file, error.line if error.line > 0 else None)
    if token is not None and token.type == "$END":
        return InputError("the file ends too early; is a closing parenthesis missing?", where)
    if token in ("domain", "problem"):
        return InputError(f"expected a {expected} here, and this is a {token}; the domain comes first", where)
    word = re.match(r"[()]|[^\s()]*", text[error.pos_in_stream :])
    return InputError(f"not valid PDDL: unexpected '{word.group()[:40] if word else ''}'", where)
