"""A condition's text as a Python syntax tree, within the limits on its size. It is never evaluated."""

import ast
import math
from collections.abc import Iterator

from errandry.errors import InputError
from errandry.logic.vocabulary import Vocabulary

MAX_CHARACTERS = 100_000
MAX_NESTING = 60
MAX_PARTS = 1_000_000
"""Facts, operators and numbers in one condition, with its quantifiers written out."""
_SHOWN_CHARACTERS = 200


def read_tree(text: str, vocabulary: Vocabulary) -> ast.expr:
    """Parse a condition's text as Python, or raise `InputError` if it is not that or is too large."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a condition may have at most {MAX_CHARACTERS:,} characters")
    if not text.strip():
        raise InputError("the condition is empty")
    try:
        tree = ast.parse(_bracketed(text), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {_quoted(text)}: {error.args[0]}") from None
    except (RecursionError, MemoryError):
        raise InputError(f"a condition may nest at most {MAX_NESTING} deep") from None
    if (tree.lineno, tree.col_offset) == (1, 0) and not isinstance(tree, ast.Tuple | ast.GeneratorExp):
        raise InputError(f"cannot read {_quoted(text)}: unmatched ')'")
    vocabulary.quota.spend(_count_parts(tree, vocabulary) + len(text))
    return tree


def quoted_part(text: str, node: ast.expr) -> str:
    """Quote the part of a text that a node of its tree was read from."""
    return _quoted((ast.get_source_segment(_bracketed(text), node) or "").replace("\n", ""))


def _bracketed(text: str) -> str:
    return f"({text}\n)"  # so that it may take several lines


def _quoted(text: str) -> str:
    text = text.strip()
    return f"'{text}'" if len(text) <= _SHOWN_CHARACTERS else f"'{text[:_SHOWN_CHARACTERS]}...'"


def _count_parts(tree: ast.expr, vocabulary: Vocabulary) -> int:
    """Find how large a condition is once it is written out, and refuse one that is too large or too deep."""
    level: list[tuple[ast.AST, int]] = [(tree, 1)]
    parts = 0
    for _ in range(MAX_NESTING):
        parts += sum(copies for node, copies in level if isinstance(node, ast.expr) and not isinstance(node, ast.Name))
        if parts > MAX_PARTS:
            raise InputError(f"a condition may have at most {MAX_PARTS:,} parts, with its quantifiers written out")
        level = [(child, copies * times) for node, copies in level for child, times in _children(node, vocabulary)]
        if not level:
            return parts
    raise InputError(f"a condition may nest at most {MAX_NESTING} deep")


def _children(node: ast.AST, vocabulary: Vocabulary) -> Iterator[tuple[ast.AST, int]]:
    """List a node's children, each with the number of times that it is written out."""
    cases, twice = 1, set[ast.AST]()
    match node:
        case ast.GeneratorExp(generators=loops):
            kinds = [vocabulary.kind(loop.iter.id) for loop in loops if isinstance(loop.iter, ast.Name)]
            cases = math.prod(len(vocabulary.members(kind)) or 1 for kind in kinds)
        case ast.IfExp(test):
            twice = {test}
        case ast.Compare(comparators=comparators):
            twice = set(comparators[:-1])
    return ((child, 2 if child in twice else cases) for child in ast.iter_child_nodes(node))
