"""Reading PDDL files, by the `pddl` library's grammar."""

import re
from functools import cache
from pathlib import Path

from lark import Lark, UnexpectedInput
from pddl.parser import GRAMMAR_FILE

from errandry.errors import InputError, Where
from errandry_planners.pddl.builder import FIRST_FACT, Builder
from errandry_planners.pddl.description import Description
from errandry_planners.pddl.text import MAX_DEPTH, line_too_deep, read_text, without_comments

_AS_PEOPLE_WRITE_IT = r"""
%override NAME: /\w(?:[\w:-]+|[^\s\x00-\x7f\ufffd])*/
%override NUMBER.1: /-?([0-9]+\.?|\.[0-9]+)[0-9.]*(e[-+]?[0-9]+)?(?![\w-])/
%override metric_f_exp: f_exp
%override ?variable: VARIABLE
VARIABLE: "?" NAME
%override predicates: LPAR PREDICATES atomic_formula_skeleton* RPAR
%override action_def: LPAR ACTION NAME [PARAMETERS action_parameters] action_body_def RPAR
%override effect: LPAR AND effect* RPAR | LPAR ONEOF effect+ RPAR | LPAR WHEN gd effect RPAR
    | LPAR FORALL LPAR typed_list_variable RPAR effect RPAR | LPAR NOT effect_atom RPAR | effect_atom | num_effect
effect_atom: LPAR NAME term* RPAR
%override domain: LPAR DEFINE domain_def _section* RPAR
_section: requirements | types | constants | predicates | functions | structure_def
%override functions: LPAR FUNCTIONS f_typed_list_atomic_function_skeleton? RPAR
%override requirements: LPAR REQUIREMENTS require_key* RPAR
%override derived_predicates: LPAR DERIVED LPAR NAME typed_list_variable RPAR gd RPAR
%override init: LPAR INIT (first_facts | init_el)* RPAR
first_facts: FIRST_FACTS
"""
"""Freer names, sections empty or in any order, no `:parameters`, and effects nested in any order."""

_BEYOND_THE_GRAMMAR = re.compile(
    r":(durative-actions?|duration-inequalities|continuous-effects|timed-initial-literals|object-fluents|process|event"
    r"|preferences|constraints|probabilistic-effects|hierarchy|htn|task|method|axiom|vars)(?![\w-])"
    r"|\((preference|probabilistic) "
)

_BUILDER = Builder()


@cache
def parser() -> Lark:
    """Build the parser, once."""
    first_fact = re.sub(r"\?P<\w+>", "?:", FIRST_FACT.pattern)
    grammar = f"{GRAMMAR_FILE.read_text()}{_AS_PEOPLE_WRITE_IT}FIRST_FACTS.2: /(?:{first_fact}){{1,500}}/\n"
    return Lark(grammar, parser="lalr", start=["domain", "problem"], transformer=_BUILDER)


def read(domain: Path, problem: Path) -> Description:
    """Read a domain and a problem, or raise `InputError` with the line and the cause."""
    found = Description()
    for kind, path in (("domain", domain), ("problem", problem)):
        code = without_comments(read_text(path))
        if line := line_too_deep(code):
            raise InputError(f"parentheses nest more than {MAX_DEPTH} deep", Where(str(path), line))
        _BUILDER.begin(found, str(path))
        try:
            parser().parse(code, kind)
        except UnexpectedInput as error:
            raise _syntax_error(code, error, str(path), kind) from None
    return found


def _syntax_error(code: str, error: UnexpectedInput, file: str, expected: str) -> InputError:
    where, token = Where(file, error.line if error.line > 0 else None), getattr(error, "token", None)
    word = re.match(r"\)|\(?[^\s()]{0,40}", code[error.pos_in_stream :])
    assert word is not None
    if "\ufffd" in word.group() or "\0" in code:
        return InputError("not UTF-8 text; save it as UTF-8", where)
    if feature := _BEYOND_THE_GRAMMAR.search(code):
        line = code.count("\n", 0, feature.start()) + 1
        return InputError(f"unsupported PDDL feature: {feature.group().strip('( ')}", Where(file, line))
    if not code.strip():
        return InputError(f"expected a {expected}, and the file is empty", where)
    if token is not None and token.type == "$END":
        return InputError("the file ends too early; is a closing parenthesis missing?", where)
    if token in ("domain", "problem"):
        return InputError(f"expected a {expected} here, and this is a {token}; the domain comes first", where)
    order = "; is it misspelt, out of order, or after a missing parenthesis?" if ":" in word.group()[:2] else ""
    return InputError(f"not valid PDDL: unexpected '{word.group()}'{order}", where)
